"""Split search against an exhaustive search that shares no code with it."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from dtexp import CARTClassifier, CARTRegressor
from dtexp.estimators.growers import build_grower
from dtexp.estimators.inputs import prepare
from tests.tables import assert_same_tree, mixed


def impurity(criterion, y, w):
    if criterion == "squared_error":
        return np.average((y - np.average(y, weights=w)) ** 2, weights=w)
    shares = np.array([w[y == label].sum() for label in set(y)]) / w.sum()
    if criterion == "gini":
        return 1 - shares @ shares
    return 1 - shares.max() if criterion == "error" else -shares @ np.log2(shares)


def partitions(column, multiway):
    """Every way to give the known rows a branch."""
    values = sorted(column.dropna().unique())
    if column.dtype.kind == "f":
        return [(column > value).to_numpy(int) for value in values]
    if multiway:
        return [column.map(values.index, na_action="ignore").fillna(0).to_numpy(int)]
    subsets = (each for size in range(len(values)) for each in combinations(values, size))
    return [column.isin(subset).to_numpy(int) for subset in subsets]


def best_score(column, y, w, criterion, missing, multiway, min_leaf=1):
    known, scores = column.notna().to_numpy(), []
    scored = known if missing != "side" else np.ones(len(y), bool)
    for branches in partitions(column, multiway):
        is_multiway = multiway and column.dtype.kind != "f"
        for gap_branch in set(branches[known]) if is_multiway else (0, 1):
            routed = np.where(known, branches, gap_branch)
            parts = [scored & (routed == branch) for branch in set(routed[scored])]
            sizes = np.array([w[part].sum() for part in parts])
            if len(parts) < 2 or sizes.min() < min_leaf:
                continue
            after = sum(w[part].sum() * impurity(criterion, y[part], w[part]) for part in parts)
            gain = (sizes.sum() * impurity(criterion, y[scored], w[scored]) - after) / w.sum()
            shares = sizes / sizes.sum()
            scores.append((gain, gain / (-shares @ np.log2(shares))))
    if criterion != "gain_ratio":
        return max(scores, default=(None,))[0]
    return max((ratio for _, ratio in scores), default=None)


@pytest.mark.parametrize("missing", ["fractional", "side", "surrogate"])
@pytest.mark.parametrize("categorical", ["subset", "multiway"])
@pytest.mark.parametrize("criterion", ["gini", "info_gain", "gain_ratio", "error", "squared_error"])
@pytest.mark.parametrize("seed", range(12))
def test_each_columns_best_split_matches_exhaustive_search(seed, criterion, categorical, missing):
    regression = criterion == "squared_error"
    X, y = mixed(seed, 50, 0 if regression else 2 + seed % 3, gaps=0.15 * (seed > 1))
    has_value = X.notna().any(axis=1)  # surrogates leave the other rows out, as rpart does
    X, y = X[has_value], y[has_value]
    w = np.random.default_rng(seed).uniform(1, 3, len(y)) if seed % 2 else np.ones(len(y))
    model = (CARTRegressor if regression else CARTClassifier)(
        criterion=criterion, categorical=categorical, missing=missing, max_depth=1, prune="none"
    ).fit(X, y, w)

    search = model.replay(X, y, w).searches[0]

    expected = [
        best_score(X[name], y, w, criterion, missing, categorical == "multiway") for name in X
    ]
    assert search.candidates["score"].tolist() == pytest.approx(expected, abs=1e-12)
    assert expected[model.tree_.splits[0].feature] == pytest.approx(max(expected))


@pytest.mark.parametrize("categorical", ["subset", "multiway"])
@pytest.mark.parametrize("criterion", ["gini", "gain_ratio", "error"])
@pytest.mark.parametrize("seed", range(3))
def test_every_node_takes_the_exhaustive_best(seed, criterion, categorical):
    """Deep nodes lack classes and levels, and often have no split that changes the error."""
    X, y = mixed(seed, 70, 2 + seed % 3, gaps=0.15)
    model = CARTClassifier(criterion=criterion, categorical=categorical, prune="none").fit(X, y)
    tree, ends, n_by_gini = model.tree_, model.apply(X), 0

    for node, search in model.replay(X, y).searches.items():
        here = (ends == node) | tree.below(np.arange(tree.n_nodes) == node)[ends]

        def scores(by, here=here):
            given = y[here], np.ones(here.sum()), by, "side", categorical == "multiway"
            return [best_score(X[name][here], *given) for name in X]

        expected = scores(criterion)
        if criterion == "error" and max(each or 0 for each in expected) < 1e-12:
            expected, n_by_gini = scores("gini"), n_by_gini + 1
        found = np.where(search.candidates["valid"], search.candidates["score"], None)
        assert found.tolist() == pytest.approx(expected, abs=1e-12)
    assert n_by_gini or criterion != "error" or categorical == "multiway"


@pytest.mark.parametrize("n_classes", [0, 2, 5])
@pytest.mark.parametrize("seed", range(4))
def test_large_nodes_find_the_exhaustive_best(seed, n_classes):
    """Large enough for the screen and the radix sort, with a leaf size that binds."""
    X, y = mixed(seed, 400, n_classes)
    X, w = X[["noise", "count", "real"]], np.random.default_rng(seed).integers(1, 4, 400) * 1.0
    criterion, min_leaf = "gini" if n_classes else "squared_error", [1, 7, 150, 330][seed]
    estimator = CARTClassifier if n_classes else CARTRegressor

    tree = estimator(max_depth=1, min_samples_leaf=min_leaf, prune="none").fit(X, y, w).tree_

    best = max(best_score(X[name], y, w, criterion, "side", False, min_leaf) or 0 for name in X)
    assert tree.importances().sum() / w.sum() == pytest.approx(best)


@pytest.mark.parametrize("gaps", [0, 0.25])
@pytest.mark.parametrize("min_leaf", [1, 3])
@pytest.mark.parametrize(
    ("n_classes", "criterion"),
    [(0, "squared_error"), (2, "gini"), (6, "gini"), (2, "info_gain"), (2, "gain_ratio")],
)
def test_shortcuts_change_no_split(n_classes, criterion, min_leaf, gaps):
    """A vanishing min_gap turns the screen off, and a watcher has every column searched."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(5000, 60)).round(3)  # wide enough for rows to be copied
    y = X[:, 0] * X[:, 1] + rng.standard_t(2, 5000)
    w = rng.integers(1, 3, 5000) + (min_leaf > 1) / 4
    X[(rng.random(X.shape) < gaps) & (y[:, None] > rng.normal(size=60))] = np.nan
    y = pd.qcut(y, n_classes, labels=False) if n_classes else y
    estimator = CARTClassifier if n_classes else CARTRegressor
    depth = 60 if criterion == "gain_ratio" else None  # which peels off a few rows a level
    model = estimator(criterion=criterion, prune="none", min_samples_leaf=min_leaf, max_depth=depth)
    model.fit(X, y, w)
    training = prepare(X, y, w, None, not n_classes)
    grower = build_grower(model.get_params() | {"min_gap": 1e-300}, training)

    grown = grower.grow_unordered(training.rows, watch=lambda node, work: None)

    plain = grown.collapse(grown.is_leaf)
    assert_same_tree(model.tree_, plain)
    reached = np.bincount(model.apply(X), w, minlength=plain.n_nodes)
    np.testing.assert_array_equal(reached[plain.is_leaf], plain.weight[plain.is_leaf])


def test_past_16_levels_each_class_orders_the_levels():
    levels = [f"L{at:02}" for at in range(36)]
    X = pd.DataFrame({"code": levels * 10})
    y = np.tile(np.arange(36) % 5, 10)

    model = CARTClassifier(prune="none").fit(X, y)

    assert (model.tree_.n_leaves, model.score(X, y)) == (5, 1.0)


@pytest.mark.parametrize("n_classes", [3, 30, 200])
@pytest.mark.parametrize("seed", range(6))
def test_the_screen_of_many_classes_keeps_the_best_cut(seed, n_classes):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(2500, 3))
    y = (pd.qcut(X[:, 0], n_classes, labels=False) * (rng.random(2500) < seed / 6)).astype(int)
    y = np.where(rng.random(2500) < 0.5, y, rng.integers(n_classes, size=2500))
    X[rng.random(X.shape) < 0.2 * (seed % 2)] = np.nan
    w = rng.uniform(1, 3, 2500)

    training, settings = prepare(X, y, w, None, False), CARTClassifier(max_depth=4).get_params()
    screened, plain = (
        build_grower(settings | {"min_gap": gap}, training).grow(training.rows)
        for gap in (0.0, 1e-300)
    )

    assert_same_tree(screened, plain)
