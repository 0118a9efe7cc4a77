# Minimise the leaves' total entropy, in bits, plus alpha for each leaf.
name: entropy_cost
alpha: 2.0
