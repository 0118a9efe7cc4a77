"""From boosted stumps to a few lines of each column, with their effects on the log odds."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import scipy  # which imports its parts on use
from scipy.special import expit

from dtexp.grow.training import Training
from dtexp.jit import Array
from dtexp.learners.boosting.choosing import choose
from dtexp.learners.boosting.losses import LogLoss
from dtexp.learners.boosting.rounds import boosting
from dtexp.learners.scorecard.merging import Mergers, share_out
from dtexp.learners.scorecard.parts import Parts

STUMPS, TRIAL_RATE = ((1, 0.3, True), (1, 1.0, False)), 0.4
LINE_PRICE = 0.1  # in nats: what a line must save
TEACHER_CASES = 5000
RIDGE = 0.5  # draws the points of a line of few cases toward none
MOST_REFITTED_ROWS, N_SWEEPS = 100_000, 10


class ColumnEffects(NamedTuple):
    parts: Parts
    lines: Array  # of each part
    effects: Array  # of each line, on the log odds of the second class; then 0, for other gaps

    @property
    def of_rows(self) -> Array:
        return np.append(self.lines, len(self.effects) - 1)[self.parts.of_rows]


def fit_effects(
    training: Training, settings: Mapping[str, Any]
) -> tuple[list[ColumnEffects], float, bool]:
    """The columns that are kept, the log odds of a mean row, and whether stumps beat chance."""
    if training.width < 2:
        return [], 0.0, False
    start, by_feature, beats_chance = _boost_stumps(training, settings)
    if not beats_chance:
        return [], float(LogLoss(2).start(training.targets, training.weights)[0]), False
    return *_as_lines(training, start, by_feature, settings), True


def _boost_stumps(training: Training, settings: Mapping[str, Any]) -> tuple[float, Array, bool]:
    """The start, and what each feature adds to each row's log odds."""
    asked = {key: settings[key] for key in ("random_state", "n_jobs")} | {"max_bins": 255}
    recipe, _, beats_chance = choose(training, LogLoss(2), asked, STUMPS, TRIAL_RATE)
    rng = np.random.default_rng(recipe.random_state)
    with boosting(training, training.rows, LogLoss(2), recipe, rng) as booster:
        builder, start = booster.builder, float(booster.start[0])
        by_bin = np.zeros(builder.binning.keys.shape)
        for _ in range(recipe.n_estimators):
            ((nodes, _),) = booster.grow_round()
            if len(nodes) > 1:
                by_bin[nodes[0].feature] += nodes["step"][1:][builder.sides[0] & 1]
            else:
                start += nodes[0].step
            booster.find_slopes()
        bins = np.concatenate([shard.by_row for shard in builder.shards])
    return start, by_bin[np.arange(len(by_bin)), bins[_sample(len(bins))]], beats_chance


def _sample(n_rows: int) -> slice:
    return slice(None, None, 1 + n_rows // MOST_REFITTED_ROWS)


def _as_lines(
    training: Training, start: float, by_feature: Array, settings: Mapping[str, Any]
) -> tuple[list[ColumnEffects], float]:
    rows = training.rows[_sample(len(training.rows))]
    table, weights = training.values[rows], training.weights[rows]
    taught = expit(start + by_feature.sum(axis=1))
    curvatures = weights * taught * (1 - taught) + 1e-12
    least = training.least_cases(settings["min_samples_leaf"])
    found, mergers = [], []
    for column in np.unique(training.schema.sources[by_feature.any(axis=0)]).tolist():
        parts = Parts.of(training, column, table)
        effects = by_feature[:, training.schema.sources == column].sum(axis=1)
        curvature, moment = (
            np.bincount(parts.of_rows, each, parts.count)[: parts.count]
            for each in (curvatures, curvatures * effects)
        )
        cases = parts.cases(training)
        if column in training.own_ranks:  # its effects come from the rows' held-out ranks
            held_out = np.bincount(parts.of_rows, weights, parts.count)[: parts.count]
            cases = np.minimum(cases, held_out * training.weights.sum() / weights.sum())
        found.append((parts, moment, curvature + 1e-12))
        mergers.append(
            Mergers.of(moment / (curvature + 1e-12), curvature, cases, parts.n_ordered, least)
        )
    columns = [
        ColumnEffects(
            parts, lines, np.append(np.bincount(lines, moment) / np.bincount(lines, curvature), 0)
        )
        for (parts, moment, curvature), lines in zip(
            found, share_out(mergers, settings["max_lines"], LINE_PRICE), strict=True
        )
        if lines.max()
    ]
    # Boosting stops short of the truth, which a large table's own outcomes can make up.
    n_cases = len(rows) if training.counts is None else training.counts[rows].sum()
    taught += n_cases / (n_cases + TEACHER_CASES) * (training.targets[rows] - taught)
    return columns, _refit(columns, taught, weights, training.directions)


def _refit(columns: list[ColumnEffects], taught: Array, weights: Array, directions: Array) -> float:
    """Fit the effects to the stumps' probabilities, in place, so that they make up for what went.

    Each column's are centred on its mean row, which leaves the start that is returned.
    """
    lines = [column.of_rows for column in columns]
    cases = [
        np.bincount(own, weights, len(c.effects))[:-1]
        for c, own in zip(columns, lines, strict=True)
    ]
    mean, scores = np.average(taught, weights=weights), np.zeros(len(taught))
    for column, own, sizes in zip(columns, lines, cases, strict=True):
        column.effects[:-1] -= np.average(column.effects[:-1], weights=sizes)
        scores += column.effects[own]
    start = math.log(mean / (1 - mean))

    def newton_steps(own: Array, effects: Array) -> tuple[Array, Array]:
        found = expit(start + scores)
        slope = np.bincount(own, weights * (taught - found), len(effects)) - RIDGE * effects
        curvature = np.bincount(own, weights * found * (1 - found), len(effects)) + RIDGE
        return np.clip(slope / curvature, -1, 1), curvature

    def level(n_steps: int) -> float:
        nonlocal start
        for _ in range(n_steps):
            start += newton_steps(np.zeros(len(scores), np.intp), np.zeros(1))[0][0]
        return float(start)

    level(10)
    for _ in range(N_SWEEPS):
        for column, own, sizes in zip(columns, lines, cases, strict=True):
            steps, curvature = newton_steps(own, column.effects)
            effects = (column.effects + steps)[:-1]
            if direction := directions[column.parts.column]:
                ordered = slice(column.lines[: column.parts.n_ordered].max(initial=0) + 1)
                effects[ordered] = scipy.optimize.isotonic_regression(
                    effects[ordered], weights=curvature[ordered], increasing=direction > 0
                ).x
            middle = np.average(effects, weights=sizes)
            effects = np.append(effects - middle, 0)
            scores += (effects - column.effects)[own]
            column.effects[:], start = effects, start + middle
    return level(3)
