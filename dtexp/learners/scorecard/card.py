"""From the lines' effects to whole points, in a tree for each column."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from dtexp.grow.plain_cuts import with_plain_cuts
from dtexp.grow.recount import recounted
from dtexp.grow.training import Training
from dtexp.jit import Array
from dtexp.learners.scorecard.effects import ColumnEffects, fit_effects
from dtexp.learners.scorecard.parts import Parts
from dtexp.model.combination import Combination
from dtexp.tree import Feature, Tree
from dtexp.tree.chains import chain, end_of

N_BINS = 32


class Scorecard(NamedTuple):
    trees: list[Tree]  # one a column, with a leaf for each line
    combination: Combination
    beats_chance: bool


def fit_scorecard(
    training: Training, positive: int | None, settings: Mapping[str, Any]
) -> Scorecard:
    training = with_plain_cuts(training.with_independent_counts(), N_BINS)
    columns, start, beats_chance = fit_effects(training, settings)
    # Points rise with the odds against the positive class.
    per_point = math.log(2) / settings["points_to_double"] * (-1 if positive else 1)
    at_base = math.log(settings["base_odds"]) * (-1 if positive else 1)
    at_zero = at_base - per_point * settings["base_score"]
    base = float(round((start - at_zero) / per_point))
    trees = _as_trees(training, columns, per_point)
    return Scorecard(trees, Combination("points", (base,), (at_zero, per_point)), beats_chance)


def _as_trees(training: Training, columns: list[ColumnEffects], per_point: float) -> list[Tree]:
    """Neighbours with equal points become one line, and the strongest column comes first."""
    features, chains = list(training.schema.features), []
    for parts, lines, effects in columns:
        points = np.rint(effects[lines] / per_point) + 0.0
        same = np.append(False, (points[1:] == points[:-1])[: max(parts.n_ordered - 1, 0)])
        for part in np.flatnonzero(same):
            lines = np.where(lines == lines[part], lines[part - 1], lines)
        _, firsts, lines = np.unique(lines, return_index=True, return_inverse=True)
        if np.ptp(points):
            chains.append((parts.links(lines, features), points[firsts]))
    schema = replace(training.schema, features=tuple(features))
    own = replace(training, schema=schema, values=_with_placings(training, features))
    trees = []
    for links, points in chains or [([], np.zeros(1))]:
        tree = recounted(chain(schema, links), own, training.rows, training.weights)
        marks = np.zeros(tree.n_nodes)
        marks[[*range(1, 2 * len(links), 2), end_of(links)]] = points
        impurity = np.zeros(tree.n_nodes)  # so that a column's importance is its points' spread
        impurity[0] = np.sqrt((tree.weight * marks**2).sum() / tree.weight[0])
        trees.append(replace(tree, marks=marks, impurity=impurity))
    return sorted(trees, key=lambda tree: -tree.impurity[0])


def _with_placings(training: Training, features: list[Feature]) -> Array:
    """The rows as they are scored, with a feature for each placing of codes that was added."""
    values, added = training.own_values, []
    for feature in features[len(training.schema.features) :]:
        parts = Parts.of(training, training.schema.columns.index(feature.name), values)
        added.append(feature.placed(np.array([*parts.values, *parts.codes, np.nan])[parts.of_rows]))
    return np.column_stack([values, *added]) if added else values
