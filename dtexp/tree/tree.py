"""A fitted tree as flat arrays, one entry a node."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from dtexp.jit import Array
from dtexp.tree import walks
from dtexp.tree.counts import Blend, ClassCounts, add_estimates
from dtexp.tree.forks import Fork
from dtexp.tree.routing import Arrivals, Router
from dtexp.tree.schema import Schema
from dtexp.tree.splits import SPLIT, SPREAD, Pools

# Probabilities this close are tied: sums of fractional cases differ by their order.
CLASS_TIE = 1e-9
CELLS_A_BLOCK = 1 << 19  # of nodes × classes


def first_most_likely(probabilities: Array) -> Array:
    """Each row's likeliest column; ties go to the first."""
    if probabilities.shape[1] == 2:
        return (probabilities[:, 1] > probabilities[:, 0] + CLASS_TIE).astype(np.intp)
    return np.argmax(probabilities >= probabilities.max(axis=1, keepdims=True) - CLASS_TIE, axis=1)


@dataclass(frozen=True, eq=False)
class Tree:
    """Node 0 is the root. A node may have any number of children, stored side by side.

    `tallies` holds each node's training weight of each class, or its mean target alone.
    Predictions follow from those and from `shrinkage`, unless `fitted` holds others.
    """

    schema: Schema
    splits: Array
    pools: Pools
    weight: Array
    tallies: Array | ClassCounts
    impurity: Array
    fitted: Array | None = None
    shrinkage: float | None = None  # each step down is divided by 1 + this / the parent's cases
    spread_by: Array | None = None  # what divides a row among branches, if not their weight
    # Where cases grew by ranks held out from them, the counts at the nodes that they do reach.
    reached: ClassCounts | None = None
    marks: Array | None = None  # each node's points in a scorecard; in a rule, 1 where it fires

    @property
    def width(self) -> int:
        """The length of a node's value."""
        return 1 if self.schema.classes is None else len(self.schema.classes)

    @property
    def is_dense(self) -> bool:
        """Whether `value` and `estimate` are cheap. If not, ask for some nodes at a time."""
        return isinstance(self.tallies, np.ndarray)

    @property
    def n_nodes(self) -> int:
        return len(self.splits)

    @property
    def n_leaves(self) -> int:
        """Leaves, counting branches that no training row reached."""
        return int(self.is_leaf.sum())

    @property
    def depth(self) -> int:
        return int(self.depths.max())

    @cached_property
    def is_leaf(self) -> Array:
        return np.equal(self.splits["n_children"], 0)

    @property
    def internal_nodes(self) -> Array:
        return np.flatnonzero(~self.is_leaf)

    def children(self, node: int) -> range:
        split = self.splits[node]
        return range(split.first_child, split.first_child + split.n_children)

    def fork(self, node: int) -> Fork:
        return Fork.of(self.splits[node], self.pools, self.branch_weight)

    @property
    def divides_rows(self) -> bool:
        return bool((self.splits["gap_branch"] == SPREAD).any())

    @property
    def tested_features(self) -> set[int]:
        """By its splits or by their surrogates."""
        own = self.splits[~self.is_leaf]
        by_surrogates = self.pools.surrogates["feature"].tolist()
        spans = zip(own["first_surrogate"].tolist(), own["n_surrogates"].tolist(), strict=True)
        others = (by_surrogates[first : first + count] for first, count in spans if count)
        return set(own["feature"].tolist()).union(*others)

    def uncached(self) -> "Tree":
        """A twin, so that what is worked out from one tree of many is not kept with each."""
        return replace(self)

    @property
    def parents(self) -> Array:
        """Each node's parent; the root is its own."""
        return self._lineage[0]

    @property
    def depths(self) -> Array:
        return self._lineage[1]

    @cached_property
    def _lineage(self) -> tuple[Array, Array]:
        parent, depth = np.arange(self.n_nodes), np.zeros(self.n_nodes, np.int64)
        walks.trace_parents(self.splits, parent, depth)
        return parent, depth

    @cached_property
    def value(self) -> Array:
        """The tallies as a matrix of nodes × classes."""
        if isinstance(self.tallies, np.ndarray):
            return self.tallies
        return self.value_at(np.arange(self.n_nodes))

    def value_at(self, nodes: Array) -> Array:
        if isinstance(self.tallies, np.ndarray):
            return self.tallies.take(nodes, axis=0)
        return self.tallies.rows(nodes, self.width)

    def cases_at(self, node: int) -> Array:
        """The training cases that reach a node, by class; one number in regression."""
        if self.reached is not None:
            return self.reached.rows(np.array([node]), self.width)[0]
        return (
            self.weight[[node]] if self.schema.is_regression else self.value_at(np.array([node]))[0]
        )

    def by_blocks(self, figure: Callable[[Array], Array]) -> Array:
        """A figure for each node, from a function that takes the values of some at a time."""
        n_blocks = 1 if self.is_dense else 1 + self.n_nodes * self.width // CELLS_A_BLOCK
        if n_blocks == 1:
            return figure(np.arange(self.n_nodes))
        assert isinstance(self.tallies, ClassCounts)
        order = np.argsort(self.tallies.start, kind="stable")  # neighbours share their ancestors
        figures = [figure(block) for block in np.array_split(order, n_blocks)]
        return np.concatenate(figures)[np.argsort(order)]

    @cached_property
    def answering(self) -> Array:
        """Each node itself or, if it is empty, its nearest ancestor that is not."""
        nodes = np.arange(self.n_nodes)
        empty = np.flatnonzero(self.weight <= 0)
        while len(empty):  # an empty node's parent may be empty too, after subtree raising
            asked = nodes[empty]
            nodes[empty] = self.parents[asked]
            empty = empty[(self.weight[nodes[empty]] <= 0) & (nodes[empty] != asked)]
        return nodes

    @cached_property
    def estimate(self) -> Array:
        """What each node predicts: class probabilities, or a number."""
        if self.fitted is not None:
            return self.fitted
        if not self.is_dense:
            return self.estimate_at(np.arange(self.n_nodes))
        if self.shrinkage is not None:
            return self.shrunken(np.array([self.shrinkage]))[:, 0]
        return self._unshrunken()

    def _unshrunken(self) -> Array:
        is_empty, estimate = self.weight <= 0, self.value
        if not self.schema.is_regression:
            estimate = estimate / np.where(is_empty, 1, self.weight)[:, None]
        return estimate.take(self.answering, axis=0) if is_empty.any() else estimate

    def shrunken(self, strengths: Array) -> Array:
        """estimates[node, strength], by hierarchical shrinkage (Agarwal et al. 2022)."""
        estimate = self._unshrunken()
        steps = estimate - estimate.take(self.parents, axis=0)
        changes = steps[:, None] / (1 + strengths / self.weight[self.parents, None])[:, :, None]
        changes[0] = estimate[0]
        estimates = self.sum_paths(changes)
        return estimates if self.schema.is_regression else np.clip(estimates, 0, 1)

    def estimate_at(self, nodes: Array) -> Array:
        if self.is_dense:
            return self.estimate.take(nodes, axis=0)
        estimates, rows = np.zeros((len(nodes), self.width)), np.arange(len(nodes), dtype=np.uint32)
        self.add_estimates(Arrivals(rows, nodes, np.ones(len(nodes))), estimates)
        return estimates

    def estimates_of(self, labels: Array) -> Array:
        """Each node's probability of its own entry in `labels`."""
        return self.by_blocks(
            lambda nodes: self.estimate_at(nodes)[np.arange(len(nodes)), labels[nodes]]
        )

    def add_estimates(self, arrivals: Arrivals, sums: Array) -> None:
        """For a tree that is not dense: add each arrival's share of its estimate to its row."""
        assert isinstance(self.tallies, ClassCounts)
        nodes = self.answering[arrivals.nodes].astype(np.int32)
        add_estimates(self.tallies, self._blend, arrivals._replace(nodes=nodes), sums)

    @cached_property
    def _blend(self) -> Blend:
        """`shrunken`, with its terms gathered by node."""
        cases = np.where(self.weight > 0, self.weight, 1)
        damping = 1 / (1 + (self.shrinkage or 0) / cases)
        kept = np.append(1.0, damping[self.parents[1:]])
        return Blend(self.parents, self.depths, kept / cases, (kept - damping) / cases)

    @cached_property
    def label(self) -> Array:
        """The class that each node predicts, as a position in `schema.classes`."""
        return self.by_blocks(lambda nodes: first_most_likely(self.estimate_at(nodes)))

    @cached_property
    def errors(self) -> Array:
        """Each node's training loss as a leaf: misclassified cases, or squared error."""
        if self.schema.is_regression:
            return self.weight * (self.impurity + (self.value - self.estimate)[:, 0] ** 2)
        return self.mistakes(self.label)

    def mistakes(self, labels: Array) -> Array:
        """Each node's training cases that are not of its label."""
        right = self.by_blocks(
            lambda nodes: self.value_at(nodes)[np.arange(len(nodes)), labels[nodes]]
        )
        return np.maximum(self.weight - right, 0)

    @property
    def branch_weight(self) -> Array:
        """A divided row goes to each child in proportion to this."""
        return self.weight if self.spread_by is None else self.spread_by

    @cached_property
    def router(self) -> Router:
        return Router(self.splits, self.pools, self.branch_weight)

    @cached_property
    def naming(self) -> "Tree":
        """The tree in which a new gap takes its usual branch, so that its row has a leaf."""
        if not self.splits["usual"].any():
            return self
        splits, usual = self.splits.copy(), self.splits["usual"]
        splits["gap_branch"], splits["usual"] = np.where(usual, usual - 1, splits["gap_branch"]), 0
        return replace(self, splits=splits)

    def predict(self, values: Array) -> Array:
        """The estimate for each row of a matrix from `schema.encode`."""
        if self.is_dense:
            return self.router.blend(values, self.estimate)
        estimates = np.zeros((len(values), self.width))
        for arrivals in self.router.arrivals(values):
            self.add_estimates(arrivals, estimates)
        return estimates

    def classify(self, values: Array) -> Array:
        """Each row's likeliest class. One that ends at a single node needs no probabilities."""
        nodes = self.router.land_all(values)
        chosen = self.label.take(nodes)
        if len(divided := np.flatnonzero(nodes < 0)):
            chosen[divided] = first_most_likely(self.predict(values[divided]))
        return chosen

    def sum_subtrees(self, amounts: Array) -> Array:
        """For each node, its own amount plus all its descendants'."""
        sums = np.array(amounts, np.float64)
        walks.add_upward(self.parents, sums)
        return sums

    def sum_leaves(self, amounts: Array | float) -> Array:
        """For each node, the total amount over the leaves below it."""
        return self.sum_subtrees(np.where(self.is_leaf, amounts, 0))

    def sum_children(self, amounts: Array) -> Array:
        """For each node, the total amount over its children."""
        return np.bincount(self.parents[1:], amounts[1:], self.n_nodes)

    def sum_paths(self, amounts: Array) -> Array:
        """For each node, its own amount (or row of amounts) plus all its ancestors'."""
        sums = np.array(amounts, np.float64, order="C")
        walks.add_downward(self.parents, sums.reshape(self.n_nodes, -1))
        return sums

    def below(self, marked: Array) -> Array:
        """Whether each node has a marked ancestor."""
        return np.greater(self.sum_paths(marked), marked)

    def within(self, node: int) -> Array:
        """Whether each node is that one or lies below it."""
        return np.greater(self.sum_paths(np.arange(self.n_nodes) == node), 0)

    def remaining(self, to_leaf: Array, stand_in: Array | None = None) -> Array:
        """The nodes that `collapse` keeps, in their new order: breadth first."""
        listed = np.empty(self.n_nodes, np.int64)
        stand_in = np.arange(self.n_nodes) if stand_in is None else stand_in
        return listed[: walks.list_breadth_first(self.splits, to_leaf, stand_in, listed)]

    def collapse(self, to_leaf: Array, stand_in: Array | None = None) -> "Tree":
        """A new tree in which the marked nodes are leaves, and `stand_in[node]` replaces node."""
        kept = self.remaining(to_leaf, stand_in)
        splits = self.splits.take(kept)
        is_leaf = to_leaf[kept] | self.is_leaf[kept]
        splits.view(np.uint8).reshape(-1, SPLIT.itemsize)[is_leaf] = 0
        n_children = splits["n_children"]
        splits["first_child"] = np.where(is_leaf, 0, np.cumsum(n_children) - n_children + 1)
        return self.of_nodes(kept, splits)

    def of_nodes(self, kept: Array, splits: Array) -> "Tree":
        """A tree of those splits, whose nodes have the figures of the `kept` ones."""
        return replace(
            self,
            splits=splits,
            weight=self.weight[kept],
            tallies=self.tallies.take(kept, axis=0),
            impurity=self.impurity[kept],
            fitted=None if self.fitted is None else self.fitted.take(kept, axis=0),
            spread_by=None if self.spread_by is None else self.spread_by[kept],
            reached=None if self.reached is None else self.reached.take(kept),
            marks=None if self.marks is None else self.marks[kept],
        )

    def importances(self) -> Array:
        """Each column's total fall in impurity, in cases."""
        total = self.weight * self.impurity
        inner = self.internal_nodes
        fall = np.maximum(total - self.sum_children(total), 0)[inner]
        columns = self.schema.sources[self.splits["feature"][inner]]
        return np.bincount(columns, fall, len(self.schema.columns))
