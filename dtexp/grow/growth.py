"""The tree while it grows, and how a candidate becomes one of its splits.

Until `thresholds` has finished it, a threshold split holds its two neighbouring codes in
`start` and `stop`.
"""

from typing import NamedTuple

import numpy as np

from dtexp.grow.columns import Columns
from dtexp.grow.workspace import FRACTIONAL, WEIGHT_TIE, Rules, Workspace
from dtexp.jit import Array, Record, int64, kernel, record
from dtexp.tree.splits import (
    MULTIWAY,
    REVERSED,
    SPLIT,
    SPREAD,
    STOP,
    SUBSET,
    THRESHOLD,
    count_below,
)

PENDING = record(node=np.int64, start=np.int64, stop=np.int64, depth=np.int64, is_copied=np.bool_)
USED = record(
    nodes=np.int64, pending=np.int64, levels=np.int64, surrogates=np.int64, last_searched=np.int64
)


class Growth(NamedTuple):
    """The tree so far. Entries past those counted in `used` are zero."""

    splits: Array
    weight: Array
    value: Array
    variance: Array
    pending: Array  # a stack; its top node's rows are the last in the arena
    levels: Array
    surrogates: Array
    used: Array

    @classmethod
    def of_root(
        cls, n_rows: int, width: int, n_nodes: int, n_levels: int, n_surrogates: int
    ) -> "Growth":
        """A root that holds the arena's first rows, with room for so many entries."""
        growth = cls(
            splits=np.zeros(n_nodes, SPLIT),
            weight=np.zeros(n_nodes),
            value=np.zeros((n_nodes, width)),
            variance=np.zeros(n_nodes),
            pending=np.zeros(n_nodes, PENDING),
            levels=np.zeros(n_levels, np.int32),
            surrogates=np.zeros(n_surrogates, SPLIT),
            used=np.zeros(1, USED),
        )
        growth.used[0].nodes = growth.used[0].pending = 1
        growth.pending[0].stop = n_rows
        return growth

    def doubled(self) -> "Growth":
        arrays = (
            np.concatenate([array, np.zeros_like(array)], dtype=array.dtype) for array in self[:-1]
        )
        return Growth._make([*arrays, self.used])


@kernel(inline=True)
def write_primary(
    split: Record, column: int, columns: Columns, rules: Rules, work: Workspace, growth: Growth
) -> None:
    if columns.is_category[column] and rules.multiway:
        split.kind, split.feature, split.n_children = MULTIWAY, column, columns.n_codes[column]
    else:
        write_binary(split, work.candidates[column], column, columns, work, growth)
        split.n_children = 2
    learned = work.candidates[column].gap_branch
    split.gap_branch = SPREAD if rules.missing == FRACTIONAL else learned if learned >= 0 else STOP


@kernel(inner=True)
def write_binary(
    split: Record, found: Record, column: int, columns: Columns, work: Workspace, growth: Growth
) -> None:
    """Make a column's candidate the split's test."""
    used = growth.used[0]
    split.feature = column
    if not columns.is_category[column]:
        split.kind, split.start, split.stop = THRESHOLD, found.low, found.high
        return
    split.kind, split.start, split.stop = SUBSET, used.levels, used.levels + found.n_listed
    for at in range(found.n_listed):
        growth.levels[used.levels + at] = work.sides[work.side_offsets[column] + at]
    used.levels += found.n_listed


@kernel(inner=True)
def assign_branches(
    split: Record, columns: Columns, levels: Array, rows: Array, branches: Array, primary: bool
) -> None:
    """Write each row's branch, or SPREAD. A surrogate places only rows that have none yet."""
    codes, gap_code = columns.codes[split.feature], columns.n_codes[split.feature]
    if primary and split.kind == THRESHOLD:
        low = int64(split.start)
        for at in range(len(rows)):
            code = int64(codes[rows[at]])
            branches[at] = SPREAD if code == gap_code else int64(code > low)
        return
    for at in range(len(rows)):
        if not primary and branches[at] >= 0:
            continue
        code = int64(codes[rows[at]])
        if code == gap_code:
            branches[at] = SPREAD
        elif split.kind == MULTIWAY:
            branches[at] = code
        elif split.kind == SUBSET:
            entry = split.start + count_below(levels, split.start, split.stop, 2 * code)
            listed = entry < split.stop and levels[entry] >> 1 == code
            branches[at] = levels[entry] & 1 if listed else SPREAD
        else:
            branches[at] = (code > split.start) != (split.kind == REVERSED)


@kernel(inner=True)
def heaviest_branch(branches: Array, weights: Array, totals: Array) -> int:
    totals[:] = 0.0
    for at in range(len(branches)):
        if branches[at] >= 0:
            totals[branches[at]] += weights[at]
    return heaviest(totals)


@kernel(inner=True)
def heaviest(totals: Array) -> int:
    """The first branch with the most weight; STOP if there are just two and they tie."""
    best = 0
    for branch in range(len(totals)):
        if totals[branch] > totals[best] + WEIGHT_TIE:
            best = branch
    return STOP if len(totals) == 2 and abs(totals[0] - totals[1]) < WEIGHT_TIE else best
