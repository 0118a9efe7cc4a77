"""Gradient boosting (Friedman 2001) with Newton steps on histograms."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from dtexp.errors import DtexpError
from dtexp.grow.new_gaps import share_new_gaps
from dtexp.grow.training import Training
from dtexp.jit import Array, kernel
from dtexp.language import phrase
from dtexp.learners.boosting import histograms
from dtexp.learners.boosting.binning import find_binning
from dtexp.learners.boosting.builder import TreeBuilder, Units
from dtexp.learners.boosting.histograms import LOW_HALF, PACKED_TOTAL
from dtexp.learners.boosting.losses import Loss, Slopes
from dtexp.learners.boosting.recipe import Recipe
from dtexp.parallel import Team, count_threads, stop_if_cancelled
from dtexp.progress import counted
from dtexp.tree import Tree

BLOCK = 4096  # rows summed together; shards hold whole blocks, so sums do not depend on threads
N_DRAWS = 251  # of random cuts, for a tree; a prime, so that no column keeps meeting one
FEWEST_CELLS_A_THREAD = 500_000


class Boosted(NamedTuple):
    """Trees run round by round, and within a round output by output."""

    start: Array
    trees: list[Tree]
    curves: dict[str, Array]


def learning_rows(training: Training, recipe: Recipe) -> tuple[Array, Array, np.random.Generator]:
    """Those that teach, those held back for early stopping, and what draws the rest."""
    rng, rows = np.random.default_rng(recipe.random_state), training.rows
    if recipe.early_stopping is None:
        return rows, rows[:0], rng
    kept, held = training.splitter.of(rows).hold_out(recipe.validation_fraction, rng)
    if not len(held):
        raise DtexpError("algo.early_stopping needs two rows, groups or times, to hold one back.")
    return rows[kept], rows[held], rng


def boost(training: Training, loss: Loss, recipe: Recipe) -> Boosted:
    rows, held, rng = learning_rows(training, recipe)
    with boosting(training, rows, loss, recipe, rng) as booster:
        held_scores = np.repeat(booster.start[:, None], len(held), axis=1)
        trees, train_losses, valid_losses = [], [], []
        for n_rounds in counted(phrase("Rounds"), range(1, recipe.n_estimators + 1)):
            grown = [booster.as_tree(*each) for each in booster.grow_round()]
            trees += grown
            train_losses.append(booster.find_slopes())
            if recipe.early_stopping is not None:
                for output, tree in enumerate(grown):
                    steps = tree.router.blend(training.values, tree.value, held)
                    held_scores[output] += steps[:, 0]
                losses = loss.slopes(training.targets[held], held_scores).losses
                valid_losses.append(np.average(losses, weights=training.weights[held]))
                if n_rounds - 1 - np.argmin(valid_losses) >= recipe.early_stopping:
                    break
    curves = {"boosting/train_loss": np.array(train_losses)}
    if valid_losses:
        curves["boosting/valid_loss"] = np.array(valid_losses)
        trees = trees[: len(booster.start) * (1 + int(np.argmin(valid_losses)))]
    return Boosted(booster.start, trees, curves)


@contextmanager
def boosting(
    training: Training, rows: Array, loss: Loss, recipe: Recipe, rng: np.random.Generator
) -> Iterator["Booster"]:
    """A booster at its start, with its threads."""
    n_blocks = math.ceil(len(rows) / BLOCK)
    n_shards = min(
        count_threads(recipe.n_jobs),
        n_blocks,
        1 + len(rows) * training.values.shape[1] // FEWEST_CELLS_A_THREAD,
    )
    bounds = [BLOCK * (n_blocks * at // n_shards) for at in range(n_shards + 1)]
    with Team(n_shards) as team:
        yield Booster(training, rows, bounds, loss, recipe, rng, team)


class Booster:
    """The scores of some rows. Lists have one entry a shard."""

    def __init__(
        self,
        training: Training,
        rows: Array,
        bounds: list[int],
        loss: Loss,
        recipe: Recipe,
        rng: np.random.Generator,
        team: Team,
    ) -> None:
        self.loss = loss
        self.recipe = recipe
        self.rng = rng
        self.team = team
        self.cuts = bounds[1:-1]
        self.schema = replace(training.schema, classes=None)  # each tree predicts a number
        self.all_targets = training.targets[rows]
        self.targets = np.split(self.all_targets, self.cuts)
        self.counts = 1.0 if training.counts is None else training.counts[rows]
        self.is_monotone, self.is_guarded = bool(training.monotone), bool(training.guarded)
        binning = find_binning(training, rows, recipe.max_bins, rng)
        self.builder = TreeBuilder(binning, training, np.split(rows, self.cuts), recipe, team)
        self.restart(training.weights[rows])

    def restart(self, weights: Array) -> None:
        """Rows without weight teach nothing, but are scored as the others are."""
        self.all_weights, self.weights = weights, np.split(weights, self.cuts)
        self.total_weight = float(weights.sum())
        self.start = self.loss.start(self.all_targets, weights)
        self.scores = [np.repeat(self.start[:, None], len(part), axis=1) for part in self.targets]
        self.builder.expect(self.total_weight * self.recipe.subsample)
        self.find_slopes()

    def mistakes(self) -> Array:
        """Each row's loss, in a measure that stays the same from round to round."""
        if self.loss.refits_leaves:
            return np.abs(self.all_targets - np.concatenate(self.scores, axis=1)[0])
        return np.concatenate([slopes.losses for slopes in self.slopes])

    def find_slopes(self) -> float:
        """Take the slopes at the present scores, and return the mean loss."""
        if self.loss.refits_leaves:
            self.loss.adapt(
                self.all_targets - np.concatenate(self.scores, axis=1)[0], self.all_weights
            )

        def find(at: int) -> tuple[Slopes, Array]:
            slopes = self.loss.slopes(self.targets[at], self.scores[at])
            sums = np.zeros((math.ceil(len(self.targets[at]) / BLOCK), 1 + 2 * len(self.start)))
            _sum_blocks(slopes, self.weights[at], sums)
            return slopes, sums

        self.slopes: tuple[Slopes, ...] = ()  # the last round's are freed first
        self.slopes, sums = zip(*self.team.each(find), strict=True)
        totals = np.concatenate(sums).sum(axis=0)
        self.scales = PACKED_TOTAL / np.maximum(totals[1:], 1e-150).reshape(-1, 2)
        return float(totals[0] / self.total_weight)

    def grow_round(self) -> Iterator[tuple[Array, float]]:
        """Each output's nodes, and the scale of their gains. The next overwrites their sides."""
        weights = self.weights
        if self.recipe.subsample < 1:
            drawn = self.rng.random(len(self.all_weights)) < self.recipe.subsample
            kept = self.all_weights * drawn
            weights = np.split(kept, self.cuts) if self.cuts else [kept]
        return (self._grow(output, weights) for output in range(len(self.start)))

    def _grow(self, output: int, weights: list[Array]) -> tuple[Array, float]:
        stop_if_cancelled()
        recipe, builder, n_columns = self.recipe, self.builder, len(self.schema.features)
        slope_scale, curvature_scale = self.scales[output].tolist()
        columns = np.arange(n_columns)
        if recipe.colsample < 1:
            n_drawn = max(round(recipe.colsample * n_columns), 1)
            columns = np.sort(self.rng.choice(n_columns, n_drawn, replace=False))
        draws = self.rng.random(N_DRAWS * recipe.random_cuts)
        self.last_drawn = weights, columns

        def pack(at: int) -> None:
            descent, curvature, _ = self.slopes[at]
            histograms.pack(
                descent[output],
                curvature[output],
                weights[at],
                (slope_scale, curvature_scale),
                builder.shards[at],
            )

        gain_scale = curvature_scale / slope_scale / slope_scale
        units = Units(
            recipe.l2_regularization * curvature_scale,
            curvature_scale,
            self.loss.most_curvature * curvature_scale,
            self._noise(output, weights) / gain_scale if self.is_guarded else 1.0,
        )
        nodes, depths = builder.grow(columns, draws, units, pack)
        curvature = (nodes["packed"] & LOW_HALF) / curvature_scale + recipe.l2_regularization
        nodes["step"] = (nodes["packed"] >> 32) / slope_scale / np.maximum(curvature, 1e-3)
        if self.loss.refits_leaves:
            self._refit_leaves(nodes, depths, weights)
        if self.is_monotone:
            builder.keep_monotone(nodes)
        nodes["step"] *= recipe.learning_rate
        self.team.each(
            lambda at: histograms.add_steps(
                builder.shards[at], nodes, depths, self.scores[at][output]
            )
        )
        return nodes, gain_scale

    def as_tree(self, nodes: Array, gain_scale: float) -> Tree:
        tree = self.builder.as_tree(nodes, self.schema, gain_scale)
        if self.recipe.new_gaps == "shared":
            share_new_gaps(tree)
        return tree

    def _noise(self, output: int, weights: list[Array]) -> float:
        """The variance of a sum of slopes, for each unit of its curvature."""
        drawn = np.concatenate(weights)
        descent = np.concatenate([slopes.descent[output] for slopes in self.slopes])
        curvature = np.concatenate([slopes.curvature[output] for slopes in self.slopes])
        return float(((drawn * descent) ** 2 / self.counts).sum() / (drawn @ curvature or 1))

    def _refit_leaves(self, nodes: Array, depths: Array, weights: list[Array]) -> None:
        for leaf in np.flatnonzero((nodes["first_child"] == 0) & (nodes["packed"] != 0)).tolist():
            # Sorted, so that sums are taken in one order however the rows are sharded.
            parts = list(enumerate(map(np.sort, self.builder.rows_of(leaf, depths[leaf]))))
            residuals = np.concatenate(
                [self.targets[at][rows] - self.scores[at][0, rows] for at, rows in parts]
            )
            own = np.concatenate([weights[at][rows] for at, rows in parts])
            step = self.loss.best_step(residuals[own > 0], own[own > 0])
            nodes[leaf].step = step * own.sum() / (own.sum() + self.recipe.l2_regularization)
        for node in np.flatnonzero(nodes["first_child"])[::-1] if self.is_monotone else ():
            children = nodes[nodes[node].first_child :][:2]  # whose middle bounds those below
            nodes[node].step = np.average(children["step"], weights=children["n_rows"])


@kernel
def _sum_blocks(slopes: Slopes, weights: Array, sums: Array) -> None:
    """For each block: the weighted loss, then each output's absolute slope and its curvature."""
    for block in range(len(sums)):
        rows = slice(block * BLOCK, (block + 1) * BLOCK)
        own, losses = weights[rows], slopes.losses[rows]
        for output in range(len(slopes.descent)):
            descent, curvature = slopes.descent[output][rows], slopes.curvature[output][rows]
            loss = slope = curve = 0.0
            for at in range(len(own)):
                loss += own[at] * losses[at]
                slope += own[at] * abs(descent[at])
                curve += own[at] * curvature[at]
            sums[block, 0] = loss
            sums[block, 1 + 2 * output] = slope
            sums[block, 2 + 2 * output] = curve
