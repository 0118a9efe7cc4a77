"""What a pruner may use besides the tree: training rows, validation rows, a way to regrow."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dtexp.grow.grower import Grower
from dtexp.grow.training import Training
from dtexp.jit import Array, kernel
from dtexp.tree import Tree
from dtexp.tree.routing import Arrivals


class Losses(NamedTuple):
    """Each node's loss on some rows: column 0 sums weight × loss, column 1 weight × loss².

    A row with a gap counts by the fraction of it that reaches the node.
    """

    as_leaf: Array  # of all the rows that reach the node
    stranded: Array  # of those that go no further although it has children
    total_weight: float


@dataclass(frozen=True)
class Context:
    grower: Grower
    rows: Array  # the tree was grown on these
    validation_rows: Array
    seed: int = 0
    n_jobs: int | None = None

    @property
    def training(self) -> Training:
        return self.grower.training

    def regrow(self, rows: Array) -> Tree:
        return self.grower.grow(rows)

    def folds(self, n_folds: int) -> list[tuple[Array, Array]]:
        """Pairs of growing rows and held-out rows; fewer if the rows allow no more."""
        splits = self.training.splitter.of(self.rows).folds(
            n_folds, np.random.default_rng(self.seed)
        )
        return [(self.rows[growing], self.rows[held]) for growing, held in splits]

    def losses(self, tree: Tree, rows: Array, brier: bool = False) -> Losses:
        """Squared error for regression; otherwise 0-1 loss, or the Brier score."""
        training, regression = self.training, tree.schema.is_regression
        if regression:
            table = tree.estimate
        elif brier:
            table = 1 - 2 * tree.estimate + np.square(tree.estimate).sum(axis=1, keepdims=True)
        else:
            table = (np.arange(training.width) != tree.label[:, None]).astype(np.float64)
        sums = np.zeros((2, tree.n_nodes, 2))
        for arrivals in tree.router.arrivals(training.values, rows):
            _add_losses(
                arrivals, tree.parents, training.targets, training.weights, table, regression, sums
            )
        return Losses(sums[0], sums[1], float(training.weights[rows].sum()))


@kernel
def _add_losses(
    arrivals: Arrivals,
    parents: Array,
    targets: Array,
    weights: Array,
    table: Array,
    regression: bool,
    sums: Array,
) -> None:
    """Charge each arrival to its node and all ancestors in sums[0], and to its node in sums[1].

    `table` has each node's estimate for regression, and else its loss for each class.
    """
    for at in range(len(arrivals.rows)):
        row, node = arrivals.rows[at], np.int64(arrivals.nodes[at])
        weight, target, n_sums = weights[row] * arrivals.shares[at], targets[row], 2
        while True:
            loss = (target - table[node, 0]) ** 2 if regression else table[node, int(target)]
            for which in range(n_sums):
                sums[which, node, 0] += weight * loss
                sums[which, node, 1] += weight * loss * loss
            if node == 0:
                break
            node, n_sums = parents[node], 1
