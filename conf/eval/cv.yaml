# Stratified cross-validation; the final model learns from all rows.
name: cv
folds: null  # 10, or fewer on a small table; as many as the rows is leave-one-out
repeats: null  # 1, or 5 in a sweep on up to 5,000 rows
group: null  # a column whose equal values stay in one part
train_fraction: 1.0  # learn from only this share of each training part
label_noise: 0.0  # the share of training targets that are made wrong
save_predictions: false
