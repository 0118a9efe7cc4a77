# @package _global_
# Random forest (Breiman 2001).
defaults:
  - /shared/tree
  - _self_
  - override /criterion: auto
  - override /prune: none

algo:
  name: forest
  n_estimators: 100
  max_features: auto  # columns drawn at each node: auto, sqrt, log2, a count, a share, or null for all
  top_k: 1  # a random choice among the best splits of this many columns
  bootstrap: true
  voting: soft  # soft averages probabilities, hard counts votes
  oob_score: true
  max_bins: auto  # of a numeric column; auto is 255 from 20,000 rows on, and null keeps exact cuts
