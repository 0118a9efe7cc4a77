"""Worked solutions: every figure behind a tree, a member of a forest or a round of boosting."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from dtexp.cells.names import find
from dtexp.errors import DtexpError, abridge
from dtexp.grow.replay import Replay
from dtexp.jit import Array
from dtexp.language import tr
from dtexp.model import Model
from dtexp.model.combination import Combination
from dtexp.model.decision import Decision
from dtexp.report.text import tree_lines
from dtexp.report.worked.boosting import boosting_lines
from dtexp.report.worked.growing import growing_lines
from dtexp.report.worked.pruning import pruning_lines
from dtexp.report.worked.scope import MOST_LINES, Scope
from dtexp.tree import Tree
from dtexp.wording import cases, plural

__all__ = ["Scope", "checked", "worked_solution"]
MOST_RESULT_NODES, MOST_DRAWS = {True: 63, False: 20_000}, 40  # if it is brief, and if not


def checked(scope: Scope, model: Model) -> Scope:
    """With its column as the model spells it. This needs no data, and so refuses quickly."""
    kind = model.combination.kind
    if kind in ("points", "first"):
        model.require_one_tree(
            "Without a FILE and --row N, `explain` gives a worked solution, which"
        )
    n_trees = len(model.trees) // (len(model.combination.start) or 1)
    for flag, number, suits, what in (
        ("--tree", scope.tree, kind in ("mean", "vote"), "a forest"),
        ("--round", scope.round, kind == "sum", "boosting"),
    ):
        if number is not None and not suits:
            raise DtexpError(f"{flag} is for {what}, which this model is not.")
        if number is not None and not 1 <= number <= n_trees:
            raise DtexpError(f"{flag} {number}: give a number from 1 to {n_trees:,}.")
    if kind == "sum" and (scope.node or scope.depth is not None):
        raise DtexpError(
            "--node and --depth are for a tree or a forest. For boosting, use --round."
        )
    if (scope.depth or 0) < 0:
        raise DtexpError(f"--depth {scope.depth}: give 0 or more.")
    if kind != "sum" and not 0 <= scope.node < (n_nodes := _grown(model, scope).n_nodes):
        raise DtexpError(f"--node {scope.node}: the grown tree has nodes 0 to {n_nodes - 1:,}.")
    return scope._replace(cuts=scope.cuts and find(scope.cuts, model.schema.columns, "--cuts"))


def worked_solution(model: Model, scope: Scope, replay: Callable[..., Any]) -> Iterator[str]:
    """`replay` is that of the model's estimator, with its data."""
    if model.combination.kind == "sum":
        yield from boosting_lines(replay(), model, scope)
        return
    nodes = _nodes_in(scope, tree := _grown(model, scope))
    # Whether C4.5 collapses a node depends on all that lies below it.
    is_main = np.isin(np.arange(tree.n_nodes), nodes[: MOST_LINES // 2 if scope.is_brief else None])
    wanted = (
        None if model.origin.params.get("collapse") else np.flatnonzero(tree.sum_subtrees(is_main))
    )
    if model.is_one_tree:
        found = replay(wanted=wanted)
    else:
        found = replay(member=(scope.tree or 1) - 1, wanted=wanted)
        yield from (*_drawing_lines(found, model, scope), "")
        model = replace(model, trees=(tree,), combination=Combination(), decision=Decision())
    yield from growing_lines(found, model.with_tree(found.tree), nodes, scope)
    if scope.node or scope.cuts:
        return
    if model.pruning:
        yield from pruning_lines(found.tree, model, scope)
    yield from ("", tr("RESULT: {size}", size=plural(model.tree.n_leaves, "leaf", "leaves")), "")
    yield from tree_lines(model, MOST_RESULT_NODES[scope.is_brief])


def _grown(model: Model, scope: Scope) -> Tree:
    tree = model.pruned.steps.nodes if model.is_one_tree else model.trees[(scope.tree or 1) - 1]
    return tree.collapse(np.zeros(tree.n_nodes, bool))


def _nodes_in(scope: Scope, tree: Tree) -> Array:
    """Those with the most cases first, and so each after its parent."""
    is_in = tree.within(scope.node)
    if scope.depth is not None:
        is_in &= tree.depths <= tree.depths[scope.node] + scope.depth
    nodes = np.flatnonzero(is_in)
    return nodes[np.argsort(-tree.weight[nodes].round(9), kind="stable")]


def _drawing_lines(replay: Replay, model: Model, scope: Scope) -> Iterator[str]:
    training, (rows, weights, _) = replay.grower.training, replay.cases
    assert weights is not None
    most = MOST_DRAWS if scope.is_brief else len(weights)
    yield from (
        tr("TREE {number} OF {count:,}", number=scope.tree or 1, count=len(model.trees)),
        "",
    )
    left_out, times = np.setdiff1d(training.rows, rows), weights[rows] / training.weights[rows]
    if model.origin.params["bootstrap"]:
        drawn = (
            f"{row + 1}" + f" ×{cases(n)}" * (n > 1.5)
            for row, n in zip(rows.tolist(), times.tolist(), strict=True)
        )
        yield tr(
            "  Rows are drawn {count:,} times, with replacement. They count from 1, among the "
            "training rows.",
            count=len(training.rows),
        )
        yield tr("  Drawn ({count:,}): {rows}.", count=len(rows), rows=abridge(drawn, most))
        yield tr(
            "  Out of bag ({count:,}): {rows}.",
            count=len(left_out),
            rows=abridge((left_out + 1).tolist(), most) or "–",
        )
    else:
        yield tr("  It grows on every row, as algo.bootstrap=false.")
    if replay.draws_columns:
        yield tr(
            "  Each node draws columns until it has searched {count}, or until one parts its cases "
            "as well as any could. A column that is constant there does not count.",
            count=replay.rules.max_features,
        )
    if scope.tree is None:
        yield tr("  --tree N shows another tree.")
