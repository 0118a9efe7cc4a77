# @package _global_
# scikit-learn's neural network, with coding, imputing and scaling fitted in each fold.
defaults:
  - override /criterion: auto
  - override /prune: none

algo:
  name: mlp
  hidden_layer_sizes: [100]
  alpha: 0.0001
  learning_rate_init: 0.001
  max_iter: 200
