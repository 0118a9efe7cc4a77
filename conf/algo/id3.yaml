# @package _global_
# ID3 (Quinlan 1986): one branch a level, numbers cut into bins first.
defaults:
  - /shared/tree
  - _self_
  - override /criterion: info_gain
  - override /prune: none

algo:
  name: id3
  min_samples_split: 1  # in cases: a row of weight 5 counts five times
  min_samples_leaf: 0
  categorical: multiway  # multiway or subset
  missing: fractional  # fractional, side or surrogate
  discretise: quantile  # none, quantile or mdl
  n_bins: 4
  leaf_estimates: auto  # the pruner's own; or raw, laplace, shrunk
  shrinkage: 10.0  # for shrunk
