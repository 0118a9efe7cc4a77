"""Growing a tree: encoding columns, criteria, split search and the grower."""
