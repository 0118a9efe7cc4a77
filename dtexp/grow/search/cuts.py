"""The best threshold on a numeric column."""

from typing import NamedTuple

from dtexp.grow.columns import Columns
from dtexp.grow.criteria import (
    CUSTOM,
    ENTROPY,
    ERROR,
    QUADRATIC,
    add_case,
    combine,
    cost,
    n_log_n,
    n_log_n_of_two,
)
from dtexp.grow.search.monotone import direction_of, may_part
from dtexp.grow.search.ordering import POSITION
from dtexp.grow.search.workspace import (
    GAPS,
    LEFT,
    RIGHT,
    SCORED,
    SIDE,
    WEIGHT_TIE,
    NodeFacts,
    Ordering,
    Rules,
)
from dtexp.instructions import prefetch
from dtexp.jit import Array, Record, kernel, uint32

CACHED_CASES = 50_000
AHEAD = 48  # cases, which are fetched early where they overflow the cache
MARGIN = 1 - 1e-12  # for rounding
MOST_SCALED_LEAF = 25.0  # C4.5 never asks for more cases than this on a side of a cut


class Limits(NamedTuple):
    """Gains here are totals over the cases, not per case."""

    least_weight: float  # on each side
    to_beat: float
    tie: float
    by_ratio: bool
    unsplit_info: float  # split information in total is this less n·log n of each side


class Cut(NamedTuple):
    position: int  # of the last key on the left; -1 if no cut beat the limit
    gain: float
    score: float
    left_weight: float
    n_admissible: int


@kernel(inline=True)
def least_weight(min_samples_leaf: float) -> float:
    return max(min_samples_leaf - WEIGHT_TIE, WEIGHT_TIE)


@kernel(inline=True)
def cuts_by_ratio(node: NodeFacts, rules: Rules) -> bool:
    """Whether gain ratio, and not gain, picks among one column's splits."""
    return node.criterion.by_ratio and not rules.cut_by_gain


@kernel(inline=True)
def search_cuts(
    found: Record,
    demand: Record,
    keys: Array,
    runs: Array,
    n_known: int,
    to_beat: float,
    unsplit_info: float,
    total: float,
    rules: Rules,
    node: NodeFacts,
    ordering: Ordering,
    tallies: Array,
) -> float:
    """Write the best cut into `found`, its gain in total; return the weight on its left.

    `runs` are the keys, with one code for values that no cut may part.
    """
    scored, left, gaps = tallies[SCORED, : node.width], tallies[LEFT], tallies[GAPS]
    least = rules.min_samples_leaf
    if rules.scale_min_leaf:
        scaled = 0.1 * scored[0] / rules.n_declared_classes
        least = least if scaled < least + WEIGHT_TIE else min(scaled, MOST_SCALED_LEAF)
    by_ratio = cuts_by_ratio(node, rules)
    limits = Limits(least_weight(least), to_beat, node.tie * total, by_ratio, unsplit_info)

    # A learned side is tried on the right, where one more cut parts known from missing,
    # then on the left.
    learn_side = rules.missing == SIDE and n_known < len(keys)
    best = Cut(-1, 0.0, 0.0, 0.0, 0)
    for gaps_left in range(1 + learn_side):
        for at in range(node.width):
            left[at] = gaps[at] if gaps_left else 0.0
        scanned = runs[: n_known + (learn_side and not gaps_left)]
        if node.width <= 3 and not by_ratio and node.criterion.form != CUSTOM:
            cut = _scan_one_sum(
                scanned, keys, demand, ordering.cases, left[: node.width], scored, limits, node
            )
        else:
            cut = _scan_tallies(scanned, keys, demand, ordering.cases, tallies, limits, node)
        margin = node.tie if by_ratio else limits.tie
        lower = cut.score >= best.score - margin and cut.position < best.position
        if cut.position >= 0 and (best.position < 0 or cut.score > best.score + margin or lower):
            best, found.gap_branch = cut, 1 - gaps_left if learn_side else -1
    if best.position >= 0:
        found.valid, found.gain, found.n_cuts = True, best.gain, best.n_admissible
        found.low, found.high = keys[best.position] >> 32, keys[best.position + 1] >> 32
    return best.left_weight


@kernel(inline=True)
def merge_close_values(
    keys: Array, n_known: int, columns: Columns, column: int, min_gap: float, runs: Array
) -> None:
    """Copy the keys, giving neighbours within `min_gap` of each other one code."""
    table, run, previous = columns.table, 0, 0.0
    for at in range(len(keys)):
        if at < n_known:
            row = columns.holders[column, keys[at] >> 32]
            value = table.cells[row * table.row_step + column * table.column_step]
            run, previous = run + (at > 0 and previous + min_gap < value), value
        runs[at] = (run + (at >= n_known)) << 32 | keys[at] & POSITION


