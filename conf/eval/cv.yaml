# Stratified cross-validation; the final model learns from all rows.
name: cv
folds: 10
repeats: 1
group: null  # a column whose equal values stay in one part
