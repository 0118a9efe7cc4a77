# scikit-learn's make_classification.
name: synthetic
task: null
positive: null
features: null
drop: null
weight: null
weight_kind: null
amount: null
classes: null
copies: null
special: null
n_rows: 1000
n_features: 20
n_informative: 10
n_classes: 2
noise: 0.05  # share of labels drawn at random
seed: 0
