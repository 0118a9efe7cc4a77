"""The worked solution: every figure behind every split and every pruning decision."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from dtexp.errors import abridge, printable
from dtexp.export.conditions import (
    among_those_at,
    answer_condition,
    branch_condition,
    condition_into,
)
from dtexp.export.nodes import counts_text, verdict_text
from dtexp.grow.criteria import CUSTOM, ENTROPY, ERROR, QUADRATIC
from dtexp.grow.replay import NodeSearch, Replay
from dtexp.grow.search.node import AVERAGE_SLACK
from dtexp.grow.search.workspace import WEIGHT_TIE
from dtexp.model import Model
from dtexp.model.figures import pruning_sequence
from dtexp.report.text import aligned, tree_lines
from dtexp.tree import Tree
from dtexp.tree.forks import Fork
from dtexp.wording import cases, plural

IMPURITY_NAMES = {QUADRATIC: "Gini", ENTROPY: "entropy", ERROR: "error rate", CUSTOM: "impurity"}
MOST_PATH_STEPS = 6


def worked_solution(replay: Replay, model: Model, max_depth: int | None = None) -> Iterator[str]:
    tree, grown = replay.tree, model.with_tree(replay.tree)
    yield "GROWING"
    if replay.is_taught:
        yield ""
        yield (
            "The gains are on taught rows: the real ones and many like them, each with the "
            "teacher's estimate as its target. Counts and impurities are of the real rows alone."
        )
    if tree.reached is not None:
        ranked = (
            each.name
            for each in tree.schema.features
            if each.unseen_rank is not None and not each.is_ignored
        )
        yield ""
        yield printable(
            f"Cases grow by the rank that their level of {abridge(dict.fromkeys(ranked))} has "
            "without them, so the counts below such a split differ from the result's."
        )
    pending = [0]
    while pending:
        node = pending.pop()
        yield from ("", *_node_lines(replay, grown, node))
        if max_depth is None or tree.depths[node] < max_depth:
            pending += reversed(tree.children(node))
    if len(model.pruned.working) or replay.is_taught:
        yield from ("", "PRUNING", "", *_pruning_lines(tree, model))
    yield from (
        "",
        f"RESULT: {plural(model.tree.n_leaves, 'leaf', 'leaves')}",
        "",
        *tree_lines(model, 2000),
    )


def _exact(value: float) -> str:
    """Six decimals, as the textbooks' tables have, unless that would hide the number."""
    return f"{value + 0.0:.6f}" if value == 0 or 1e-4 <= abs(value) < 1e9 else f"{value:.6g}"


def _path(tree: Tree, node: int) -> str:
    steps: list[str] = []
    while node and len(steps) < MOST_PATH_STEPS:
        steps.append(condition_into(tree, node).text(8))
        node = int(tree.parents[node])
    return " → ".join(["…"] * bool(node) + steps[::-1]) or "all rows"


def _impurity_name(replay: Replay) -> str:
    return "variance" if replay.criterion.regression else IMPURITY_NAMES[replay.criterion.form]


def _node_lines(replay: Replay, model: Model, node: int) -> Iterator[str]:
    tree, search = replay.tree, replay.searches.get(node)
    yield f"Node {node}: {_path(tree, node)}"
    if tree.weight[node] <= 0:
        yield f"  No rows. Leaf with its parent's answer: {verdict_text(model, node)}."
        return
    spread = (
        f"mean {_exact(tree.value[node, 0])}"
        if tree.schema.is_regression
        else counts_text(tree, node, None, tree.value_at(np.array([node]))[0])
    )
    yield (
        f"  {plural(tree.weight[node], 'case')} ({spread}); {_impurity_name(replay)} "
        f"{_exact(tree.impurity[node])}"
    )
    if search is None and replay.is_taught:
        yield f"  Leaf, as no further split was sought: {verdict_text(model, node)}."
        return
    if search is None:
        yield f"  Leaf, as {_why_unsearched(replay, node)}: {verdict_text(model, node)}."
        return
    table = candidate_table(replay, node)
    if len(table) > 1:
        yield from (f"    {line}" for line in aligned(table, (0, len(table[0]) - 1)))
    names = [printable(name) for name in tree.schema.names]
    able = {names[column] for column in np.flatnonzero(search.candidates["valid"])}
    unable = [name for name in dict.fromkeys(names) if name not in able]
    if node == 0 and replay.first_split is not None:
        yield "  No other column is searched, as first_split names this one."
    elif unable:
        yield f"  No admissible split on: {', '.join(unable)}."
    if replay.rules.average_gain_filter and replay.rules.min_gain < search.least_gain < np.inf:
        yield (
            f"  Mean gain {_exact(search.least_gain + AVERAGE_SLACK)}; candidates "
            "below it do not compete."
        )
    if (search.candidates["form"] != replay.criterion.form).any():
        yield "  No split lowers the error rate, so the gains above are in Gini."
    if search.winner < 0:
        yield f"  Leaf, as no split qualifies: {verdict_text(model, node)}."
        return
    tie = (
        f" Tie with {', '.join(names[column] for column in search.tied)}: the first column wins."
        if search.tied
        else ""
    )
    if tree.is_leaf[node] and search.errors_if_kept is None:
        reason = "other splits do more within max_leaves"
        reason += ", or it would leave too few real rows" * replay.is_taught
        yield f"  Leaf, as {reason}: {verdict_text(model, node)}."
        return
    yield f"  Split on {names[search.winner]}.{tie}"
    for surrogate in tree.fork(node).surrogates():
        words = answer_condition(tree.schema, surrogate, 0).text(8)
        yield f"  Surrogate for the first branch: {words}."
    if search.errors_if_kept is not None:
        yield (
            "  Collapsed to a leaf: the subtree's training errors "
            f"({cases(search.errors_if_kept)}) are "
            f"no fewer than the leaf's ({cases(tree.errors[node])}): {verdict_text(model, node)}."
        )


