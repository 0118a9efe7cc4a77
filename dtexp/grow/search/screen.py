"""Skipping most of a sort: stretches of a column that cannot hold the best cut become a few cases.

The cases are counted into buckets of codes, which bounds the score of every cut inside each.
Only buckets whose bound reaches the best score known are sorted, so the result is exact.
"""

from dtexp.grow.search.bounds import Screen, bound_by_entropy, bound_by_gini, bound_by_squares
from dtexp.grow.search.counting import count_cases, merge_bucket
from dtexp.grow.search.workspace import MOST_BUCKETS, Ordering
from dtexp.instructions import lowest_bit
from dtexp.jit import Array, int64, kernel, uint32, uint64

ROWS_A_BUCKET = 8
MARGIN = 1 - 1e-7  # for rounding, and for ties with the best


@kernel(inline=True)
def screen_keys(
    codes: Array,
    low: int,
    high: int,
    gap_code: int,
    screen: Screen,
    tally: Array,
    logs: Array,
    ordering: Ordering,
) -> int:
    """Put the keys worth sorting in ordering.spare, and return their number; 0 if none can win.

    Known values have codes from `low` to `high`. Gaps get a bucket after theirs.
    """
    n_rows, n_slots, shift = len(codes), screen.n_slots, 0
    while (high - low) >> shift >= min(n_rows // max(ROWS_A_BUCKET, n_slots), MOST_BUCKETS):
        shift += 1
    n_buckets, cell_of = ((high - low) >> shift) + 1, ordering.cell_of[:n_rows]
    _find_cells(codes, low, shift, gap_code, n_buckets, n_slots, ordering.slots, cell_of)
    count_cases(cell_of, screen.regression, ordering)

    n_cells, promising = (n_buckets + 1) * n_slots, ordering.buckets[: n_buckets + 1]
    if not _mark_promising(screen, tally, logs, ordering, promising):
        ordering.cell_weights[:n_cells] = 0.0
        ordering.cell_sums[: n_cells * screen.regression] = 0.0
        return 0
    keys = ordering.spare
    n_keys = _list_promising(codes, cell_of, n_slots, promising, keys)

    # Each run of other buckets is merged, under the first code of its last bucket.
    for bucket in range(n_buckets + 1):
        if promising[bucket]:
            _empty_bucket(bucket, -1, screen, ordering)
        elif bucket + 1 < n_buckets and not promising[bucket + 1]:
            _empty_bucket(bucket, bucket + 1, screen, ordering)
        else:
            code = gap_code if bucket == n_buckets else low + (bucket << shift)
            n_keys = merge_bucket(bucket, n_slots, code, screen.regression, keys, n_keys, ordering)
    return n_keys


@kernel(inline=True)
def _find_cells(
    codes: Array,
    low: int,
    shift: int,
    gap_code: int,
    gap_bucket: int,
    n_slots: int,
    slots: Array,
    cell_of: Array,
) -> None:
    """All in 32 bits, so that the loop takes eight cases at a time."""
    for at in range(len(codes)):
        bucket = uint32(uint32(codes[at] - uint32(low)) >> uint32(shift & 31))
        bucket = uint32(gap_bucket) if codes[at] == uint32(gap_code) else bucket
        cell_of[at] = uint32(bucket * uint32(n_slots)) + slots[at]


@kernel(inline=True)
def _list_promising(
    codes: Array, cell_of: Array, n_slots: int, promising: Array, keys: Array
) -> int:
    """Write the keys of the cases in promising buckets. 64 cases are marked before any is taken."""
    n_keys, reciprocal = 0, uint64((1 << 32) // n_slots + 1)  # to divide by n_slots
    for first in range(0, len(codes), 64):
        marks, cells = uint64(0), cell_of[first : first + 64]
        for at in range(len(cells)):
            marks |= uint64(promising[cells[at] * reciprocal >> uint64(32)]) << uint64(at)
        while marks:
            place = uint64(first) + lowest_bit(marks)
            keys[uint64(n_keys)] = int64(codes[place]) << 32 | int64(place)
            n_keys, marks = n_keys + 1, marks & (marks - uint64(1))
    return n_keys


@kernel(inline=True)
def _empty_bucket(bucket: int, into: int, screen: Screen, ordering: Ordering) -> None:
    """Into another one, unless that is -1."""
    weights, sums = ordering.cell_weights, ordering.cell_sums
    for slot in range(screen.n_slots):
        cell = uint64(bucket * screen.n_slots + slot)
        if into >= 0:
            other = uint64(into * screen.n_slots + slot)
            weights[other] += weights[cell]
            if screen.regression:
                sums[other] += sums[cell]
        weights[cell] = sums[cell] = 0.0


@kernel(inline=True)
def _mark_promising(
    screen: Screen, tally: Array, logs: Array, ordering: Ordering, promising: Array
) -> bool:
    """A bound covers the bucket's two ends, so both neighbours of a winning cut are kept."""
    n_buckets = len(promising) - 1
    weights, n_sides = ordering.cell_weights[: len(promising) * screen.n_slots], 1
    for cell in range(n_buckets * screen.n_slots, len(weights)):
        n_sides = 2 if weights[uint64(cell)] > 0 else n_sides  # gaps may go either way
    best, count = screen.to_beat, 0
    for gaps_left in range(n_sides):
        own = ordering.bounds[2 * gaps_left * n_buckets :]
        if screen.is_entropy:
            best = bound_by_entropy(weights, gaps_left, screen, logs, best, own)
        elif screen.n_slots > 2:
            best = bound_by_gini(weights, gaps_left, screen, tally, best, ordering.excess, own)
        else:
            best = bound_by_squares(weights, ordering.cell_sums, gaps_left, screen, best, own)
    promising[:] = 0
    for gaps_left in range(n_sides):
        own = ordering.bounds[2 * gaps_left * n_buckets :]
        for bucket in range(n_buckets):
            promising[bucket] |= own[2 * bucket] >= MARGIN * best * own[2 * bucket + 1]
            count += promising[bucket]
    return count > 0
