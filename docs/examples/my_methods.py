"""Criteria and a pruner from outside dtexp. docs/extending.md shows how to run them."""

import numpy as np

from dtexp.pruning import Context, Pruned
from dtexp.registry import CRITERIA, PRUNERS
from dtexp.tree import Tree


@CRITERIA.register("root_gini", task="classification")
def root_gini(counts: np.ndarray, total: float) -> float:
    """The square root of Gini, which pays more heed to a rare class."""
    agreement = 0.0
    for count in counts:
        agreement += (count / total) ** 2
    return np.sqrt(max(1.0 - agreement, 0.0))


@CRITERIA.register("spread", task="regression")
def spread(mean: float, variance: float, power: float = 0.5) -> float:
    """By default the standard deviation, as in Quinlan's M5."""
    return variance**power


@PRUNERS.register("min_saving")
def min_saving(tree: Tree, context: Context, per_leaf: float = 2.0) -> Pruned:
    """From the root down, cut subtrees that save too few training errors for their size."""
    saved = tree.errors - tree.sum_leaves(tree.errors)
    needed = per_leaf * (tree.sum_leaves(1) - 1)
    return Pruned.by_cuts(tree, saved < needed, top_down=True, saved=saved, needed=needed)
