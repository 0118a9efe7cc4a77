"""Criteria of a user's own, with settings, for classes and for numbers."""

import numpy as np
import pytest
from sklearn.tree import DecisionTreeRegressor

import dtexp
from dtexp.registry import CRITERIA
from tests.tables import assert_same_tree, cities, mixed


def spread(mean: float, variance: float, power: float = 0.5) -> float:
    return variance**power


def poisson(mean: float, variance: float) -> float:
    return -mean * np.log(mean)


def tsallis(counts: np.ndarray, total: float, *, q: float = 1.5) -> float:
    kept = 0.0
    for count in counts:
        kept += (count / total) ** q
    return (1 - kept) / (q - 1)


@pytest.fixture(autouse=True)
def registered(own_registries):
    CRITERIA.add("spread", spread, "regression")
    CRITERIA.add("poisson", poisson, "regression")
    CRITERIA.add("tsallis", tsallis, "classification")


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"missing": "fractional", "categorical": "multiway"},
        {"missing": "surrogate"},
        {"monotone": {"real": 1}},
    ],
)
def test_the_variance_grows_the_tree_of_squared_error(settings):
    X, y = mixed(0, 3000, 0, gaps=0.1)

    own, built_in = (
        dtexp.CARTRegressor(criterion=each, max_depth=5, min_samples_leaf=9, **settings).fit(
            X, y + 1e6, 1 + np.arange(3000) % 3
        )
        for each in ({"name": "spread", "power": 1}, "squared_error")
    )

    assert_same_tree(own.tree_, built_in.tree_)


def test_that_holds_for_columns_of_many_levels_in_a_forest():
    X, y = cities(0, 2000, 40, 1.0, n_classes=0)

    own, built_in = (
        dtexp.ForestRegressor(criterion=each, n_estimators=3, min_samples_leaf=20)
        .fit(X, y)
        .predict(X)
        for each in ({"name": "spread", "power": 1}, "squared_error")
    )

    np.testing.assert_allclose(own, built_in)


def test_poissons_deviance_grows_scikit_learns_tree():
    rng = np.random.default_rng(0)
    X = rng.integers(50, size=(2000, 4))
    y, size = (
        1 + rng.poisson(np.exp(X[:, 0] / 12 - X[:, 1] / 30)),
        {"max_depth": 5, "min_samples_leaf": 20},
    )

    found = dtexp.CARTRegressor(criterion="poisson", prune="none", **size).fit(X, y).predict(X)

    np.testing.assert_allclose(
        found, DecisionTreeRegressor(criterion="poisson", **size).fit(X, y).predict(X)
    )
    assert not np.allclose(found, DecisionTreeRegressor(**size).fit(X, y).predict(X))


def test_a_setting_reaches_the_criterion_and_is_kept(tmp_path):
    X, y = mixed(0, 400, 3)

    gini, two, five = (
        dtexp.CARTClassifier(criterion=each, prune="none", max_depth=4).fit(X, y)
        for each in ("gini", {"name": "tsallis", "q": 2}, {"name": "tsallis", "q": 5})
    )

    assert_same_tree(two.tree_, gini.tree_)
    assert (five.predict_proba(X) != gini.predict_proba(X)).any()
    five.save(tmp_path / "model.json")
    assert "Split on" in dtexp.explain(dtexp.load(tmp_path / "model.json"), X, y)
    with pytest.raises(dtexp.DtexpError, match="Unknown setting"):
        dtexp.CARTClassifier(criterion={"name": "tsallis", "p": 2}).fit(X, y)


def test_a_criterion_that_gives_no_number_is_refused():
    X, y = mixed(0, 50)

    with pytest.raises(dtexp.DtexpError, match="gives nan for counts"):
        dtexp.CARTClassifier(criterion={"name": "tsallis", "q": 1}).fit(X, y)
    with pytest.raises(dtexp.DtexpError, match="gives nan for mean 0"):
        dtexp.CARTRegressor(criterion="poisson").fit(X, y)
