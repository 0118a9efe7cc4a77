"""Every pruner against a recursive version written straight from its definition."""

import math
from functools import partial
from statistics import NormalDist

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeRegressor

from dtexp import C45Classifier, CARTClassifier, CARTRegressor, ID3Classifier
from dtexp.pruning import CCP, EBP, MEP, PEP, REP, CCPShrink, EntropyCost, PreValidation
from dtexp.resampling import Splitter
from tests.tables import leaf_paths, mixed, paths

HELD = np.arange(100, 150)
HELD_ROWS = (HELD + 1).tolist()
pytestmark = pytest.mark.parametrize("seed", range(4))
classifiers = pytest.mark.parametrize("estimator", [ID3Classifier, C45Classifier, CARTClassifier])
all_trees = pytest.mark.parametrize(
    "estimator", [ID3Classifier, C45Classifier, CARTClassifier, CARTRegressor]
)


class Node:
    def __init__(self, tree, at=0, path=()):
        self.at, self.path, self.counts, self.n = at, path, tree.value[at], tree.weight[at]
        regression = tree.schema.is_regression
        self.errors = self.n * tree.impurity[at] if regression else self.n - self.counts.max()
        self.children = [Node(tree, child, (*path, b)) for b, child in enumerate(tree.children(at))]

    def walk(self):
        return [self, *(each for child in self.children for each in child.walk())]

    def leaves(self):
        return [node for node in self.walk() if not node.children]

    def prune_upward(self, cost, stranded=lambda node: 0, ties=True):
        if not self.children:
            return cost(self)
        below = stranded(self) + sum(
            child.prune_upward(cost, stranded, ties) for child in self.children
        )
        if cost(self) <= below + (1e-9 if ties else -1e-9):
            self.children = []
        return min(cost(self), below)

    def prune_downward(self, should_cut):
        if self.children and should_cut(self):
            self.children = []
        for child in self.children:
            child.prune_downward(should_cut)


def setting(estimator, seed, prune, rows=slice(None), gaps=0.0):
    """The data, the pruned model, and the unpruned model with its tree as nested nodes."""
    X, y = mixed(seed, 150, 0 if estimator is CARTRegressor else 2 + seed % 2, gaps)
    grown = estimator(prune="none").fit(X.iloc[rows], y[rows])
    return X, y, estimator(prune=prune).fit(X, y), grown, Node(grown.tree_)


def assert_same_leaves(model, root):
    assert leaf_paths(model.tree_) == {leaf.path for leaf in root.leaves()}


def validation_errors(grown, X, y):
    tree, ends = grown.tree_, grown.apply(X.iloc[HELD])
    path_of = {node: path for path, node in paths(tree).items()}

    def errors(node, reaches):
        truth = y[HELD][[reaches(path_of[end]) for end in ends]]
        if tree.schema.is_regression:
            return ((truth - node.counts[0]) ** 2).sum()
        return (truth != tree.label[node.at]).sum()

    return (
        lambda node: errors(node, lambda path: path[: len(node.path)] == node.path),
        lambda node: errors(node, lambda path: path == node.path),
    )


@all_trees
@pytest.mark.parametrize("ties", ["prune", "keep"])
def test_rep(estimator, seed, ties):
    X, y, model, grown, root = setting(
        estimator, seed, REP(validation_rows=HELD_ROWS, ties=ties), slice(100)
    )

    errors = root.prune_upward(*validation_errors(grown, X, y), ties=ties == "prune")

    assert_same_leaves(model, root)
    assert model.pruning_sequence_.estimated_error.iloc[-1] == pytest.approx(errors / 50)


@all_trees
def test_pre_validation(estimator, seed):
    X, y, model, grown, root = setting(
        estimator, seed, PreValidation(validation_rows=HELD_ROWS), slice(100)
    )
    errors, stranded = validation_errors(grown, X, y)

    root.prune_downward(
        lambda node: sum(map(errors, node.children)) + stranded(node) >= errors(node) - 1e-9
    )

    assert_same_leaves(model, root)


