# @package _global_
# Gradient-boosted trees (Friedman 2001), on histograms.
defaults:
  - /shared/learner
  - _self_
  - override /criterion: auto
  - override /prune: none

algo:
  name: gbdt
  # What is auto is chosen from the training rows, unless the first three are all given.
  n_estimators: auto
  learning_rate: auto
  max_depth: auto  # null sets no limit
  min_samples_leaf: auto  # a fraction is a share of the cases
  l2_regularization: auto
  subsample: auto  # share of rows a round
  colsample: auto  # share of columns a tree
  max_bins: auto
  random_cuts: auto  # try one cut a column at each node, drawn at random
  loss: auto  # auto, log_loss, squared_error, absolute_error or huber
  early_stopping: null  # rounds without gain on a validation part before stopping; null is off
  validation_fraction: 0.1
