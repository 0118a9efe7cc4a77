"""The test at a node, and the one rule that says which branch a row takes."""

import sys
from typing import NamedTuple

import numpy as np

from dtexp.jit import Array, Record, int64, kernel, record

# Kinds of split.
LEAF = 0
THRESHOLD = 1  # branch 0 if x <= threshold, else 1
REVERSED = 2  # a surrogate threshold that sends x <= threshold to branch 1
MULTIWAY = 3  # one branch a level
SUBSET = 4  # levels[start:stop] holds 2 * level + branch, ascending
BINS = 5  # branch i is the first with x <= edges[start + i], else the last

# What a row does instead of taking one branch.
STOP = -1  # takes this node's estimate
SPREAD = -2  # takes every branch, in proportion to the branches' training weight

UNSEEN = -1.0  # the value of a level that the schema does not know
ANY_VALUE = sys.float_info.max  # the threshold that parts known values from gaps
# A special code is held as plus or minus CODE, and a threshold of ±CODE_EDGE parts it from amounts.
CODE, CODE_EDGE = 1e300, 1e299

SPLIT = record(
    threshold=np.float64,
    kind=np.int32,
    feature=np.int32,
    first_child=np.int32,  # children are adjacent, and come after their parent
    n_children=np.int32,
    gap_branch=np.int32,  # a branch, STOP or SPREAD; used once the surrogates have failed
    start=np.int32,
    stop=np.int32,
    first_surrogate=np.int32,
    n_surrogates=np.int32,
    # If not 0, 1 + the branch that known levels take where a subset omits them, and that names
    # the leaf of a row which is spread here.
    usual=np.int32,
)


def concatenate_splits(parts: list[Array]) -> Array:
    return np.concatenate([part.view(np.uint8) for part in parts]).view(SPLIT)  # bytes copy faster


class Pools(NamedTuple):
    """What splits of varying size point into."""

    levels: Array
    edges: Array
    surrogates: Array


class Matrix(NamedTuple):
    """A float64 table as flat cells, so that both memory orders share one compilation."""

    cells: Array
    row_step: int
    column_step: int
    may_have_gaps: bool = True

    @classmethod
    def of(cls, values: Array) -> "Matrix":
        n_rows, n_columns = values.shape
        by_column = values.flags.f_contiguous
        cells = values.ravel("F" if by_column else "C")
        cells.flags.writeable = False
        return cls(cells, 1, n_rows) if by_column else cls(cells, n_columns, 1)


@kernel(inline=True)
def count_below(ascending: Array, start: int, stop: int, value: float) -> int:
    """How many of ascending[start:stop] are less than the value."""
    low, high = int64(start), int64(stop)
    while low < high:
        middle = (low + high) >> 1
        if ascending[middle] < value:
            low = middle + 1
        else:
            high = middle
    return low - start


@kernel(inline=True)
def side_of(levels: Array, split: Record, level: int) -> int:
    """The branch of a level at a SUBSET split, or SPREAD if it is not listed."""
    at = split.start + count_below(levels, split.start, split.stop, 2 * level)
    return levels[at] & 1 if at < split.stop and levels[at] >> 1 == level else SPREAD


@kernel(inline=True)
def _test(split: Record, pools: Pools, value: float) -> int:
    """The branch for a value, STOP for an unseen level, or SPREAD if the test cannot say."""
    if np.isnan(value):
        return SPREAD
    if split.kind == MULTIWAY:
        return STOP if value == UNSEEN else int(value)
    if split.kind == BINS:
        return count_below(pools.edges, split.start, split.stop, value)
    if split.kind == SUBSET:
        side = side_of(pools.levels, split, int64(value))
        return split.usual - 1 if side == SPREAD and split.usual and value >= 0 else side
    return int((value > split.threshold) != (split.kind == REVERSED))


@kernel(inline=True)
def branch_of(split: Record, pools: Pools, matrix: Matrix, row: int) -> int:
    """The branch that a row takes at an internal node, or STOP or SPREAD."""
    test = split
    for tried in range(split.n_surrogates + 1):
        if tried > 0:
            test = pools.surrogates[split.first_surrogate + tried - 1]
        value = matrix.cells[row * matrix.row_step + test.feature * matrix.column_step]
        branch = _test(test, pools, value)
        if branch != SPREAD:
            return branch
    return split.gap_branch
