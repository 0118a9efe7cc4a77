# @package _global_
# CART (Breiman et al. 1984): binary splits, for classes or numbers.
defaults:
  - /shared/tree
  - _self_
  - override /criterion: auto
  - override /prune: ccp_shrink

algo:
  name: cart
  discretise: none  # none, quantile or mdl
  n_bins: 4
  leaf_estimates: auto  # the pruner's own; or raw, laplace, shrunk
  shrinkage: 10.0  # for shrunk
