# Split only where the validation score improves.
name: pre_validation
validation_fraction: 0.33
validation_rows: null  # row numbers from 1, in place of a random share; needs eval=none
