"""Columns as integer codes: made once, then shared by every tree grown on the table."""

import sys
from functools import cached_property
from typing import NamedTuple

import numpy as np

from dtexp.jit import Array, kernel, uint32, uint64
from dtexp.parallel import count_threads, map_threads
from dtexp.tree import Schema
from dtexp.tree.splits import Matrix

COLUMNS_A_BLOCK = 4  # copied together, to read the table less often
CELLS_WORTH_THREADS = 200_000
LARGEST = sys.float_info.max


class Columns(NamedTuple):
    """codes[column, row] is a level's position or a number's dense rank, so order is exact.

    A gap's code is n_codes[column], above all others. A numeric code stands for the value in row
    holders[column, code] of the table, which takes half the room of a list of values.
    """

    codes: Array
    n_codes: Array
    is_category: Array
    holders: Array
    table: Matrix

    def values(self, columns: Array | int, codes: Array) -> Array:
        rows = self.holders[columns, codes].astype(np.intp)
        first_cells = np.multiply(columns, self.table.column_step, dtype=np.intp)
        return self.table.cells.take(first_cells + rows * self.table.row_step)


class Coded:
    """What holds columns."""

    columns: Columns

    @cached_property
    def codes_by_row(self) -> Array:
        return np.ascontiguousarray(self.columns.codes.T)


def threads_for(n_cells: int, n_jobs: int | None) -> int:
    return count_threads(n_jobs) if n_cells >= CELLS_WORTH_THREADS else 1


def encode_columns(schema: Schema, values: Array, n_jobs: int | None = None) -> Columns:
    n_rows, n_columns = values.shape
    codes, holders = (np.empty((n_columns, n_rows), np.uint32) for _ in range(2))
    n_codes, matrix = np.zeros(n_columns, np.int64), Matrix.of(values)
    n_threads = threads_for(values.size, n_jobs)

    def encode_share(own: Array) -> None:
        block, keys = np.empty((min(COLUMNS_A_BLOCK, len(own)), n_rows)), np.empty(n_rows)
        for done, at in enumerate(own.tolist()):
            if done % len(block) == 0:
                _copy_columns(matrix, at, block[: len(own) - done])
            column = block[done % len(block)]
            levels = schema.features[at].levels
            if levels is None or not schema.is_category[at]:
                n_codes[at] = _rank(column, codes[at], holders[at], keys)
            else:
                n_codes[at] = len(levels)
                codes[at] = np.where(column < 0, len(levels), np.minimum(column, len(levels)))

    list(map_threads(encode_share, np.array_split(np.arange(n_columns), n_threads), n_threads))
    return Columns(codes, n_codes, schema.is_category, holders, matrix)


def _rank(column: Array, codes: Array, holders: Array, spare: Array) -> int:
    """Write the dense ranks and a row that holds each; return how many finite values differ."""
    if (count := _rank_small_integers(column, codes, holders)) >= 0:
        return count
    # Values with their row in the last bits sort far quicker than by argsort, and all but rightly.
    row_bits = (1 << len(column).bit_length()) - 1
    keys = np.minimum(column, LARGEST, out=spare).view(np.int64)
    _tag_with_rows(keys, row_bits)
    spare.sort()
    if not _finish_sorting(column, keys, row_bits):
        keys = np.argsort(column)
    return _rank_sorted(column, keys, row_bits, codes, holders)


@kernel
def _copy_columns(matrix: Matrix, first: int, block: Array) -> None:
    """Gaps become infinite, so that they sort last, and -0 becomes 0."""
    for row in range(block.shape[1]):
        for at in range(len(block)):
            value = matrix.cells[uint64(row * matrix.row_step + (first + at) * matrix.column_step)]
            block[at, row] = np.inf if np.isnan(value) else value + 0.0


@kernel
def _tag_with_rows(bits: Array, row_bits: int) -> None:
    for row in range(len(bits)):
        bits[row] = bits[row] & ~row_bits | row


@kernel
def _finish_sorting(column: Array, keys: Array, row_bits: int) -> bool:
    """Insertion-sort keys that differ in the row alone; give up after a move for each key."""
    moves_left = len(keys)
    for start in range(1, len(keys)):
        key, at = keys[start], start
        while (
            at
            and (keys[at - 1] ^ key) & ~row_bits == 0
            and column[uint64(keys[at - 1] & row_bits)] > column[uint64(key & row_bits)]
        ):
            keys[at] = keys[at - 1]
            at, moves_left = at - 1, moves_left - 1
        keys[at] = key
        if moves_left < 0:
            return False
    return True


@kernel
def _rank_sorted(column: Array, keys: Array, row_bits: int, codes: Array, holders: Array) -> int:
    rank, previous = 0, keys[0]
    for key in keys:
        row = uint64(key & row_bits)
        if (key ^ previous) & ~row_bits:
            rank += 1
        else:
            rank += column[row] != column[uint64(previous & row_bits)]
        codes[row], holders[uint64(rank)], previous = rank, row, key
    return rank + (column[previous & row_bits] != np.inf)


@kernel
def _rank_small_integers(column: Array, codes: Array, holders: Array) -> int:
    """As _rank_sorted without a sort; -1 unless the column is whole numbers in a short range."""
    low, high = np.inf, -np.inf
    for value in column:
        if value != np.floor(value):
            return -1
        low, high = min(low, value), max(high, value if value != np.inf else high)
    if not 0 <= high - low < len(column) // 2:
        return -1
    span = int(high - low) + 1
    ranks = holders[span : 2 * span]  # borrowed: the holders need `span` places at most
    ranks[:] = 0
    for row in range(len(column)):
        if column[row] != np.inf:
            ranks[uint32(column[row] - low)] = row + 1
    count = 0
    for step in range(span):
        if ranks[step]:
            holders[count], ranks[step] = ranks[step] - 1, count
            count += 1
    for row in range(len(column)):
        codes[row] = ranks[uint32(column[row] - low)] if column[row] != np.inf else count
    return count
