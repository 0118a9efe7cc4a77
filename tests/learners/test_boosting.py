import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import GradientBoostingRegressor, HistGradientBoostingClassifier
from sklearn.metrics import log_loss

import dtexp
from dtexp import GBDTClassifier, GBDTRegressor
from dtexp.model.figures import measures
from tests.tables import estimates, mixed


def test_li_hangs_example_round_by_round():
    X, y = np.arange(1, 11)[:, None], [5.56, 5.70, 5.91, 6.40, 6.80, 7.05, 8.90, 8.70, 9.00, 9.05]

    model = GBDTRegressor(n_estimators=6, learning_rate=1, max_depth=1, min_samples_leaf=1).fit(
        X, y
    )

    steps = np.array([tree.value[1:, 0] for tree in model.trees_])
    steps[0] += model.model_.combination.start  # the book starts at 0, and dtexp at the mean
    book = [6.236667, 8.9125, -0.513333, 0.22, 0.146667, -0.22]
    book += [-0.160833, 0.107222, 0.071481, -0.107222, -0.150648, 0.037662]
    assert [tree.splits[0].threshold for tree in model.trees_] == [6.5, 3.5, 6.5, 4.5, 6.5, 2.5]
    assert steps.ravel() == pytest.approx(book, abs=1e-6)
    losses = [1.930008, 0.800675, 0.478008, 0.305559, 0.228915, 0.172178]
    assert 10 * model.curves_["boosting/train_loss"] == pytest.approx(losses, abs=1e-6)
    final = np.repeat([5.63, 5.818310, 6.551644, 6.819699, 8.950162], [2, 1, 1, 2, 4])
    assert model.predict(X) == pytest.approx(final, abs=1e-6)


def few_values(seed, n_rows=501):
    """Every value gets a bin of its own, so histograms lose nothing."""
    rng = np.random.default_rng(seed)
    X = rng.integers(30, size=(n_rows, 4)).astype(float)
    return X, np.sin(X[:, 0] / 5) * 3 + X[:, 1] / 10 + rng.normal(size=n_rows)


def test_squared_loss_is_scikit_learns_exact_boosting():
    X, y = few_values(0)
    settings = {"n_estimators": 20, "learning_rate": 0.1, "max_depth": 3, "min_samples_leaf": 15}

    theirs = GradientBoostingRegressor(**settings).fit(X, y)

    assert GBDTRegressor(**settings).fit(X, y).predict(X) == pytest.approx(
        theirs.predict(X), abs=1e-5
    )


def test_log_loss_with_l2_and_gaps_is_scikit_learns_histogram_boosting():
    X, y = few_values(1)
    X[::7, 0] = np.nan
    settings = {
        "learning_rate": 0.1,
        "max_depth": 2,
        "min_samples_leaf": 1,
        "l2_regularization": 3.0,
    }

    theirs = HistGradientBoostingClassifier(max_iter=15, **settings).fit(X, y > 1)

    ours = GBDTClassifier(n_estimators=15, **settings).fit(X, y > 1)
    assert ours.predict_proba(X) == pytest.approx(theirs.predict_proba(X), abs=1e-5)


def test_absolute_loss_steps_to_the_medians():
    X, y = [[0]] * 5 + [[1]] * 5, [1, 2, 3, 4, -900, 11, 12, 13, 14, 900]

    model = GBDTRegressor(
        loss="absolute_error", n_estimators=1, learning_rate=1, max_depth=1, min_samples_leaf=1
    ).fit(X, y)

    assert model.predict([[0], [1]]).tolist() == [2, 13]


