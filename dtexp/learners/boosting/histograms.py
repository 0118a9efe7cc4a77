"""A shard of the training rows: dividing them among nodes, and counting them into histograms.

A row's slope and curvature share one int64, slope << 32 | curvature, so a cell takes a single
addition. Sums of integers are exact, so sibling subtraction loses nothing and the result does
not depend on how the rows are sharded.
"""

from typing import NamedTuple

import numpy as np

from dtexp.instructions import prefetch
from dtexp.jit import Array, int64, kernel, record, uint64
from dtexp.learners.boosting.binning import GAP_BIN, N_BINS

LOW_HALF = 0xFFFFFFFF
LOOKAHEAD = 12  # rows; a node's are scattered, so the processor cannot foresee them
PACKED_TOTAL = 2.0**30  # what all rows' curvatures, or absolute slopes, add up to

NODE = record(
    packed=np.int64,  # the sum over its rows
    n_rows=np.int64,
    feature=np.int64,
    last_left_bin=np.int64,
    first_child=np.int64,  # 0 for a leaf
    gain=np.float64,
    step=np.float64,  # what a leaf adds to the score
)

# A bin's entry in a node's `sides`: bit 0 is its branch, and bit 1 says that it had rows.
PRESENT = 2


class Shard(NamedTuple):
    by_column: Array
    by_row: Array
    packed: Array
    rows: Array  # 2 × n; a node's rows lie in rows[depth % 2], its children's in the other
    ranges: Array  # start and stop, for each node
    weights: Array


class Shards(NamedTuple):
    """What all shards hold, by shard and padded to one length, for counting a node's cases."""

    by_column: Array
    rows: Array
    ranges: Array
    weights: Array


class Drawn(NamedTuple):
    """A tree's columns. Of a histogram, only their bins and their gaps' cells are ever touched."""

    columns: Array
    n_bins: Array  # of every column


@kernel
def pack(
    descent: Array, curvature: Array, weights: Array, scales: tuple[float, float], shard: Shard
) -> None:
    """Quantise the rows' weighted slopes, and put every row in the root."""
    packed, rows = shard.packed, shard.rows[0]
    for row in range(len(packed)):
        slope = int64(np.rint(descent[row] * weights[row] * scales[0]))
        packed[row] = (slope << 32) + int64(np.ceil(curvature[row] * weights[row] * scales[1]))
        rows[row], shard.weights[row] = row, weights[row]
    shard.ranges[0, 0], shard.ranges[0, 1] = 0, len(packed)


@kernel
def count_level(
    shard: Shard,
    drawn: Drawn,
    nodes: Array,
    sides: Array,
    first: int,
    stop: int,
    depth: int,
    histograms: Array,
) -> None:
    """Divide the rows of the split nodes first:stop, and count each pair's lighter child.

    `depth` is the children's; at 0 the root is counted. Pair i goes to histograms[i].
    """
    if depth == 0:
        _count(shard, drawn, shard.rows[0, : len(shard.packed)], histograms[0])
    for at in range(first, stop):
        child = nodes[at].first_child
        if child == 0:
            continue
        start, end = shard.ranges[at, 0], shard.ranges[at, 1]
        source, target = shard.rows[1 - depth % 2, start:end], shard.rows[depth % 2, start:end]
        n_left = _divide(source, shard.by_column[nodes[at].feature], sides[at], target)
        shard.ranges[child, 0], shard.ranges[child + 1, 1] = start, end
        shard.ranges[child, 1] = shard.ranges[child + 1, 0] = start + n_left
        if len(histograms):
            lighter = target[n_left:] if lighter_branch(nodes, child) else target[:n_left]
            _count(shard, drawn, lighter, histograms[(child - stop) // 2])


@kernel(inline=True)
def lighter_branch(nodes: Array, first_child: int) -> int:
    return int(nodes[first_child + 1].packed & LOW_HALF < nodes[first_child].packed & LOW_HALF)


@kernel(inline=True)
def _divide(source: Array, bins: Array, sides: Array, target: Array) -> int:
    """Fill the left branch from the front and the right from the back, without a jump."""
    left, right = uint64(0), uint64(len(source) - 1)
    for at in range(len(source)):
        row = target[left] = target[right] = source[at]
        side = uint64(sides[bins[row]] & 1)
        left, right = left + uint64(1) - side, right - side
    return int64(left)


@kernel(inner=True)
def _count(shard: Shard, drawn: Drawn, rows: Array, histogram: Array) -> None:
    for column in drawn.columns:
        cells = histogram[column * N_BINS :]
        cells[: drawn.n_bins[column]] = cells[GAP_BIN] = 0
    by_row, packed, n_columns = shard.by_row, shard.packed, shard.by_row.shape[1]
    for at in range(len(rows)):
        soon = int64(rows[uint64(min(at + LOOKAHEAD, len(rows) - 1))])
        prefetch(by_row, soon * n_columns)
        prefetch(by_row, soon * n_columns + n_columns - 1)
        prefetch(packed, soon)
        bins, added = by_row[rows[at]], packed[rows[at]]
        if len(drawn.columns) == n_columns:  # quicker without the look-up
            for column in range(n_columns):
                histogram[column * N_BINS + bins[column]] += added
        elif added:
            for column in drawn.columns:
                histogram[uint64(column) * uint64(N_BINS) + bins[uint64(column)]] += added


@kernel
def add_steps(shard: Shard, nodes: Array, depths: Array, scores: Array) -> None:
    """Add each leaf's step to the scores of its rows."""
    for at in range(len(nodes)):
        if nodes[at].first_child == 0:
            step = nodes[at].step
            for row in shard.rows[depths[at] % 2, shard.ranges[at, 0] : shard.ranges[at, 1]]:
                scores[row] += step


@kernel(inner=True)
def count_cases(shards: Shards, node: int, depth: int, column: int, by_bin: Array) -> None:
    by_bin[:] = 0.0
    for shard in range(len(shards.rows)):
        bins, weights = shards.by_column[shard, column], shards.weights[shard]
        start, stop = shards.ranges[shard, node, 0], shards.ranges[shard, node, 1]
        for row in shards.rows[shard, depth % 2, start:stop]:
            by_bin[bins[row]] += weights[row]


@kernel(inner=True)
def has_cases_on_both_sides(
    shards: Shards, node: int, depth: int, column: int, sides: Array, least: float
) -> bool:
    left = right = 0.0
    for shard in range(len(shards.rows)):
        bins, weights = shards.by_column[shard, column], shards.weights[shard]
        start, stop = shards.ranges[shard, node, 0], shards.ranges[shard, node, 1]
        for row in shards.rows[shard, depth % 2, start:stop]:
            side = sides[bins[row]] & 1
            left, right = left + weights[row] * (1 - side), right + weights[row] * side
            if min(left, right) >= least:
                return True
    return False
