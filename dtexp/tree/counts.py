"""Each node's class weights in room that follows the rows, not nodes × classes."""

from typing import NamedTuple

import numpy as np

from dtexp.jit import Array, int64, kernel
from dtexp.tree.routing import Arrivals
from dtexp.tree.splits import count_below

MOST_DENSE_CLASSES = 32  # up to here a plain matrix is small enough, and quicker


class ClassCounts(NamedTuple):
    """Entries say how much of a class ends at a node. They lie in depth-first order, so all
    that reaches a node is the sum of entries start[node]:stop[node].
    """

    start: Array
    stop: Array
    labels: Array
    weights: Array

    @classmethod
    def of(cls, splits: Array, nodes: Array, labels: Array | int, weights: Array) -> "ClassCounts":
        """From the node at which each case ends. Each parentless node has entries of its own."""
        keys, entry_of = np.unique(nodes.astype(np.int64) << 16 | labels, return_inverse=True)
        ends = keys >> 16
        start, stop = np.full(len(splits), -1, np.int32), np.zeros(len(splits), np.int32)
        _lay_out(splits, np.bincount(ends, minlength=len(splits)), start, stop)
        order = np.argsort(start[ends], kind="stable")
        summed = np.bincount(entry_of, weights, len(keys))
        return cls(start, stop, (keys[order] & 0xFFFF).astype(np.uint16), summed[order])

    def take(self, nodes: Array, axis: int = 0) -> "ClassCounts":
        return self._replace(start=self.start[nodes], stop=self.stop[nodes])

    def totals(self) -> Array:
        running = np.append(0, np.cumsum(self.weights))
        return running[self.stop] - running[self.start]

    def by_class(self) -> "ByClass":
        order = np.argsort(self.labels, kind="stable")
        keys = self.labels[order].astype(np.int64) << 32 | order
        return ByClass(self.start, self.stop, keys, np.append(0, np.cumsum(self.weights[order])))

    def rows(self, nodes: Array, n_classes: int) -> Array:
        """The class weights of some nodes."""
        matrix = np.zeros((len(nodes), n_classes))
        _fill_rows(self, nodes.astype(np.int64), matrix)
        return matrix


class ByClass(NamedTuple):
    """The entries sorted by label << 32 | position, with their running weight."""

    start: Array
    stop: Array
    keys: Array
    running: Array


@kernel(inline=True)
def weight_of(counts: ByClass, node: int, label: int) -> float:
    """One class's weight at one node."""
    first = count_below(counts.keys, 0, len(counts.keys), label << 32 | counts.start[node])
    last = count_below(counts.keys, 0, len(counts.keys), label << 32 | counts.stop[node])
    return counts.running[last] - counts.running[first]


class Blend(NamedTuple):
    """A node's estimate: `own` times its counts, plus `passed_on` times each ancestor's."""

    parents: Array
    depths: Array
    own: Array
    passed_on: Array


def add_estimates(counts: ClassCounts, blend: Blend, arrivals: Arrivals, sums: Array) -> None:
    """Add to each arrival's row of `sums` its share of its node's estimate."""
    order = np.argsort(counts.start[arrivals.nodes], kind="stable")
    _add_estimates(counts, blend, arrivals, order, np.zeros(sums.shape[1]), sums)


@kernel
def _lay_out(splits: Array, n_own: Array, start: Array, stop: Array) -> None:
    """A node's own entries come first, then each child's. `start` is -1 on entry."""
    for node in range(len(splits) - 1, -1, -1):  # for now, `stop` holds each subtree's size
        split = splits[node]
        stop[node] = n_own[node]
        for child in range(split.first_child, split.first_child + split.n_children):
            stop[node] += stop[child]
    used = 0
    for node in range(len(splits)):
        if start[node] < 0:
            start[node], used = used, used + stop[node]
        split, free = splits[node], start[node] + n_own[node]
        for child in range(split.first_child, split.first_child + split.n_children):
            start[child], free = free, free + stop[child]
        stop[node] += start[node]


@kernel(inline=True)
def _add_node(counts: ClassCounts, node: int, factor: float, vector: Array) -> None:
    for entry in range(counts.start[node], counts.stop[node] if factor else 0):
        vector[counts.labels[entry]] += factor * counts.weights[entry]


@kernel
def _fill_rows(counts: ClassCounts, nodes: Array, matrix: Array) -> None:
    for at in range(len(nodes)):
        _add_node(counts, nodes[at], 1.0, matrix[at])


@kernel
def _add_estimates(
    counts: ClassCounts,
    blend: Blend,
    arrivals: Arrivals,
    order: Array,
    inherited: Array,
    sums: Array,
) -> None:
    """Going in depth-first order, each ancestor enters and leaves `inherited` about once."""
    parents, depths, previous = blend.parents, blend.depths, 0
    for at in order:
        node, share, row = int64(arrivals.nodes[at]), arrivals.shares[at], sums[arrivals.rows[at]]
        _add_node(counts, node, share * blend.own[node], row)
        if not blend.passed_on[0]:
            continue
        # Invariant: `inherited` sums over the ancestors of `previous`.
        leaving, entering = previous, node
        while leaving != entering and depths[leaving] + depths[entering]:
            if depths[leaving] >= depths[entering]:
                leaving = parents[leaving]
                _add_node(counts, leaving, -blend.passed_on[leaving], inherited)
            else:
                entering = parents[entering]
                _add_node(counts, entering, blend.passed_on[entering], inherited)
        for label in range(len(inherited)):
            row[label] += share * max(inherited[label], 0.0)
        previous = node
