"""No pruning: a sequence of one tree."""

import numpy as np

from dtexp.pruning.context import Context
from dtexp.tree import Tree
from dtexp.tree.pruned import NEVER, Pruned, Steps


def prune(tree: Tree, context: Context) -> Pruned:
    steps = Steps.of_cuts(tree, np.full(tree.n_nodes, NEVER))
    if not len(context.validation_rows):
        return Pruned(steps, chosen=0)
    as_leaf, stranded, total_weight = context.losses(tree, context.validation_rows)
    return Pruned(steps, 0, {"estimated_error": steps.total(as_leaf, stranded) / total_weight})
