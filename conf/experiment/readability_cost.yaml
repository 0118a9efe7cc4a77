# @package _global_
# What a readable tree costs: against a forest, boosting, a neural network and the majority class.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      algo: majority,c45,cart,forest,gbdt,mlp
