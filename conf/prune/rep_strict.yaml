# Reduced-error pruning as in Zhou Zhihua's book: only where a leaf is strictly better.
defaults:
  - rep

ties: keep
