"""C4.5's error-based pruning with subtree raising, as J48 does it."""

import warnings
from dataclasses import replace
from statistics import NormalDist

import numpy as np

from dtexp.errors import DtexpNotice
from dtexp.grow.criteria import class_impurities
from dtexp.grow.partition import Arena
from dtexp.grow.recount import count_classes
from dtexp.language import tr
from dtexp.parallel import stop_if_cancelled
from dtexp.pruning import raising as loop
from dtexp.pruning.context import Context
from dtexp.tree import Tree
from dtexp.tree.pruned import Pruned, Steps
from dtexp.tree.splits import SPREAD, SUBSET, Matrix

ROWS_A_CALL = 5_000_000  # after which Ctrl-C gets its turn
VERDICTS = np.array(["keep", "prune", "raise"])


def prune(tree: Tree, context: Context, *, confidence: float, raising: bool) -> Pruned:
    """From the leaves up, keep the least estimated error: leaf, subtree or largest branch."""
    training, rows = context.training, context.grower.rows_used(context.rows)
    if raising and (training.monotone or context.grower.first_split is not None):
        notice = tr("No subtree is raised, as that could undo algo.monotone or algo.first_split.")
        warnings.warn(notice, DtexpNotice, stacklevel=1)
        raising = False
    spreading = tree.splits[tree.splits["gap_branch"] == SPREAD]
    had_gaps = np.array([feature.had_gaps for feature in tree.schema.features])
    omits_levels = (spreading["kind"] == SUBSET) & (spreading["usual"] == 0)
    may_spread = bool((had_gaps[spreading["feature"]] | omits_levels).any())
    task = loop.Raising(
        Matrix.of(training.values),
        training.targets,
        tree.pools,
        confidence,
        NormalDist().inv_cdf(1 - confidence),
        raising,
        may_spread or not tree.is_dense,
    )
    most_branches = max(int(tree.splits["n_children"].max()), 2)
    n_nodes, n_rows = 4 * tree.n_nodes, (32 if may_spread else 4) * len(rows)
    while True:
        state = loop.State.starting(tree, len(rows), n_nodes)
        arena = Arena.holding(rows, training.weights[rows], most_branches, n_rows)
        while (status := loop.prune_nodes(task, state, arena, ROWS_A_CALL)) == loop.PAUSED:
            stop_if_cancelled()
        if status == loop.FINISHED:
            return _result(tree, context, state, raising)
        n_nodes, n_rows = (
            (4 * n_nodes, n_rows) if status == loop.NEEDS_NODES else (n_nodes, 4 * n_rows)
        )


def _result(tree: Tree, context: Context, state: loop.State, raising: bool) -> Pruned:
    used = state.used[0]
    nodes, training = state.nodes[: used.nodes], context.training
    stand_in, splits = nodes["stand_in"].copy(), state.splits[: used.nodes].copy()
    counts = state.counts[: used.nodes].copy()
    all_nodes = replace(tree, splits=splits, weight=nodes["weight"].copy(), tallies=counts)
    if not tree.is_dense:
        rows = context.grower.rows_used(context.rows)
        found = count_classes(
            all_nodes, training, training.values, rows, training.weights, stand_in
        )
        all_nodes = replace(all_nodes, weight=found.totals(), tallies=found)
    all_nodes = replace(all_nodes, impurity=class_impurities(context.grower.criterion, all_nodes))
    steps = Steps(all_nodes, nodes["cut_at"].copy(), stand_in)
    decided = nodes.take(state.decided[: used.decided])
    changed = decided[decided["verdict"] != loop.KEEP]
    columns = {
        "node": np.append(-1, changed["origin"]),
        "estimated_error": steps.total(nodes["as_leaf"]) / tree.weight[0],
    }
    working = {
        "node": decided["origin"],
        "cases": decided["weight"],
        "estimated_errors_as_leaf": decided["as_leaf"],
        "estimated_errors_as_subtree": decided["as_subtree"],
        "estimated_errors_raised": np.where(raising, decided["raised"], np.nan),
        "verdict": VERDICTS[decided["verdict"]],
    }
    return Pruned(steps, int(used.steps), columns, working)