@classifiers
@pytest.mark.parametrize("z", [1, 0, -1])
@pytest.mark.parametrize("count_empty", [False, True])
def test_pep(estimator, seed, z, count_empty):
    prune = PEP(z=z, count_empty=count_empty)
    *_, model, _, root = setting(estimator, seed, prune, gaps=0.1 * (seed % 2))

    def charged(node):
        return node.errors + (1 if count_empty else min(1, node.n)) / 2

    def should_cut(node):
        corrected = sum(map(charged, node.leaves()))
        limit = corrected + z * math.sqrt(max(corrected * (node.n - corrected) / node.n, 0))
        return charged(node) <= limit + (1e-9 if z >= 0 else -1e-9)

    root.prune_downward(should_cut)

    assert_same_leaves(model, root)


@classifiers
@pytest.mark.parametrize("m", [None, 8])
def test_mep(estimator, seed, m):
    *_, model, _, root = setting(estimator, seed, MEP(m=m), gaps=0.1 * (seed % 2))
    k, priors = len(root.counts), root.counts / root.n

    def static(node):
        if m is None:
            return (node.errors + k - 1) / (node.n + k)
        return min(1 - (node.counts + m * priors) / (node.n + m))

    root.prune_upward(lambda node: node.n * static(node))

    assert_same_leaves(model, root)


@classifiers
def test_entropy_cost(estimator, seed):
    *_, model, _, root = setting(estimator, seed, EntropyCost(alpha=3.1))

    root.prune_upward(lambda node: 3.1 - sum(c * math.log2(c / node.n) for c in node.counts if c))

    assert_same_leaves(model, root)


def upper_limit(node, confidence=0.25):
    def extra(n, e):
        if e < 1:
            base = n * (1 - confidence ** (1 / n))
            return base + e * (extra(n, 1) - base)
        if e + 0.5 >= n:
            return max(n - e, 0)
        z, f = NormalDist().inv_cdf(1 - confidence), (e + 0.5) / n
        return (
            n
            * (f + z * z / 2 / n + z * math.sqrt(f * (1 - f) / n + z * z / 4 / n / n))
            / (1 + z * z / n)
            - e
        )

    return node.errors + extra(node.n, node.errors) if node.n else 0


@classifiers
def test_ebp_without_raising(estimator, seed):
    *_, model, _, root = setting(estimator, seed, EBP(raising=False), gaps=0.1 * (seed % 2))

    for node in root.walk()[::-1]:
        if upper_limit(node) <= sum(map(upper_limit, node.leaves())) + 0.1:
            node.children = []

    assert_same_leaves(model, root)


@classifiers
def test_ebp_counts_are_the_training_rows_at_every_step(estimator, seed):
    X, y, model, *_ = setting(estimator, seed, "ebp")

    for step, row in model.pruning_sequence_.iterrows():
        stage = model.at_step(step)
        reached = np.bincount(stage.apply(X), minlength=stage.tree_.n_nodes)
        np.testing.assert_allclose(stage.tree_.sum_subtrees(reached), stage.tree_.weight)
        assert 1 - stage.score(X, y) == pytest.approx(row.train_error)
        assert sum(map(upper_limit, Node(stage.tree_).leaves())) / 150 == pytest.approx(
            row.estimated_error
        )


def weakest_links(root, risk):
    """Each tree of the sequence as (alpha, its leaves' paths)."""

    def strength(node):
        return (risk(node) - sum(map(risk, node.leaves()))) / (len(node.leaves()) - 1) / root.n

    alpha, sequence = 0, []
    while True:
        root.prune_downward(lambda node, alpha=alpha: strength(node) <= alpha + 1e-12)
        weakest = min((strength(node) for node in root.walk() if node.children), default=math.inf)
        if weakest > alpha + 1e-12:
            sequence.append((alpha, {leaf.path for leaf in root.leaves()}))
            alpha = weakest
        if not root.children:
            return sequence


@all_trees
@pytest.mark.parametrize("risk", ["error", "impurity"])
def test_ccp_sequence(estimator, seed, risk):
    *_, model, grown, root = setting(
        estimator, seed, CCP(alpha=0.01, risk=risk), gaps=0.1 * (seed % 2)
    )

    expected = weakest_links(
        root, lambda n: n.errors if risk == "error" else n.n * grown.tree_.impurity[n.at]
    )

    assert model.pruning_sequence_.alpha.tolist() == pytest.approx([alpha for alpha, _ in expected])
    assert [leaf_paths(model.at_step(k).tree_) for k in range(len(expected))] == [
        each for _, each in expected
    ]
    assert (
        leaf_paths(model.tree_) == [each for alpha, each in expected if alpha <= 0.01 + 1e-12][-1]
    )


