"""Skipping most of a sort: stretches of a column that cannot hold the best cut become one case.

The cases are counted into buckets of codes. Within a bucket, the running sum of centred targets
can rise by no more than the bucket's positive ones and fall by no more than its negative ones,
which bounds the gain of every cut inside it. Only buckets whose bound reaches the best gain
known are sorted, so the result is exact. This serves two-class Gini and squared error.
"""

from typing import NamedTuple

import numpy as np

from dtexp.grow.workspace import MOST_BUCKETS, Ordering
from dtexp.jit import Array, int64, kernel, uint64

ROWS_A_BUCKET = 8
MARGIN = 1 - 1e-7  # for rounding, and for ties with the best


class Screen(NamedTuple):
    """A gain is scale × (sum of centred targets on the left)² / (left weight × right weight)."""

    to_beat: float  # NaN turns the screen off
    total: float
    mean: float
    scale: float
    least_weight: float
    regression: bool


NO_SCREEN = Screen(np.nan, 0.0, 0.0, 0.0, 0.0, False)


@kernel(inner=True)
def screen_keys(keys: Array, low: int, high: int, screen: Screen, ordering: Ordering) -> int:
    """Thin the unsorted keys of a node in place, and return how many remain; 0 if none can win."""
    n_rows, cases, shift = len(keys), ordering.cases, 0
    while (high - low) >> shift >= min(n_rows // ROWS_A_BUCKET, MOST_BUCKETS):
        shift += 1
    n_buckets, base = ((high - low) >> shift) + 1, low << 32
    # Per bucket: the weight and the sum of the cases at or below the mean, then of those above.
    cells = ordering.cells[: 4 * n_buckets]
    for at in range(n_rows):
        weight, target = cases[at].weight, cases[at].target
        cell = uint64(((keys[at] - base) >> (32 + shift) << 2) + 2 * (target > screen.mean))
        cells[cell] += weight
        if screen.regression:
            cells[cell + uint64(1)] += weight * target
    if not screen.regression:
        for bucket in range(n_buckets):
            cells[4 * bucket + 3] = cells[4 * bucket + 2]

    promising = ordering.buckets[:n_buckets]
    if not _mark_promising(cells, screen, ordering.bounds, promising):
        cells[:] = 0.0
        return 0
    count = uint64(0)
    for at in range(n_rows):
        key = keys[count] = keys[at]
        count += promising[uint64((key - base) >> (32 + shift))]

    # Each run of other buckets becomes two cases, under the first code of its last bucket.
    n_keys, n_cases = int64(count), n_rows
    for bucket in range(n_buckets):
        if promising[bucket]:
            continue
        if bucket + 1 < n_buckets and not promising[bucket + 1]:
            for cell in range(4 * bucket, 4 * bucket + 4):
                cells[cell + 4] += cells[cell]
            continue
        for cell in range(4 * bucket, 4 * bucket + 4, 2):
            if cells[cell] > 0:
                cases[n_cases].weight, cases[n_cases].target = (
                    cells[cell],
                    cells[cell + 1] / cells[cell],
                )
                keys[n_keys] = (low + (bucket << shift)) << 32 | n_cases
                n_keys, n_cases = n_keys + 1, n_cases + 1
    cells[:] = 0.0
    return n_keys


@kernel(inline=True)
def _mark_promising(cells: Array, screen: Screen, bounds: Array, promising: Array) -> bool:
    """A bound covers the bucket's two ends, so both neighbours of a winning cut are kept."""
    total, least, best = screen.total, screen.least_weight, screen.to_beat / screen.scale
    # No admissible cut has a smaller divisor, which keeps the end buckets' bounds finite.
    weight, centred = 0.0, 0.0
    divisor = smallest = least * (total - least)
    for bucket in range(len(promising)):
        cell = 4 * bucket
        fall = cells[cell + 1] - screen.mean * cells[cell]
        rise = cells[cell + 3] - screen.mean * cells[cell + 2]
        farthest, before = max(centred + rise, -(centred + fall)), divisor
        centred += rise + fall
        weight += cells[cell] + cells[cell + 2]
        divisor = max(weight * (total - weight), smallest)
        bounds[2 * bucket], bounds[2 * bucket + 1] = farthest * farthest, min(before, divisor)
        if (centred * centred > best * divisor) & (weight >= least) & (total - weight >= least):
            best = centred * centred / divisor
    count = 0
    for bucket in range(len(promising)):
        promising[bucket] = bounds[2 * bucket] >= MARGIN * best * bounds[2 * bucket + 1]
        count += promising[bucket]
    return count > 0
