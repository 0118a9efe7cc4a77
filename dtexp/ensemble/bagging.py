"""Random forests (Breiman 2001): bootstrap samples, votes, and what the left-out rows tell."""

from dataclasses import dataclass, replace

import numpy as np

from dtexp.grow.grower import Grower
from dtexp.grow.training import Training
from dtexp.jit import Array, kernel
from dtexp.parallel import map_threads
from dtexp.tree import Tree
from dtexp.tree.tree import CLASS_TIE, first_most_likely

MOST_SHUFFLED_ROWS = 5000  # for each tree; the mean over the trees evens out the rest


def votes(tree: Tree, hard: bool) -> Array:
    """What each node contributes: its estimate, or one whole vote for its class."""
    if not hard or tree.schema.is_regression:
        return tree.estimate
    return np.equal(np.arange(tree.value.shape[1]), tree.label[:, None]).astype(np.float64)


@dataclass(frozen=True)
class Bagging:
    training: Training
    n_trees: int
    bootstrap: bool
    hard_votes: bool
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

    def grow(self, grower: Grower, track_out_of_bag: bool) -> tuple[list[Tree], Array]:
        """The trees, and the out-of-bag accuracy or mean squared error after each."""
        training = self.training
        _ = training.columns  # encoded here, once, rather than by each thread

        def grow_member(member: int) -> tuple[Tree, Array, Array]:
            weights, left_out, rng = self.draw(member)
            rows = np.flatnonzero(weights > 0).astype(np.uint32)
            tree = grower.grow(rows, weights, int(rng.integers(2**63)))
            left_out = left_out if track_out_of_bag else left_out[:0]
            return tree, left_out, self._votes_on(tree, training.values, left_out)

        trees, curve = [], []
        ballots, totals = np.zeros((len(training.targets), training.width + 2)), np.zeros(2)
        for tree, left_out, estimates in map_threads(grow_member, range(self.n_trees), self.n_jobs):
            trees.append(tree)
            regression = training.schema.is_regression
            _count_votes(
                left_out, estimates, training.targets, training.weights, regression, ballots, totals
            )
            loss = totals[0] / totals[1] if totals[1] else np.nan
            curve.append(max(loss, 0) if regression else 1 - loss)
        return trees, np.array(curve)

    def permutation_importances(self, trees: list[Tree]) -> Array:
        """How much a tree's out-of-bag error rises, on average, when one column is shuffled."""
        rises = list(
            map_threads(lambda at: self._rises(trees[at], at), range(len(trees)), self.n_jobs)
        )
        return np.mean(rises, axis=0)

    def _rises(self, tree: Tree, member: int) -> Array:
        _, left_out, rng = self.draw(member)
        training, rises = self.training, np.zeros(len(tree.schema.features))
        if not len(left_out):
            return rises
        left_out = left_out[:: 1 + len(left_out) // MOST_SHUFFLED_ROWS]
        values, targets = training.values[left_out], training.targets[left_out]

        def error() -> float:
            estimates = tree.predict(values)
            wrong = (
                (estimates[:, 0] - targets) ** 2
                if tree.schema.is_regression
                else first_most_likely(estimates) != targets
            )
            return float(wrong @ training.weights[left_out] / training.weights[left_out].sum())

        unshuffled, order = error(), rng.permutation(len(left_out))
        for column in np.unique(tree.splits["feature"][tree.internal_nodes]):
            kept = values[:, column].copy()
            values[:, column] = kept[order]
            rises[column], values[:, column] = error() - unshuffled, kept
        return rises

    def _votes_on(self, tree: Tree, values: Array, rows: Array) -> Array:
        if not len(rows):
            return np.empty((0, tree.value.shape[1]))
        tree = replace(tree)  # a twin, so that the routing tables are not kept with every tree
        return tree.router.blend(values, votes(tree, self.hard_votes), rows)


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
