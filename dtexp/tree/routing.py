"""Sending rows down a tree."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from dtexp.instructions import prefetch
from dtexp.jit import Array, int64, kernel, uint64
from dtexp.parallel import count_threads, map_threads
from dtexp.tree.lockstep import DEEP, LANES, Lanes, Shortcuts, descend, drop
from dtexp.tree.splits import LEAF, SPREAD, Matrix, Pools, branch_of

CELLS_A_BLOCK = 1 << 16  # of the matrix, whose landings are added up while they are in cache
LARGE_TREE = 1000  # nodes
MOST_LANDINGS = 1 << 23  # of a row in a tree, held at a time
BATCH = 1 << 16  # fractional arrivals held at a time
NO_STAND_INS = np.empty(0, np.int64)


class Arrivals(NamedTuple):
    """Row `rows[i]` ends at `nodes[i]` with the fraction `shares[i]` of its weight."""

    rows: Array
    nodes: Array
    shares: Array


class Router:
    """Routes the rows of an encoded matrix through a tree, or through several stored as one."""

    def __init__(
        self, splits: Array, pools: Pools, weight: Array, roots: Array | None = None
    ) -> None:
        self.splits, self.pools, self.weight = splits, pools, weight
        self.roots = np.zeros(1, np.int64) if roots is None else roots
        self.shortcuts = Shortcuts.of(splits, pools)
        # Small trees take turns at rows that stay in cache; a large tree stays there itself.
        self._are_small = len(splits) <= LARGE_TREE * len(self.roots)

    def land(self, matrix: Matrix, rows: Array) -> Array:
        """For each root and row, the last node; its bitwise complement if the row spreads there."""
        nodes = np.empty((len(self.roots), len(rows)), np.int32)
        trees = self.shortcuts, self.splits, self.pools, self.roots, self._are_small
        _land(*trees, matrix, rows, nodes, Lanes.empty())
        return nodes

    def land_all(self, values: Array) -> Array:
        """As `land`, for every row and the one root."""
        return self.land(Matrix.of(values), np.arange(len(values), dtype=np.uint32))[0]

    def last_nodes(self, values: Array) -> Array:
        """The last node that each row reaches whole."""
        nodes = self.land_all(values)
        return np.where(nodes < 0, ~nodes, nodes)

    def main_nodes(self, values: Array) -> Array:
        """Where each row ends or, if it is divided, where its largest part does."""
        nodes = self.land_all(values).astype(np.int64)
        for rows, ends, shares in self.arrivals(
            values, np.flatnonzero(nodes < 0).astype(np.uint32)
        ):
            order = np.lexsort((ends, -shares, rows))
            first = order[np.diff(rows[order].astype(np.int64), prepend=-1) > 0]
            nodes[rows[first]] = ends[first]
        return nodes

    def arrivals(self, values: Array, rows: Array | None = None) -> Iterator[Arrivals]:
        """Where all or the given rows end, whole or in fractions, a batch at a time."""
        matrix = Matrix.of(values)
        rows = np.arange(len(values), dtype=np.uint32) if rows is None else rows
        nodes = self.land(matrix, rows)[0]
        whole = nodes >= 0
        yield Arrivals(rows[whole], nodes[whole], np.ones(whole.sum()))
        yield from self._spread(matrix, rows[~whole], ~nodes[~whole])

    def arrivals_with_stand_ins(self, values: Array, rows: Array, stand_in: Array) -> Arrivals:
        """All at once, where a row that passes a node also goes down the node's stand-in."""
        starts = np.zeros(len(rows), np.int32)
        batches = self._spread(Matrix.of(values), rows, starts, stand_in)
        return Arrivals._make(map(np.concatenate, zip(*batches, strict=True)))

    def blend(
        self,
        values: Array,
        estimate: Array,
        rows: Array | None = None,
        n_outputs: int = 1,
        n_jobs: int | None = None,
    ) -> Array:
        """For each row, the sum of the estimates at the nodes it ends at, by its fractions.

        With several outputs the roots take turns at them, as boosting's do at the classes.
        """
        matrix, width = Matrix.of(values), estimate.shape[1]
        rows = np.arange(len(values), dtype=np.uint32) if rows is None else rows
        blended = np.zeros((len(rows), n_outputs * width))
        n_trees, size = len(self.roots), max(CELLS_A_BLOCK // values.shape[1], LANES)
        if n_trees == 1 or not self._are_small:
            size = 1 << 16
        share = -(-len(rows) // count_threads(n_jobs))
        size = min(max(min(size, share), 4 * LANES), max(MOST_LANDINGS // n_trees, LANES))

        def blend_block(start: int) -> None:
            block, sums = rows[start : start + size], blended[start : start + size]
            # Looking for gaps once pays where many trees then need not.
            is_whole = len(self.roots) > 3 and not np.isnan(values[block[0] : block[-1] + 1]).any()
            nodes = self.land(matrix._replace(may_have_gaps=not is_whole), block)
            if not _add_landed(nodes, estimate, sums):
                return
            for output in range(n_outputs):
                own = nodes[output::n_outputs]
                positions = np.nonzero(own < 0)[1]
                for batch in self._spread(matrix, block[positions], ~own[own < 0]):
                    places = np.searchsorted(block, batch.rows).astype(np.uint32)  # rows ascend
                    _add_estimates(batch._replace(rows=places), estimate, output * width, sums)

        for _ in map_threads(blend_block, range(0, len(rows), size), n_jobs):
            pass
        return blended

    def _spread(
        self, matrix: Matrix, rows: Array, nodes: Array, stand_in: Array = NO_STAND_INS
    ) -> Iterator[Arrivals]:
        while len(rows):
            room = BATCH + len(self.splits)
            out = Arrivals(np.empty(room, np.uint32), np.empty(room, np.int32), np.empty(room))
            done, count = _spread(
                self.splits, self.pools, self.weight, stand_in, matrix, rows, nodes, out
            )
            yield Arrivals(out.rows[:count], out.nodes[:count], out.shares[:count])
            rows, nodes = rows[done:], nodes[done:]


@kernel
def _land(
    shortcuts: Shortcuts,
    splits: Array,
    pools: Pools,
    roots: Array,
    are_small: bool,
    matrix: Matrix,
    rows: Array,
    landed: Array,
    lanes: Lanes,
) -> None:
    """Move each row down from each root as far as it goes whole."""
    n_blocks, n_trees = (len(rows) + LANES - 1) // LANES, len(roots)
    for turn in range(n_blocks * n_trees):
        tree = turn % n_trees if are_small else turn // n_blocks
        first = LANES * (turn // n_trees if are_small else turn % n_blocks)
        block, nodes = rows[first : first + LANES], landed[tree, first : first + LANES]
        if (tree == n_trees - 1 or not are_small) and 1 < matrix.row_step <= 64:
            for row in rows[first + LANES : first + 2 * LANES]:
                for cell in range(0, matrix.row_step + 7, 8):
                    prefetch(matrix.cells, row * matrix.row_step + cell)
        root, first_cells, starts = roots[tree], lanes.first_cells, lanes.nodes
        for at in range(len(block)):
            first_cells[at], starts[at] = block[at] * matrix.row_step, root
        if shortcuts.heights[root] < DEEP and not matrix.may_have_gaps:
            drop(shortcuts, shortcuts.heights[root], matrix, lanes, nodes)
            continue
        for at in range(len(block)):
            lanes.positions[at], nodes[at] = at, root
        if not descend(shortcuts, matrix, lanes, nodes):
            for at in range(len(block)):
                nodes[at] = _pass_any(splits, pools, matrix, block[at], nodes[at])


@kernel(inline=True)
def _pass_any(splits: Array, pools: Pools, matrix: Matrix, row: int, start: int) -> int:
    node = int64(start)
    while splits[node].kind != LEAF:
        branch = branch_of(splits[node], pools, matrix, row)
        if branch < 0:
            return ~node if branch == SPREAD else node
        node = splits[node].first_child + branch
    return node


@kernel
def _add_landed(landed: Array, estimate: Array, sums: Array) -> bool:
    """Add the estimates of rows that landed whole, and return whether any did not."""
    width, any_spread = estimate.shape[1], False
    for tree in range(len(landed)):
        first = tree * width % sums.shape[1]
        nodes = landed[tree]
        for at in range(len(nodes)):
            if nodes[at] < 0:
                any_spread = True
            elif width <= 2:  # spelt out, since setting up a loop would cost more than this
                sums[at, uint64(first)] += estimate[nodes[at], 0]
                if width == 2:
                    sums[at, 1] += estimate[nodes[at], 1]
            else:
                for column in range(width):
                    sums[at, column] += estimate[nodes[at], column]
    return any_spread


@kernel
def _spread(
    splits: Array,
    pools: Pools,
    weight: Array,
    stand_in: Array,
    matrix: Matrix,
    rows: Array,
    starts: Array,
    out: Arrivals,
) -> tuple[int, int]:
    """Follow rows from their starting nodes until a batch is full: (rows done, arrivals)."""
    done = count = 0
    while done < len(rows) and count < BATCH:
        at = count
        out.nodes[at], out.shares[at] = starts[done], 1.0
        count += 1
        # Invariant: entries before `at` have ended; the others are still on their way.
        while at < count:
            node, share = out.nodes[at], out.shares[at]
            if len(stand_in) and stand_in[node] != node:
                out.nodes[count], out.shares[count] = stand_in[node], share
                count += 1
            split = splits[node]
            branch = -1 if split.kind == LEAF else branch_of(split, pools, matrix, rows[done])
            children = range(split.first_child, split.first_child + split.n_children)
            total = 0.0
            if branch == SPREAD:
                for child in children:
                    total += weight[child]
            if branch >= 0:
                out.nodes[at] = split.first_child + branch
            elif total > 0:
                for child in children:
                    if weight[child] > 0:
                        out.nodes[count], out.shares[count] = child, share * weight[child] / total
                        count += 1
                count -= 1
                out.nodes[at], out.shares[at] = out.nodes[count], out.shares[count]
            else:
                out.rows[at] = rows[done]
                at += 1
        done += 1
    return done, count


@kernel
def _add_estimates(arrivals: Arrivals, estimate: Array, first: int, blended: Array) -> None:
    for at in range(len(arrivals.rows)):
        row, node = arrivals.rows[at], arrivals.nodes[at]
        for column in range(estimate.shape[1]):
            blended[row, first + column] += arrivals.shares[at] * estimate[node, column]
