name: min_saving
per_leaf: 0.5
