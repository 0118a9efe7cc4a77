# @package _global_
# The commonest class, or the mean.
defaults:
  - override /criterion: auto
  - override /prune: none

algo:
  name: majority
