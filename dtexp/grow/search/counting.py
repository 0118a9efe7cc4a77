"""Counting a node's cases into cells, and making one case of each cell.

A bucket of codes has a cell for each slot. `cell_weights` and `cell_sums` are zero between uses.
"""

from dtexp.grow.search.workspace import Ordering
from dtexp.jit import Array, kernel, uint64


@kernel(inline=True)
def count_cases(cell_of: Array, regression: bool, ordering: Ordering) -> None:
    """Add each case's weight to its cell and, for a regression, its weighted target."""
    cases, weights, sums = ordering.cases, ordering.cell_weights, ordering.cell_sums
    if regression:
        for at in range(len(cell_of)):
            cell, weight, target = cell_of[at], cases[at].weight, cases[at].target
            weights[cell] += weight
            sums[cell] += weight * target
        return
    # Four cells are looked up before any is written, so that no look-up waits for a write.
    for four in range(len(cell_of) // 4):
        at = 4 * four
        first, second, third, fourth = (
            cell_of[at],
            cell_of[at + 1],
            cell_of[at + 2],
            cell_of[at + 3],
        )
        weights[first] += cases[at].weight
        weights[second] += cases[at + 1].weight
        weights[third] += cases[at + 2].weight
        weights[fourth] += cases[at + 3].weight
    for at in range(len(cell_of) & ~3, len(cell_of)):
        weights[cell_of[uint64(at)]] += cases[uint64(at)].weight


@kernel(inline=True)
def merge_bucket(
    bucket: int,
    n_slots: int,
    code: int,
    regression: bool,
    keys: Array,
    n_keys: int,
    ordering: Ordering,
) -> int:
    """Empty its cells into new cases, whose keys follow the first `n_keys`; return their number."""
    weights, sums, n_rows = ordering.cell_weights, ordering.cell_sums, len(ordering.codes)
    for slot in range(n_slots):
        cell = uint64(bucket * n_slots + slot)
        if weights[cell] > 0:
            merged = ordering.cases[uint64(n_rows + n_keys)]
            merged.weight, merged.target = weights[cell], slot
            if regression:
                merged.target, sums[cell] = sums[cell] / weights[cell], 0.0
            keys[uint64(n_keys)], weights[cell] = code << 32 | (n_rows + n_keys), 0.0
            n_keys += 1
    return n_keys
