# Keep the tree as grown.
name: none
