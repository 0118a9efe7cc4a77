"""Which columns of a node are searched, and which of their candidates wins."""

import numpy as np

from dtexp.grow.columns import Columns
from dtexp.grow.criteria import QUADRATIC
from dtexp.grow.search.candidate import search_column
from dtexp.grow.search.workspace import (
    NODE,
    SIDE,
    WEIGHT_TIE,
    NodeFacts,
    Rules,
    Workspace,
)
from dtexp.jit import Array, int64, kernel, uint64

FEW_TARGETS = 12
AVERAGE_SLACK = 1e-3  # how far below the mean gain C4.5 still accepts a candidate


@kernel(inner=True)
def search_node(
    columns: Columns, rows: Array, depth: int, rules: Rules, node: NodeFacts, work: Workspace
) -> int:
    """Fill work.candidates and return the winning column, or -1.

    work.ordering.cases and the NODE tally must describe `rows`.
    """
    # When the highest gain wins outright, a column need only report a cut that beats it.
    wants_every_gain = rules.average_gain_filter or rules.top_k > 1
    gain_decides = not (node.criterion.by_ratio or wants_every_gain)
    to_beat = least = rules.tolerance if rules.tolerance > 0 else -1.0 - node.tie
    order, n_drawn, n_searched = work.column_order, 0, 0
    # A watched search that draws its columns must stop where the fit did, or later draws differ.
    may_stop = gain_decides and (not rules.score_all or rules.max_features < len(order))
    ceiling = _most_gain(len(rows), rules, node, work) if may_stop else np.inf
    while n_drawn < len(order) and n_searched < rules.max_features and to_beat < ceiling:
        if rules.max_features < len(order):
            other = n_drawn + _random_below(len(order) - n_drawn, work.random_state)
            order[n_drawn], order[other] = order[other], order[n_drawn]
        column, n_drawn = order[n_drawn], n_drawn + 1
        found, mark = work.candidates[column], work.constant_at[column]
        found.valid, found.gap_branch, found.n_cuts = False, -1, 0
        found.form, found.credit = node.criterion.form, 1.0
        is_constant = mark[0] < depth and work.path[mark[0]] == mark[1]
        if is_constant or depth < work.demands[column].least_depth:
            continue
        if search_column(
            columns, column, rows, least if rules.score_all else to_beat, rules, node, work
        ):
            mark[0], mark[1] = depth, work.path[depth]
            continue
        n_searched += found.credit > 0  # constant columns, and chance levels, use up no draw
        if gain_decides and found.valid and found.gain > to_beat:
            to_beat = found.gain + node.tie
    work.least_gain[0] = _least_gain(order[:n_drawn], rules, node.tie, work)
    # Of the k best, each in turn replaces the choice with chance 1 / its rank: a fair draw.
    chosen = -1
    for rank in range(rules.top_k):
        column = _best(order[:n_drawn], rules, node.tie, work)
        if column < 0:
            break
        chosen = column if rank == 0 or _random_below(rank + 1, work.random_state) == 0 else chosen
        if rules.top_k > 1:
            work.candidates[column].score = -np.inf  # so that the next best is found
    return chosen


@kernel(inline=True)
def _most_gain(n_rows: int, rules: Rules, node: NodeFacts, work: Workspace) -> float:
    """The gain of the best way to part the rows in two, where that is quickly known.

    At a small node some column soon reaches it, and the rest need no search.
    """
    if node.criterion.form != QUADRATIC or rules.multiway or rules.missing != SIDE:
        return np.inf
    tally, cases = work.tallies[NODE, : node.width], work.ordering.cases[:n_rows]
    total, most, squares = tally[0], 0.0, 0.0
    if not node.criterion.regression:  # Gini parts the largest class from the rest
        for weight in tally[1:]:
            most, squares = max(most, weight), squares + weight * weight
        purest = total if node.width == 3 else most + (squares - most * most) / (total - most)
        return (purest - squares / total) / total
    if n_rows > FEW_TARGETS:
        return np.inf
    for cut in cases:
        weight = centred = 0.0
        for case in cases:
            share = case.weight * (case.target <= cut.target)
            weight, centred = weight + share, centred + share * case.target
        if total - weight > WEIGHT_TIE:
            most = max(most, centred * centred / (weight * (total - weight)))
    return most


@kernel(inline=True)
def _random_below(limit: int, state: Array) -> int:
    """One step of a 64-bit linear congruential generator, of which the high bits are used."""
    state[0] = state[0] * uint64(6364136223846793005) + uint64(1442695040888963407)
    return int64(state[0] >> uint64(33)) * limit >> 31


@kernel(inline=True)
def _least_gain(drawn: Array, rules: Rules, tie: float, work: Workspace) -> float:
    least_gain = rules.min_gain - min(tie, 1e-9 * rules.min_gain)
    if not rules.average_gain_filter:
        return least_gain
    total_gain, count = 0.0, 0
    for column in drawn:
        if work.candidates[column].valid and work.in_average[column]:
            total_gain += work.candidates[column].gain
            count += 1
    return max(least_gain, total_gain / count - AVERAGE_SLACK) if count else np.inf


@kernel(inline=True)
def _best(drawn: Array, rules: Rules, tie: float, work: Workspace) -> int:
    winner, to_beat = -1, rules.tolerance if rules.tolerance > 0 else -np.inf
    for column in drawn:
        found = work.candidates[column]
        if found.valid and found.gain >= work.least_gain[0] and found.score > to_beat:
            winner, to_beat = column, found.score + tie  # so the first of tied columns wins
    return winner
