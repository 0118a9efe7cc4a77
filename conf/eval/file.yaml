# Test on a second file with the same columns.
name: file
path: ???
sheet: null
