"""Counting a finished tree's cases by sending them down it."""

from dataclasses import replace

import numpy as np

from dtexp.grow.criteria import Criterion, class_impurities
from dtexp.grow.search.workspace import WEIGHT_TIE
from dtexp.grow.training import Training
from dtexp.jit import Array
from dtexp.tree import Tree, counts
from dtexp.tree.counts import ClassCounts
from dtexp.tree.routing import NO_STAND_INS


def count_classes(
    tree: Tree,
    training: Training,
    values: Array,
    rows: Array,
    weights: Array,
    stand_in: Array = NO_STAND_INS,
) -> ClassCounts:
    """A regression's cases count as one class."""
    rows, nodes, shares = replace(tree).router.arrivals_with_stand_ins(values, rows, stand_in)
    labels = 0 if tree.schema.is_regression else training.targets[rows].astype(np.int64)
    return ClassCounts.of(tree.splits, nodes, labels, weights[rows] * shares)


def recounted(tree: Tree, training: Training, rows: Array, weights: Array) -> Tree:
    """The tree with the weights and tallies of those rows."""
    found = count_classes(tree, training, training.values, rows, weights)
    tree = replace(tree, weight=found.totals())
    if tree.schema.is_regression:
        targets = training.targets - tree.value[0, 0]  # centred, so that squares stay exact
        mean, square = (
            count_classes(tree, training, training.values, rows, weights * power).totals()
            / np.maximum(tree.weight, WEIGHT_TIE)
            for power in (targets, targets**2)
        )
        means = mean[:, None] + tree.value[0, 0]
        return replace(tree, tallies=means, impurity=np.maximum(square - mean**2, 0))
    if tree.width > counts.MOST_DENSE_CLASSES:
        return replace(tree, tallies=found)
    return replace(tree, tallies=found.rows(np.arange(tree.n_nodes), tree.width))


def with_impurities(tree: Tree, criterion: Criterion) -> Tree:
    """By that criterion, from the counts. A regression keeps its variances."""
    if tree.schema.is_regression:
        return tree
    return replace(tree, impurity=class_impurities(criterion, tree))
