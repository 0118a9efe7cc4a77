"""The best split on one column of a node, with its gain and its score."""

import numpy as np

from dtexp.grow.columns import Columns
from dtexp.grow.criteria import (
    CUSTOM,
    ENTROPY,
    QUADRATIC,
    add_case,
    combine,
    cost,
    n_log_n,
    n_log_n_of_two,
)
from dtexp.grow.search.bounds import NO_SCREEN, Screen
from dtexp.grow.search.chance import credit_of_levels
from dtexp.grow.search.cuts import cuts_by_ratio, least_weight, merge_close_values, search_cuts
from dtexp.grow.search.levels import search_multiway, search_subsets, tally_levels
from dtexp.grow.search.monotone import is_bounded
from dtexp.grow.search.ordering import APART, POSITION, order_cases
from dtexp.grow.search.workspace import (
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
from dtexp.jit import Array, Record, kernel


@kernel(inline=True)
def _screen_for(to_beat: float, rules: Rules, node: NodeFacts, tally: Array) -> Screen:
    """The screen knows Gini, squared error and the entropy of two classes; no rule of C4.5's."""
    criterion, total, target_sum = node.criterion, tally[0], tally[node.width - 1]
    is_entropy = criterion.form == ENTROPY
    plain = criterion.form == QUADRATIC or (is_entropy and node.width <= 3)
    counts_cuts = rules.mdl_correction and is_entropy
    if not plain or counts_cuts or rules.min_gap > 0 or rules.scale_min_leaf or rules.tolerance > 0:
        return NO_SCREEN
    return Screen(
        max(to_beat - 2 * node.tie, 0.0) * total,  # 0 unless gain alone decides
        total,
        target_sum,
        target_sum / total,
        least_weight(rules.min_samples_leaf),
        max(node.width - 1, 2),
        criterion.regression,
        is_entropy,
        cuts_by_ratio(node, rules),
        rules.missing == SIDE,
    )


@kernel(inline=True)
def search_column(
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
    gap_code, n_classes = columns.n_codes[column], node.width - 1
    if criterion.regression:
        n_classes = APART if criterion.form == CUSTOM else 0
    screen = _screen_for(to_beat, rules, node, work.tallies[NODE])
    demand = work.demands[column]
    # The screen drops cuts that cannot beat the best, which a constraint may then forbid.
    is_constrained = demand.direction != 0 or is_bounded(node)
    screen = NO_SCREEN if columns.is_category[column] or is_constrained else screen
    codes = columns.codes[column]
    n_keys = order_cases(
        codes, gap_code, rows, n_classes, screen, work.tallies[NODE], logs, work.ordering
    )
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
            branches_info = search_multiway(found, n_levels, unsplit_info, rules, node, work)
        else:
            if work.is_guarded[column]:
                found.credit = credit_of_levels(n_levels, rules.dispersion, node, work)
                if found.credit <= 0:
                    return False
            sides = work.sides[work.side_offsets[column] :]
            left_weight = search_subsets(
                found, sides, n_levels, gap_code, unsplit_info, rules, node, work
            )
    else:
        runs = keys
        if rules.min_gap > 0:
            runs = work.ordering.spare[:n_keys]
            merge_close_values(keys, n_known, columns, column, rules.min_gap, runs)
        by_ratio = cuts_by_ratio(node, rules)
        left_weight = search_cuts(
            found, demand, keys, runs, n_known, to_beat if by_ratio else to_beat * total,
            unsplit_info, total, rules, node, work.ordering, work.tallies,
        )  # fmt: skip
    if not found.valid:
        return False

    if wants_info:
        if not multiway:
            branches_info = n_log_n_of_two(left_weight, scored[0], logs)
        found.split_info = (unsplit_info - branches_info) / info_weight
    _score(found, total, scored, rules, node)
    return False


@kernel(inline=True)
def _score(found: Record, total: float, scored: Array, rules: Rules, node: NodeFacts) -> None:
    """Turn the candidate's gain in total into its gain per case, and that into its score."""
    criterion, rounding = node.criterion, min(node.tie, SCORE_TIE) * total
    found.gain = found.gain / total if found.gain > rounding else 0.0
    if rules.score_all and not criterion.regression:
        after = (cost(criterion, scored, node.logs) - found.gain * total) / scored[0]
        found.impurity_after = max(after + (criterion.form == QUADRATIC), 0.0)
    if found.n_cuts and rules.mdl_correction and criterion.form == ENTROPY:
        found.gain -= np.log2(found.n_cuts) / total
        found.valid = found.gain > rules.tolerance
    found.gain *= found.credit
    found.score = found.gain
    if criterion.by_ratio:
        informative = found.split_info * total > WEIGHT_TIE
        found.score = found.gain / found.split_info if informative else 0.0
