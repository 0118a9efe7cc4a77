"""Random forests (Breiman 2001): bootstrap samples, votes, and what the left-out rows tell."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dtexp.grow.grower import Grower
from dtexp.grow.replay import Draw
from dtexp.grow.training import Training
from dtexp.jit import Array, kernel
from dtexp.language import phrase
from dtexp.model.combination import Combination
from dtexp.parallel import map_threads
from dtexp.progress import counted
from dtexp.tree import Tree
from dtexp.tree.tree import CELLS_A_BLOCK, CLASS_TIE

MOST_SHUFFLED_ROWS = 5000  # for each tree; the mean over the trees evens out the rest


class OutOfBag(NamedTuple):
    loss: Array  # after each tree: the error rate, or the mean squared error
    is_scored: Array  # whether any tree has left the row out


@dataclass(frozen=True)
class Bagging:
    training: Training
    n_trees: int
    bootstrap: bool
    combination: Combination
    seed: int
    n_jobs: int | None

    def draw(self, member: int) -> tuple[Array, Array, np.random.Generator]:
        """A member's weights and left-out rows. They depend on its number, not on its thread."""
        rng, rows = np.random.default_rng([self.seed, member]), self.training.rows
        if not self.bootstrap:
            return self.training.weights, rows[:0], rng
        drawn = rng.integers(len(rows), size=len(rows))
        n_rows = len(self.training.weights)
        counts = np.bincount(drawn if len(rows) == n_rows else rows[drawn], minlength=n_rows)
        left_out = np.flatnonzero((counts == 0) & (self.training.weights > 0)).astype(np.uint32)
        return counts * self.training.weights, left_out, rng

    def cases(self, member: int) -> tuple[Draw, Array]:
        """What a member grows on, and the rows that it leaves out."""
        weights, left_out, rng = self.draw(member)
        rows = np.flatnonzero(weights > 0).astype(np.uint32)
        return Draw(rows, weights, int(rng.integers(2**63))), left_out

    def grow(self, grower: Grower, track_out_of_bag: bool) -> tuple[list[Tree], OutOfBag]:
        training = self.training
        _ = training.columns  # encoded here, once, rather than by each thread

        def grow_member(member: int) -> tuple[Tree, Iterable[tuple[Array, Array]]]:
            cases, left_out = self.cases(member)
            tree = grower.grow(*cases)
            cast = self._votes_on(tree, left_out if track_out_of_bag else left_out[:0])
            return tree, list(cast) if tree.is_dense else cast  # too large to wait in a queue

        trees, losses, regression = [], [], training.schema.is_regression
        ballots, totals = (
            np.zeros((len(training.targets) * track_out_of_bag, training.width + 2)),
            np.zeros(2),
        )
        members = map_threads(grow_member, range(self.n_trees), self.n_jobs)
        for tree, cast in counted(phrase("Trees"), members, self.n_trees):
            trees.append(tree)
            for rows, estimates in cast:
                _count_votes(
                    rows, estimates, training.targets, training.weights, regression, ballots, totals
                )
            losses.append(max(totals[0], 0) / totals[1] if totals[1] else np.nan)
        return trees, OutOfBag(np.array(losses), ballots[:, -2] > 0)

    def permutation_importances(self, trees: list[Tree]) -> Array:
        """How much a tree's out-of-bag error rises, on average, when one column is shuffled."""
        rises = map_threads(lambda at: self._rises(trees[at], at), range(len(trees)), self.n_jobs)
        return np.mean(list(counted(phrase("Importances"), rises, len(trees))), axis=0)

    def _rises(self, tree: Tree, member: int) -> Array:
        _, left_out, rng = self.draw(member)
        training, rises = self.training, np.zeros(len(tree.schema.columns))
        if not len(left_out):
            return rises
        left_out = left_out[:: 1 + len(left_out) // MOST_SHUFFLED_ROWS]
        values, targets = training.values[left_out], training.targets[left_out]

        tree = tree.uncached()

        def error() -> float:
            wrong = (
                (tree.predict(values)[:, 0] - targets) ** 2
                if tree.schema.is_regression
                else tree.classify(values) != targets
            )
            return float(wrong @ training.weights[left_out] / training.weights[left_out].sum())

        unshuffled, order = error(), rng.permutation(len(left_out))
        sources = tree.schema.sources
        for column in np.unique(sources[tree.splits["feature"][tree.internal_nodes]]):
            kept = values[:, sources == column]
            values[:, sources == column] = kept[order]
            rises[column], values[:, sources == column] = error() - unshuffled, kept
        return rises

    def _votes_on(self, tree: Tree, rows: Array) -> Iterator[tuple[Array, Array]]:
        """Some of the rows at a time, with their votes."""
        tree, values = tree.uncached(), self.training.values
        if len(rows) and tree.is_dense:
            yield rows, tree.router.blend(values, self.combination.outputs(tree), rows)
        elif len(rows):
            for block in np.array_split(rows, 1 + len(rows) * tree.width // CELLS_A_BLOCK):
                sums = np.zeros((len(block), tree.width))
                self.combination.add_outputs(tree, values[block], sums)
                yield block, sums


@kernel
def _count_votes(
    rows: Array,
    estimates: Array,
    targets: Array,
    weights: Array,
    regression: bool,
    ballots: Array,
    totals: Array,
) -> None:
    """A row's ballot is its summed votes, their number and its loss; totals are loss and weight."""
    width = estimates.shape[1]
    for at in range(len(rows)):
        row, leader = rows[at], 0
        ballot = ballots[row]
        for column in range(width):
            ballot[column] += estimates[at, column]
            leader = column if ballot[column] > ballot[leader] + CLASS_TIE else leader
        totals[1] += weights[row] * (ballot[width] == 0)
        ballot[width] += 1
        loss = (
            (ballot[0] / ballot[width] - targets[row]) ** 2
            if regression
            else 1.0 * (leader != targets[row])
        )
        totals[0] += weights[row] * (loss - ballot[width + 1])
        ballot[width + 1] = loss
