"""A fitted tree as flat arrays, one entry a node."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from dtexp.jit import Array
from dtexp.tree import walks
from dtexp.tree.routing import Router
from dtexp.tree.schema import Schema
from dtexp.tree.splits import SPLIT, Pools

# Probabilities this close are tied: sums of fractional cases differ by their order.
CLASS_TIE = 1e-9


def first_most_likely(probabilities: Array) -> Array:
    """Each row's likeliest column; ties go to the first."""
    if probabilities.shape[1] == 2:
        return (probabilities[:, 1] > probabilities[:, 0] + CLASS_TIE).astype(np.intp)
    return np.argmax(probabilities >= probabilities.max(axis=1, keepdims=True) - CLASS_TIE, axis=1)


def decide(probabilities: Array, costs: Array | None) -> Array:
    """Each row's likeliest class or, given costs[actual, predicted], its cheapest."""
    return first_most_likely(
        probabilities if costs is None else -(probabilities @ costs) / (costs.max() or 1)
    )


@dataclass(frozen=True, eq=False)
class Tree:
    """Node 0 is the root. A node may have any number of children, stored side by side.

    `value[node]` holds the training weight of each class, or the mean target alone.
    `fitted` holds predictions that differ from those, such as shrunken ones.
    """

    schema: Schema
    splits: Array
    pools: Pools
    weight: Array
    value: Array
    impurity: Array
    fitted: Array | None = None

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
    def estimate(self) -> Array:
        """What each node predicts: class probabilities, or a number. Empty ones ask the parent."""
        if self.fitted is not None:
            return self.fitted
        if self.schema.is_regression:
            estimate = self.value.copy()
        else:
            estimate = self.value / np.where(self.weight > 0, self.weight, 1)[:, None]
        empty = np.flatnonzero(self.weight <= 0)
        while len(empty):  # an empty node's parent may be empty too, after subtree raising
            inherited = estimate[self.parents[empty]]
            if np.array_equal(inherited, estimate[empty]):
                break
            estimate[empty] = inherited
        return estimate

    @cached_property
    def label(self) -> Array:
        """The class that each node predicts, as a position in `schema.classes`."""
        return first_most_likely(self.estimate)

    @cached_property
    def errors(self) -> Array:
        """Each node's training loss as a leaf: misclassified cases, or squared error."""
        if self.schema.is_regression:
            return self.weight * (self.impurity + (self.value - self.estimate)[:, 0] ** 2)
        return np.maximum(self.weight - self.value[np.arange(self.n_nodes), self.label], 0)

    @cached_property
    def router(self) -> Router:
        return Router(self.splits, self.pools, self.weight)

    def predict(self, values: Array) -> Array:
        """The estimate for each row of a matrix from `schema.encode`."""
        return self.router.blend(values, self.estimate)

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
        return replace(
            self,
            splits=splits,
            weight=self.weight[kept],
            value=self.value.take(kept, axis=0),
            impurity=self.impurity[kept],
            fitted=None if self.fitted is None else self.fitted.take(kept, axis=0),
        )

    def importances(self) -> Array:
        """Each feature's total fall in impurity, in cases."""
        total = self.weight * self.impurity
        inner = self.internal_nodes
        fall = np.maximum(total - self.sum_children(total), 0)[inner]
        return np.bincount(self.splits["feature"][inner], fall, len(self.schema.features))