def candidate_table(replay: Replay, node: int) -> list[list[str]]:
    """A header, then a row for each column that has a split."""
    search, tree = replay.searches[node], replay.tree
    in_bits = replay.criterion.form == ENTROPY or replay.criterion.by_ratio
    own_form = (
        search.candidates["form"] == replay.criterion.form
    ).all() and not tree.schema.is_regression
    after = (
        ["split info", "gain ratio"]
        if in_bits
        else [f"{_impurity_name(replay)} after"] * bool(own_form)
    )
    corrected = replay.rules.mdl_correction and replay.criterion.form == ENTROPY
    table = [["candidate", "gain", *after, ""]]
    for column in np.flatnonzero(search.candidates["valid"]).tolist():
        found = search.candidates[column]
        figures = (
            [found.split_info, found.gain / (found.split_info or np.inf)]
            if in_bits
            else [found.impurity_after]
        )
        notes = (
            ["← chosen"] if column == search.winner else ["tie"] if column in search.tied else []
        )
        notes += ["gain too low"] * bool(found.gain < search.least_gain)
        if found.credit < 1:
            notes.append(f"(times {found.credit:.3f}, the share beyond chance)")
        if corrected and found.n_cuts > 1:
            notes.append(
                f"(after MDL cost {_exact(np.log2(found.n_cuts) / tree.weight[node])} "
                f"for {found.n_cuts} cuts)"
            )
        cells = map(_exact, [found.gain, *figures[: len(after)]])
        table.append([_test_text(tree, node, search, column), *cells, " ".join(notes)])
    return table


def _test_text(tree: Tree, node: int, search: NodeSearch, column: int) -> str:
    fork = Fork.of(search.tests[column], search.pools, tree.weight[:0])
    if fork.question.kind == "multiway" or fork.question.are_bins:
        bins = f" ({len(fork.children)} bins)" * fork.question.are_bins
        return printable(tree.schema.names[column]) + bins
    return among_those_at(tree, node, branch_condition(tree.schema, fork, 0)).text(8)


def _why_unsearched(replay: Replay, node: int) -> str:
    tree, rules = replay.tree, replay.rules
    if tree.impurity[node] == 0 or (
        not tree.schema.is_regression
        and tree.weight[node] - tree.value_at(np.array([node])).max() < WEIGHT_TIE
    ):
        return "it is pure"
    if tree.depths[node] >= rules.max_depth:
        return "it is at max_depth"
    if replay.max_leaves and tree.depths[node] >= replay.max_leaves - 1:
        return "max_leaves allows no deeper split"
    least = max(rules.min_samples_split, 2 * rules.min_samples_leaf)
    return (
        f"it has fewer than {cases(least)} cases"
        if tree.weight[node] < least - WEIGHT_TIE
        else "it has reached max_purity"
    )


def _pruning_lines(tree: Tree, model: Model) -> Iterator[str]:
    decisions = model.pruned.decisions.dropna(axis=1, how="all")
    if len(decisions):
        decisions["where"] = [_path(tree, node) for node in decisions["node"]]
        yield from _frame_lines(
            decisions, left=(len(decisions.columns) - 2, len(decisions.columns) - 1)
        )
    elif "taught_cost" in model.pruned.columns:
        yield "  Each size has the subtree that costs least on the taught rows."
    else:
        yield "  There is no split to prune."
    sequence = pruning_sequence(model).dropna(axis=1, how="all")
    sequence["chosen"] = np.where(sequence["chosen"], "←", "")
    if "node" in sequence:
        sequence["node"] = sequence["node"].astype(str).replace("-1", "")
    yield from ("", "  Sequence:", *_frame_lines(sequence, left=()))


def _frame_lines(frame: pd.DataFrame, left: tuple[int, ...]) -> Iterator[str]:
    columns = []
    for name, cells in frame.items():
        fractional = cells.dtype.kind == "f" and not (cells % 1 == 0).all()
        as_text = _exact if fractional else "{:.0f}".format if cells.dtype.kind == "f" else str
        columns.append([str(name).replace("_", " "), *map(as_text, cells.tolist())])
    return (f"  {line}" for line in aligned(list(zip(*columns, strict=True)), left))
