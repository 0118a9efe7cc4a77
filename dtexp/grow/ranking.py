"""Putting a column's levels in order of their effect on the target, without fooling the tree.

Each training row takes the rank that its level has without the row's fold. A leaf then learns
what a rank is worth on new rows, and a level's own luck is never taken for signal.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from dtexp.grow.training import Training
from dtexp.jit import Array
from dtexp.tree import Feature

N_FOLDS = 10
SMOOTHINGS = 4.0 ** np.arange(-1, 6)  # cases of no effect that are added to each level
LEAST_DEVIATIONS = 2.0  # by which held-out effects must agree with the target
N_STEPS = 32  # of equal weight, and as many of equal width, which keep extreme levels apart
MOST_ORDERS = 16
EFFECT_DECIMALS = 11


class Order(NamedTuple):
    feature: Feature
    held_out: Array  # a rank for each row of the table
    deviations: float


def orders_of(feature: Feature, cells: Array, training: Training, seed: int) -> list[Order]:
    """One for each outcome that the levels foretell; none if they tell no more than chance."""
    rows, rng = (
        np.flatnonzero((cells >= 0) & (training.weights > 0)),
        np.random.default_rng([seed, 1]),
    )
    folds = np.zeros(len(rows), np.intp)
    for fold, (_, held) in enumerate(
        replace(training.splitter, times=None).of(rows).folds(N_FOLDS, rng)
    ):
        folds[held] = fold
    orders = [
        _order(feature, cells, rows, folds, outcome, training.weights[rows])
        for outcome in _outcomes(training, rows, rng)
    ]
    deviations = [order.deviations for order in orders]
    if max(sum(deviations) / np.sqrt(len(orders)), max(deviations) - 1) <= LEAST_DEVIATIONS:
        return []
    return [order for order in orders if order.deviations > LEAST_DEVIATIONS / 4]


def _outcomes(training: Training, rows: Array, rng: np.random.Generator) -> list[Array]:
    """The target; each class against the rest; or, of very many classes, random halves."""
    targets, n_classes = training.targets[rows], training.width
    if n_classes <= 2:
        return [targets]
    sides = np.eye(n_classes)
    if n_classes > MOST_ORDERS:
        sides = rng.permuted(np.tile(np.arange(n_classes) % 2.0, (MOST_ORDERS, 1)), axis=1)
    return [side[targets.astype(np.intp)] for side in sides]


def _order(
    feature: Feature, cells: Array, rows: Array, folds: Array, outcome: Array, weights: Array
) -> Order:
    levels, n_levels = cells[rows].astype(np.intp), len(feature.levels or ())
    residuals = outcome - np.average(outcome, weights=weights)
    excess, cases = (
        np.bincount(levels * N_FOLDS + folds, amounts, n_levels * N_FOLDS).reshape(-1, N_FOLDS)
        for amounts in (weights * residuals, weights)
    )
    others_excess, others = (
        each.sum(axis=1)[levels] - each[levels, folds] for each in (excess, cases)
    )
    errors = [weights @ (residuals - others_excess / (others + each)) ** 2 for each in SMOOTHINGS]
    smoothing = SMOOTHINGS[np.argmin(errors)]
    unit = np.abs(residuals).max() or 1.0

    def effect(excess: Array, cases: Array) -> Array:
        # Equal effects must tie: the rounding error of leaving a row out betrays its outcome.
        return np.round(excess / (cases + smoothing) / unit, EFFECT_DECIMALS)

    effects = effect(others_excess, others)
    agreements = weights * residuals * effects
    deviation = np.sqrt(2 * agreements @ agreements)  # each pair of rows is counted twice

    shares = np.linspace(0, 1, N_STEPS + 1)[1:-1]
    edges = np.union1d(np.quantile(effects, shares), effects.min() + shares * np.ptp(effects))
    by_level = np.searchsorted(edges, effect(excess.sum(axis=1), cases.sum(axis=1)))
    held_out = np.full(len(cells), np.nan)
    held_out[rows] = np.searchsorted(edges, effects)
    ranked = replace(
        feature, ranks=tuple(by_level.tolist()), unseen_rank=int(np.searchsorted(edges, 0))
    )
    return Order(ranked, held_out, float(agreements.sum() / (deviation or np.inf)))
