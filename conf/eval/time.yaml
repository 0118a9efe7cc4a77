# Learn from the past, test on the future.
name: time
column: ???
test_fraction: 0.25
start: null  # the first time of the test part
windows: 1  # successive periods of the test part, each learned from its past
group: null  # a column; values that training has are not tested again
train_fraction: 1.0  # learn from only this share of each training part
label_noise: 0.0  # the share of training targets that are made wrong
save_predictions: false
