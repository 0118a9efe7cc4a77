# Learn from the past, test on the future.
name: time
column: ???
test_fraction: 0.25
start: null  # the first time of the test part
