# @package _global_
# What all of dtexp's own algorithms share.
algo:
  name: ???
  cost_matrix: null  # {actual: {predicted: cost}}
  monotone: null  # {column: 1 or -1}: the positive class, or the target, never falls (rises) with it
  round: null  # {column: 10}: thresholds at multiples of that
