# Keep the tree as grown.
name: none
validation_rows: null  # row numbers from 1, to hold back and score the tree on; needs eval=none
