"""Every figure behind every split."""

from collections.abc import Iterator

import numpy as np

from dtexp.errors import abridge, printable
from dtexp.export.conditions import among_those_at, answer_condition, branch_condition
from dtexp.export.nodes import counts_text, verdict_text
from dtexp.grow.criteria import ENTROPY
from dtexp.grow.replay import NodeSearch, Replay
from dtexp.grow.search.node import AVERAGE_SLACK
from dtexp.grow.search.workspace import WEIGHT_TIE
from dtexp.jit import Array
from dtexp.language import tr
from dtexp.model import Model
from dtexp.report.worked.cuts import cut_lines, gain_name, impurity_name
from dtexp.report.worked.scope import MOST_LINES, Scope, exact, path_text
from dtexp.tree import Tree
from dtexp.tree.forks import Fork
from dtexp.wording import cases, plural


def growing_lines(replay: Replay, model: Model, nodes: Array, scope: Scope) -> Iterator[str]:
    """Of those nodes or, if it is brief, of as many of the first as fit."""
    tree, lines, n_lines = replay.tree, dict[int, list[str]](), 0
    yield tr("GROWING")
    for note in growth_notes(replay):
        yield from ("", note)
    for node in nodes[: MOST_LINES // 2 if scope.is_brief else None].tolist():
        own = ["", *_node_lines(replay, model, node, scope)]
        if scope.is_brief and lines and (n_lines + len(own)) > MOST_LINES:
            break
        lines[node], n_lines = own, n_lines + len(own)
    pending, next_nodes = [scope.node], []
    while pending:
        if (node := pending.pop()) in lines:
            yield from lines[node]
            pending += reversed(tree.children(node))
        else:
            next_nodes.append(node)
    if n_more := len(nodes) - len(lines):
        yield ""
        yield tr(
            "Not shown: {more}, from {nodes} on. --node N starts at a node, and --all shows "
            "everything.",
            more=plural(n_more, "node"),
            nodes=abridge(np.intersect1d(next_nodes, nodes).tolist(), 8),
        )


def growth_notes(replay: Replay) -> Iterator[str]:
    if replay.is_taught:
        yield tr(
            "The gains are on taught rows: the real ones and many like them, each with the "
            "teacher's estimate as its target. Counts and impurities are of the real rows alone."
        )
    if replay.tree.reached is not None:
        features = replay.tree.schema.features
        ranked = (
            own.name for own in features if own.unseen_rank is not None and not own.is_ignored
        )
        yield tr(
            "Cases grow by the rank that their level of {columns} has without them, so the counts "
            "below such a split differ from the result's.",
            columns=printable(abridge(dict.fromkeys(ranked))),
        )


def _node_lines(replay: Replay, model: Model, node: int, scope: Scope) -> Iterator[str]:
    tree, search = replay.tree, replay.searches.get(node)
    yield tr("Node {node}: {path}", node=node, path=path_text(tree, node))
    if tree.weight[node] <= 0:
        yield tr(
            "  No rows. Leaf with its parent's answer: {answer}.", answer=verdict_text(model, node)
        )
        return
    spread = (
        tr("mean {mean}", mean=exact(tree.value[node, 0]))
        if tree.schema.is_regression
        else counts_text(tree, node, None, tree.value_at(np.array([node]))[0])
    )
    yield tr(
        "  {cases} ({spread}); {name} {impurity}",
        cases=plural(tree.weight[node], "case"),
        spread=spread,
        name=impurity_name(replay.criterion),
        impurity=exact(tree.impurity[node]),
    )
    if search is not None:
        if replay.draws_columns:
            drawn = dict.fromkeys(printable(tree.schema.names[at]) for at in search.drawn)
            yield tr("  Columns drawn: {columns}.", columns=abridge(drawn))
        if len(table := candidate_table(replay, node)) > 1:
            winner = int(np.argmax(listed_columns(replay, node) == search.winner))
            yield from scope.table(table, (0, len(table[0]) - 1), winner)
        if scope.cuts:
            yield from cut_lines(replay, node, scope)
    yield from (f"  {line}" for line in ruling_lines(replay, model, node))


def ruling_lines(replay: Replay, model: Model, node: int) -> Iterator[str]:
    """What the grower made of the node's candidates."""
    tree, search = replay.tree, replay.searches.get(node)

    def leaf(reason: str) -> str:
        return tr("Leaf, as {reason}: {answer}.", reason=reason, answer=verdict_text(model, node))

    if search is None:
        yield leaf(_why_unsearched(replay, node))
        return
    names, valid = [printable(name) for name in tree.schema.names], search.candidates["valid"]
    able = {names[column] for column in np.flatnonzero(valid)}
    tried = [names[at] for at in search.drawn] if replay.draws_columns else names
    if node == 0 and replay.grower.first_split is not None:
        yield tr("No other column is searched, as first_split names this one.")
    elif unable := [name for name in dict.fromkeys(tried) if name not in able]:
        yield tr("No admissible split on: {columns}.", columns=abridge(unable, len(unable)))
    if replay.rules.average_gain_filter and replay.rules.min_gain < search.least_gain < np.inf:
        mean = exact(search.least_gain + AVERAGE_SLACK)
        yield tr("Mean gain {gain}; candidates below it do not compete.", gain=mean)
    if (search.candidates["form"][search.drawn] != replay.criterion.form).any():
        yield tr("No split lowers the error rate, so the gains above are in Gini.")
    if search.winner < 0:
        yield leaf(tr("no split qualifies"))
        return
    if tree.is_leaf[node] and search.errors_if_kept is None:
        few = tr(", or it would leave too few real rows") * replay.is_taught
        yield leaf(tr("other splits do more within max_leaves") + few)
        return
    how = ""
    if tied := abridge(
        dict.fromkeys(names[at] for at in search.tied if names[at] != names[search.winner])
    ):
        first = tr("the first drawn") if replay.draws_columns else tr("the first column")
        how = tr(" Tie with {columns}: {first} wins.", columns=tied, first=first)
    elif replay.rules.top_k > 1:
        how = tr(" It is drawn from the best {count}.", count=replay.rules.top_k)
    yield tr("Split on {column}.", column=names[search.winner]) + how
    for surrogate in tree.fork(node).surrogates():
        words = answer_condition(tree.schema, surrogate, 0).text(8)
        yield tr("Surrogate for the first branch: {condition}.", condition=words)
    if search.errors_if_kept is not None:
        yield tr(
            "Collapsed to a leaf: the subtree's training errors ({kept}) are no fewer than the "
            "leaf's ({leaf}): {answer}.",
            kept=cases(search.errors_if_kept),
            leaf=cases(tree.errors[node]),
            answer=verdict_text(model, node),
        )


def listed_columns(replay: Replay, node: int) -> Array:
    """Those that have a split. Of the features that one column gives, the best stands for all."""
    search, sources = replay.searches[node], replay.tree.schema.sources
    valid = np.flatnonzero(search.candidates["valid"])
    valid = valid[np.lexsort((-search.candidates["score"][valid], valid != search.winner))]
    return valid[np.unique(sources[valid], return_index=True)[1]]


def candidate_table(replay: Replay, node: int, whole: tuple[str, ...] = ()) -> list[list[str]]:
    """A header, then a row for each column that has a split."""
    search, tree, criterion = replay.searches[node], replay.tree, replay.criterion
    columns = listed_columns(replay, node)
    found = search.candidates[columns]
    figures = {gain_name(criterion): found["gain"]}
    if criterion.form == ENTROPY or criterion.by_ratio:
        ratios = found["gain"] / np.where(found["split_info"], found["split_info"], np.inf)
        figures |= {tr("split info"): found["split_info"], tr("gain ratio"): ratios}
    elif (found["form"] == criterion.form).all() and not criterion.regression:
        figures[tr("{impurity} after", impurity=impurity_name(criterion))] = found["impurity_after"]
    corrected = replay.rules.mdl_correction and criterion.form == ENTROPY
    table, facts = [[tr("candidate"), *figures, ""]], found[["gain", "credit", "n_cuts"]].tolist()
    for column, (gain, credit, n_cuts), *own in zip(
        columns.tolist(), facts, *(each.tolist() for each in figures.values()), strict=True
    ):
        notes = (
            [tr("← chosen")]
            if column == search.winner
            else [tr("tie")]
            if column in search.tied
            else []
        )
        if gain < search.least_gain:
            notes.append(tr("gain too low"))
        if credit < 1:
            notes.append(tr("(times {credit:.3f}, the share beyond chance)", credit=credit))
        if corrected and n_cuts > 1:
            cost = exact(np.log2(n_cuts) / tree.weight[node])
            notes.append(tr("(after MDL cost {cost} for {count} cuts)", cost=cost, count=n_cuts))
        table.append(
            [_test_text(tree, node, search, column, whole), *map(exact, own), " ".join(notes)]
        )
    return table


def _test_text(
    tree: Tree, node: int, search: NodeSearch, column: int, whole: tuple[str, ...]
) -> str:
    fork = Fork.of(search.tests[column], search.pools, tree.weight[:0])
    if fork.question.kind == "multiway" or fork.question.are_bins:
        bins = tr(" ({count} bins)", count=len(fork.children)) * fork.question.are_bins
        return printable(tree.schema.names[column]) + bins
    return among_those_at(tree, node, branch_condition(tree.schema, fork, 0)).text(8, whole)


def _why_unsearched(replay: Replay, node: int) -> str:
    tree, rules, most_leaves = replay.tree, replay.rules, replay.grower.max_leaves
    if replay.is_taught:
        return tr("no further split was sought")
    if tree.impurity[node] == 0 or (
        not tree.schema.is_regression
        and tree.weight[node] - tree.value_at(np.array([node])).max() < WEIGHT_TIE
    ):
        return tr("it is pure")
    if tree.depths[node] >= rules.max_depth:
        return tr("it is at max_depth")
    if most_leaves and tree.depths[node] >= most_leaves - 1:
        return tr("max_leaves allows no deeper split")
    least = max(rules.min_samples_split, 2 * rules.min_samples_leaf)
    if tree.weight[node] < least - WEIGHT_TIE:
        return tr("it has fewer than {count} cases", count=cases(least))
    return tr("it has reached max_purity")
