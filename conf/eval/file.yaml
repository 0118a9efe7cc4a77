# Test on a second file with the same columns.
name: file
path: ???
sheet: null
train_fraction: 1.0  # learn from only this share of each training part
label_noise: 0.0  # the share of training targets that are made wrong
save_predictions: false
