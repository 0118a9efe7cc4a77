# One stratified test part; the final model learns from the rest.
name: holdout
test_fraction: 0.25
group: null  # a column whose equal values stay in one part
