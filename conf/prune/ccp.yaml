# Cost-complexity pruning. With alpha (per row) set, nothing is selected.
name: ccp
validation_fraction: 0.33
validation_rows: null  # row numbers from 1, in place of a random share; needs eval=none
alpha: null
select: cv  # cv or validation
folds: 10
rule: min  # min or 1se
risk: error  # error or impurity
