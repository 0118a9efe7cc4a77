# @package _global_
# Points for a few ranges of each useful column, from boosted stumps.
defaults:
  - /shared/common
  - _self_
  - override /criterion: auto
  - override /prune: none

algo:
  name: scorecard
  max_lines: 60
  min_samples_leaf: 0.01  # a share of the cases, or their number, on each line
  base_score: 600.0  # of a row whose odds against the positive class are base_odds to 1
  base_odds: 50.0
  points_to_double: 20.0  # those odds
