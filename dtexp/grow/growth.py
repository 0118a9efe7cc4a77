"""The tree while it grows, and how a candidate becomes one of its splits.

Until `thresholds` has finished it, a threshold split holds its two neighbouring codes in
`start` and `stop`.
"""

from itertools import product
from typing import NamedTuple

import numpy as np

from dtexp.grow.columns import Columns
from dtexp.grow.search.workspace import FRACTIONAL, WEIGHT_TIE, Rules, Workspace
from dtexp.jit import Array, Record, int64, kernel, record
from dtexp.tree import counts
from dtexp.tree.splits import (
    MULTIWAY,
    REVERSED,
    SPLIT,
    SPREAD,
    STOP,
    SUBSET,
    THRESHOLD,
    side_of,
)

PENDING = record(
    node=np.int64,
    start=np.int64,
    stop=np.int64,
    depth=np.int64,
    n_copies=np.int64,
    low=np.float64,  # of the mean targets of the nodes below, to keep the tree monotone
    high=np.float64,
)
USED = record(
    nodes=np.int64, pending=np.int64, levels=np.int64, surrogates=np.int64, last_searched=np.int64
)


class Growth(NamedTuple):
    """The tree so far. Entries past those counted in `used` are zero."""

    splits: Array
    weight: Array
    impurity: Array
    value: Array  # with many classes, one row that all nodes use in turn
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
            impurity=np.zeros(n_nodes),
            value=np.zeros((n_nodes if width <= counts.MOST_DENSE_CLASSES else 1, width)),
            pending=np.zeros(n_nodes, PENDING),
            levels=np.zeros(n_levels, np.int32),
            surrogates=np.zeros(n_surrogates, SPLIT),
            used=np.zeros(1, USED),
        )
        growth.used[0].nodes = growth.used[0].pending = 1
        growth.pending[0].stop = n_rows
        return growth

    @property
    def keeps_values(self) -> bool:
        return self.value.shape[1] <= counts.MOST_DENSE_CLASSES

    def pending_weight(self, weights: Array) -> float:
        """`weights` are the arena's."""
        pending = self.pending[: self.used["pending"][0]]
        return sum(weights[start:stop].sum() for start, stop in pending[["start", "stop"]].tolist())

    def enlarged(self, most_branches: int) -> "Growth":
        """With half as much room again, but for the stack of pending nodes unless that is short."""
        fixed = [self.used] + [self.value] * (not self.keeps_values)
        fixed += [self.pending] * bool(self.used[0].pending + most_branches <= len(self.pending))

        def longer(old: Array) -> Array:
            new = np.zeros((len(old) * 3 // 2, *old.shape[1:]), old.dtype)
            new[: len(old)].view(np.uint8)[:] = old.view(np.uint8)  # bytes copy faster than records
            return new

        return Growth._make(
            old if any(old is each for each in fixed) else longer(old) for old in self
        )

    def take_pending(self, least_rows: int) -> Array:
        """Remove the pending nodes of that size, but for the next, so that they grow elsewhere."""
        pending = self.pending[: self.used[0].pending]
        taken = (pending["stop"] - pending["start"] >= least_rows) & (pending["n_copies"] == 0)
        taken[-1:] = False
        nodes, kept = pending[taken], pending[~taken]
        pending[: len(kept)], self.used[0].pending = kept, len(kept)
        return nodes

    @classmethod
    def grafted(cls, pieces: list[tuple[int, "Growth"]]) -> "Growth":
        """One tree of several. Each piece's root takes the given node; its others are appended."""
        sizes = np.concatenate([piece.used for _, piece in pieces])
        n_nodes, width = sizes["nodes"].sum() - len(pieces) + 1, pieces[0][1].value.shape[1]
        whole = cls.of_root(0, width, n_nodes, sizes["levels"].sum(), sizes["surrogates"].sum())
        used = whole.used[0]
        for root, piece in pieces:
            size = piece.used[0]
            splits, surrogates = piece.splits[: size.nodes], piece.surrogates[: size.surrogates]
            splits["first_child"] += (used.nodes - 1) * (splits["n_children"] > 0)
            splits["first_surrogate"] += used.surrogates * (splits["n_surrogates"] > 0)
            for tests, end in product((splits, surrogates), ("start", "stop")):
                tests[end] += used.levels * (tests["kind"] == SUBSET)
            for by_node, own in zip(whole[: 3 + whole.keeps_values], piece, strict=False):
                by_node[root] = own[0]
                by_node[used.nodes :][: size.nodes - 1] = own[1 : size.nodes]
            whole.levels[used.levels :][: size.levels] = piece.levels[: size.levels]
            whole.surrogates[used.surrogates :][: size.surrogates] = surrogates
            used.nodes += size.nodes - 1
            used.levels += size.levels
            used.surrogates += size.surrogates
        return whole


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
    split: Record, columns: Columns, levels: Array, rows: Array, branches: Array, spare: Array
) -> None:
    """Write each row's branch, or SPREAD. `spare` has room for a number a row."""
    codes, gap_code = columns.codes[split.feature], columns.n_codes[split.feature]
    if split.kind == SUBSET and gap_code < len(rows):
        spare[: gap_code + 1] = SPREAD
        for entry in levels[split.start : split.stop]:
            spare[entry >> 1] = entry & 1
        for at in range(len(rows)):
            branches[at] = spare[codes[rows[at]]]
    elif split.kind == SUBSET:
        for at in range(len(rows)):
            branches[at] = side_of(levels, split, int64(codes[rows[at]]))
    else:
        low, is_multiway, flip = int64(split.start), split.kind == MULTIWAY, split.kind == REVERSED
        for at in range(len(rows)):
            code = int64(codes[rows[at]])
            branch = code if is_multiway else int64((code > low) != flip)
            branches[at] = SPREAD if code == gap_code else branch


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