@pytest.mark.parametrize("loss", ["absolute_error", "huber"])
def test_robust_losses_shrug_off_outliers(loss):
    X, clean = few_values(0)
    y = np.where(np.arange(len(X)) % 25 == 0, 300, clean)

    def error(chosen):
        return np.abs(GBDTRegressor(loss=chosen, max_depth=3).fit(X, y).predict(X) - clean).mean()

    assert error(loss) < 1.2 < 5 < error("squared_error")


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("sampling", [{}, {"subsample": 0.6, "colsample": 0.6}])
def test_the_stored_trees_give_the_loss_that_training_saw(n_classes, sampling, tmp_path):
    X, y = mixed(0, 900, n_classes, gaps=0.1)
    X["code"] = (np.arange(900) % 300).astype(str)  # more levels than there are bins
    GBDTClassifier(
        n_estimators=12, learning_rate=0.1, max_depth=6, min_samples_leaf=5, **sampling
    ).fit(X, y).save(tmp_path / "model.json")
    model = dtexp.load(tmp_path / "model.json")

    losses = [log_loss(y, estimates) for estimates in model.staged_estimates(X)]

    assert model.curves_["boosting/train_loss"] == pytest.approx(losses)
    assert log_loss(y, model.predict_proba(X)) == pytest.approx(losses[-1])
    assert losses[-1] < 0.8 * losses[0]


@pytest.mark.parametrize("model", [GBDTClassifier(subsample=0.8), GBDTRegressor(loss="huber")])
def test_threads_change_nothing(model):
    X = np.random.default_rng(0).normal(size=(30_000, 40))
    y = (X[:, 0] * X[:, 1] > 0.2) * 1

    one, three = (
        estimates(model.set_params(n_estimators=3, n_jobs=n).fit(X, y), X) for n in (1, 3)
    )

    np.testing.assert_array_equal(one, three)


def test_categories_and_gaps_are_taken_as_they_are():
    X = pd.DataFrame({"colour": ["a", "b", "c", "d", None] * 40})

    model = GBDTClassifier(max_depth=1, n_estimators=20).fit(X, [1, 0, 1, 0, 1] * 40)

    assert model.predict(X[:5]).tolist() == [1, 0, 1, 0, 1]


def test_early_stopping_keeps_the_best_round():
    X, y = mixed(0, 400)

    model = GBDTClassifier(n_estimators=500, early_stopping=5, validation_fraction=0.25).fit(X, y)

    losses = model.curves_["boosting/valid_loss"]
    assert model.n_estimators_ == losses.argmin() + 1 == len(losses) - 5
    assert model.trees_[0].weight[0] == 300


@pytest.mark.parametrize("n_classes", [0, 2, 4])
@pytest.mark.parametrize("settings", [{}, {"max_depth": None}, {"subsample": 0.6}])
def test_min_samples_leaf_is_a_true_minimum(n_classes, settings):
    X, y = mixed(0, 1000, n_classes, gaps=0.1)
    plain = {"n_estimators": 100, "learning_rate": 0.1, "max_depth": 6}
    model = (GBDTClassifier if n_classes else GBDTRegressor)(**plain | settings).fit(X, y)

    sizes = [
        np.unique(tree.router.last_nodes(model.model_.encode(X)), return_counts=True)[1]
        for tree in model.trees_
    ]

    assert np.concatenate(sizes).min() == 20 or settings.get("subsample")
    assert np.concatenate(sizes).min() >= 20
    assert (measures(model.model_)["tree/depth"] > 6) == ("max_depth" in settings)


def test_the_least_leaf_counts_weights_whatever_the_threads():
    rng = np.random.default_rng(0)
    X, weights = rng.normal(size=(30_000, 40)), rng.integers(1, 4, 30_000)
    y = rng.random(30_000) < 0.5 * (X[:, 0] > 2) + 0.002

    one, three = (
        GBDTClassifier(n_estimators=15, min_samples_leaf=60, n_jobs=n).fit(X, y, weights)
        for n in (1, 3)
    )

    np.testing.assert_array_equal(estimates(one, X), estimates(three, X))
    for tree in one.trees_:
        assert (
            np.bincount(tree.router.last_nodes(X), weights, tree.n_nodes)[tree.is_leaf].min() >= 60
        )


def test_a_constant_model_names_the_setting_that_stops_it():
    with pytest.warns(dtexp.DtexpNotice, match="constant: algo.min_samples_leaf=20"):
        GBDTClassifier(min_samples_leaf=20).fit(*mixed(0, 10))
