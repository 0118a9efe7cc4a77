# No test: fit on all rows.
name: none
