"""The cheapest subtree, where a tree costs the sum of its leaves."""

import numpy as np

from dtexp.jit import Array, kernel
from dtexp.tree import Tree

COST_TIE = 1e-10  # costs this close, relatively, differ by rounding alone


def cheapest_subtree(
    tree: Tree, as_leaf: Array, stranded: Array | None = None, prune_ties: bool = True
) -> tuple[Array, Array]:
    """Return which nodes to make leaves, and what each would cost with its pruned subtree."""
    as_subtree = np.zeros(tree.n_nodes) if stranded is None else stranded.copy()
    cut = np.zeros(tree.n_nodes, bool)
    _back_up(tree.parents, tree.is_leaf, np.ascontiguousarray(as_leaf), prune_ties, as_subtree, cut)
    return cut, as_subtree


@kernel
def _back_up(
    parents: Array, is_leaf: Array, as_leaf: Array, prune_ties: bool, as_subtree: Array, cut: Array
) -> None:
    factor = 1 - COST_TIE if prune_ties else 1 + COST_TIE
    for node in range(len(parents) - 1, -1, -1):
        if not is_leaf[node]:
            scaled = factor * as_leaf[node]
            cut[node] = scaled <= as_subtree[node] if prune_ties else scaled < as_subtree[node]
        if node:
            as_subtree[parents[node]] += (
                as_leaf[node] if is_leaf[node] or cut[node] else as_subtree[node]
            )
