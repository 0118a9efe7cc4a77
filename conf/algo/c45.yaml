# @package _global_
# C4.5 (Quinlan 1993) with every refinement of Weka's J48.
defaults:
  - override /criterion: gain_ratio
  - override /prune: ebp

algo:
  name: c45
  class_weight: null  # balanced, or {class: weight}
  cost_matrix: null  # {actual: {predicted: cost}}
  many_levels: auto  # guarded or plain: whether subsets of over 16 levels answer for chance
  new_gaps: shared  # or heaviest: the way of gaps in a column that had next to none in training
  max_depth: null  # null sets no limit
  min_samples_split: 2  # in cases: a row of weight 5 counts five times
  min_samples_leaf: 2
  min_gain: 0.0
  max_purity: 1.0  # a node stops once its largest class has this share
  categorical: multiway  # multiway or subset
  missing: fractional  # fractional, side or surrogate
  max_surrogates: 5
  discretise: none  # none, quantile or mdl
  n_bins: 4
  small_branches: true  # min_samples_leaf need hold for two branches only
  scale_min_leaf: true  # large nodes need more cases on each side of a cut
  cut_by_gain: true  # gain, not gain ratio, picks a column's cut
  mdl_correction: true  # a cut pays for the number of cuts tried
  average_gain_filter: true  # only candidates with at least the mean gain compete
  gaps_in_split_info: true  # gaps count as one more branch
  snap_thresholds: true  # a threshold is a value of the training rows
  collapse: true  # drop subtrees that save no training error
  tolerance: 1.0e-06  # closer scores tie, and a split must beat zero by this
  min_gap: 0.0  # no cut between closer values; J48 has 1e-5
