"""Cost-complexity pruning for probabilities, with hierarchical shrinkage (Agarwal et al. 2022).

Entropy is the risk and log loss chooses the tree. Gini and the Brier score all but ignore the
difference between 1 % and 5 %, which is most of what there is to learn about a rare class.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from dtexp.grow.criteria import INFO_GAIN, class_impurities
from dtexp.jit import Array
from dtexp.pruning.context import Context
from dtexp.pruning.result import Pruned
from dtexp.pruning.selection import Selection, select_step
from dtexp.tree import Tree

STRENGTHS = (10.0, 2.0, 50.0, 250.0)  # the first serves on a tie, and where nothing is held out
LEAST_PROBABILITY = 1e-15


def prune(tree: Tree, context: Context, *, shrinkage: float | None, **selection: Any) -> Pruned:
    strengths = np.array(STRENGTHS if shrinkage is None else [shrinkage])

    def loss_table(grown: Tree) -> Array:
        estimates = shrunken(grown, strengths)
        return (
            estimates
            if grown.schema.is_regression
            else -np.log(np.maximum(estimates, LEAST_PROBABILITY))
        )

    pruned, best = select_step(tree, context, Selection(_risks, loss_table, **selection))
    nodes = replace(tree, fitted=shrunken(tree, strengths[[best]])[:, 0])
    columns = pruned.columns | {"shrinkage": np.full(pruned.steps.count, strengths[best])}
    return replace(pruned, steps=replace(pruned.steps, nodes=nodes), columns=columns)


def _risks(tree: Tree) -> Array:
    return tree.weight * (
        tree.impurity if tree.schema.is_regression else class_impurities(INFO_GAIN, tree.value)
    )


def shrunken(tree: Tree, strengths: Array) -> Array:
    """estimates[node, strength]: each step down is divided by 1 + strength / the parent's cases."""
    steps = tree.estimate - tree.estimate.take(tree.parents, axis=0)
    changes = steps[:, None] / (1 + strengths / tree.weight[tree.parents, None])[:, :, None]
    changes[0] = tree.estimate[0]
    estimates = tree.sum_paths(changes)
    return estimates if tree.schema.is_regression else np.clip(estimates, 0, 1)
