"""Making columns of levels fit for subset splits, so that many levels cannot win by chance.

Levels that bear on the target are ranked (see `ranking`), and a split cuts their order. Others
are guarded (see `chance`), which can still find levels that matter only beside another column,
or else they are ignored.
"""

from dataclasses import replace

import numpy as np

from dtexp.grow.ranking import orders_of
from dtexp.grow.training import Training
from dtexp.jit import Array, kernel
from dtexp.tree import Feature
from dtexp.tree.splits import UNSEEN

FEW_LEVELS = 16
MOST_GUARDED_LEVELS = 255
SOME, PLENTY = 10, 40  # cases a level that lie outside the commonest class


def for_subsets(training: Training, guards: bool, boosts: bool, seed: int) -> Training:
    """Levels without rows are forgotten too, so that they are treated as unseen ones are."""
    if not training.schema.is_category.any():
        return training
    features, many = list(training.schema.features), []
    for column in np.flatnonzero(training.schema.is_category).tolist():
        cells = training.values[:, column]
        features[column] = _without_unused(features[column], cells, training.weights)
        many += [column] if guards and len(features[column].levels or ()) > FEW_LEVELS else []
    if many:
        training = training.with_independent_counts()
    # Boosting's many rounds make more of subsets, and folds of rows say little of counted cases.
    prefers_subsets = boosts or training.counts is not None
    guarded, own_ranks, further = [], {}, []
    for column in many:
        feature, cells = features[column], training.values[:, column]
        n_levels = len(feature.levels or ())
        evidence = _evidence(training) / n_levels if n_levels <= MOST_GUARDED_LEVELS else 0
        is_plenty = prefers_subsets and evidence >= PLENTY
        orders = [] if is_plenty else orders_of(feature, cells, training, seed)
        if orders:
            places = [column, *range(len(features), len(features) + len(orders) - 1)]
            for place, order in zip(places, orders, strict=True):
                own_ranks[place] = order.feature.ranked(cells)
            features[column], cells[:] = orders[0][:2]
            features += [order.feature for order in orders[1:]]
            further += [order.held_out for order in orders[1:]]
        elif evidence >= SOME:
            guarded.append(column)
        else:
            features[column] = replace(feature, ranks=(0,) * n_levels, unseen_rank=0)
            cells *= 0  # which keeps the gaps
    return replace(
        training,
        schema=replace(training.schema, features=tuple(features)),
        values=np.column_stack([training.values, *further]) if further else training.values,
        guarded=tuple(guarded),
        own_ranks=own_ranks,
    )


def _without_unused(feature: Feature, cells: Array, weights: Array) -> Feature:
    """Renumbers `cells` in place."""
    levels = feature.levels or ()
    is_used = np.zeros(len(levels), bool)
    if _mark_used(np.ascontiguousarray(cells), weights, is_used):
        return feature
    places = (np.fmax(cells, UNSEEN) + 1).astype(np.intp)
    positions = np.append(UNSEEN, np.where(is_used, np.cumsum(is_used) - 1, UNSEEN))
    cells[:] = np.where(np.isnan(cells), np.nan, positions[places])
    return replace(feature, levels=tuple(levels[at] for at in np.flatnonzero(is_used)))


@kernel
def _mark_used(cells: Array, weights: Array, is_used: Array) -> bool:
    """Whether every level is used, which the first few rows mostly tell."""
    n_used = 0
    for row in range(len(cells)):
        if cells[row] >= 0 and weights[row] > 0 and not is_used[int(cells[row])]:
            is_used[int(cells[row])] = True
            n_used += 1
            if n_used == len(is_used):
                return True
    return False


def _evidence(training: Training) -> float:
    cases = training.weights > 0 if training.counts is None else training.counts
    if training.schema.is_regression:
        return float(cases.sum() / 2)
    by_class = np.bincount(training.targets.astype(np.intp), cases)
    return float(by_class.sum() - by_class.max())
