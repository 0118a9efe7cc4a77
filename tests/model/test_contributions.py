"""Shapley values, against every coalition of columns and against `shap`."""

from itertools import product
from math import comb

import numpy as np
import pandas as pd
import pytest

import dtexp
from dtexp.tree.splits import STOP, UNSEEN
from tests.tables import estimates, mixed

BOOSTING = {"n_estimators": 3, "learning_rate": 0.5, "max_depth": 4, "min_samples_leaf": 3}
UNPRUNED = {"prune": "none", "max_depth": 6}
# The number of classes, and a learner.
MODELS = [
    (2, dtexp.C45Classifier(prune="none")),
    (3, dtexp.C45Classifier(categorical="subset")),
    (3, dtexp.ID3Classifier(max_depth=3)),
    (2, dtexp.CARTClassifier(**UNPRUNED)),
    (2, dtexp.CARTClassifier(**UNPRUNED, missing="surrogate")),
    (2, dtexp.CARTClassifier(**UNPRUNED, categorical="multiway", missing="fractional")),
    (2, dtexp.CARTClassifier(**UNPRUNED, special={"count": [0, 4]})),
    (2, dtexp.CARTClassifier(max_depth=0)),
    (40, dtexp.CARTClassifier(prune="none", max_depth=3)),
    (0, dtexp.CARTRegressor(**UNPRUNED, missing="fractional")),
    (2, dtexp.ForestClassifier(n_estimators=3, max_depth=4)),
    (3, dtexp.ForestClassifier(n_estimators=3, max_depth=3, voting="hard")),
    (0, dtexp.ForestRegressor(n_estimators=2, max_depth=4)),
    (2, dtexp.GBDTClassifier(**BOOSTING)),
    (3, dtexp.GBDTClassifier(**BOOSTING | {"n_estimators": 2})),
    (0, dtexp.GBDTRegressor(**BOOSTING)),
    (2, dtexp.DistilledClassifier()),
    (2, dtexp.ScorecardClassifier()),
    (2, dtexp.RuleListClassifier(max_rules=4)),
]


def branches_taken(fork, row):
    for question in (fork.question, *fork.surrogates()):
        if np.isnan(value := row[question.feature]):
            continue
        if question.kind == "multiway":
            return {STOP if value == UNSEEN else int(value): 1}
        for branch in range(len(fork.children)) if question.kind == "edges" else ():
            if question.bounds(branch)[0] < value <= question.bounds(branch)[1]:
                return {branch: 1}
        side = question.sides.get(int(value), question.usual if value >= 0 else None)
        if side is not None:
            return {side: 1}
    return fork.gap_shares


def mean_output(tree, outputs, row, coalitions, node=0):
    """For each coalition. Without a column, the row goes as the training cases went."""
    if tree.is_leaf[node]:
        return np.tile(outputs[node], (len(coalitions), 1))
    fork = tree.fork(node)
    below = [mean_output(tree, outputs, row, coalitions, child) for child in fork.children]
    known = sum(
        part * (outputs[node] if branch == STOP else below[branch])
        for branch, part in branches_taken(fork, row).items()
    )
    unknown = np.average(below, axis=0, weights=tree.branch_weight[fork.children])
    return np.where(coalitions[:, [tree.schema.sources[fork.question.feature]]], known, unknown)


def worth(model, row, coalitions):
    """Coalitions × classes, or × 1."""
    how, trees = model.combination, model.trees
    if how.kind == "first":
        found = trees[-1].estimate[0]
        for rule in reversed(trees[:-1]):
            fires = mean_output(rule, rule.marks[:, None], row, coalitions)
            found = fires * rule.estimate[0] + (1 - fires) * found
        return found
    each = [mean_output(t, how.outputs(t, np.arange(t.n_nodes)), row, coalitions) for t in trees]
    if not how.start:
        return np.mean(each, axis=0)
    at_none, scale = how.scale or (0, 1)
    sums = np.hstack([sum(each[at :: len(how.start)]) for at in range(len(how.start))])
    return at_none + scale * (sums + how.start)


def by_enumeration(model, row):
    n = len(model.columns)
    coalitions = np.array(list(product([False, True], repeat=n)))
    worths = dict(zip(map(tuple, coalitions), worth(model, row, coalitions), strict=True))
    return [
        sum(
            (worths[(*without[:at], True, *without[at + 1 :])] - own)
            / (n * comb(n - 1, sum(without)))
            for without, own in worths.items()
            if not without[at]
        )
        for at in range(n)
    ]


