"""How the outputs of a model's trees become one estimate."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from dtexp.jit import Array
from dtexp.tree import Tree


@dataclass(frozen=True)
class Combination:
    """`one` tree; the `mean` of many trees' estimates, or of their `vote`s; a `sum`; a sum of
    `points`; or the estimate of the `first` tree that fires, of which the last always does.

    A sum has a score for each number in `start`, to which its trees add in turn. One score is the
    target or, for two classes, the log odds of the second. More are a softmax's. Points are one
    score too, and `scale` has the log odds at none and for each.
    """

    kind: Literal["one", "mean", "vote", "sum", "points", "first"] = "one"
    start: tuple[float, ...] = ()
    scale: tuple[float, float] | None = None

    @property
    def tag(self) -> str | None:
        """The name of the whole number that each answer comes with, if any."""
        return {"one": "leaf", "points": "score", "first": "rule"}.get(self.kind)

    def outputs(self, tree: Tree, nodes: Array | None = None) -> Array:
        """What a row that ends at each node, or at each of some, adds to the total."""
        if self.kind == "vote":
            labels = tree.label if nodes is None else tree.label[nodes]
            return np.equal(np.arange(tree.width), labels[:, None]).astype(np.float64)
        if self.kind == "points":
            assert tree.marks is not None
            return tree.marks[slice(None) if nodes is None else nodes, None]
        if self.kind == "sum":
            return tree.value if nodes is None else tree.value_at(nodes)
        return tree.estimate if nodes is None else tree.estimate_at(nodes)

    def add_outputs(self, tree: Tree, values: Array, totals: Array) -> None:
        """For a tree that is not dense, whose outputs would be too many to hold."""
        for arrivals in tree.router.arrivals(values):
            if self.kind == "vote":
                np.add.at(totals, (arrivals.rows, tree.label[arrivals.nodes]), arrivals.shares)
            else:
                tree.add_estimates(arrivals, totals)

    def finish(self, totals: Array, n_trees: int, n_classes: int) -> Array:
        """Estimates from the trees' totals, which are overwritten."""
        if not self.start:
            return np.divide(totals, n_trees, out=totals)
        totals += self.start
        if self.scale:
            totals = self.scale[0] + self.scale[1] * totals
        if n_classes != 2:
            return softmax(totals) if n_classes else totals
        with np.errstate(over="ignore"):
            return 1 / (1 + np.exp(np.column_stack([totals, -totals])))


def softmax(scores: Array) -> Array:
    """Over each row."""
    shares = scores - scores.max(axis=1, keepdims=True)
    np.exp(shares, out=shares)
    return np.divide(shares, shares.sum(axis=1, keepdims=True), out=shares)
