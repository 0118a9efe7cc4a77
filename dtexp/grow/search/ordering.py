"""Putting a node's cases in the order of one column's codes.

The result is a list of keys, code << 32 | position of the case. Gaps come last.
"""

from dtexp.grow.search.bounds import Screen
from dtexp.grow.search.screen import screen_keys
from dtexp.grow.search.workspace import RADIX_BITS, Ordering
from dtexp.jit import Array, int64, kernel, uint32, uint64

POSITION = 0xFFFFFFFF
APART = -1  # for a criterion that needs each target, so that no cases may be merged
FEW_ROWS = 48  # up to here, counting the smaller keys beats the screen and a radix sort


@kernel(inline=True)
def order_cases(
    codes: Array,
    gap_code: int,
    rows: Array,
    n_classes: int,
    screen: Screen,
    logs: Array,
    ordering: Ordering,
) -> int:
    """Fill ordering.keys and return their number. `n_classes` is 0 for regression, or APART.

    Where codes are few, cases that share a code and a class are merged into one. Returns 0 if
    the screen finds that no cut can win.
    """
    count = len(rows)
    if n_classes != APART and (gap_code + 1) * max(n_classes, 2) <= count + (count >> 1):
        return _merge_cases(
            codes, gap_code, rows, n_classes, ordering.cases, ordering.cells, ordering.keys
        )
    own, unsorted = ordering.codes[:count], ordering.spare
    for at in range(count):
        own[at] = codes[rows[at]]
    low = last_known = high = 0
    if count > FEW_ROWS:
        low, last_known, high = _range_of_codes(own, gap_code)
    if low < last_known and (high < gap_code or screen.takes_gaps) and screen.to_beat >= 0:
        count = screen_keys(own, low, last_known, gap_code, screen, logs, ordering)
    else:
        for at in range(count):
            unsorted[at] = int64(own[at]) << 32 | at
    if count <= FEW_ROWS:
        _sort_by_counting_smaller(unsorted[:count], ordering.keys)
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


@kernel(inner=True)
def _merge_cases(
    codes: Array,
    gap_code: int,
    rows: Array,
    n_classes: int,
    cases: Array,
    cells: Array,
    keys: Array,
) -> int:
    """Count into `cells`, which is all zero before and after."""
    n_rows, count = len(rows), 0
    if n_classes:
        for at in range(n_rows):
            cell = uint64(codes[rows[at]] * n_classes + uint32(cases[at].target))
            cells[cell] += cases[at].weight
        for code in range(gap_code + 1):
            for label in range(n_classes):
                cell = uint64(code * n_classes + label)
                if cells[cell] > 0:
                    merged = cases[n_rows + count]
                    merged.weight, merged.target = cells[cell], label
                    keys[count], cells[cell] = code << 32 | (n_rows + count), 0.0
                    count += 1
        return count
    for at in range(n_rows):
        code = int64(codes[rows[at]])
        cells[2 * code] += cases[at].weight
        cells[2 * code + 1] += cases[at].weight * cases[at].target
    for code in range(gap_code + 1):
        if cells[2 * code] > 0:
            merged = cases[n_rows + count]
            merged.weight, merged.target = cells[2 * code], cells[2 * code + 1] / cells[2 * code]
            keys[count] = code << 32 | (n_rows + count)
            cells[2 * code] = cells[2 * code + 1] = 0.0
            count += 1
    return count


@kernel(inline=True)
def _sort_by_counting_smaller(source: Array, target: Array) -> None:
    """Quadratic, but free of branches. Keys are all different."""
    for at in range(len(source)):
        key, smaller = source[at], 0
        for other in range(len(source)):
            smaller += source[other] < key
        target[uint64(smaller)] = key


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
