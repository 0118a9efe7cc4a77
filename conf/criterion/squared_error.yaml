# Variance of the target.
name: squared_error
