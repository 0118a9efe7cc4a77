# @package _global_
# A short ordered list of rules that single out the positive class.
defaults:
  - /shared/common
  - _self_
  - override /criterion: auto
  - override /prune: none

algo:
  name: rules
  max_rules: 8
  max_conditions: 3
  min_samples_leaf: 10  # cases that a rule decides; a fraction is a share of them
