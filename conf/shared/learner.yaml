# @package _global_
# What single trees, forests and boosting share.
defaults:
  - common
  - _self_

algo:
  class_weight: null  # balanced, or {class: weight}
  many_levels: auto  # guarded or plain: whether subsets of over 16 levels answer for chance
  new_gaps: shared  # or heaviest: the way of gaps in a column that had next to none in training
