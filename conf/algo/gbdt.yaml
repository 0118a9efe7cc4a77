# @package _global_
# Gradient-boosted trees (Friedman 2001), on histograms.
defaults:
  - override /criterion: auto
  - override /prune: none

algo:
  name: gbdt
  class_weight: null  # balanced, or {class: weight}
  cost_matrix: null  # {actual: {predicted: cost}}
  many_levels: auto  # guarded or plain: whether subsets of over 16 levels answer for chance
  new_gaps: shared  # or heaviest: the way of gaps in a column that had next to none in training
  n_estimators: 100
  learning_rate: 0.1
  loss: auto  # auto, log_loss, squared_error, absolute_error or huber
  max_depth: 6  # null sets no limit
  min_samples_leaf: 20
  l2_regularization: 0.0
  subsample: 1.0  # share of rows a round
  colsample: 1.0  # share of columns a tree
  max_bins: 255
  early_stopping: null  # rounds without gain on a validation part before stopping; null is off
  validation_fraction: 0.1
