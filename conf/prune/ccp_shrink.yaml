# Cost-complexity pruning by log loss, with shrunken estimates.
name: ccp_shrink
validation_fraction: 0.33
validation_rows: null  # row numbers from 1, in place of a random share; needs eval=none
alpha: null
select: cv  # cv or validation
folds: 10
rule: min  # min or 1se
shrinkage: null  # null chooses among 2, 10, 50 and 250
