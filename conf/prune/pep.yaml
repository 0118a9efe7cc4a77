# Pessimistic error pruning: top-down, on the training errors.
name: pep
z: 1.0  # standard errors: 1 is Quinlan's rule, -1 the tutorials'
count_empty: false  # true charges a leaf ½ even if it holds less than one case
