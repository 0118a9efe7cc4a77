"""The best split on a categorical column: one branch a level, or two subsets of levels."""

import numpy as np

from dtexp.grow.criteria import Criterion, add_case, combine, cost, n_log_n
from dtexp.grow.search.cuts import cuts_by_ratio, least_weight
from dtexp.grow.search.monotone import is_bounded, may_part, stays_within
from dtexp.grow.search.ordering import POSITION
from dtexp.grow.search.workspace import (
    GAPS,
    LEFT,
    RIGHT,
    SCORED,
    SIDE,
    NodeFacts,
    Rules,
    Workspace,
)
from dtexp.jit import Array, Record, kernel

MOST_LEVELS_FOR_ALL_SUBSETS = 16


@kernel(inner=True)
def tally_levels(criterion: Criterion, keys: Array, width: int, work: Workspace) -> int:
    """Tally each code among the ordered keys into work.level_tallies; return how many occur."""
    count, previous = 0, -1
    for key in keys:
        if key >> 32 != previous:
            previous = work.level_codes[count] = key >> 32
            work.level_tallies[count, :width] = 0.0
            count += 1
        add_case(criterion, work.level_tallies[count - 1], work.ordering.cases[key & POSITION])
    return count


@kernel(inner=True)
def search_multiway(
    found: Record,
    n_levels: int,
    unsplit_info: float,
    rules: Rules,
    node: NodeFacts,
    work: Workspace,
) -> float:
    """Score one branch for each tallied level; return Σ n·log n of the branches' weights."""
    criterion, logs, width = node.criterion, node.logs, node.width
    gaps, joined = work.tallies[GAPS, :width], work.tallies[LEFT, :width]
    least, tie = least_weight(rules.min_samples_leaf), node.tie * work.tallies[SCORED, 0]
    scored, strays = work.tallies[SCORED, :width], False
    gain, n_large, branches_info = cost(criterion, scored, logs), 0, 0.0
    for level in range(n_levels):
        branch = work.level_tallies[level, :width]
        gain -= cost(criterion, branch, logs)
        branches_info += n_log_n(branch[0], logs)
        n_large += branch[0] >= least
        strays |= is_bounded(node) and not stays_within(branch[0], branch[-1], scored, node)
    found.gain, best_score, gap_info, joined_strays = gain, -np.inf, 0.0, False
    for level in range(n_levels if rules.missing == SIDE and gaps[0] > 0 else 0):
        branch = work.level_tallies[level, :width]
        combine(joined, branch, 1.0, gaps)
        with_gaps = gain - (cost(criterion, joined, logs) - cost(criterion, branch, logs))
        added_info = n_log_n(joined[0], logs) - n_log_n(branch[0], logs)
        divisor = unsplit_info - branches_info - added_info if cuts_by_ratio(node, rules) else 1.0
        if level == 0 or with_gaps > best_score * divisor + tie:
            found.gain, found.gap_branch = with_gaps, work.level_codes[level]
            best_score, gap_info = with_gaps / divisor, added_info
            if is_bounded(node):
                joined_strays = not stays_within(joined[0], joined[-1], scored, node)
    # A least size of one row sets no limit, so it lets fractions of a row through.
    small_allowed = rules.small_branches or rules.min_samples_leaf <= 1
    found.valid = n_large >= 2 and (small_allowed or n_large == n_levels)
    found.valid &= not (strays or joined_strays)
    return branches_info + gap_info


@kernel(inner=True)
def search_subsets(
    found: Record,
    sides: Array,
    n_levels: int,
    gap_code: int,
    unsplit_info: float,
    rules: Rules,
    node: NodeFacts,
    work: Workspace,
) -> float:
    """List the best two subsets in `sides`; return the weight of the left one.

    Two classes and regression order the levels and try each prefix, which finds the best
    subset (Breiman et al. 1984). More classes try all subsets in rpart's Gray-code order or,
    with too many levels for that, the prefixes of each class's own order.
    """
    criterion, logs, width = node.criterion, node.logs, node.width
    scored = work.tallies[SCORED, :width]
    left, right = work.tallies[LEFT, :width], work.tallies[RIGHT, :width]
    order, least = work.level_order[:n_levels], least_weight(rules.min_samples_leaf)
    by_ratio = cuts_by_ratio(node, rules)
    try_all = rules.many_classes and n_levels <= MOST_LEVELS_FOR_ALL_SUBSETS
    unsplit_cost, tie = cost(criterion, scored, logs), node.tie * scored[0]
    best_score, best_slot, best_step, best_weight = -1.0, 0, 0, 0.0
    first = width - 1 if criterion.regression else 1
    for slot in range(first, width if rules.many_classes and not try_all else first + 1):
        if not try_all:
            _order_levels(slot, order, work)
        left[:] = 0.0
        for step in range(1, 1 << (n_levels - 1) if try_all else n_levels):
            level, sign = 0, 1.0
            if try_all:
                while not step >> level & 1:
                    level += 1
                sign = 1.0 if (step ^ step >> 1) >> level & 1 else -1.0
            else:
                level = order[step - 1]
            combine(left, left, sign, work.level_tallies[level])
            if left[0] < least or scored[0] - left[0] < least:
                continue
            combine(right, scored, -1.0, left)
            gain = unsplit_cost - cost(criterion, left, logs) - cost(criterion, right, logs)
            divisor = 1.0
            if by_ratio:
                divisor = unsplit_info - n_log_n(left[0], logs) - n_log_n(right[0], logs)
            is_best = not found.valid or gain > best_score * divisor + tie
            if is_best and may_part(left[0], left[-1], scored, 0, node):
                found.valid, found.gain = True, gain
                best_score, best_slot, best_step, best_weight = gain / divisor, slot, step, left[0]
    if not found.valid:
        return 0.0

    if not try_all and best_slot != slot:
        _order_levels(best_slot, order, work)
    for at in range(n_levels):
        if try_all:
            sides[at] = 1 - ((best_step ^ best_step >> 1) >> at & 1)
        else:
            sides[order[at]] = at >= best_step
    flip = sides[0]  # branch 0 is the one that holds the first level
    for at in range(n_levels):
        sides[at] = 2 * work.level_codes[at] + (sides[at] ^ flip)
    found.n_listed = n_levels
    if work.level_codes[n_levels - 1] == gap_code:
        found.n_listed, found.gap_branch = n_levels - 1, sides[n_levels - 1] & 1
    return best_weight


@kernel(inline=True)
def _order_levels(slot: int, order: Array, work: Workspace) -> None:
    """By one class's share, or by mean target."""
    for level in range(len(order)):
        order[level] = level
        work.level_ranks[level] = work.level_tallies[level, slot] / work.level_tallies[level, 0]
    sort_by_rank(order, work.level_ranks)


@kernel(inner=True)
def sort_by_rank(order: Array, ranks: Array) -> None:
    """Shell-sort levels by their ranks, and on ties by themselves."""
    stride = 1
    while stride < len(order) // 3:
        stride = 3 * stride + 1
    while stride:
        for start in range(stride, len(order)):
            level, at = order[start], start
            while at >= stride:
                other = order[at - stride]
                if ranks[other] < ranks[level] or (ranks[other] == ranks[level] and other < level):
                    break
                order[at] = other
                at -= stride
            order[at] = level
        stride //= 3
