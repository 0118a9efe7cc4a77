# @package _global_
# Any scikit-learn estimator, such as algo.estimator=sklearn.svm.SVC algo.params={C:10}.
defaults:
  - override /criterion: auto
  - override /prune: none

algo:
  name: sklearn
  estimator: ???
  params: null
  prepare: true  # code, impute and scale the columns first
