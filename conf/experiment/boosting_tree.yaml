# @package _global_
# Example 8.2 of Li Hang's Statistical Learning Methods: six stumps, each fitted to the residuals.
# `dtexp explain last` works it through.
defaults:
  - override /dataset: ten_points
  - override /algo: gbdt
  - override /eval: none

algo:
  n_estimators: 6
  learning_rate: 1.0
  max_depth: 1
  min_samples_leaf: 1
