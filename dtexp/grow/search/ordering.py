"""Putting a node's cases in the order of one column's codes.

The result is a list of keys, code << 32 | position of the case. Gaps come last.
"""

from dtexp.grow.search.bounds import Screen
from dtexp.grow.search.counting import count_cases, merge_bucket
from dtexp.grow.search.screen import screen_keys
from dtexp.grow.search.workspace import FEW_KEYS, RADIX_BITS, Ordering
from dtexp.instructions import GROUP, rank_group
from dtexp.jit import Array, int64, kernel, uint32, uint64

POSITION = 0xFFFFFFFF
APART = -1  # for a criterion that needs each target, so that no cases may be merged
FEW_ROWS = 48  # up to here, sorting them all beats the screen
FEW_CODES = 32  # up to here, merging beats the screen
LEAST_BUCKETS = 6  # with fewer, the screen would rule none out


@kernel(inline=True)
def order_cases(
    codes: Array,
    gap_code: int,
    rows: Array,
    n_classes: int,
    screen: Screen,
    tally: Array,
    logs: Array,
    ordering: Ordering,
) -> int:
    """Fill ordering.keys and return their number. `n_classes` is 0 for regression, or APART.

    Where codes are few, cases that share a code and a class are merged into one. Returns 0 if
    the screen finds that no cut can win.
    """
    count, own, unsorted = len(rows), ordering.codes[: len(rows)], ordering.spare
    for at in range(count):
        own[at] = codes[rows[at]]
    may_screen = screen.to_beat >= 0 and count > max(FEW_ROWS, LEAST_BUCKETS * screen.n_slots)
    most_cells = count >> 3 if may_screen and gap_code > FEW_CODES else count + (count >> 1)
    if n_classes != APART and (gap_code + 1) * max(n_classes, 2) <= most_cells:
        return _merge_cases(own, gap_code, n_classes, ordering)
    low = last_known = high = 0
    if count > FEW_ROWS:
        low, last_known, high = _range_of_codes(own, gap_code)
    if may_screen and low < last_known and (high < gap_code or screen.takes_gaps):
        count = screen_keys(own, low, last_known, gap_code, screen, tally, logs, ordering)
    else:
        for at in range(count):
            unsorted[at] = int64(own[at]) << 32 | at
    if count <= FEW_KEYS:
        _sort_by_counting_smaller(unsorted, count, ordering.ranks, ordering.keys)
    else:
        _radix_sort(unsorted[:count], ordering.keys, low, high, ordering.buckets)
    return count


@kernel(inline=True)
def _range_of_codes(codes: Array, gap_code: int) -> tuple[int, int, int]:
    """The lowest, the highest but for gaps, and the highest."""
    low, high, wrapped = codes[0], uint32(0), uint32(0)
    past_gaps = uint32((1 << 32) - gap_code & POSITION)  # adding it wraps gaps alone round, to 0
    for at in range(len(codes)):
        code = codes[at]
        low, high = min(low, code), max(high, code)
        wrapped = max(wrapped, uint32(int64(code) + int64(past_gaps) & POSITION))
    return int64(low), int64(wrapped) - int64(past_gaps), int64(high)


@kernel(inline=True)
def _merge_cases(codes: Array, gap_code: int, n_classes: int, ordering: Ordering) -> int:
    regression, n_slots, n_keys = n_classes == 0, max(n_classes, 1), 0
    cell_of, slots = ordering.cell_of[: len(codes)], ordering.slots
    for at in range(len(codes)):
        cell_of[at] = codes[at] if regression else uint32(codes[at] * uint32(n_slots)) + slots[at]
    count_cases(cell_of, regression, ordering)
    for code in range(gap_code + 1):
        n_keys = merge_bucket(code, n_slots, code, regression, ordering.keys, n_keys, ordering)
    return n_keys


@kernel(inline=True)
def _sort_by_counting_smaller(source: Array, count: int, ranks: Array, target: Array) -> None:
    """Quadratic, but free of branches. Keys are all different; `source` has GROUP more places."""
    for group in range((count + GROUP - 1) // GROUP):
        rank_group(source, group * GROUP, count, ranks[uint64(group * GROUP) :])
    for at in range(count):
        target[uint64(ranks[at])] = source[at]


@kernel(inner=True)
def _radix_sort(source: Array, target: Array, low: int, high: int, buckets: Array) -> None:
    """Sort by code, least digit first, in as few passes as the node's range of codes allows."""
    n_bits, digit_bits = 1, 6
    while (high - low) >> n_bits:
        n_bits += 1
    while digit_bits < RADIX_BITS and len(source) >> (digit_bits - 2):
        digit_bits += 1
    n_passes = (n_bits + digit_bits - 1) // digit_bits
    digit_bits = (n_bits + n_passes - 1) // n_passes
    base, mask = low << 32, (1 << digit_bits) - 1
    starts = buckets[: mask + 1]
    read, written = source, target[: len(source)]
    for done in range(n_passes):
        shift = 32 + done * digit_bits
        starts[:] = 0
        for at in range(len(read)):
            starts[uint64((read[at] - base) >> shift & mask)] += uint32(1)
        total = uint32(0)
        for digit in range(len(starts)):
            starts[digit], total = total, uint32(total + starts[digit])
        for at in range(len(read)):
            key = read[at]
            digit = uint64((key - base) >> shift & mask)
            place = starts[digit]
            written[place], starts[digit] = key, place + uint32(1)
        read, written = written, read
    if n_passes % 2 == 0:
        for at in range(len(source)):
            target[at] = source[at]
