"""Cost-complexity pruning for probabilities, with hierarchical shrinkage (Agarwal et al. 2022).

Entropy is the risk and log loss chooses the tree. Gini and the Brier score all but ignore the
difference between 1 % and 5 %, which is most of what there is to learn about a rare class.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from dtexp.grow.criteria import INFO_GAIN
from dtexp.grow.recount import with_impurities
from dtexp.jit import Array, int64, kernel
from dtexp.pruning.context import BY_CLASS, SQUARED, Context, charge
from dtexp.pruning.selection import Selection, select_step
from dtexp.tree import Tree
from dtexp.tree.counts import ByClass, ClassCounts, weight_of
from dtexp.tree.pruned import Pruned
from dtexp.tree.routing import Arrivals

STRENGTHS = (10.0, 2.0, 50.0, 250.0)  # the first serves on a tie, and where nothing is held out
LEAST_PROBABILITY = 1e-15


def prune(tree: Tree, context: Context, *, shrinkage: float | None, **selection: Any) -> Pruned:
    strengths = np.array(STRENGTHS if shrinkage is None else [shrinkage])

    def loss_sums(grown: Tree, rows: Array) -> Array:
        if isinstance(grown.tallies, ClassCounts):
            return _log_loss_sums(grown, grown.tallies.by_class(), context, rows, strengths)
        estimates = grown.shrunken(strengths)
        if grown.schema.is_regression:
            return context.loss_sums(grown, rows, estimates, SQUARED)
        losses = -np.log(np.maximum(estimates, LEAST_PROBABILITY))
        return context.loss_sums(grown, rows, losses, BY_CLASS)

    pruned, best = select_step(tree, context, Selection(_risks, loss_sums, **selection))
    columns = pruned.columns | {"shrinkage": np.full(pruned.steps.count, strengths[best])}
    shrunken = replace(tree, shrinkage=float(strengths[best]))
    return replace(pruned.with_nodes(shrunken), columns=columns)


def _risks(tree: Tree) -> Array:
    return tree.weight * with_impurities(tree, INFO_GAIN).impurity


def _log_loss_sums(
    tree: Tree, counts: ByClass, context: Context, rows: Array, strengths: Array
) -> Array:
    """With many classes, only each row's own class is shrunk, along its own path."""
    training, sums = context.training, np.zeros((2, tree.n_nodes, len(strengths), 2))
    nodes = tree.parents, tree.weight, np.empty(tree.depth + 1, np.int64)
    for arrivals in tree.router.arrivals(training.values, rows):
        cases = training.targets, training.weights
        _add_log_losses(arrivals, *cases, counts, *nodes, strengths, strengths.copy(), sums)
    return sums


@kernel
def _add_log_losses(
    arrivals: Arrivals,
    targets: Array,
    weights: Array,
    counts: ByClass,
    parents: Array,
    cases: Array,
    path: Array,
    strengths: Array,
    estimates: Array,
    sums: Array,
) -> None:
    for at in range(len(arrivals.rows)):
        row, length, path[0] = arrivals.rows[at], 1, arrivals.nodes[at]
        while path[length - 1]:
            path[length], length = parents[path[length - 1]], length + 1
        weight, label = weights[row] * arrivals.shares[at], int64(targets[row])
        estimates[:] = above = weight_of(counts, 0, label) / cases[0]
        for step in range(length - 1, -1, -1):
            node = path[step]
            share = weight_of(counts, node, label) / cases[node] if cases[node] > 0 else above
            for variant in range(len(strengths)):
                damping = 1 + strengths[variant] / cases[parents[node]]
                estimates[variant] += (share - above) / damping
                loss = -np.log(max(estimates[variant], LEAST_PROBABILITY))
                charge(sums, node, variant, weight, loss, step == 0)
            above = share
