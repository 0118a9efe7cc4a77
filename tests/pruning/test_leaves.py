"""Any pruner, with raw, Laplace's or shrunken leaves."""

import numpy as np
import pytest

import dtexp
from dtexp.registry import PRUNERS
from tests.tables import leaf_paths, mixed, paths

X, y = mixed(0, 90)


@pytest.mark.parametrize("prune", list(PRUNERS))
def test_they_change_the_estimates_and_not_the_cuts(prune):
    prune = {"name": prune, "folds": 2} if "ccp" in prune else prune

    own, raw, laplace, shrunk = (
        dtexp.C45Classifier(prune=prune, leaf_estimates=kind, shrinkage=7).fit(X, y).tree_
        for kind in ("auto", "raw", "laplace", "shrunk")
    )

    assert leaf_paths(own) == leaf_paths(raw) == leaf_paths(laplace) == leaf_paths(shrunk)
    nodes, shares = paths(raw), raw.value / raw.weight.clip(1e-9)[:, None]
    for path, node in (each for each in nodes.items() if raw.weight[each[1]]):
        way = [nodes[path[:depth]] for depth in range(len(path) + 1)]
        steps = np.diff(shares[way], axis=0) / (1 + 7 / raw.weight[way[:-1], None])
        assert raw.estimate[node] == pytest.approx(shares[node])
        assert laplace.estimate[node] == pytest.approx(
            (raw.value[node] + 1) / (raw.weight[node] + 2)
        )
        assert shrunk.estimate[node] == pytest.approx(shares[0] + steps.sum(axis=0))


@pytest.mark.parametrize("kind", ["raw", "laplace", "shrunk"])
def test_a_monotone_column_stays_so(kind):
    model = dtexp.CARTClassifier(prune="none", leaf_estimates=kind, monotone={"real": 1}).fit(X, y)

    found = [model.predict_proba(X.assign(real=each))[:, 1] for each in np.linspace(-3, 3, 25)]

    assert np.diff(found, axis=0).min() >= -1e-12


def test_laplaces_estimate_needs_classes():
    with pytest.raises(dtexp.DtexpError, match="Use shrunk"):
        dtexp.CARTRegressor(leaf_estimates="laplace").fit(X, y)
