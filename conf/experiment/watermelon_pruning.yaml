# @package _global_
# The pre- and post-pruning exercise of Zhou Zhihua's Machine Learning, chapter 4.
# Colour and navel tie at the root. The book takes navel, so navel comes first.
defaults:
  - override /dataset: watermelon2
  - override /algo: id3
  - override /eval: none

dataset:
  features: [脐部, 色泽, 根蒂, 敲声, 纹理, 触感]
prune:
  validation_rows: [4, 5, 8, 9, 11, 12, 13]

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      prune: none,pre_validation,rep_strict,rep
