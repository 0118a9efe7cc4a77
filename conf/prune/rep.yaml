# Reduced-error pruning: bottom-up, on a validation part of the training rows.
name: rep
validation_fraction: 0.33
validation_rows: null  # row numbers from 1, in place of a random share; needs eval=none
ties: prune  # prune or keep
