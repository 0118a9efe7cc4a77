# @package _global_
# One small tree, taught by an ensemble (after Breiman and Shang 1996).
defaults:
  - /shared/learner
  - _self_
  - override /criterion: auto
  - override /prune: none

algo:
  name: distilled
  max_leaves: 16
  max_depth: null  # null sets no limit
  min_samples_leaf: 1  # of real cases; a fraction is a share of them
  first_split: null  # the root's column
