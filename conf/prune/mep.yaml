# Minimum-error pruning.
name: mep
m: null  # null is Laplace's estimate
priors: null  # {class: share}; null takes the training shares
