# @package _global_
# What reading a model costs: score against size, from a few rules to a forest and boosting.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      algo: majority,rules,distilled,scorecard,c45,cart,forest,gbdt,mlp
