import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import r2_score

import dtexp
from dtexp import CARTClassifier, CARTRegressor, ForestClassifier, ForestRegressor
from dtexp.learners.bagging import Bagging
from tests.tables import assert_same_tree, mixed, textbook


@pytest.mark.parametrize(
    ("forest", "cart", "n_classes"),
    [(ForestClassifier, CARTClassifier, 3), (ForestRegressor, CARTRegressor, 0)],
)
def test_one_tree_without_sampling_is_cart(forest, cart, n_classes):
    X, y = mixed(0, 200, n_classes, gaps=0.1)

    one = forest(n_estimators=1, bootstrap=False, max_features=None).fit(X, y)
    tree = cart(prune="none").fit(X, y)

    assert_same_tree(one.trees_[0], tree.tree_)
    np.testing.assert_array_equal(one.predict(X), tree.predict(X))


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"missing": "fractional", "categorical": "multiway", "criterion": "gain_ratio"},
        {"missing": "surrogate", "top_k": 2},
    ],
)
def test_prediction_is_the_mean_of_the_trees_whatever_the_threads_or_storage(settings, tmp_path):
    X, y = mixed(0, 200, 3, gaps=0.1)
    model = ForestClassifier(n_estimators=12, **settings).fit(X, y)
    model.save(tmp_path / "model.json")

    expected = np.mean([tree.predict(model.model_.encode(X)) for tree in model.trees_], axis=0)

    np.testing.assert_allclose(model.predict_proba(X), expected)
    for twin in (
        ForestClassifier(n_estimators=12, n_jobs=3, **settings).fit(X, y),
        dtexp.load(tmp_path / "model.json"),
    ):
        np.testing.assert_array_equal(twin.predict_proba(X), model.predict_proba(X))
        assert twin.oob_score_ == model.oob_score_


def test_hard_voting_counts_each_trees_class():
    X, y = mixed(0, 200, 3)
    model = ForestClassifier(n_estimators=7, max_depth=2, voting="hard").fit(X, y)

    labels = np.array(
        [tree.predict(model.model_.encode(X)).argmax(axis=1) for tree in model.trees_]
    )

    np.testing.assert_allclose(
        model.predict_proba(X), (labels[:, :, None] == np.arange(3)).mean(axis=0)
    )


def test_out_of_bag_error_comes_from_the_trees_that_left_each_row_out():
    X, y = mixed(0, 60, 0)
    model = ForestRegressor(n_estimators=20).fit(X, y)
    bagging = Bagging(model._read_training(X, y, None, None, None), 20, True, False, 0, 1)

    is_out = np.array([bagging.draw(member)[0] == 0 for member in range(20)])
    predictions = np.array([tree.predict(model.model_.encode(X))[:, 0] for tree in model.trees_])

    voted = np.average(predictions, 0, is_out)
    assert model.oob_score_ == pytest.approx(r2_score(y, voted))
    assert model.curves_["forest/oob_mse"][-1] == pytest.approx(np.mean((voted - y) ** 2))
    assert [tree.weight[0] for tree in model.trees_] == [60] * 20


def test_columns_and_top_splits_are_drawn_evenly():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 4))
    y = X @ [3, 2, 1, 0] > 0

    def root_shares(**settings):
        trees = (
            ForestClassifier(n_estimators=400, max_depth=1, bootstrap=False, **settings)
            .fit(X, y)
            .trees_
        )
        return np.bincount([tree.splits[0].feature for tree in trees], minlength=4) / 400

    assert root_shares(max_features=1) == pytest.approx([1 / 4] * 4, abs=0.07)
    assert root_shares(max_features=2) == pytest.approx([1 / 2, 1 / 3, 1 / 6, 0], abs=0.07)
    assert root_shares(max_features=None, top_k=3) == pytest.approx(
        [1 / 3, 1 / 3, 1 / 3, 0], abs=0.07
    )


def test_importances_find_the_signal_and_permutation_is_not_fooled_by_noise():
    X, y = mixed(0, 600)
    model = ForestClassifier().fit(X, y)

    by_permutation = dict(zip(X, model.permutation_importances(X, y), strict=True))

    assert (
        X.columns[model.feature_importances_.argmax()]
        == max(by_permutation, key=by_permutation.get)
        == "real"
    )
    assert abs(by_permutation["noise"]) < 0.015


def test_out_of_bag_accuracy_is_close_to_scikit_learns():
    X, y = textbook("digits")

    theirs = RandomForestClassifier(oob_score=True, random_state=0).fit(X, y)

    assert ForestClassifier().fit(X, y).oob_score_ == pytest.approx(theirs.oob_score_, abs=0.01)


def large_table(seed, n_rows=20_000):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n_rows, 14))).add_prefix("x")
    return X, (X.x0 + X.x1 * X.x2 + rng.normal(size=n_rows) > 0).to_numpy()


def most_thresholds(model):
    splits = np.concatenate([tree.splits[tree.internal_nodes] for tree in model.trees_])
    return pd.Series(splits["threshold"]).groupby(splits["feature"]).nunique().max()


def test_only_a_large_table_is_binned_unless_asked():
    X, y = large_table(0)

    def thresholds(rows, **settings):
        return most_thresholds(ForestClassifier(n_estimators=6, **settings).fit(X[rows], y[rows]))

    assert thresholds(slice(None)) <= 254 < thresholds(slice(None), max_bins=None)
    assert thresholds(slice(2000), max_bins=8) <= 7 < 254 < thresholds(slice(19_999))


def test_binned_trees_send_their_rows_where_they_counted_them():
    X, y = large_table(1)
    X = X.assign(
        x1=X.x1.mask(X.x3 > 1), x4=np.nan, x5=X.x5.round(), x6=X.x6.mask(y & (X.x7 > 1), -9)
    )
    settings = {"special": {"x6": [-9]}, "round": {"x2": 0.001}, "monotone": {"x0": 1, "x4": 1}}
    model = ForestClassifier(n_estimators=2, bootstrap=False, **settings).fit(X, y)

    for tree in model.trees_:
        ends = tree.router.land_all(model.model_.encode(X))
        reached = np.bincount(ends, minlength=tree.n_nodes)
        np.testing.assert_array_equal(reached[tree.is_leaf], tree.weight[tree.is_leaf])
    rising = [model.predict_proba(X[:300].assign(x0=x0))[:, 1] for x0 in np.linspace(-4, 4, 30)]
    assert np.diff(rising, axis=0).min() > -1e-12
    assert model.replay(X, y, member=1, wanted=np.array([0])).searches[0].winner >= 0


def test_bins_keep_a_rare_outcome_of_the_extreme_values():
    X, _ = large_table(2, 40_000)
    y = X.x0 > X.x0.quantile(0.999)

    model = ForestClassifier(n_estimators=10, max_features=None).fit(X, y)

    fresh = X[:500].assign(x0=X.x0.quantile(0.9994)), X[:500].assign(x0=X.x0.quantile(0.998))
    assert [model.predict(each).mean() for each in fresh] == [1, 0]
