"""Skipping most of a sort: stretches of a column that cannot hold the best cut become one case.

The cases are counted into buckets of codes. Within a bucket, the running sum of centred targets
can rise by no more than the bucket's positive ones and fall by no more than its negative ones,
which bounds the gain of every cut inside it. Only buckets whose bound reaches the best gain
known are sorted, so the result is exact. This serves two-class Gini and squared error.
"""

from typing import NamedTuple

from dtexp.grow.workspace import MOST_BUCKETS, Ordering
from dtexp.jit import Array, int64, kernel, uint64

ROWS_A_BUCKET = 8
MARGIN = 1 - 1e-7  # for rounding, and for ties with the best


class Screen(NamedTuple):
    """A gain is scale × (sum of centred targets on the left)² / (left weight × right weight)."""

    to_beat: float  # a negative one turns the screen off
    total: float
    mean: float
    scale: float
    least_weight: float
    regression: bool
    takes_gaps: bool  # they count on one side or the other


NO_SCREEN = Screen(-1.0, 0.0, 0.0, 0.0, 0.0, False, False)


@kernel(inline=True)
def screen_keys(
    codes: Array, low: int, high: int, gap_code: int, screen: Screen, ordering: Ordering
) -> int:
    """Put the keys worth sorting in ordering.spare, and return their number; 0 if none can win.

    Known values have codes from `low` to `high`. Gaps get a bucket after theirs.
    """
    n_rows, cases, keys, shift = len(codes), ordering.cases, ordering.spare, 0
    while (high - low) >> shift >= min(n_rows // ROWS_A_BUCKET, MOST_BUCKETS):
        shift += 1
    n_buckets, bucket_of = ((high - low) >> shift) + 1, ordering.bucket_of
    for at in range(n_rows):  # a loop of its own, which vectorises
        bucket_of[at] = n_buckets if codes[at] == gap_code else (codes[at] - low) >> shift
    # Per bucket: the weight and the sum of the cases at or below the mean, then of those above.
    cells = ordering.cells[: 4 * n_buckets + 4]
    for at in range(n_rows):
        weight, target = cases[at].weight, cases[at].target
        cell = uint64(4 * bucket_of[at] + 2 * (target > screen.mean))
        cells[cell] += weight
        if screen.regression:
            cells[cell + uint64(1)] += weight * target
    if not screen.regression:
        for bucket in range(n_buckets + 1):
            cells[4 * bucket + 3] = cells[4 * bucket + 2]

    promising = ordering.buckets[: n_buckets + 1]
    if not _mark_promising(cells, screen, ordering.bounds, promising):
        cells[:] = 0.0
        return 0
    count = uint64(0)
    for at in range(n_rows):
        keys[count] = at
        count += promising[bucket_of[at]]
    for at in range(int64(count)):
        keys[at] |= int64(codes[uint64(keys[at])]) << 32

    # Each run of other buckets becomes two cases, under the first code of its last bucket.
    n_keys, n_cases = int64(count), n_rows
    for bucket in range(n_buckets + 1):
        if promising[bucket]:
            continue
        if bucket + 1 < n_buckets and not promising[bucket + 1]:
            for cell in range(4 * bucket, 4 * bucket + 4):
                cells[cell + 4] += cells[cell]
            continue
        code = gap_code if bucket == n_buckets else low + (bucket << shift)
        for cell in range(4 * bucket, 4 * bucket + 4, 2):
            if cells[cell] > 0:
                merged = cases[n_cases]
                merged.weight, merged.target = cells[cell], cells[cell + 1] / cells[cell]
                keys[n_keys] = code << 32 | n_cases
                n_keys, n_cases = n_keys + 1, n_cases + 1
    cells[:] = 0.0
    return n_keys


@kernel(inline=True)
def _mark_promising(cells: Array, screen: Screen, bounds: Array, promising: Array) -> bool:
    """A bound covers the bucket's two ends, so both neighbours of a winning cut are kept."""
    total, least, best = screen.total, screen.least_weight, screen.to_beat / screen.scale
    n_buckets, gap_weight = len(promising) - 1, cells[-4] + cells[-2]
    n_sides = 1 + (gap_weight > 0)
    # No admissible cut has a smaller divisor, which keeps the end buckets' bounds finite.
    smallest = least * (total - least)
    for gaps_left in range(n_sides):
        weight = gaps_left * gap_weight
        centred = gaps_left * (cells[-3] + cells[-1] - screen.mean * gap_weight)
        divisor = max(weight * (total - weight), smallest)
        for bucket in range(n_buckets):
            cell, bound = uint64(4 * bucket), uint64(2 * (gaps_left * n_buckets + bucket))
            below, above = cells[cell], cells[cell + uint64(2)]
            fall = cells[cell + uint64(1)] - screen.mean * below
            rise = cells[cell + uint64(3)] - screen.mean * above
            farthest, before = max(centred + rise, -(centred + fall)), divisor
            centred += rise + fall
            weight += below + above
            divisor = max(weight * (total - weight), smallest)
            bounds[bound], bounds[bound + uint64(1)] = farthest * farthest, min(before, divisor)
            admissible = (weight >= least) & (total - weight >= least)
            if admissible & (centred * centred > best * divisor):
                best = centred * centred / divisor
    promising[:], count = 0, 0
    for gaps_left in range(n_sides):
        own = bounds[2 * gaps_left * n_buckets :]
        for bucket in range(n_buckets):
            promising[bucket] |= own[2 * bucket] >= MARGIN * best * own[2 * bucket + 1]
            count += promising[bucket]
    return count > 0
