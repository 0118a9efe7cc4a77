"""What a pruner may use besides the tree: training rows, validation rows, a way to regrow."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dtexp.grow.grower import Grower
from dtexp.grow.training import Training
from dtexp.jit import Array, int64, kernel
from dtexp.tree import Tree
from dtexp.tree.routing import Arrivals


class Losses(NamedTuple):
    """Each node's misclassified cases, or squared error, on some rows.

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

    def losses(self, tree: Tree, rows: Array) -> Losses:
        sums = self.loss_sums(tree, rows, plain_loss_table(tree))
        return Losses(sums[0, :, 0, 0], sums[1, :, 0, 0], float(self.training.weights[rows].sum()))

    def loss_sums(self, tree: Tree, rows: Array, table: Array) -> Array:
        """sums[as leaf or stranded, node, variant, weight × loss or weight × loss²].

        table[node, variant] holds the loss for each class or, for regression, the estimate.
        """
        training, sums = self.training, np.zeros((2, tree.n_nodes, table.shape[1], 2))
        for arrivals in tree.router.arrivals(training.values, rows):
            regression = tree.schema.is_regression
            _add_losses(
                arrivals, tree.parents, training.targets, training.weights, table, regression, sums
            )
        return sums


def plain_loss_table(tree: Tree) -> Array:
    if tree.schema.is_regression:
        return tree.estimate[:, None]
    return (np.arange(tree.value.shape[1]) != tree.label[:, None, None]).astype(np.float64)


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
    """Charge each arrival to its node and all ancestors in sums[0], and to its node in sums[1]."""
    for at in range(len(arrivals.rows)):
        row, node = arrivals.rows[at], int64(arrivals.nodes[at])
        weight, target, n_sums = weights[row] * arrivals.shares[at], targets[row], 2
        while True:
            for variant in range(table.shape[1]):
                entry = table[node, variant, 0 if regression else int(target)]
                loss = (target - entry) ** 2 if regression else entry
                for which in range(n_sums):
                    sums[which, node, variant, 0] += weight * loss
                    sums[which, node, variant, 1] += weight * loss * loss
            if node == 0:
                break
            node, n_sums = parents[node], 1
