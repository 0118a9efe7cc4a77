# @package _global_
# C4.5 (Quinlan 1993) with every refinement of Weka's J48.
defaults:
  - /shared/tree
  - _self_
  - override /criterion: gain_ratio
  - override /prune: ebp

algo:
  name: c45
  min_samples_leaf: 2
  categorical: multiway  # multiway or subset
  missing: fractional  # fractional, side or surrogate
  discretise: none  # none, quantile or mdl
  n_bins: 4
  leaf_estimates: auto  # the pruner's own; or raw, laplace, shrunk
  shrinkage: 10.0  # for shrunk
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
