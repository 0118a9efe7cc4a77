"""Finding one candidate split for each column of a node, and choosing among them."""

import numpy as np

from dtexp.grow.columns import Columns
from dtexp.grow.criteria import ENTROPY, QUADRATIC, add_case, combine, cost, n_log_n
from dtexp.grow.cuts import least_weight, merge_close_values, search_cuts
from dtexp.grow.levels import search_multiway, search_subsets, tally_levels
from dtexp.grow.ordering import POSITION, order_cases
from dtexp.grow.screen import NO_SCREEN, Screen
from dtexp.grow.workspace import (
    GAPS,
    NODE,
    SCORE_TIE,
    SCORED,
    SIDE,
    WEIGHT_TIE,
    NodeFacts,
    Rules,
    Workspace,
)
from dtexp.jit import Array, int64, kernel, uint64

FEW_TARGETS = 8
AVERAGE_SLACK = 1e-3  # how far below the mean gain C4.5 still accepts a candidate


@kernel(inner=True)
def search_node(
    columns: Columns, rows: Array, depth: int, rules: Rules, node: NodeFacts, work: Workspace
) -> int:
    """Fill work.candidates and return the winning column, or -1.

    work.ordering.cases and the NODE tally must describe `rows`.
    """
    # When the highest gain wins outright, a column need only report a cut that beats it.
    wants_every_gain = rules.average_gain_filter or rules.score_all or rules.top_k > 1
    gain_decides = not (node.criterion.by_ratio or wants_every_gain)
    to_beat = rules.tolerance if rules.tolerance > 0 else -1.0 - node.tie
    ceiling = _most_gain(len(rows), rules, node, work) if gain_decides else np.inf
    order, n_drawn, n_searched = work.column_order, 0, 0
    while n_drawn < len(order) and n_searched < rules.max_features and to_beat < ceiling:
        if rules.max_features < len(order):
            other = n_drawn + _random_below(len(order) - n_drawn, work.random_state)
            order[n_drawn], order[other] = order[other], order[n_drawn]
        column, n_drawn = order[n_drawn], n_drawn + 1
        found, mark = work.candidates[column], work.constant_at[column]
        found.valid, found.gap_branch, found.n_cuts = False, -1, 0
        found.form = node.criterion.form
        if mark[0] < depth and work.path[mark[0]] == mark[1]:
            continue
        if _search_column(columns, column, rows, to_beat, rules, node, work):
            mark[0], mark[1] = depth, work.path[depth]
            continue
        n_searched += 1  # constant columns do not use up a draw
        if gain_decides and found.valid:
            to_beat = max(to_beat, found.gain + node.tie)
    work.least_gain[0] = _least_gain(order[:n_drawn], rules, node.tie, work)
    # Of the k best, each in turn replaces the choice with chance 1 / its rank: a fair draw.
    chosen = -1
    for rank in range(rules.top_k):
        column = _best(order[:n_drawn], rules, node.tie, work)
        if column < 0:
            break
        chosen = column if rank == 0 or _random_below(rank + 1, work.random_state) == 0 else chosen
        work.candidates[column].valid = rules.top_k == 1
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
def _screen_for(to_beat: float, rules: Rules, node: NodeFacts, tally: Array) -> Screen:
    """The screen knows plain two-class Gini and squared error alone."""
    plain = node.criterion.form == QUADRATIC and node.width <= 3 and not node.criterion.by_ratio
    if not plain or rules.min_gap > 0 or rules.scale_min_leaf or rules.tolerance > 0:
        return NO_SCREEN
    total, scale = tally[0], 1.0 if node.criterion.regression else 2.0
    to_beat = max(to_beat - 2 * node.tie, 0.0) * total
    mean = tally[node.width - 1] / total
    least = least_weight(rules.min_samples_leaf)
    return Screen(
        to_beat, total, mean, scale * total, least, node.criterion.regression, rules.missing == SIDE
    )


@kernel(inline=True)
def _search_column(
    columns: Columns,
    column: int,
    rows: Array,
    to_beat: float,
    rules: Rules,
    node: NodeFacts,
    work: Workspace,
) -> bool:
    """Fill the column's candidate. Return whether the column can split no part of these rows."""
    found, criterion, logs = work.candidates[column], node.criterion, node.logs
    gap_code, n_classes = columns.n_codes[column], 0 if criterion.regression else node.width - 1
    screen = _screen_for(to_beat, rules, node, work.tallies[NODE])
    screen = NO_SCREEN if columns.is_category[column] else screen
    n_keys = order_cases(columns.codes[column], gap_code, rows, n_classes, screen, work.ordering)
    if n_keys == 0:
        return False
    keys, gaps = work.ordering.keys[:n_keys], work.tallies[GAPS, : node.width]
    gaps[:] = 0.0
    n_known = n_keys
    while n_known and keys[n_known - 1] >> 32 == gap_code:
        n_known -= 1
        add_case(criterion, gaps, work.ordering.cases[keys[n_known] & POSITION])
    scores_gaps = rules.missing == SIDE
    n_scored = n_keys if scores_gaps else n_known
    if n_known == 0 or keys[0] >> 32 == keys[n_scored - 1] >> 32:
        return True

    total, scored = work.tallies[NODE, 0], work.tallies[SCORED, : node.width]
    combine(scored, work.tallies[NODE], 0.0 if scores_gaps else -1.0, gaps)
    wants_info = criterion.by_ratio or rules.score_all
    info_weight, unsplit_info = total if rules.gaps_in_split_info else scored[0], 0.0
    if wants_info:
        unsplit_info = n_log_n(info_weight, logs) - n_log_n(info_weight - scored[0], logs)

    left_weight = branches_info = 0.0
    multiway = columns.is_category[column] and rules.multiway
    if columns.is_category[column]:
        n_levels = tally_levels(
            criterion, keys[: n_known if multiway else n_scored], node.width, work
        )
        if multiway:
            branches_info = search_multiway(found, n_levels, rules, node, work)
        else:
            sides = work.sides[work.side_offsets[column] :]
            left_weight = search_subsets(
                found, sides, n_levels, gap_code, unsplit_info, rules, node, work
            )
    else:
        runs = keys
        if rules.min_gap > 0:
            runs = work.ordering.spare[:n_keys]
            merge_close_values(keys, n_known, columns, column, rules.min_gap, runs)
        by_ratio = criterion.by_ratio and not rules.cut_by_gain
        left_weight = search_cuts(
            found, keys, runs, n_known, to_beat if by_ratio else to_beat * total,
            unsplit_info, total, rules, node, work.ordering, work.tallies,
        )  # fmt: skip
    if not found.valid:
        return False

    rounding = min(node.tie, SCORE_TIE) * total
    found.gain = found.gain / total if found.gain > rounding else 0.0
    if rules.score_all and not criterion.regression:
        after = (cost(criterion, scored, logs) - found.gain * total) / scored[0]
        found.impurity_after = max(after + (criterion.form == QUADRATIC), 0.0)
    if found.n_cuts and rules.mdl_correction and criterion.form == ENTROPY:
        found.gain -= np.log2(found.n_cuts) / total
        found.valid = found.gain > rules.tolerance
    found.score = found.gain
    if wants_info:
        if not multiway:
            branches_info = n_log_n(left_weight, logs) + n_log_n(scored[0] - left_weight, logs)
        found.split_info = (unsplit_info - branches_info) / info_weight
    if criterion.by_ratio:
        informative = found.split_info * total > WEIGHT_TIE
        found.score = found.gain / found.split_info if informative else 0.0
    return False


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