def row_losses(model, X, y, log_loss):
    if model.task == "regression":
        return (model.predict(X) - y) ** 2
    if log_loss:
        return -np.log(model.predict_proba(X)[np.arange(len(y)), y])
    return 1.0 * (model.predict(X) != y)


@pytest.mark.parametrize("estimator", [CARTClassifier, CARTRegressor])
@pytest.mark.parametrize(
    ("method", "rule"), [(CCP, "min"), (CCP, "1se"), (partial(CCPShrink, shrinkage=5), "min")]
)
def test_ccp_cross_validation_is_refitting_at_each_alpha(estimator, seed, method, rule):
    X, y = mixed(seed, 45, 0 if estimator is CARTRegressor else 2)
    model = estimator(max_depth=3, prune=method(folds=3, rule=rule)).fit(X, y)
    sequence = model.pruning_sequence_
    splitter = Splitter(45, None if estimator is CARTRegressor else y)
    alphas = [*np.sqrt(sequence.alpha[:-1].to_numpy() * sequence.alpha[1:].to_numpy()), 1e9]

    losses = np.zeros((len(alphas), 45))
    for train, test in splitter.folds(3, np.random.default_rng(0)):
        for step, alpha in enumerate(alphas):
            inner = estimator(max_depth=3, prune=method(alpha=alpha)).fit(X.iloc[train], y[train])
            losses[step, test] = row_losses(inner, X.iloc[test], y[test], method is not CCP)

    errors, spreads = losses.mean(axis=1), losses.std(axis=1) / math.sqrt(45)
    assert sequence.estimated_error.tolist() == pytest.approx(errors)
    assert sequence.standard_error.tolist() == pytest.approx(spreads)
    best = np.flatnonzero(errors <= errors.min() + 1e-12)[-1]
    limit = errors[best] + (spreads[best] if rule == "1se" else 0)
    assert sequence.chosen.idxmax() == np.flatnonzero(errors <= limit + 1e-12)[-1]


@all_trees
def test_ccp_by_a_validation_part(estimator, seed):
    X, y, model, *_ = setting(estimator, seed, CCP(select="validation", validation_rows=HELD_ROWS))
    sequence = model.pruning_sequence_

    errors = [
        row_losses(model.at_step(k), X.iloc[HELD], y[HELD], False).mean() for k in sequence.step
    ]

    assert sequence.estimated_error.tolist() == pytest.approx(errors)
    assert errors[sequence.chosen.idxmax()] == min(errors)


@all_trees
def test_shrinkage(estimator, seed):
    tree = setting(estimator, seed, CCPShrink(alpha=0.005, shrinkage=7))[2].tree_

    def check(node, raw_above, shrunk_above, n_above):
        raw = tree.value[node] / (1 if tree.schema.is_regression else tree.weight[node] or 1)
        raw = raw if tree.weight[node] else raw_above
        shrunk = shrunk_above + (raw - raw_above) / (1 + 7 / n_above)
        assert tree.estimate[node] == pytest.approx(shrunk)
        for child in tree.children(node):
            check(child, raw, shrunk, tree.weight[node])

    check(0, 0, 0, math.inf)


def test_regression_path_is_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(300, 4)).astype(np.float32)
    y = X[:, 0] * X[:, 1] + rng.normal(size=300)

    sequence = CARTRegressor(min_samples_leaf=5, prune=CCP(alpha=0)).fit(X, y).pruning_sequence_

    path = DecisionTreeRegressor(min_samples_leaf=5).cost_complexity_pruning_path(X, y)
    assert sequence.alpha.tolist() == pytest.approx(path.ccp_alphas)
    assert sequence.train_error.tolist() == pytest.approx(path.impurities)


def test_the_shrinkage_with_the_least_held_out_loss_is_chosen(seed):
    X, y = mixed(seed, 60 * 3**seed)

    def sequence(shrinkage):
        return CARTClassifier(prune=CCPShrink(shrinkage=shrinkage)).fit(X, y).pruning_sequence_

    best = min(map(sequence, (10, 2, 50, 250)), key=lambda each: each.estimated_error.min())
    pd.testing.assert_frame_equal(sequence(None), best)
