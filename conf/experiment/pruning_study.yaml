# @package _global_
# Three algorithms with each pruner, on the built-in UCI sets of classes.
metric: accuracy

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: german_credit,vote,iris,wine,breast_cancer,digits
      algo: id3,c45,cart
      prune: none,rep,pep,ccp,ccp_shrink,ebp,mep,entropy_cost,pre_validation
