# Learn from the past, test on the future.
name: time
column: ???
test_fraction: 0.25
start: null  # the first time of the test part
windows: 1  # successive periods of the test part, each learned from its past
group: null  # a column; values that training has are not tested again
