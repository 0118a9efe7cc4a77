"""Sending rows down a tree."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from dtexp.jit import Array, kernel, record
from dtexp.tree.splits import LEAF, SPREAD, THRESHOLD, Matrix, Pools, branch_of

# The part of a split that most rows need, small enough to stay in cache. A leaf is its own
# child with an infinite threshold; any split other than a threshold has NaN.
STEP = record(threshold=np.float64, feature=np.uint32, child=np.uint32)

LANES = 128  # rows that descend together, so that their cache misses overlap
BATCH = 1 << 16  # fractional arrivals held at a time


class Arrivals(NamedTuple):
    """Row `rows[i]` ends at `nodes[i]` with the fraction `shares[i]` of its weight."""

    rows: Array
    nodes: Array
    shares: Array


class Router:
    """Routes the rows of an encoded matrix through one tree."""

    def __init__(self, splits: Array, pools: Pools, weight: Array) -> None:
        self.splits, self.pools, self.weight = splits, pools, weight
        self.steps = np.empty(len(splits), STEP)
        _pack_steps(splits, self.steps)

    def land(self, matrix: Matrix, rows: Array) -> Array:
        """Each row's last node; the node's bitwise complement where the row spreads from it."""
        nodes, lanes = np.zeros(len(rows), np.int32), np.empty(LANES, np.uint32)
        _land(self.steps, self.splits, self.pools, matrix, rows, nodes, lanes)
        return nodes

    def last_nodes(self, values: Array) -> Array:
        """The last node that each row reaches whole."""
        nodes = self.land(Matrix.of(values), np.arange(len(values), dtype=np.uint32))
        return np.where(nodes < 0, ~nodes, nodes)

    def arrivals(self, values: Array, rows: Array) -> Iterator[Arrivals]:
        """Where the given rows end, whole or in fractions, a batch at a time."""
        matrix = Matrix.of(values)
        nodes = self.land(matrix, rows)
        whole = nodes >= 0
        yield Arrivals(rows[whole], nodes[whole], np.ones(whole.sum()))
        yield from self._spread(matrix, rows[~whole], ~nodes[~whole])

    def blend(self, values: Array, estimate: Array) -> Array:
        """For each row, the estimates of the nodes it ends at, weighted by its fractions."""
        matrix, rows = Matrix.of(values), np.arange(len(values), dtype=np.uint32)
        nodes = self.land(matrix, rows)
        blended = estimate.take(nodes, axis=0)
        spreading = nodes < 0
        if spreading.any():
            blended[spreading] = 0
            for batch in self._spread(matrix, rows[spreading], ~nodes[spreading]):
                _add_estimates(batch, estimate, blended)
        return blended

    def _spread(self, matrix: Matrix, rows: Array, nodes: Array) -> Iterator[Arrivals]:
        while len(rows):
            room = BATCH + len(self.splits)
            out = Arrivals(np.empty(room, np.uint32), np.empty(room, np.int32), np.empty(room))
            done, count = _spread(self.splits, self.pools, self.weight, matrix, rows, nodes, out)
            yield Arrivals(out.rows[:count], out.nodes[:count], out.shares[:count])
            rows, nodes = rows[done:], nodes[done:]


@kernel
def _pack_steps(splits: Array, steps: Array) -> None:
    for node in range(len(splits)):
        split, step = splits[node], steps[node]
        if split.kind == LEAF:
            step.threshold, step.feature, step.child = np.inf, 0, node
        else:
            step.threshold = split.threshold if split.kind == THRESHOLD else np.nan
            step.feature, step.child = split.feature, split.first_child


@kernel
def _land(
    steps: Array,
    splits: Array,
    pools: Pools,
    matrix: Matrix,
    rows: Array,
    nodes: Array,
    lanes: Array,
) -> None:
    """Move each row down from nodes[i], which starts at 0, as far as it goes whole."""
    for first in range(0, len(rows), LANES):
        n_moving = min(LANES, len(rows) - first)
        for lane in range(n_moving):
            lanes[lane] = first + lane
        while n_moving:
            kept = np.uint32(0)
            for lane in range(n_moving):
                at = lanes[lane]
                node = np.uint32(nodes[at])
                step = steps[node]
                cell = np.uint64(rows[at] * matrix.row_step + step.feature * matrix.column_step)
                value = matrix.cells[cell]
                reached = np.uint32(step.child + (value > step.threshold))
                nodes[at] = reached
                if (np.isnan(value) | np.isnan(step.threshold)) and reached != node:
                    branch = branch_of(splits[node], pools, matrix, rows[at])
                    reached = np.uint32(step.child + branch) if branch >= 0 else node
                    nodes[at] = ~np.int32(node) if branch == SPREAD else np.int32(reached)
                lanes[kept] = at  # no branch here: whether a row has landed is unpredictable
                kept = np.uint32(kept + (reached != node))
            n_moving = int(kept)


@kernel
def _spread(
    splits: Array,
    pools: Pools,
    weight: Array,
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
def _add_estimates(arrivals: Arrivals, estimate: Array, blended: Array) -> None:
    for at in range(len(arrivals.rows)):
        row, node = arrivals.rows[at], arrivals.nodes[at]
        for column in range(estimate.shape[1]):
            blended[row, column] += arrivals.shares[at] * estimate[node, column]
