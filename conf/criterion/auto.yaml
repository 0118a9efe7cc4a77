# Gini for classes, squared error for numbers.
name: auto
