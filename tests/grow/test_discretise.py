"""Fayyad and Irani's rule against a recursive version of their paper."""

from math import log2

import numpy as np
import pytest

from dtexp import ID3Classifier
from dtexp.pruning import REP
from tests.tables import textbook


def entropy(y):
    return -sum(np.mean(y == label) * log2(np.mean(y == label)) for label in set(y))


def mdl_cuts(x, y):
    values = np.unique(x)
    cuts = (values[:-1] + values[1:]) / 2
    if not len(cuts):
        return []
    gains = [
        entropy(y) - sum(side.mean() * entropy(y[side]) for side in (x <= t, x > t)) for t in cuts
    ]
    cut, gain = cuts[np.argmax(np.round(gains, 10))], max(gains)
    left, right = x <= cut, x > cut
    terms = [len(set(part)) * entropy(part) for part in (y, y[left], y[right])]
    if gain <= (
        log2(len(y) - 1) + log2(3 ** len(set(y)) - 2) - terms[0] + terms[1] + terms[2]
    ) / len(y):
        return []
    return [*mdl_cuts(x[left], y[left]), cut, *mdl_cuts(x[right], y[right])]


def test_mdl_on_iris():
    X, y = textbook("iris")

    edges = ID3Classifier(discretise="mdl").fit(X, y).tree_.pools.edges

    assert edges.tolist() == pytest.approx(
        [cut for name in X for cut in mdl_cuts(X[name].to_numpy(), y.to_numpy())]
    )
    assert edges[-4:].tolist() == [2.45, 4.75, 0.8, 1.75]


def test_validation_rows_do_not_shape_the_bins():
    X, y = np.arange(20.0)[:, None], np.arange(20) % 2

    model = ID3Classifier(n_bins=2, prune=REP(validation_rows=list(range(11, 21)))).fit(X, y)

    assert model.tree_.pools.edges.tolist() == [4.5]
