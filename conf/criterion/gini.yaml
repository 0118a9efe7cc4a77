# Chance that two rows drawn at random differ in class.
name: gini
