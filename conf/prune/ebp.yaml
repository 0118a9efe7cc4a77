# C4.5's error-based pruning.
name: ebp
confidence: 0.25  # lower prunes more
raising: true  # a node's largest branch may take its place