@pytest.fixture(params=product(MODELS, [0, 0.15]), ids=lambda case: f"{case[0][1]}, {case[1]}")
def fitted(request):
    (n_classes, estimator), gaps = request.param
    X, y = mixed(0, 400, n_classes, gaps)
    rows = mixed(1, 300, gaps=0.25)[0]
    rows.loc[::4, "colour"] = "unseen"
    return estimator.fit(X, y, sample_weight=1 + np.arange(400) % 3), rows


def test_they_equal_the_sum_over_all_coalitions(fitted):
    estimator, rows = fitted
    model, picked = estimator.model_, [*range(12), 127, 128, 299]

    found = estimator.shap_values(rows)[picked]

    expected = np.array([by_enumeration(model, row) for row in model.encode(rows)[picked]])
    np.testing.assert_allclose(
        found, expected if found.ndim == 3 else expected[..., -1], atol=1e-11
    )


def test_they_add_up_to_the_prediction(fitted):
    estimator, rows = fitted

    sums = estimator.shap_values(rows).sum(axis=1) + estimator.expected_value_

    expected = estimates(estimator, rows)
    if estimator.model_.combination.start and expected.shape[1] > 1:  # in log odds
        expected = np.log(expected / expected[:, :1])
        sums = sums - sums[:, :1] if sums.ndim == 2 else sums
    np.testing.assert_allclose(sums, expected if sums.ndim == 2 else expected[:, -1], atol=1e-9)


def test_they_add_up_on_paths_of_many_columns_whatever_the_threads():
    rng = np.random.default_rng(0)
    X = (rng.random((3000, 80)) < 0.03) * 1.0
    estimator = dtexp.CARTRegressor(prune="none").fit(X, X @ rng.normal(size=80))
    rows = np.where(rng.random(X.shape) < 0.02, np.nan, X)

    found = estimator.shap_values(rows)

    assert estimator.tree_.depths.max() > 50
    sums = found.sum(axis=1) + estimator.expected_value_
    np.testing.assert_allclose(sums, estimator.predict(rows), atol=1e-9)
    np.testing.assert_array_equal(estimator.model_.shap_values(rows, n_jobs=2), found)


@pytest.mark.parametrize("algo", ["cart", "gbdt", "scorecard"])
def test_they_are_for_the_second_sorted_class_whatever_the_declared_order(algo, workdir):
    X, y = mixed(0, 300)
    X.assign(y=np.where(y, "b", "a")).to_csv("t.csv", index=False)
    settings = "dataset.classes=[b,a]", "dataset.positive=a", f"algo={algo}", "eval=none"
    model = dtexp.run("dataset=file", "dataset.path=t.csv", *settings).model

    sums = model.shap_values(X).sum(axis=1) + model.expected_value

    found = sums if algo == "cart" else 1 / (1 + np.exp(-sums))
    np.testing.assert_allclose(found, model.answers(X).p_b, atol=1e-9)


def test_a_list_too_long_to_multiply_out_is_refused(monkeypatch):
    monkeypatch.setattr("dtexp.model.contributions.MOST_RULES", 1)
    X, y = mixed(0, 400)

    with pytest.raises(dtexp.DtexpError, match="max_rules"):
        dtexp.RuleListClassifier().fit(X, y).shap_values(X)


@pytest.mark.slow
def test_they_agree_with_shap_on_scikit_learns_tree():
    import shap
    from sklearn.tree import DecisionTreeRegressor

    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(200, size=(5000, 8)))
    y = X[0] * X[1] / 100 + X[2] - 50 * (X[3] > X[4]) + rng.normal(size=5000)
    size = {"max_depth": 7, "min_samples_leaf": 20}
    ours, theirs = dtexp.CARTRegressor(prune="none", **size), DecisionTreeRegressor(**size)
    np.testing.assert_allclose(ours.fit(X, y).predict(X), theirs.fit(X, y).predict(X))

    explainer = shap.TreeExplainer(theirs)

    np.testing.assert_allclose(ours.shap_values(X), explainer.shap_values(X), atol=1e-9)
    assert ours.expected_value_ == pytest.approx(explainer.expected_value[0])
