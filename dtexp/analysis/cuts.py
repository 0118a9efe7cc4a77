"""Every way to part a node's cases by one column, as a textbook's table lists them."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from dtexp.export.conditions import Condition
from dtexp.grow.criteria import CUSTOM, Criterion, fill_impurities
from dtexp.jit import Array
from dtexp.tree import Feature, Tree
from dtexp.tree.splits import CODE_EDGE

EVERY_SUBSET_UP_TO = 5  # levels; past that, each alone and those in order of their targets


class NodeCases(NamedTuple):
    """At one node. Targets are numbers, or positions among `width` classes."""

    values: Array
    targets: Array
    weights: Array
    width: int


class Parts(NamedTuple):
    weight: Array
    mean: Array  # of a regression's target
    impurity: Array


class Cuts(NamedTuple):
    """A row for each candidate: `left` meets its condition. Gaps join a side, or are left out."""

    conditions: list[Condition]
    left: Parts
    right: Parts
    impurity_after: Array
    gain: Array
    split_info: Array
    known_share: float


def weights_at(tree: Tree, node: int, values: Array, rows: Array, weights: Array) -> Array:
    """How much of each of the table's rows reaches the node."""
    is_below, found = tree.within(node), np.zeros(len(weights))
    for own, ends, shares in tree.router.arrivals(values, rows):
        found += np.bincount(own, shares * is_below[ends], len(weights))
    return found * weights


def binary_cuts(feature: Feature, cases: NodeCases, criterion: Criterion, gaps_join: bool) -> Cuts:
    distinct, tallies, gaps = _tallies(cases, criterion)
    if feature.is_category:
        subsets, names = _subsets(tallies, criterion), feature.levels or ()
        conditions = [
            Condition(feature, "no", levels=tuple(names[int(distinct[at])] for at in sorted(own)))
            for own in subsets
        ]
        left = np.array([tallies[own].sum(axis=0) for own in subsets]).reshape(-1, len(gaps))
    else:
        conditions = [Condition(feature, "no", high=cut) for cut in _between(distinct)]
        left = np.cumsum(tallies, axis=0)[:-1]
    known = tallies.sum(axis=0)
    right, whole = known - left, known + gaps * gaps_join

    def cost(sums: Array) -> Array:
        return sums[:, 0] * _parts(sums, cases, criterion).impurity

    if gaps_join and gaps[0]:
        go_left = cost(left + gaps) + cost(right) < cost(left) + cost(right + gaps)
        left, right = left + gaps * go_left[:, None], right + gaps * ~go_left[:, None]
        conditions = [
            Condition(feature, "yes", high=each.high, levels=each.levels) if joins else each
            for each, joins in zip(conditions, go_left, strict=True)
        ]
    total, after = known[0] + gaps[0], cost(left) + cost(right)
    shares = np.array([left[:, 0], right[:, 0], np.full(len(left), total - whole[0])]) / total
    return Cuts(
        conditions,
        _parts(left, cases, criterion),
        _parts(right, cases, criterion),
        after / (whole[0] or 1),
        (cost(whole[None]) - after) / total,
        -(shares * np.log2(np.where(shares > 1e-12, shares, 1))).sum(axis=0),
        whole[0] / total,
    )


def level_parts(
    feature: Feature, cases: NodeCases, criterion: Criterion
) -> tuple[list[Condition], Parts]:
    """The branches of a multiway split that some case takes."""
    distinct, tallies, _ = _tallies(cases, criterion)
    names = feature.levels or ()
    conditions = [Condition(feature, "no", levels=(names[int(at)],)) for at in distinct]
    return conditions, _parts(tallies, cases, criterion)


def _tallies(cases: NodeCases, criterion: Criterion) -> tuple[Array, Array, Array]:
    """The distinct values, the tally of each, and that of the gaps."""
    values, targets, weights = (each[cases.weights > 0] for each in cases[:3])
    distinct, places = np.unique(np.append(values, np.nan), return_inverse=True)
    size, places = len(distinct), places[:-1]
    if criterion.regression:
        centred = targets - _centre(cases)
        sums = np.column_stack([np.bincount(places, weights * centred**n, size) for n in (0, 2, 1)])
    else:
        cells = np.bincount(
            places * cases.width + targets.astype(np.intp), weights, size * cases.width
        )
        sums = np.column_stack([np.bincount(places, weights, size), cells.reshape(size, -1)])
    return distinct[:-1], sums[:-1], sums[-1]


def _centre(cases: NodeCases) -> float:
    return float(cases.weights @ cases.targets / cases.weights.sum())


def _parts(tallies: Array, cases: NodeCases, criterion: Criterion) -> Parts:
    weight = tallies[:, 0]
    mean, impurity = tallies[:, -1] / np.maximum(weight, 1e-300), np.zeros(len(tallies))
    if criterion.regression and criterion.form != CUSTOM:
        impurity = np.maximum(tallies[:, 1] / np.maximum(weight, 1e-300) - mean**2, 0)
    else:
        fill_impurities(criterion._replace(centre=_centre(cases)), tallies.copy(), impurity)
    return Parts(weight, mean + _centre(cases), impurity)


def _between(distinct: Array) -> list[float]:
    """Midpoints, without the noise of their last digits. Special codes lie beyond the edges."""
    cuts = []
    for low, high in zip(distinct[:-1].tolist(), distinct[1:].tolist(), strict=True):
        short = float(f"{low / 2 + high / 2:.12g}")
        cut = short if low <= short < high else low
        cuts.append(-CODE_EDGE if low < -CODE_EDGE else CODE_EDGE if high > CODE_EDGE else cut)
    return cuts


def _subsets(tallies: Array, criterion: Criterion) -> list[list[int]]:
    count = len(tallies)
    if count < 3:
        return [[0]] * (count == 2)
    if count <= EVERY_SUBSET_UP_TO:
        sizes = range(1, count // 2 + 1)
        every = (own for size in sizes for own in combinations(range(count), size))
        return [list(own) for own in every if 2 * len(own) < count or own[0] == 0]
    leader = -1 if criterion.regression else 1 + int(tallies[:, 1:].sum(axis=0).argmax())
    order = np.argsort(tallies[:, leader] / tallies[:, 0], kind="stable").tolist()
    return [[at] for at in range(count)] + [order[:size] for size in range(2, count - 1)]
