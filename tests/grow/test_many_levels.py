"""A column of many levels neither wins by chance nor goes to waste."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import KFold
from sklearn.preprocessing import TargetEncoder

import dtexp
from dtexp import (
    C45Classifier,
    CARTClassifier,
    CARTRegressor,
    ForestClassifier,
    GBDTClassifier,
    ID3Classifier,
)
from tests.tables import cities, mixed, textbook

N = 6000
learners = pytest.mark.parametrize(
    "model",
    [CARTClassifier(), ForestClassifier(), GBDTClassifier()],
    ids=lambda m: type(m).__name__,
)


def auc(model, X, y, **given):
    found = model.fit(X[:N], y[:N], **given).predict_proba(X[N:])
    return roc_auc_score(y[N:], found[:, 1] if found.shape[1] == 2 else found, multi_class="ovr")


def cross_fitted(X, y):
    encoder = TargetEncoder(cv=KFold(5, shuffle=True, random_state=0))
    means = np.r_[encoder.fit_transform(X[["city"]][:N], y[:N]), encoder.transform(X[["city"]][N:])]
    return X.drop(columns="city").join(pd.DataFrame(means).add_prefix("mean"))


@learners
@pytest.mark.parametrize(("n_levels", "offset"), [(50, -1), (300, -3), (5000, -1)])
def test_noise_costs_next_to_nothing(model, n_levels, offset):
    X, y = cities(0, N + 10_000, n_levels, effect=0, offset=offset)

    assert auc(model, X, y) > auc(model, X.drop(columns="city"), y) - 0.01


@learners
@pytest.mark.parametrize(("n_levels", "n_classes"), [(50, 2), (1000, 2), (300, 4)])
def test_an_effect_is_worth_its_cross_fitted_mean(model, n_levels, n_classes):
    X, y = cities(0, N + 10_000, n_levels, effect=1, n_classes=n_classes)

    assert auc(model, X, y) > auc(model, cross_fitted(X, y), y) - 0.01


def test_among_equal_effects_a_rank_does_not_betray_its_rows_outcome():
    X, y = cities(2, N + 10_000, 3000, effect=1.5, offset=-3)
    model = GBDTClassifier()

    assert auc(model, X, y) > auc(model, cross_fitted(X, y), y) - 0.01


@pytest.mark.parametrize(
    "given",
    [
        {"sample_weight": np.full(N, 10)},
        {"sample_weight": np.random.default_rng(0).integers(1, 500, N)},
    ],
)
@pytest.mark.parametrize("model", [CARTClassifier(class_weight="balanced"), GBDTClassifier()])
def test_weights_do_not_turn_noise_into_evidence(model, given):
    X, y = cities(1, N + 10_000, 50, effect=0)

    assert auc(model, X, y, **given) > auc(model, X.drop(columns="city"), y, **given) - 0.01


def test_a_table_of_counts_keeps_its_levels():
    X, y = cities(0, 40_000, 30, effect=1)
    counts = X[["city"]].assign(y=y).value_counts().reset_index()

    model = CARTClassifier(prune="none").fit(counts[["city"]], counts.y, counts["count"])

    rates = pd.Series(y).groupby(X.city).mean()
    assert model.predict_proba(rates.index.to_frame())[:, 1] == pytest.approx(rates, abs=0.04)


def test_levels_that_matter_only_beside_another_column_are_found():
    rng = np.random.default_rng(0)
    city, x = rng.integers(30, size=2 * N), rng.normal(size=2 * N)
    y = rng.random(2 * N) < expit(2 * x * (city % 2 * 2 - 1))

    assert auc(GBDTClassifier(), pd.DataFrame({"city": city.astype(str), "x": x}), y) > 0.8


def test_a_level_that_names_a_group_tells_nothing_of_other_groups():
    groups = np.repeat(np.arange(400), 5)
    X, y = pd.DataFrame({"client": groups.astype(str)}), (groups % 3 == 0)

    assert CARTClassifier().fit(X, y, groups=groups).tree_.n_leaves == 1
    assert CARTClassifier().fit(X, y).score(X, y) == 1


@pytest.mark.parametrize("prune", ["none", "ebp", "ccp_shrink", "pep"])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_counts_shown_are_true_and_keep_the_least_leaf(prune, n_classes, tmp_path):
    X, y = cities(0, 3000, 300, effect=1, n_classes=n_classes)
    CARTClassifier(prune=prune, min_samples_leaf=15).fit(X, y).save(tmp_path / "model.json")
    model = dtexp.load(tmp_path / "model.json")

    for step in (model, model.at_step(0)):
        tree, ends = step.tree_, step.apply(X)
        for leaf in np.flatnonzero(tree.is_leaf):
            assert (
                tree.cases_at(leaf).tolist()
                == np.bincount(y[ends == leaf], None, n_classes).tolist()
            )
            assert (ends == leaf).sum() >= 15
    assert "city in {" in dtexp.explain(model, X, y)
    assert (model.n_features_in_, len(model.feature_importances_)) == (6, 6)


def test_a_regression_keeps_its_least_leaf_too():
    X, y = cities(0, 3000, 300, effect=1, n_classes=0)

    model = CARTRegressor(prune="none", min_samples_leaf=15).fit(X, y)

    assert np.unique(model.apply(X), return_counts=True)[1].min() >= 15
    assert model.tree_.sum_leaves(model.tree_.weight)[0] == 3000


def test_plain_and_rparts_settings_search_every_subset():
    X, y = cities(0, 2000, 300, effect=0)

    for settings in ({"many_levels": "plain"}, {"missing": "surrogate"}):
        stump = CARTClassifier(max_depth=1, prune="none", **settings).fit(X, y)
        assert stump.feature_importances_[-1] == 1


def with_unused_levels(X):
    def declared(cells):
        levels = list(cells.astype("category").cat.categories)
        levels = ["u0", *levels[:1], "u1", *levels[1:], "u2"]
        return pd.Categorical(cells, levels, ordered=getattr(cells.dtype, "ordered", False))

    return X.assign(**{name: declared(X[name]) for name in X.select_dtypes(exclude="number")})


def tables():
    X, y = mixed(0, 300, 3, gaps=0.1)
    yield X.assign(flag=pd.Categorical(X.colour, list("ebdac"), ordered=True)), y
    yield textbook("weather_nominal")
    yield textbook("german_credit")


@pytest.mark.parametrize("data", list(tables()))
@pytest.mark.parametrize(
    "model",
    [
        *(
            estimator(prune=prune)
            for estimator in (ID3Classifier, C45Classifier, CARTClassifier)
            for prune in ("none", "rep", "pep", "ccp", "ccp_shrink", "ebp", "mep", "entropy_cost")
        ),
        ForestClassifier(n_estimators=5),
        GBDTClassifier(n_estimators=5, min_samples_leaf=2),
    ],
)
@pytest.mark.filterwarnings("ignore::dtexp.DtexpNotice")
def test_declaring_unused_levels_changes_no_prediction(model, data):
    X, y = data
    rng = np.random.default_rng(0)
    new = pd.DataFrame({name: X[name].to_numpy()[rng.integers(len(X), size=500)] for name in X})
    new.loc[:50, X.select_dtypes(exclude="number").columns[0]] = "u1"

    plain = model.fit(X, y).predict_proba(new)

    np.testing.assert_allclose(
        model.fit(with_unused_levels(X), y).predict_proba(new), plain, atol=1e-12
    )


def test_an_ordered_categorical_is_cut_in_its_order():
    grades = pd.Categorical(list("LMH") * 9, list("LMH"), ordered=True)
    X = pd.DataFrame({"grade": grades})

    tree = CARTClassifier(prune="none", max_depth=1).fit(X, grades == "M").tree_

    assert sorted(tree.weight[1:]) == [9, 18]
    assert tree.impurity[1:].max() == 0.5  # M alone would be pure, but lies between the others
