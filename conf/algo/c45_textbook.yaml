# @package _global_
# C4.5 as courses teach it: plain gain ratio at every midpoint, and no refinement.
defaults:
  - /shared/tree
  - _self_
  - override /criterion: gain_ratio
  - override /prune: none

algo:
  name: c45
  categorical: multiway  # multiway or subset
  missing: fractional  # fractional, side or surrogate
  discretise: none  # none, quantile or mdl
  n_bins: 4
  leaf_estimates: auto  # the pruner's own; or raw, laplace, shrunk
  shrinkage: 10.0  # for shrunk
  small_branches: false  # min_samples_leaf need hold for two branches only
  scale_min_leaf: false  # large nodes need more cases on each side of a cut
  cut_by_gain: false  # gain, not gain ratio, picks a column's cut
  mdl_correction: false  # a cut pays for the number of cuts tried
  average_gain_filter: false  # only candidates with at least the mean gain compete
  gaps_in_split_info: false  # gaps count as one more branch
  snap_thresholds: false  # a threshold is a value of the training rows
  collapse: false  # drop subtrees that save no training error
  tolerance: 0.0  # closer scores tie, and a split must beat zero by this
  min_gap: 0.0  # no cut between closer values; J48 has 1e-5
