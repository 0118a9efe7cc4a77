"""Taught rows: the real ones and many like them, each with what an ensemble makes of it.

A small model fails by chance more than by greed, and these rows have no chance in their targets
(Breiman and Shang 1996).
"""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from dtexp.grow.criteria import INFO_GAIN, SQUARED_ERROR
from dtexp.grow.grower import Grower
from dtexp.grow.plain_cuts import with_plain_cuts
from dtexp.grow.search.workspace import Rules, Workspace
from dtexp.grow.training import Training
from dtexp.jit import Array
from dtexp.learners.bagging import Bagging
from dtexp.learners.boosting.choosing import LARGE, choose
from dtexp.learners.boosting.losses import loss_for
from dtexp.learners.boosting.rounds import boost
from dtexp.learners.look_alikes import look_alikes
from dtexp.model import Model
from dtexp.model.combination import Combination
from dtexp.model.decision import Decision
from dtexp.model.model import Origin
from dtexp.tree import Tree

NEW_ROWS, MOST_COPIES, MOST_REAL_ROWS = 20_000, 120, 60_000
MOST_TRIAL_ROWS = 100_000
TRIAL_RATE = 0.2  # longer steps than boosting's own, as a small model misses the difference
# The teacher's estimate weighs as much as so many real cases: for two classes, and otherwise.
TWO_CLASS_CASES, OTHER_CASES = 300.0, 30.0
FOREST_TREES, FOREST_SHARE = 60, 0.3


class Lesson(NamedTuple):
    real: Training  # with its plain cuts
    values: Array
    weights: Array  # which add up to the real rows'
    estimates: Array  # by the teacher, for each row
    beats_chance: bool

    def trust(self, cases: Array) -> Array:
        """The share of so many real cases in an estimate, beside the teacher's.

        It is none where they have ranked their own levels, as they would flatter those.
        """
        teachers = TWO_CLASS_CASES if self.real.width == 2 else OTHER_CASES
        return cases / (cases + teachers) * (not self.real.own_ranks)

    def as_training(self, rows: Array | slice, targets: Array, shares: Array | float) -> Training:
        """Those rows, each with a target and that share of its weight."""
        values, weights = np.asfortranarray(self.values[rows]), self.weights[rows] * shares
        unsplit: dict[str, Any] = {"groups": None, "times": None, "counts": None}
        return replace(
            self.real,
            values=values,
            targets=targets,
            weights=weights,
            own_ranks={},
            guarded=(),
            **unsplit,
        )


def teach(training: Training, settings: Mapping[str, Any]) -> Lesson:
    """The teacher is boosting and, on a small table, a forest too."""
    seed, n_jobs, rows = settings["random_state"], settings["n_jobs"], training.rows
    training = with_plain_cuts(
        training.with_independent_counts(), int(np.clip(2 * math.sqrt(len(rows)), 48, 240))
    )
    rng, loss = np.random.default_rng([seed, 3]), loss_for(training.schema)
    asked = {"random_state": seed, "n_jobs": n_jobs, "max_bins": 255, "new_gaps": "heaviest"}
    if training.schema.is_regression and len(rows) < LARGE:  # or it would miss the largest targets
        asked["min_samples_leaf"] = 2
    recipe, _, beats_chance = choose(
        _for_trials(training, seed), loss, asked, trial_rate=TRIAL_RATE
    )
    start, trees, _ = boost(training, loss, recipe)

    if len(rows) > MOST_REAL_ROWS:
        rows = np.sort(rng.choice(rows, MOST_REAL_ROWS, replace=False))
    criterion = SQUARED_ERROR if training.schema.is_regression else INFO_GAIN
    grower, values = Grower(training, criterion, new_gaps="heaviest"), training.values[rows]
    n_copies = min(round(NEW_ROWS / len(rows)), MOST_COPIES)
    if n_copies:
        values = look_alikes(training.schema, values, _gains_alone(grower), n_copies, rng)
    weights = np.tile(training.weights[rows], 1 + n_copies)
    weights *= training.weights.sum() / weights.sum()

    def estimates_of(members: list[Tree], how: Combination) -> Array:
        teacher = Model(training.schema, tuple(members), how, Decision(), Origin("", {}, seed))
        return teacher.estimate(values, n_jobs)

    estimates = estimates_of(trees, Combination("sum", tuple(start.tolist())))
    if len(training.rows) < LARGE and beats_chance and training.counts is None:
        n_features = len(training.schema.features)
        n_drawn = n_features // 3 if training.schema.is_regression else math.isqrt(n_features)
        rules = Rules(min_samples_leaf=2.0, max_features=max(n_drawn, 1))
        bagging = Bagging(training, FOREST_TREES, True, Combination("mean"), seed, n_jobs)
        forest, _ = bagging.grow(replace(grower, rules=rules), False)
        votes = estimates_of(forest, bagging.combination)
        if training.width > 1 and np.ptp(weights) > 0:  # leaves this small hardly feel weights
            votes = _with_class_totals(votes, weights, weights @ estimates)
        estimates += FOREST_SHARE * (votes - estimates)
    return Lesson(training, values, weights, estimates, beats_chance)


def _with_class_totals(probabilities: Array, weights: Array, totals: Array) -> Array:
    """With each class's odds scaled, until its weighted sum is about its total."""
    for _ in range(10):
        probabilities = probabilities * (totals / np.maximum(weights @ probabilities, 1e-300))
        probabilities /= probabilities.sum(axis=1, keepdims=True)
    return probabilities


def _for_trials(training: Training, seed: int) -> Training:
    """More rows would only call for more rounds than a small model can use."""
    rows = training.rows
    if len(rows) <= MOST_TRIAL_ROWS:
        return training
    kept = np.random.default_rng([seed, 6]).choice(rows, MOST_TRIAL_ROWS, replace=False)
    is_kept = np.bincount(kept, minlength=len(training.weights))
    return replace(training, weights=training.weights * is_kept)


def _gains_alone(grower: Grower) -> Array:
    """Of each column's best split at the root."""
    schema, gains = grower.training.schema, np.zeros(len(grower.training.schema.columns))

    def watch(_: int, work: Workspace) -> None:
        np.maximum.at(gains, schema.sources, work.candidates["gain"] * work.candidates["valid"])

    replace(grower, rules=Rules(max_depth=1)).grow_unordered(grower.training.rows, watch=watch)
    return gains
