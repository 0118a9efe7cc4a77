"""Choosing the settings that were left open, by quick trials on held-out training rows."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from dtexp.grow.training import Training
from dtexp.jit import Array
from dtexp.language import phrase
from dtexp.learners.boosting.losses import Loss
from dtexp.learners.boosting.recipe import Recipe
from dtexp.learners.boosting.rounds import Booster, boosting
from dtexp.progress import counted
from dtexp.resampling import enough_of

Shape = tuple[int, float, bool]  # a depth, a share of the columns, and whether cuts are random

SEARCHED = ("n_estimators", "learning_rate", "max_depth")
LARGE = 20_000  # rows, from which a table takes finer bins and longer steps
SHAPES: tuple[Shape, ...] = ((2, 0.3, True), (4, 0.3, True), (6, 0.8, False))
LARGE_SHAPES: tuple[Shape, ...] = ((3, 0.5, False), (6, 0.8, False))
N_FOLDS, ENOUGH_HELD_ROWS = 4, 3000
TRIAL_RATE, MOST_TRIAL_ROUNDS, PATIENCE = 0.12, 250, 12
SLOWER = 4  # the final rate is so many times less than a trial's, if the rounds allow
MOST_RATE, MOST_ROUNDS, MOST_TREES = 0.5, 500, 1500
USUAL_DISTANCE = 15.0  # rounds times the rate
LEAST_EVIDENCE = 2.0  # held-out log likelihood, in nats, that chance seldom gives


class Choice(NamedTuple):
    recipe: Recipe
    chosen: dict[str, float]
    # Whether a trial foretold held-out rows better than chance, or none could be held out.
    beats_chance: bool = True


class _Trial(NamedTuple):
    loss: float
    distance: float  # the rounds that reached it, times the rate
    start_loss: float
    n_held: float


def choose(
    training: Training,
    loss: Loss,
    settings: Mapping[str, Any],
    shapes: Sequence[Shape] | None = None,
    trial_rate: float = TRIAL_RATE,
) -> Choice:
    """`settings` that are absent or "auto" are open."""
    given = {key: settings[key] for key in Recipe._fields if settings.get(key, "auto") != "auto"}
    if "min_samples_leaf" in given:
        given["min_samples_leaf"] = training.least_cases(given["min_samples_leaf"])
    if given.keys() >= set(SEARCHED):
        return Choice(Recipe(**given), {})
    training, n_rows = training.with_independent_counts(), len(training.rows)
    is_large = n_rows >= LARGE
    usual: dict[str, Any] = {
        "min_samples_leaf": 20 if is_large else min(5, max(n_rows // 10, 1)),
        "l2_regularization": 1.0,
        "subsample": 1.0 if is_large or training.counts is not None else 0.7,
        "max_bins": 255 if is_large else 64,
    }
    most_rounds = min(MOST_ROUNDS, max(MOST_TREES // training.width, 100))
    quick = _trial_pace(min(trial_rate * (1 + is_large), MOST_RATE), most_rounds, given)
    least_share = min(2 / training.values.shape[1], 1)  # a tree of one column has no choice
    shaped: Iterator[dict[str, Any]] = (
        {"max_depth": depth, "colsample": round(max(share, least_share), 2), "random_cuts": random}
        for depth, share, random in shapes or (LARGE_SHAPES if is_large else SHAPES)
    )
    recipes = dict.fromkeys(Recipe(**usual | each | given | quick) for each in shaped)
    trials = {each: _try(training, loss, each) for each in counted(phrase("Trials"), recipes)}
    recipe, best = min(trials.items(), key=lambda pair: pair[1].loss)
    recipe = recipe._replace(
        **_pace(best.distance, recipe.learning_rate / SLOWER, most_rounds, given)
    )
    names = [*SEARCHED, "colsample", "random_cuts", *usual]
    chosen = {name: getattr(recipe, name) for name in names if name not in given}
    return Choice(recipe, chosen, _beats_chance(best, training))


def _trial_pace(rate: float, most_rounds: int, given: dict[str, Any]) -> dict[str, Any]:
    """Few rounds must take long steps, and the trials should find the shape that suits those."""
    n_rounds = given.get("n_estimators", most_rounds)
    rate = max(rate, given.get("learning_rate", min(USUAL_DISTANCE / n_rounds, MOST_RATE)))
    n_rounds = math.ceil(n_rounds * given.get("learning_rate", rate) / rate)
    return {"n_estimators": min(n_rounds, MOST_TRIAL_ROUNDS), "learning_rate": rate}


def _pace(distance: float, rate: float, most_rounds: int, given: dict[str, Any]) -> dict[str, Any]:
    """Rounds and a rate that go that far, unless early stopping is to decide."""
    if given.get("early_stopping") is not None:
        rate, n_rounds = 2 * rate, 2 * most_rounds
    elif "learning_rate" in given:
        n_rounds = min(math.ceil(distance / given["learning_rate"]), most_rounds)
    else:
        n_rounds = given.get("n_estimators", min(round(distance / rate), most_rounds))
        rate = float(f"{distance / n_rounds:.2g}")
    paced = {"n_estimators": n_rounds, "learning_rate": rate}
    return {key: given.get(key, value) for key, value in paced.items()}


def _try(training: Training, loss: Loss, recipe: Recipe) -> _Trial:
    rng, rows = np.random.default_rng([recipe.random_state, 2]), training.rows
    if not (splits := _inner_folds(training, rng)):
        return _Trial(0.0, recipe.learning_rate * min(recipe.n_estimators, 50), 0.0, 0)
    weights, curves = training.weights[rows], []
    with boosting(training, rows, loss, recipe, rng) as booster:
        for learning, held in splits:
            booster.restart(weights * learning)
            curves.append(_held_out_losses(booster, weights * held))
    # A fold that stopped early is taken to worsen no further.
    length = max(map(len, curves))
    losses = np.sum([np.pad(curve, (0, length - len(curve)), "edge") for curve in curves], axis=0)
    held = np.sum([held for _, held in splits], axis=0)
    losses, n_rounds = losses / (weights @ held), 1 + int(np.argmin(losses[1:]))
    n_held = held.sum() if training.counts is None else held @ training.counts[rows]
    return _Trial(losses[n_rounds], n_rounds * recipe.learning_rate, losses[0], n_held)


def _inner_folds(training: Training, rng: np.random.Generator) -> list[tuple[Array, Array]]:
    """The part of each row that learns, and the part that is held out."""
    rows = training.rows
    if training.counts is not None and training.groups is None and training.times is None:
        # To hold out a whole row of counts would leave only the other outcome of its cell.
        counts = training.counts[rows].astype(np.int64)
        shares = rng.multinomial(counts, np.full(N_FOLDS, 1 / N_FOLDS)).T / counts
        return [(1 - each, each) for each in shares if each.min() < 1]
    splits = training.splitter.of(rows).folds(N_FOLDS, rng)[::-1]  # in time, the latest first
    return [
        (np.bincount(learning, minlength=len(rows)), np.bincount(held, minlength=len(rows)))
        for learning, held in enough_of(splits, ENOUGH_HELD_ROWS)
    ]


def _held_out_losses(booster: Booster, weights: Array) -> list[float]:
    """At the start and after each round, until they have long stopped falling."""
    losses, best = [float(booster.mistakes() @ weights)], 0
    while len(losses) <= min(booster.recipe.n_estimators, best * 3 // 2 + PATIENCE):
        for _ in booster.grow_round():
            pass
        booster.find_slopes()
        losses.append(float(booster.mistakes() @ weights))
        best = len(losses) - 1 if losses[-1] < losses[best] else best
    return losses


def _beats_chance(trial: _Trial, training: Training) -> bool:
    saved = trial.start_loss - trial.loss
    if training.schema.is_regression:  # as a Gaussian's log likelihood
        saved /= 2 * trial.start_loss or 1
    return not trial.n_held or saved * trial.n_held >= LEAST_EVIDENCE
