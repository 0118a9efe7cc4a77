# One stratified test part; the final model learns from the rest.
name: holdout
test_fraction: 0.25
group: null  # a column whose equal values stay in one part
train_fraction: 1.0  # learn from only this share of each training part
label_noise: 0.0  # the share of training targets that are made wrong
save_predictions: false
