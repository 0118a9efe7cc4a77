"""The estimators as scikit-learn expects them."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import AdaBoostClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks

from dtexp import (
    C45Classifier,
    CARTClassifier,
    CARTRegressor,
    DistilledClassifier,
    DistilledRegressor,
    DtexpError,
    ForestClassifier,
    ForestRegressor,
    GBDTClassifier,
    GBDTRegressor,
    ID3Classifier,
    RuleListClassifier,
    ScorecardClassifier,
)
from dtexp.pruning import CCP
from tests.tables import mixed

TAUGHT = DistilledClassifier, DistilledRegressor, ScorecardClassifier, RuleListClassifier


def expected_failures(estimator):
    if isinstance(estimator, ID3Classifier):
        return {"check_class_weight_classifiers": "ID3 grows pure leaves, whatever a class weighs"}
    resamples = getattr(estimator, "prune", None) == "ccp_shrink" or hasattr(estimator, "bootstrap")
    resamples |= getattr(estimator, "learning_rate", None) == "auto" or isinstance(
        estimator, TAUGHT
    )
    reason = (
        "inner folds and bootstraps draw rows, so copies of a row can part where a weight cannot"
    )
    return {"check_sample_weight_equivalence_on_dense_data": reason} if resamples else {}


@parametrize_with_checks(
    [
        ID3Classifier(),
        C45Classifier(),
        CARTClassifier(),
        CARTClassifier(prune="none"),
        CARTRegressor(),
        CARTRegressor(prune="none"),
        ForestClassifier(n_estimators=10),
        ForestRegressor(n_estimators=10),
        GBDTClassifier(n_estimators=30),
        GBDTRegressor(n_estimators=30),
        GBDTClassifier(n_estimators=30, learning_rate=0.1, max_depth=6),
        GBDTRegressor(n_estimators=30, learning_rate=0.1, max_depth=6),
    ],
    expected_failed_checks=expected_failures,
)
@pytest.mark.filterwarnings("ignore::dtexp.DtexpNotice")
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.slow
@parametrize_with_checks([each() for each in TAUGHT], expected_failed_checks=expected_failures)
@pytest.mark.filterwarnings("ignore::dtexp.DtexpNotice")
def test_estimator_checks_of_the_readable_learners(estimator, check):
    check(estimator)


def test_grid_search_reaches_the_pruner_through_a_pipeline():
    X, y = mixed(0, 200, gaps=0.1)
    pipeline = make_pipeline(FunctionTransformer(), CARTClassifier(prune=CCP()))
    grid = {
        "cartclassifier__prune__alpha": np.array([0.02, 0.9]),
        "cartclassifier__max_depth": np.arange(2, 4),
    }

    search = GridSearchCV(pipeline, grid, cv=3, error_score="raise").fit(X, y)

    assert search.best_params_["cartclassifier__prune__alpha"] == 0.02


@pytest.mark.parametrize("model", [CARTClassifier(), CARTClassifier(prune="ccp")])
def test_grid_search_reaches_a_pruner_that_is_given_by_name(model):
    search = GridSearchCV(model, {"prune__alpha": [0.02, 0.9]}, cv=3, error_score="raise")

    assert search.fit(*mixed(0, 200)).best_params_ == {"prune__alpha": 0.02}
    with pytest.raises(DtexpError, match=r"Did you mean 'prune\.alpha'"):
        model.set_params(prune__alfa=1)


def test_adaboosts_small_weights_still_grow_stumps():
    X, y = mixed(0, 200)

    boosted = AdaBoostClassifier(CARTClassifier(max_depth=1, prune="none"), n_estimators=10).fit(
        X[["real", "count"]], y
    )

    assert [stump.tree_.n_leaves for stump in boosted.estimators_] == [2] * 10


def test_classes_are_sorted_and_ties_follow_the_declared_order():
    y = pd.Categorical(["z", "a", "z", "a"], categories=["z", "a"])

    for labels in (y, pd.Series(y)):
        model = ID3Classifier().fit([[0], [0], [0], [1]], labels)
        assert model.classes_.tolist() == ["a", "z"]
        assert model.predict_proba([[0]])[0].tolist() == pytest.approx([1 / 3, 2 / 3])
        assert ID3Classifier().fit([[0]] * 4, labels).predict([[0]]).tolist() == ["z"]


def test_columns_are_matched_by_name():
    X, y = mixed(0)
    model = C45Classifier().fit(X, y)

    assert (model.predict(X[X.columns[::-1]].assign(extra=1)) == model.predict(X)).all()
    with pytest.raises(DtexpError, match="lacks: colour"):
        model.predict(X.drop(columns="colour"))


def test_a_cost_matrix_sets_the_decision_and_not_the_probabilities():
    X, y = [[0]] * 10, ["good"] * 8 + ["bad"] * 2

    model = ID3Classifier(cost_matrix={"bad": {"good": 5}}).fit(X, y)

    assert (model.predict([[0]])[0], model.predict_proba([[0]])[0].tolist()) == ("bad", [0.2, 0.8])


@pytest.mark.parametrize(
    ("model", "X", "message"),
    [
        (CARTClassifier(max_depth=-1), [[0], [1]], "max_depth=-1 is not valid"),
        (CARTClassifier(criterion="gain_ration"), [[0], [1]], "Did you mean 'gain_ratio'"),
        (CARTClassifier(prune=CCP(alpha=np.nan)), [[0], [1]], "prune.alpha=nan"),
        (CARTRegressor(prune="pep"), [[0], [1]], "pep does not suit regression"),
        (CARTRegressor(class_weight="balanced"), [[0], [1]], "needs classes"),
        (CARTClassifier(class_weight={"one": 2}), [[0], [1]], "Unknown class"),
        (CARTClassifier(), [[0], [np.inf]], "infinity in row 2"),
        (CARTClassifier(), [[40], ["about 40"]], "about 40"),
        (ForestClassifier(max_features=3), [[0], [1]], "more than the 1 columns"),
        (GBDTClassifier(loss="huber"), [[0], [1]], "does not suit classification"),
    ],
)
def test_mistakes_are_named(model, X, message):
    with pytest.raises(DtexpError, match=message):
        model.fit(X, [0, 1])


def shortfall_in_auc(true_risk, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(40_000, 8))
    risk = true_risk(X)
    y = rng.random(len(X)) < risk
    assert 0.045 < y.mean() < 0.055
    ranked = CARTClassifier().fit(X[:20_000], y[:20_000]).predict_proba(X[20_000:])[:, 1]
    return roc_auc_score(y[20_000:], risk[20_000:]) - roc_auc_score(y[20_000:], ranked)


@pytest.mark.parametrize(
    "true_risk",
    [
        lambda X: 0.02 + 0.13 * (X[:, 0] > 1) + 0.2 * ((X[:, 1] > 1) & (X[:, 2] > 0.5)),
        lambda X: 1 / (1 + np.exp(3.5 - X[:, 0] - 0.6 * X[:, 1])),
    ],
)
def test_default_cart_ranks_rare_positives_on_average_nearly_as_well_as_the_truth(true_risk):
    assert np.mean([shortfall_in_auc(true_risk, seed) for seed in range(3)]) < 0.03
