"""Finding one candidate split for each column of a node, and choosing among them."""

import numpy as np

from dtexp.grow.columns import Columns
from dtexp.grow.criteria import ENTROPY, QUADRATIC, add_case, combine, cost, n_log_n
from dtexp.grow.cuts import search_cuts
from dtexp.grow.levels import search_multiway, search_subsets, tally_levels
from dtexp.grow.ordering import POSITION, order_cases
from dtexp.grow.workspace import (
    GAPS,
    NODE,
    NOT_CONSTANT,
    SCORE_TIE,
    SCORED,
    SIDE,
    WEIGHT_TIE,
    NodeFacts,
    Rules,
    Workspace,
)
from dtexp.jit import Array, kernel

AVERAGE_SLACK = 1e-3  # how far below the mean gain C4.5 still accepts a candidate


@kernel(inline=True)
def search_node(
    columns: Columns, rows: Array, depth: int, rules: Rules, node: NodeFacts, work: Workspace
) -> int:
    """Fill work.candidates and return the winning column, or -1.

    work.ordering.cases and the NODE tally must describe `rows`.
    """
    # When the highest gain wins outright, a column need only report a cut that beats it.
    gain_decides = not (node.criterion.by_ratio or rules.average_gain_filter or rules.score_all)
    to_beat = rules.tolerance if rules.tolerance > 0 else -1.0 - node.tie
    for column in range(len(work.candidates)):
        found = work.candidates[column]
        found.valid, found.gap_branch, found.n_cuts = False, -1, 0
        found.form = node.criterion.form
        # Nodes are visited depth first, so a mark from a lesser depth is an ancestor's.
        if work.constant_at[column] < depth:
            continue
        constant = _search_column(columns, column, rows, to_beat, rules, node, work)
        work.constant_at[column] = depth if constant else NOT_CONSTANT
        if gain_decides and found.valid:
            to_beat = max(to_beat, found.gain + node.tie)
    work.least_gain[0] = _least_gain(work.candidates, work.in_average, rules, node.tie)
    return _choose(work.candidates, work.least_gain[0], rules, node.tie)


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
    n_keys = order_cases(columns.codes[column], gap_code, rows, n_classes, work.ordering)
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
        distinct = columns.distinct[columns.offsets[column] :]
        by_ratio = criterion.by_ratio and not rules.cut_by_gain
        left_weight = search_cuts(
            found, keys, n_known, distinct, to_beat if by_ratio else to_beat * total,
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
def _least_gain(candidates: Array, in_average: Array, rules: Rules, tie: float) -> float:
    least_gain = rules.min_gain - min(tie, 1e-9 * rules.min_gain)
    if not rules.average_gain_filter:
        return least_gain
    total_gain, count = 0.0, 0
    for column in range(len(candidates)):
        if candidates[column].valid and in_average[column]:
            total_gain += candidates[column].gain
            count += 1
    return max(least_gain, total_gain / count - AVERAGE_SLACK) if count else np.inf


@kernel(inline=True)
def _choose(candidates: Array, least_gain: float, rules: Rules, tie: float) -> int:
    winner, to_beat = -1, rules.tolerance if rules.tolerance > 0 else -np.inf
    for column in range(len(candidates)):
        found = candidates[column]
        if found.valid and found.gain >= least_gain and found.score > to_beat:
            winner, to_beat = column, found.score + tie  # so the first of tied columns wins
    return winner