@kernel(inner=True)
def _scan_one_sum(
    keys: Array,
    exact: Array,
    demand: Record,
    cases: Array,
    left: Array,
    scored: Array,
    limits: Limits,
    node: NodeFacts,
) -> Cut:
    """Scan two classes or a regression, where a side is one weight and one sum of targets.

    `exact` are the keys before close values were merged.
    """
    total, total_sum, logs = scored[0], scored[-1], node.logs
    weight, left_sum = left[0], left[-1]
    form, least, to_beat = node.criterion.form, limits.least_weight, limits.to_beat
    unsplit_cost = cost(node.criterion, scored, logs)
    scale = (1.0 if node.criterion.regression else 2.0) / total
    position, best_gain, best_weight, n_admissible = -1, 0.0, 0.0, 0
    last_ahead = len(keys) - AHEAD if len(keys) > CACHED_CASES else 0
    for at in range(len(keys) - 1):
        if at < last_ahead:
            prefetch(cases, keys[at + AHEAD] & POSITION)
        case = cases[keys[at] & POSITION]
        weight += case.weight
        left_sum += case.weight * case.target
        rest, right_sum = total - weight, total_sum - left_sum
        admissible = (keys[at] >> 32 != keys[at + 1] >> 32) & (weight >= least) & (rest >= least)
        n_admissible += admissible
        divisor = 1.0
        if form == QUADRATIC:  # compared by cross-multiplying, which saves a division a row
            spread = left_sum * total - total_sum * weight
            gain, divisor = spread * spread * scale, weight * rest
        elif form == ERROR:
            gain = (
                unsplit_cost - min(left_sum, weight - left_sum) - min(right_sum, rest - right_sum)
            )
        elif len(logs) or admissible:
            pure = n_log_n_of_two(left_sum, weight, logs) + n_log_n_of_two(right_sum, rest, logs)
            gain = unsplit_cost + pure - n_log_n_of_two(weight, total, logs)
        else:
            continue
        if admissible & (gain > to_beat * divisor):  # strict, so the lowest of tied cuts wins
            direction = direction_of(demand, exact[at] >> 32, exact[at + 1] >> 32)
            if not may_part(weight, left_sum, scored, direction, node):
                continue
            position, best_gain, best_weight = at, gain / divisor, weight
            to_beat = best_gain + limits.tie
    return Cut(position, best_gain, best_gain, best_weight, n_admissible)


@kernel(inline=True)
def _term(form: int, count: float, logs: Array) -> float:
    return n_log_n(count, logs) if form == ENTROPY else count * count


@kernel(inner=True)
def _scan_tallies(
    keys: Array,
    exact: Array,
    demand: Record,
    cases: Array,
    tallies: Array,
    limits: Limits,
    node: NodeFacts,
) -> Cut:
    """Scan any number of classes. Gini and entropy keep running sums, so a cut costs O(1)."""
    criterion, form, logs = node.criterion, node.criterion.form, node.logs
    scored = tallies[SCORED, : node.width]
    left, right = tallies[LEFT, : node.width], tallies[RIGHT, : node.width]
    combine(right, scored, -1.0, left)
    unsplit_cost, total, weight = cost(criterion, scored, logs), scored[0], left[0]
    left_terms = right_terms = 0.0
    for slot in range(1, node.width):
        left_terms += _term(form, left[slot], logs)
        right_terms += _term(form, right[slot], logs)
    least, to_beat, tie = limits.least_weight, limits.to_beat, 0.0
    position, best_gain, best_score, best_weight, n_admissible = -1, 0.0, 0.0, 0.0, 0
    for at in range(len(keys) - 1):
        case = cases[keys[at] & POSITION]
        if criterion.regression:
            add_case(criterion, left, case)
            combine(right, scored, -1.0, left)
        else:
            moved = uint32(case.target + 1)
            had_left, had_right = left[moved], right[moved]
            has_left, has_right = had_left + case.weight, had_right - case.weight
            left[moved], right[moved] = has_left, has_right
            left_terms += _term(form, has_left, logs) - _term(form, had_left, logs)
            right_terms += _term(form, has_right, logs) - _term(form, had_right, logs)
        weight += case.weight
        rest = total - weight
        if (keys[at] >> 32 == keys[at + 1] >> 32) | (weight < least) | (rest < least):
            continue
        n_admissible += 1
        sides_info = 0.0
        if form == ENTROPY or limits.by_ratio:
            sides_info = n_log_n_of_two(weight, total, logs)
        if form == QUADRATIC:
            purity = left_terms * rest + right_terms * weight
            if not limits.by_ratio and purity < (to_beat - unsplit_cost) * MARGIN * weight * rest:
                continue  # as nearly all cuts do, without a division
            gain = unsplit_cost + purity / (weight * rest)
        elif form == ENTROPY:
            gain = unsplit_cost + left_terms + right_terms - sides_info
        else:
            left[0], right[0] = weight, rest
            gain = unsplit_cost - cost(criterion, left, logs) - cost(criterion, right, logs)
        divisor = limits.unsplit_info - sides_info if limits.by_ratio else 1.0
        if gain > to_beat * divisor + tie:
            direction = direction_of(demand, exact[at] >> 32, exact[at + 1] >> 32)
            if not may_part(weight, left[-1], scored, direction, node):
                continue
            if limits.by_ratio:  # a small divisor would let the running sums' rounding break ties
                left[0], right[0] = weight, rest
                gain = unsplit_cost - cost(criterion, left, logs) - cost(criterion, right, logs)
            position, best_gain, best_score, best_weight = at, gain, gain / divisor, weight
            to_beat, tie = best_score, limits.tie
    return Cut(position, best_gain, best_score, best_weight, n_admissible)
