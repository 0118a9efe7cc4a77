"""The most that a cut inside a bucket of cases can score.

`weights` has a cell for each slot of each bucket, the gaps' bucket last. A bound is written as a
dividend and a divisor. Each function returns the best score so far, counting the cuts between
buckets.
"""

from typing import NamedTuple

from dtexp.grow.criteria import n_log_n, n_log_n_of_two
from dtexp.grow.search.workspace import SCORE_TIE
from dtexp.jit import Array, kernel, uint64


class Screen(NamedTuple):
    """A score is a gain in total over the cases, or a gain ratio."""

    to_beat: float  # a negative one turns the screen off
    total: float
    target_sum: float
    mean: float
    least_weight: float
    n_slots: int
    regression: bool
    is_entropy: bool  # else Gini or squared error
    by_ratio: bool
    takes_gaps: bool  # they count on one side or the other


NO_SCREEN = Screen(-1.0, 0.0, 0.0, 0.0, 0.0, 2, False, False, False, False)


@kernel(inline=True)
def bound_by_squares(
    weights: Array, sums: Array, gaps_left: int, screen: Screen, best: float, bounds: Array
) -> float:
    """For two classes or a regression, whose slots hold the targets below and above the mean.

    A gain is scale × (sum of centred targets on the left)² / (left weight × right weight).
    Within a bucket, that sum rises by no more than its positive terms, and falls likewise.
    """
    total, least, gaps = screen.total, screen.least_weight, len(weights) - 2
    scale = total if screen.regression else 2 * total
    weight = gaps_left * (weights[gaps] + weights[gaps + 1])
    gap_sum = sums[gaps] + sums[gaps + 1] if screen.regression else weights[gaps + 1]
    centred = gaps_left * gap_sum - screen.mean * weight
    divisor = _divisor(weight, screen)
    for bucket in range(gaps // 2):
        first, second = uint64(2 * bucket), uint64(2 * bucket + 1)
        below, above = weights[first], weights[second]
        fall = (sums[first] if screen.regression else 0.0) - screen.mean * below
        rise = (sums[second] if screen.regression else above) - screen.mean * above
        farthest, before = max(centred + rise, -(centred + fall)), divisor
        centred += rise + fall
        weight += below + above
        divisor = _divisor(weight, screen)
        bounds[first], bounds[second] = scale * farthest * farthest, min(before, divisor)
        best = _better(
            best, scale * centred * centred, divisor, min(weight, total - weight) >= least
        )
    return best


@kernel(inner=True)
def bound_by_gini(
    weights: Array,
    gaps_left: int,
    screen: Screen,
    tally: Array,
    best: float,
    excess: Array,
    bounds: Array,
) -> float:
    """For more classes: as `bound_by_squares`, summed over each class against the rest.

    `excess` is overwritten. It holds how much of a class lies left, beyond the class's share.
    """
    total, n_slots, weight = screen.total, screen.n_slots, 0.0
    n_buckets, classes, unit = len(weights) // n_slots - 1, tally[1:], 1 / screen.total
    gaps = weights[n_buckets * n_slots :]
    for slot in range(n_slots):
        weight += gaps_left * gaps[slot]
    for slot in range(n_slots):
        excess[slot] = gaps_left * gaps[slot] - weight * unit * classes[slot]
    for bucket in range(n_buckets):
        own, size, most, at_end = weights[bucket * n_slots :], 0.0, 0.0, 0.0
        for slot in range(n_slots):
            size += own[slot]
        for slot in range(n_slots):
            share = classes[slot] * unit
            rise, fall = own[slot] * (1 - share), (own[slot] - size) * share
            farthest = max(excess[slot] + rise, -(excess[slot] + fall))
            excess[slot] += rise + fall
            most, at_end = most + farthest * farthest, at_end + excess[slot] * excess[slot]
        before, divisor = _divisor(weight, screen), _divisor(weight + size, screen)
        weight += size
        bounds[2 * bucket], bounds[2 * bucket + 1] = total * most, min(before, divisor)
        best = _better(
            best, total * at_end, divisor, min(weight, total - weight) >= screen.least_weight
        )
    return best


@kernel(inline=True)
def _divisor(left_weight: float, screen: Screen) -> float:
    """No admissible cut has a smaller one than the least, which keeps the ends' bounds finite."""
    total, least = screen.total, screen.least_weight
    return max(left_weight * (total - left_weight), least * (total - least))


@kernel(inline=True)
def _better(best: float, dividend: float, divisor: float, is_admissible: bool) -> float:
    return dividend / divisor if is_admissible & (dividend > best * divisor) else best


@kernel(inner=True)
def bound_by_entropy(
    weights: Array, gaps_left: int, screen: Screen, logs: Array, best: float, bounds: Array
) -> float:
    """Gain is convex in the left weights of two classes, so it peaks at a bucket's corners.

    Split information is concave in their sum, so it is least at one of the bucket's ends.
    """
    total, least, all_ones = screen.total, screen.least_weight, screen.target_sum
    all_zeros, unsplit_info = total - all_ones, n_log_n(total, logs)
    unsplit_cost = unsplit_info - n_log_n_of_two(all_ones, total, logs)
    rounding = 4 * SCORE_TIE * total
    zeros, ones = gaps_left * weights[-2], gaps_left * weights[-1]
    of_zeros = n_log_n_of_two(zeros, all_zeros, logs)
    of_ones = n_log_n_of_two(ones, all_ones, logs)
    sides = n_log_n_of_two(zeros + ones, total, logs)
    for bucket in range(len(weights) // 2 - 1):
        more_zeros = zeros + weights[uint64(2 * bucket)]
        more_ones = ones + weights[uint64(2 * bucket + 1)]
        of_more_zeros = n_log_n_of_two(more_zeros, all_zeros, logs)
        of_more_ones = n_log_n_of_two(more_ones, all_ones, logs)
        weight = more_zeros + more_ones
        later_sides = n_log_n_of_two(weight, total, logs)
        at_end = of_more_zeros + of_more_ones - later_sides
        zeros_first = of_more_zeros + of_ones - n_log_n_of_two(more_zeros + ones, total, logs)
        ones_first = of_zeros + of_more_ones - n_log_n_of_two(zeros + more_ones, total, logs)
        most = max(max(of_zeros + of_ones - sides, at_end), max(zeros_first, ones_first))
        bounds[uint64(2 * bucket)] = unsplit_cost + most + rounding
        least_info = unsplit_info - max(sides, later_sides)
        bounds[uint64(2 * bucket + 1)] = least_info if screen.by_ratio else 1.0
        gain = unsplit_cost + at_end - rounding
        divisor = unsplit_info - later_sides if screen.by_ratio else 1.0
        best = _better(best, gain, divisor, min(weight, total - weight) >= least)
        zeros, ones, sides = more_zeros, more_ones, later_sides
        of_zeros, of_ones = of_more_zeros, of_more_ones
    return best
