"""Making a finished tree's figures monotone, where they are not the means that it grew by."""

from dataclasses import replace

import numpy as np

from dtexp.jit import Array, kernel
from dtexp.tree import Tree
from dtexp.tree.splits import CODE_EDGE, THRESHOLD


def clip_monotone(splits: Array, directions: Array, figures: Array) -> Array:
    """No node below a cut on a monotone feature crosses the middle of that cut's two figures."""
    parts_amounts = (splits["kind"] == THRESHOLD) & (np.abs(splits["threshold"]) < CODE_EDGE)
    clipped, limits = np.array(figures), np.tile([-np.inf, np.inf], (len(splits), 1))
    _clip(splits, directions[splits["feature"]] * parts_amounts, limits, clipped)
    return clipped


def with_monotone_estimates(tree: Tree, directions: Array) -> Tree:
    """For two classes or a regression."""
    last = clip_monotone(tree.splits, directions, tree.estimate[:, -1])
    return replace(tree, fitted=np.column_stack([1 - last, last])[:, -tree.width :].copy())


@kernel
def _clip(splits: Array, directions: Array, limits: Array, figures: Array) -> None:
    for node in range(len(splits)):
        first, low, high = splits[node].first_child, limits[node, 0], limits[node, 1]
        for child in range(first, first + splits[node].n_children):
            figures[child] = min(max(figures[child], low), high)
            limits[child, 0], limits[child, 1] = low, high
        if directions[node]:
            lower, upper = first + (directions[node] < 0), first + (directions[node] > 0)
            limits[lower, 1] = limits[upper, 0] = middle = (figures[lower] + figures[upper]) / 2
            figures[lower], figures[upper] = (
                min(figures[lower], middle),
                max(figures[upper], middle),
            )
