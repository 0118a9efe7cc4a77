"""Boosting chooses the settings that are left open, and only those."""

import numpy as np
import pytest
from sklearn.metrics import log_loss

from dtexp import GBDTClassifier, GBDTRegressor
from dtexp.learners.boosting import choosing
from tests.tables import mixed

PLAIN = {"n_estimators": 100, "learning_rate": 0.1, "max_depth": 6}


@pytest.mark.parametrize(
    "given",
    [
        {},
        {"n_estimators": 7},
        {"learning_rate": 0.4},
        {"max_depth": 1, "subsample": 1.0},
        {"max_depth": None, "n_estimators": 12, "min_samples_leaf": 30, "colsample": 1.0},
        {"early_stopping": 5},
    ],
)
@pytest.mark.parametrize("n_classes", [0, 3])
def test_what_is_given_is_obeyed_and_the_choices_fit_the_same_model(given, n_classes):
    X, y = mixed(0, 300, n_classes, gaps=0.1)
    learner = GBDTClassifier if n_classes else GBDTRegressor
    model = learner(**given).fit(X, y)

    again = learner(**given, **model.chosen_).fit(X, y)

    assert not model.chosen_.keys() & given.keys() and not again.chosen_
    assert model.n_estimators_ == given.get("n_estimators", again.n_estimators_)
    assert max(tree.depth for tree in model.trees_) <= (given.get("max_depth") or 99)
    assert np.array_equal(model.model_.answers(X), again.model_.answers(X))


def test_with_depth_rounds_and_rate_nothing_is_searched(monkeypatch):
    monkeypatch.delattr(choosing, "_try")
    X, y = mixed(0, 300)
    rest = {"min_samples_leaf": 20, "l2_regularization": 0.0, "subsample": 1.0, "colsample": 1.0}

    found = GBDTClassifier(**PLAIN).fit(X, y).predict_proba(X)

    assert (found == GBDTClassifier(**PLAIN, **rest, max_bins=255).fit(X, y).predict_proba(X)).all()


def test_the_choices_do_not_overfit_a_small_table():
    X, y = mixed(0, 5400)
    chosen, plain = (GBDTClassifier(**each).fit(X[:400], y[:400]) for each in ({}, PLAIN))

    losses = [log_loss(y[400:], each.predict_proba(X[400:])) for each in (chosen, plain)]

    assert losses[0] < losses[1] - 0.04


def test_depth_follows_the_data():
    rng = np.random.default_rng(0)
    X, noise = rng.integers(2, size=(1000, 12)), rng.normal(size=1000)

    assert GBDTRegressor().fit(X, X.sum(axis=1) + noise).chosen_["max_depth"] == 2
    assert GBDTRegressor().fit(X, 4 * X[:, :4].all(axis=1) + noise).chosen_["max_depth"] > 2


def test_held_out_rows_keep_their_groups_together():
    X, y = mixed(0, 150)
    y = np.random.default_rng(0).permutation(y)
    rows = np.repeat(np.arange(150), 8)

    fooled, honest = (GBDTClassifier().fit(X.iloc[rows], y[rows], groups=g) for g in (None, rows))

    assert honest.n_estimators_ < 30 < fooled.n_estimators_
