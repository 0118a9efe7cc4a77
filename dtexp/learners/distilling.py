"""One small tree, grown on taught rows and counted on the real ones."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from dtexp.grow.criteria import GINI, INFO_GAIN, SQUARED_ERROR
from dtexp.grow.grower import Grower, RealRows
from dtexp.grow.new_gaps import share_new_gaps
from dtexp.grow.recount import recounted, with_impurities
from dtexp.grow.search.workspace import Rules
from dtexp.grow.training import Training
from dtexp.jit import Array
from dtexp.learners.teaching import Lesson
from dtexp.tree import Tree
from dtexp.tree.monotone import with_monotone_estimates
from dtexp.tree.pruned import Pruned, Steps
from dtexp.tree.subtrees import Subtrees

MOST_LABELS = 4  # a taught row stands once for each class, or else for so many drawn ones
LEAST_WORTH = 1e-4  # of a leaf, as a share of the root's cost
ENTROPY_SHARE = 0.4  # of the cost for two classes; the rest is for their order


def grower_for(lesson: Lesson, settings: Mapping[str, Any], first_split: str | None) -> Grower:
    real, most_leaves = lesson.real, settings["max_leaves"]
    least = real.least_cases(settings["min_samples_leaf"])
    deepest = min(most_leaves - 1, 5 + round(math.log2(most_leaves)))
    rules = Rules(
        max_depth=deepest if settings["max_depth"] is None else min(deepest, settings["max_depth"]),
        min_samples_split=float(real.weights.sum() / (16 * most_leaves)),
        # With a margin, as a split is dropped where its real rows turn out too few.
        min_samples_leaf=float(least + math.sqrt(least) / 2),
        min_gain=1e-12 * float(lesson.estimates.var(axis=0).sum()),
    )
    criterion = (
        SQUARED_ERROR if real.schema.is_regression else GINI if real.width > 2 else INFO_GAIN
    )
    taught = _labelled(lesson, np.random.default_rng([settings["random_state"], 4]))
    counted = RealRows(real, least)
    grower = Grower(
        taught, criterion, rules, new_gaps="heaviest", first_split=first_split, real=counted
    )
    if not real.monotone:
        return grower

    # A cut on a monotone column bounds all that lies below it, so it may do better lower down.
    def least_cost(each: Grower) -> float:
        grown = _grown(each, settings["n_jobs"])
        return Subtrees.of(grown, _costs(grown, lesson), most_leaves).costs[0].min()

    return min((replace(grower, monotone_depth=depth) for depth in range(5)), key=least_cost)


def _grown(grower: Grower, n_jobs: int | None) -> Tree:
    rows = grower.training.rows
    return grower.with_least_leaves(grower.grow(rows, n_jobs=n_jobs), rows)


def _labelled(lesson: Lesson, rng: np.random.Generator) -> Training:
    estimates, (n_rows, width) = lesson.estimates, lesson.estimates.shape
    if lesson.real.schema.is_regression:
        return lesson.as_training(slice(None), estimates[:, 0].copy(), 1.0)
    rows = np.repeat(np.arange(n_rows), min(width, MOST_LABELS))
    if width <= MOST_LABELS:
        labels = np.tile(np.arange(width, dtype=np.float64), n_rows)
        return lesson.as_training(rows, labels, estimates.ravel())
    offsets, below = rng.random((n_rows, 1)), np.cumsum(estimates, axis=1)[:, :-1]
    drawn = [(below < (at + offsets) / MOST_LABELS).sum(axis=1) for at in range(MOST_LABELS)]
    return lesson.as_training(rows, np.column_stack(drawn).ravel() * 1.0, 1 / MOST_LABELS)


def distil(lesson: Lesson, grower: Grower, settings: Mapping[str, Any]) -> Pruned:
    """The sequence has the best subtree of each size, by its cost on the taught rows."""
    grown, fewest = _grown(grower, settings["n_jobs"]), 1 if grower.first_split is None else 2
    grower.check_first_split(grown)
    costs = _costs(grown, lesson)
    subtrees = Subtrees.of(grown, costs, settings["max_leaves"])
    sizes = np.arange(subtrees.costs.shape[1] - 1, fewest - 1, -1)
    size = max(subtrees.smallest_best(LEAST_WORTH * costs[0]) * lesson.beats_chance, fewest)
    counted = _on_real_rows(grown, lesson, grower)
    if settings["new_gaps"] == "shared":
        share_new_gaps(counted)
    steps = Steps.of_subtrees(counted, [subtrees.leaves(each) for each in sizes.tolist()])
    taught_cost = subtrees.costs[0, sizes] / (costs[0] or 1)
    return Pruned(steps, int(sizes[0] - size), {"taught_cost": taught_cost})


def _costs(tree: Tree, lesson: Lesson) -> Array:
    """Each node's as a leaf: its impurity and, for two classes, the AUC it loses.

    A leaf of probability p adds to the AUC in proportion to its mean distance from other rows'.
    """
    costs = tree.weight * tree.impurity
    if tree.width != 2:
        return costs
    others = np.quantile(lesson.estimates[:, 1], np.linspace(0.002, 0.998, 200))
    shares = tree.estimate[:, 1]
    if_pure = others.mean() + shares * (1 - 2 * others.mean())
    lost = tree.weight * (if_pure - np.abs(shares[:, None] - others).mean(axis=1))
    return ENTROPY_SHARE * costs + (1 - ENTROPY_SHARE) * lost * costs[0] / max(lost[0], 1e-12)


def _on_real_rows(grown: Tree, lesson: Lesson, grower: Grower) -> Tree:
    real = lesson.real
    own = replace(real, values=real.own_values)
    tree = with_impurities(recounted(grown, own, real.rows, real.weights), grower.criterion)
    if not tree.is_dense:  # too many classes to hold an estimate of each at each node
        return replace(tree, shrinkage=10.0)
    trust = lesson.trust(tree.weight)[:, None]
    tree = replace(tree, fitted=trust * tree.estimate + (1 - trust) * grown.estimate)
    return with_monotone_estimates(tree, real.directions) if real.monotone else tree
