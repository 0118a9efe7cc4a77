"""Moving many rows down a tree together, a level at a time and without a jump."""

from functools import partial
from typing import NamedTuple

import numpy as np

from dtexp.instructions import either
from dtexp.jit import Array, Record, int64, kernel, uint32, uint64
from dtexp.tree.splits import LEAF, MULTIWAY, SUBSET, THRESHOLD, Matrix, Pools

# The part of a split that most rows need, small enough to stay in cache. Rows that need more
# stay where they are: leaves and other kinds of split are their own children, the first with an
# infinite threshold and the second with NaN.
STEP = np.dtype(
    (np.record, [("threshold", "f8"), ("feature", "u4"), ("child", "u4"), ("gap_child", "u4")])
)
# On a step's feature, marks a split on levels: a level goes to next_node[child + level], where
# UNSEEN is -1 and any level from `threshold` on counts as that one.
BY_LEVEL = 1 << 31

LEVELS_A_ROUND = 6  # between two sortings-out of the rows that have landed
DEEP = 9  # levels; in a shallower tree, rows go to the bottom without being sorted out
LANES = 128  # rows that descend together, so that their cache misses overlap


class Shortcuts(NamedTuple):
    steps: Array  # one a node
    next_node: Array
    heights: Array  # of each node above its deepest leaf; DEEP past any split but a threshold

    @classmethod
    def of(cls, splits: Array, pools: Pools) -> "Shortcuts":
        steps, heights = np.empty(len(splits), STEP), np.empty(len(splits), np.uint8)
        pack = partial(_pack, splits, pools.levels, steps, heights)
        next_node = np.empty(pack(np.empty(0, np.uint32)), np.uint32)
        if len(next_node):
            pack(next_node)
        return cls(steps, next_node, heights)


class Lanes(NamedTuple):
    """The rows of a block that are still on their way."""

    first_cells: Array
    nodes: Array
    positions: Array

    @classmethod
    def empty(cls) -> "Lanes":
        return cls._make(np.empty(LANES, kind) for kind in (np.uint64, np.uint32, np.uint32))


@kernel
def _pack(splits: Array, levels: Array, steps: Array, heights: Array, next_node: Array) -> int:
    """Fill the steps, the heights and any `next_node`; return the length that this needs."""
    used = 0
    for node in range(len(splits) - 1, -1, -1):
        split, step = splits[node], steps[node]
        heights[node] = 0 if split.kind == LEAF else DEEP
        if split.kind == THRESHOLD:
            below = max(heights[split.first_child], heights[split.first_child + 1])
            heights[node] = min(below + 1, DEEP)
        step.feature, step.child, step.gap_child = split.feature, node, node
        step.threshold = np.inf if split.kind == LEAF else np.nan
        n_levels = _count_tabled(split, levels)
        if split.kind != THRESHOLD and not n_levels:
            continue
        if split.gap_branch >= 0 and split.n_surrogates == 0:
            step.gap_child = split.first_child + split.gap_branch
        if split.kind == THRESHOLD:
            step.threshold, step.child = split.threshold, split.first_child
            continue
        step.threshold = n_levels
        step.feature = int64(split.feature) | BY_LEVEL
        step.child = used + 1
        used += n_levels + 2
        if len(next_node):
            next_node[step.child - 1 : used] = step.gap_child if split.kind == SUBSET else node
            if split.usual and split.kind == SUBSET:
                next_node[step.child : used] = split.first_child + split.usual - 1
            for entry in levels[split.start : split.stop if split.kind == SUBSET else 0]:
                next_node[step.child + (entry >> 1)] = split.first_child + (entry & 1)
            for level in range(n_levels if split.kind == MULTIWAY else 0):
                next_node[step.child + level] = split.first_child + level
    return used


@kernel(inline=True)
def _count_tabled(split: Record, levels: Array) -> int:
    """The levels in a split's part of `next_node`; none for a few levels among very many."""
    if split.kind != SUBSET or split.start == split.stop:
        return int64(split.n_children) if split.kind == MULTIWAY else 0
    n_levels = (levels[split.stop - 1] >> 1) + 1
    return n_levels if n_levels <= 32 * (split.stop - split.start) else 0


@kernel(inline=True)
def drop(shortcuts: Shortcuts, height: int, matrix: Matrix, lanes: Lanes, landed: Array) -> None:
    """Move the lanes to their leaves, where they have no gaps and the tree is less than DEEP."""
    for _ in range(height):
        _step(shortcuts, matrix, lanes.first_cells, lanes.nodes[: len(landed)])
    for at in range(len(landed)):
        landed[at] = lanes.nodes[at]


@kernel(inline=True)
def descend(shortcuts: Shortcuts, matrix: Matrix, lanes: Lanes, landed: Array) -> bool:
    """Move the lanes as far as the shortcuts lead. Return whether all reached a leaf."""
    first_cells, nodes, positions = lanes.first_cells, lanes.nodes, lanes.positions
    n_moving, n_at_leaves = len(landed), 0
    while n_moving:
        for _ in range(LEVELS_A_ROUND):
            _step(shortcuts, matrix, first_cells, nodes[:n_moving])
        kept = uint64(0)
        for at in range(n_moving):
            first_cell, node, position = first_cells[at], nodes[at], positions[at]
            step, has_moved = shortcuts.steps[node], landed[position] != node
            landed[position] = node
            n_at_leaves += step.threshold == np.inf
            first_cells[kept], nodes[kept], positions[kept] = first_cell, node, position
            kept += uint64(has_moved & (step.threshold < np.inf))
        n_moving = int64(kept)
    return n_at_leaves == len(landed)


@kernel(inline=True)
def _step(shortcuts: Shortcuts, matrix: Matrix, first_cells: Array, nodes: Array) -> None:
    """One level, by the plainest loop that suits the tree and the table."""
    steps, cells, column_step = shortcuts.steps, matrix.cells, uint64(matrix.column_step)
    if len(shortcuts.next_node):
        for at in range(len(nodes)):
            step = steps[nodes[at]]
            by_level = step.feature >= BY_LEVEL
            value = cells[first_cells[at] + uint64(step.feature & (BY_LEVEL - 1)) * column_step]
            level = value if value < step.threshold else step.threshold
            entry = step.child + int64(level if abs(level) < BY_LEVEL else 0.0)
            tabled = shortcuts.next_node[uint64(either(by_level, entry, 0))]
            child = either(by_level, tabled, uint32(step.child + (value > step.threshold)))
            nodes[at] = either(np.isnan(value), step.gap_child, child)
    elif matrix.column_step == 1 and not matrix.may_have_gaps:
        for at in range(len(nodes)):
            step = steps[nodes[at]]
            nodes[at] = step.child + (cells[first_cells[at] + step.feature] > step.threshold)
    elif not matrix.may_have_gaps:
        for at in range(len(nodes)):
            step = steps[nodes[at]]
            value = cells[first_cells[at] + step.feature * column_step]
            nodes[at] = step.child + (value > step.threshold)
    else:
        for at in range(len(nodes)):
            step = steps[nodes[at]]
            value = cells[first_cells[at] + step.feature * column_step]
            child = uint32(step.child + (value > step.threshold))
            nodes[at] = either(np.isnan(value), step.gap_child, child)
