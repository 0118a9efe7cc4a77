# Cost-complexity pruning by Brier score, with shrunken estimates.
name: ccp_shrink
validation_fraction: 0.33
validation_rows: null  # row numbers from 1, in place of a random share; needs eval=none
alpha: null
select: cv  # cv or validation
folds: 10
rule: min  # min or 1se
shrinkage: 10.0  # each step down is divided by 1 + this / the cases of the parent
