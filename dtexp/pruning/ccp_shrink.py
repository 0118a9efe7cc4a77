"""Cost-complexity pruning for probabilities, with hierarchical shrinkage (Agarwal et al. 2022)."""

from dataclasses import replace

import numpy as np

from dtexp.pruning.ccp import choose_step
from dtexp.pruning.context import Context
from dtexp.pruning.result import Pruned
from dtexp.pruning.weakest_link import Path, weakest_link_path
from dtexp.tree import Tree


def prune(
    tree: Tree,
    context: Context,
    *,
    shrinkage: float,
    alpha: float | None,
    select: str,
    folds: int,
    rule: str,
) -> Pruned:
    """Impurity is the risk, and the Brier score of the shrunken estimates chooses the tree."""

    def path_of(grown: Tree) -> Path:
        return weakest_link_path(shrink(grown, shrinkage), grown.weight * grown.impurity)

    return choose_step(tree, context, path_of, True, alpha, select, folds, rule)


def shrink(tree: Tree, strength: float) -> Tree:
    """Divide each step from parent to child by 1 + strength / the parent's cases."""
    changes = tree.estimate - tree.estimate.take(tree.parents, axis=0)
    changes /= (1 + strength / tree.weight[tree.parents])[:, None]
    changes[0] = tree.estimate[0]
    shrunken = tree.sum_paths(changes)
    return replace(tree, fitted=shrunken if tree.schema.is_regression else np.clip(shrunken, 0, 1))
