# @package _global_
# What ID3, C4.5, CART and forests share. Each one's own file says where it differs.
defaults:
  - learner
  - _self_

algo:
  max_depth: null  # null sets no limit
  min_samples_split: 2  # in cases: a row of weight 5 counts five times
  min_samples_leaf: 1  # a fraction is a share of the cases
  max_leaves: null  # keep the best subtree of at most so many
  first_split: null  # the root's column
  min_gain: 0.0
  max_purity: 1.0  # a node stops once its largest class has this share
  categorical: subset  # multiway or subset
  missing: side  # fractional, side or surrogate
  max_surrogates: 5
