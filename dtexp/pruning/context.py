"""What a pruner may use besides the tree: training rows, validation rows, a way to regrow."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from dtexp.grow.grower import Grower
from dtexp.grow.training import Training
from dtexp.jit import Array, int64, kernel
from dtexp.parallel import count_threads
from dtexp.pruning.sharing import Shared, digest_of
from dtexp.settings.run import USUAL_FOLDS
from dtexp.tree import Tree
from dtexp.tree.counts import MOST_DENSE_CLASSES
from dtexp.tree.routing import Arrivals
from dtexp.tree.splits import MULTIWAY

# Kinds of loss. A table holds an estimate, a predicted class, or the loss for each class.
SQUARED, MISTAKEN, BY_CLASS = range(3)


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
    shared: Shared = field(default_factory=Shared)

    @property
    def training(self) -> Training:
        return self.grower.training

    def regrow(self, rows: Array) -> Tree:
        return self.grown(rows, n_at_once=min(count_threads(self.n_jobs), USUAL_FOLDS))

    def grown(self, rows: Array, n_jobs: int | None = None, n_at_once: int = 1) -> Tree:
        """Now, or by an earlier fit with another pruner."""
        grower = self.grower
        key = digest_of(rows), grower.budgets_entropy and grower.max_leaves is not None
        return self.shared.get(
            key, lambda: grower.grow(rows, n_jobs=n_jobs), _bytes_of, n_at_once
        ).uncached()

    def folds(self, n_folds: int) -> list[tuple[Array, Array]]:
        """Pairs of growing rows and held-out rows; fewer if the rows allow no more."""
        splits = self.training.splitter.of(self.rows).folds(
            n_folds, np.random.default_rng(self.seed)
        )
        return [(self.rows[growing], self.rows[held]) for growing, held in splits]

    def counted_as_leaf(self, tree: Tree) -> Array:
        """For each node 1, or 0 for the branch of a level that is declared but that no row has."""
        counted = np.ones(tree.n_nodes)
        if self.grower.rules.multiway:
            empty = np.flatnonzero(tree.weight <= 0)
            above = tree.splits[tree.parents[empty]]
            for column in np.unique(above["feature"][above["kind"] == MULTIWAY]).tolist():
                own = above["feature"] == column
                levels = empty[own] - above["first_child"][own]
                counted[empty[own]] = self.training.level_cases[column][levels] > 0
        return counted

    def losses(self, tree: Tree, rows: Array) -> Losses:
        sums = self.plain_loss_sums(tree, rows)
        return Losses(sums[0, :, 0, 0], sums[1, :, 0, 0], float(self.training.weights[rows].sum()))

    def plain_loss_sums(self, tree: Tree, rows: Array) -> Array:
        if tree.schema.is_regression:
            return self.loss_sums(tree, rows, tree.estimate[:, None], SQUARED)
        return self.loss_sums(tree, rows, tree.label.reshape(-1, 1, 1).astype(float), MISTAKEN)

    def loss_sums(self, tree: Tree, rows: Array, table: Array, kind: int) -> Array:
        """sums[as leaf or stranded, node, variant, weight × loss or weight × loss²].

        table[node, variant] holds what that kind of loss needs.
        """
        training, sums = self.training, np.zeros((2, tree.n_nodes, table.shape[1], 2))
        for arrivals in tree.router.arrivals(training.values, rows):
            _add_losses(
                arrivals, tree.parents, training.targets, training.weights, table, kind, sums
            )
        return sums


def _bytes_of(tree: Tree) -> int:
    by_node = tree.splits.itemsize + 8 * (2 + min(tree.width, MOST_DENSE_CLASSES))
    return tree.n_nodes * by_node + sum(each.nbytes for each in tree.pools) + 2000


@kernel(inline=True)
def charge(sums: Array, node: int, variant: int, weight: float, loss: float, ends: bool) -> None:
    """To the node as a leaf and, if the case ends there, as stranded too."""
    for which in range(1 + ends):
        sums[which, node, variant, 0] += weight * loss
        sums[which, node, variant, 1] += weight * loss * loss


@kernel
def _add_losses(
    arrivals: Arrivals,
    parents: Array,
    targets: Array,
    weights: Array,
    table: Array,
    kind: int,
    sums: Array,
) -> None:
    for at in range(len(arrivals.rows)):
        row, node = arrivals.rows[at], int64(arrivals.nodes[at])
        weight, target, ends = weights[row] * arrivals.shares[at], targets[row], True
        while True:
            for variant in range(table.shape[1]):
                loss = table[node, variant, int(target) if kind == BY_CLASS else 0]
                if kind != BY_CLASS:
                    loss = (target - loss) ** 2 if kind == SQUARED else 1.0 * (target != loss)
                charge(sums, node, variant, weight, loss, ends)
            if node == 0:
                break
            node, ends = parents[node], False
