# @package _global_
# ID3 (Quinlan 1986): one branch a level, numbers cut into bins first.
defaults:
  - override /criterion: info_gain
  - override /prune: none

algo:
  name: id3
  class_weight: null  # balanced, or {class: weight}
  cost_matrix: null  # {actual: {predicted: cost}}
  many_levels: auto  # guarded or plain: whether subsets of over 16 levels answer for chance
  new_gaps: shared  # or heaviest: the way of gaps in a column that had next to none in training
  max_depth: null  # null sets no limit
  min_samples_split: 1  # in cases: a row of weight 5 counts five times
  min_samples_leaf: 0
  min_gain: 0.0
  max_purity: 1.0  # a node stops once its largest class has this share
  categorical: multiway  # multiway or subset
  missing: fractional  # fractional, side or surrogate
  max_surrogates: 5
  discretise: quantile  # none, quantile or mdl
  n_bins: 4
