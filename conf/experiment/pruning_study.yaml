# @package _global_
# Nine ways to prune C4.5's tree, on twelve sets of classes.
defaults:
  - override /algo: c45

metric: accuracy

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: german_credit,vote,iris,wine,breast_cancer,digits,led,waveform,balance_scale,monks,tic_tac_toe,synthetic
      prune: none,rep,pep,ccp,ccp_shrink,ebp,mep,entropy_cost,pre_validation
