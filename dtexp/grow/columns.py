"""Columns as integer codes: made once, then shared by every tree grown on the table."""

from typing import NamedTuple

import numpy as np

from dtexp.jit import Array, kernel, uint32, uint64
from dtexp.tree import Schema
from dtexp.tree.splits import Matrix


class Columns(NamedTuple):
    """codes[column, row] is a level's position or a number's dense rank, so order is exact.

    A gap's code is n_codes[column], above all others. A numeric code c stands for
    distinct[offsets[column] + c].
    """

    codes: Array
    n_codes: Array
    is_category: Array
    offsets: Array
    distinct: Array

    def values_of(self, column: int) -> Array:
        return self.distinct[self.offsets[column] :][: self.n_codes[column]]


def encode_columns(schema: Schema, values: Array) -> Columns:
    n_rows, n_columns = values.shape
    codes = np.empty((n_columns, n_rows), np.uint32)
    n_codes, offsets = np.zeros(n_columns, np.int64), np.zeros(n_columns, np.int64)
    distinct = np.empty(n_rows * n_columns)  # pages that stay unwritten take no memory
    matrix, block, filled = Matrix.of(values), np.empty((min(n_columns, 4), n_rows)), 0
    for at, feature in enumerate(schema.features):
        if at % len(block) == 0:
            _copy_columns(matrix, at, block[: n_columns - at])
        column = block[at % len(block)]
        if feature.levels is not None:
            n_codes[at] = n_levels = len(feature.levels)
            codes[at] = np.where(column < 0, n_levels, np.minimum(column, n_levels))
            continue
        count = _rank_small_integers(column, codes[at], distinct[filled:])
        if count < 0:
            count = _rank_sorted(column, np.argsort(column), codes[at], distinct[filled:])
        offsets[at], n_codes[at] = filled, count
        filled += count
    return Columns(codes, n_codes, schema.is_category, offsets, distinct[:filled])


@kernel
def _copy_columns(matrix: Matrix, first: int, block: Array) -> None:
    """Several at a time, to read the table less often. Gaps become infinite: NaN slows the sort."""
    for row in range(block.shape[1]):
        for at in range(len(block)):
            value = matrix.cells[uint64(row * matrix.row_step + (first + at) * matrix.column_step)]
            block[at, row] = np.inf if np.isnan(value) else value


@kernel
def _rank_sorted(column: Array, order: Array, codes: Array, distinct: Array) -> int:
    """Write dense ranks and the distinct finite values; return how many of those there are."""
    rank, previous = -1, -np.inf
    for row in order:
        value = column[uint64(row)]
        rank += value != previous
        codes[uint64(row)], distinct[uint64(rank)], previous = rank, value, value
    return rank + (previous != np.inf)


@kernel
def _rank_small_integers(column: Array, codes: Array, distinct: Array) -> int:
    """As _rank_sorted without a sort; -1 unless the column is whole numbers in a short range."""
    low, high = np.inf, -np.inf
    for value in column:
        if value != np.floor(value):
            return -1
        low, high = min(low, value), max(high, value if value != np.inf else high)
    if not 0 <= high - low < len(column) // 2:
        return -1
    span = int(high - low) + 1
    ranks = distinct[span : 2 * span]  # borrowed: the distinct values need `span` places at most
    ranks[:] = 0
    for value in column:
        if value != np.inf:
            ranks[uint32(value - low)] = 1
    count = 0
    for step in range(span):
        if ranks[step]:
            distinct[count], ranks[step] = low + step, count
            count += 1
    for row in range(len(column)):
        codes[row] = ranks[uint32(column[row] - low)] if column[row] != np.inf else count
    return count
