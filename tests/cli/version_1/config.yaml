dataset:
  option: file
  name: file
  task: classification
  positive: bad
  features: null
  drop: null
  weight: w
  sheet: null
  encoding: utf-8
  missing:
  - '-999'
  decimal: null
  dayfirst: null
  letter_case: null
  path: loans.csv
  target: null
  categorical: null
algo:
  option: cart
  name: cart
  class_weight: null
  cost_matrix: null
  max_depth: null
  min_samples_split: 2
  min_samples_leaf: 1
  min_gain: 0.0
  max_purity: 1.0
  categorical: subset
  missing: side
  max_surrogates: 5
  discretise: none
  n_bins: 4
criterion:
  option: gini
  name: gini
prune:
  option: pep
  name: pep
  z: 1.0
eval:
  option: cv
  name: cv
  folds: 3
  repeats: 1
  group: null
seed: 0
metric: roc_auc
threads: -1
plugins: null
resume: false
tracking:
  dir: runs
  uri: null
  experiment: dtexp
  sweep: null
data_digest: 78fc650629a7ec9b
