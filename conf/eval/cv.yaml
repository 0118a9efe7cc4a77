# Stratified cross-validation; the final model learns from all rows.
name: cv
folds: null  # 10, or fewer on a small table; as many as the rows is leave-one-out
repeats: 1
group: null  # a column whose equal values stay in one part
