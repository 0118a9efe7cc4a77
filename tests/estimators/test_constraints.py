"""What a risk committee asks for holds in every learner, alone and together."""

from functools import partial
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import dtexp
from dtexp import DtexpError
from dtexp.tree.splits import CODE_EDGE
from tests.tables import assert_same_tree, cities, mixed

pytestmark = pytest.mark.filterwarnings("ignore::dtexp.DtexpNotice")

FIXED = {"n_estimators": 15, "learning_rate": 0.3, "max_depth": 4, "min_samples_leaf": 3}
TREES = {
    "cart": dtexp.CARTClassifier,
    "unpruned": partial(dtexp.CARTClassifier, prune="none"),
    "fractional": partial(dtexp.CARTClassifier, prune="rep", missing="fractional"),
    "ratio": partial(dtexp.CARTClassifier, prune="pep", criterion="gain_ratio"),
    "multiway": partial(dtexp.CARTClassifier, prune="none", categorical="multiway"),
    "c45": dtexp.C45Classifier,
    "regression": partial(dtexp.CARTRegressor, prune="none"),
    "distilled": dtexp.DistilledClassifier,
    "distilled regression": dtexp.DistilledRegressor,
}
LEARNERS = TREES | {
    "forest": partial(dtexp.ForestClassifier, n_estimators=8),
    "votes": partial(dtexp.ForestClassifier, n_estimators=8, voting="hard"),
    "gbdt": partial(dtexp.GBDTClassifier, **FIXED),
    "chosen gbdt": dtexp.GBDTClassifier,
    "huber": partial(dtexp.GBDTRegressor, loss="huber", **FIXED),
    "scorecard": dtexp.ScorecardClassifier,
    "rules": dtexp.RuleListClassifier,
}
each_learner = pytest.mark.parametrize("name", LEARNERS)
each_tree = pytest.mark.parametrize("name", TREES)


def loans(seed, name="", n_rows=500):
    """Risk goes in waves with `real`, so a free model is not monotone. -1 and 99 are codes."""
    rng = np.random.default_rng(seed)
    X, _ = mixed(seed, n_rows, gaps=0.06)
    X["age"] = rng.choice([-1, 99, 0], n_rows, p=[0.15, 0.15, 0.7]).astype(float)
    X["age"] = X.age.where(X.age != 0, rng.integers(18, 70, n_rows))
    X["city"] = rng.choice([f"c{at}" for at in range(30)], n_rows)
    signal = X.real.fillna(0) + 1.5 * np.sin(4 * X.real.fillna(1)) + X.colour.isin(["b", "d"])
    signal += X.age.map({-1: -2.0, 99: 3.0}).fillna((44 - X.age) / 15) + rng.normal(size=n_rows)
    signal += 1.5 * (X.city < "c17")
    is_regression = "regression" in name or name == "huber"
    return X, (signal if is_regression else signal > 1.8).to_numpy()


def risk(model, X):
    return model.predict_proba(X)[:, 1] if hasattr(model, "classes_") else model.predict(X)


def thresholds(model, column):
    forks = [tree.fork(node) for tree in model.trees for node in tree.internal_nodes]
    own = (fork.question for fork in forks if model.schema.names[fork.question.feature] == column)
    return [edge for question in own for edge in question.edges if abs(edge) < CODE_EDGE]


def steps_along(model, X, column, grid):
    return np.diff([risk(model, X.assign(**{column: value})) for value in grid], axis=0)


@each_learner
@pytest.mark.parametrize("seed", range(2))
def test_predictions_are_monotone_for_any_row(name, seed):
    X, y = loans(seed, name)
    asked = {"monotone": {"real": 1, "age": -1}, "special": {"age": [-1, 99]}}
    model = LEARNERS[name](**asked, **{"min_samples_leaf": 4} if seed else {}).fit(X, y)
    rows = loans(seed + 9)[0]
    rows = rows.mask(np.random.default_rng(0).random(rows.shape) < 0.15).replace({"a": "new"})

    assert steps_along(model, rows, "real", np.linspace(-4, 4, 60)).min() >= -1e-12
    assert steps_along(model, rows, "age", [-5, *range(15, 75, 2), 200]).max() <= 1e-12
    assert roc_auc_score(y > np.median(y) if y.dtype != bool else y, risk(model, X)) > 0.7


@each_learner
def test_without_the_constraint_they_are_not(name):
    X, y = loans(0, name, 1500)
    X = X[["real"]]

    assert steps_along(LEARNERS[name]().fit(X, y), X[:1], "real", np.linspace(-3, 3, 40)).min() < 0


@pytest.mark.parametrize("name", ["cart", "c45", "distilled"])
def test_every_tree_of_the_sequence_is_monotone(name):
    X, y = loans(3)
    model = TREES[name](monotone={"real": 1}).fit(X, y)

    for step in model.pruning_sequence_.step[::2]:
        assert (
            steps_along(model.at_step(step), X[:80], "real", np.linspace(-3, 3, 25)).min() > -1e-12
        )


def test_a_monotone_trees_estimates_are_its_true_rates_whatever_the_threads():
    X, y = cities(0, 60_000, 5, 1.0)
    fit = partial(dtexp.CARTClassifier, prune="none", monotone={"x0": 1, "x1": -1}, max_depth=9)
    one, two = fit().fit(X, y), fit(n_jobs=2).fit(X, y)

    assert_same_tree(one.tree_, two.tree_)
    rates = pd.Series(y).groupby(one.apply(X)).transform("mean")
    assert risk(one, X) == pytest.approx(rates.to_numpy())
    assert steps_along(two, X[:300], "x1", np.linspace(-3, 3, 30)).max() <= 1e-12


@pytest.mark.parametrize("name", ["cart", "gbdt", "scorecard", "rules", "distilled"])
def test_the_direction_is_of_the_positive_class_whatever_the_declared_order(name):
    X, y = loans(0)
    labels = pd.Series(pd.Categorical(np.where(y, "bad", "good"), ["good", "bad"]))
    grid = np.linspace(-3, 3, 20)

    for_bad = LEARNERS[name](monotone={"real": 1}, positive="bad").fit(X, labels)
    for_good = LEARNERS[name](monotone={"real": -1}).fit(X, labels)

    for steps in (steps_along(each, X, "real", grid) for each in (for_bad, for_good)):
        assert steps.min() < 0 and steps.max() <= 1e-12


@each_learner
def test_thresholds_are_round_and_the_counts_true(name):
    X, y = loans(1, name)
    asked = {"round": {"real": 0.1, "age": 5}, "special": {"age": [-1, 99]}}
    model = LEARNERS[name](**asked).fit(X, y).model_

    assert thresholds(model, "real") or thresholds(model, "age")
    assert all(edge == round(edge, 1) for edge in thresholds(model, "real"))
    assert all(edge % 5 == 0 for edge in thresholds(model, "age"))
    if model.is_one_tree and name not in ("fractional", "c45"):
        table = dtexp.rules(model, X, y)
        assert table.rows.tolist() == [model.tree.cases_at(leaf).sum() for leaf in table.leaf]


def test_bins_are_round_too_and_keep_codes_apart():
    X, y = loans(0)
    model = dtexp.ID3Classifier(round={"age": 10}, special={"age": [-1, 99]}).fit(X[["age"]], y)

    assert {edge % 10 for edge in thresholds(model.model_, "age")} == {0}
    assert risk(model, pd.DataFrame({"age": [-1, 99]})).tolist() == pytest.approx(
        [y[X.age == code].mean() for code in (-1, 99)]
    )


def test_a_value_at_a_multiple_stays_below_it():
    X = pd.DataFrame({"x": [0.1, 0.2, 0.3, 0.1 + 0.2, 0.4, 0.7]})
    model = dtexp.CARTClassifier(round={"x": 0.1}, prune="none").fit(X, [0, 0, 0, 1, 1, 1])

    assert thresholds(model.model_, "x") == [0.3]


@pytest.mark.parametrize("name", [*TREES, "scorecard", "rules"])
@pytest.mark.parametrize("share", [0.03, 0.12])
def test_no_leaf_has_less_than_its_share_of_the_rows(name, share):
    X, y = loans(2, name)
    weights = np.random.default_rng(0).integers(1, 4, len(X))
    model = LEARNERS[name](min_samples_leaf=share).fit(X, y, sample_weight=weights)

    coverage = dtexp.rules(model, X, y, weights).coverage.dropna()

    assert len(coverage) > 1
    assert coverage[coverage > 0 if name in ("c45", "multiway") else slice(None)].min() >= share


@each_tree
@pytest.mark.parametrize("budget", [2, 7])
def test_the_budget_and_the_first_split_hold_at_every_step(name, budget):
    X, y = loans(4, name)
    model = TREES[name](max_leaves=budget, first_split="age").fit(X, y)

    for step in model.pruning_sequence_.step:
        tree = model.at_step(step).tree_
        assert 2 <= tree.n_leaves <= budget
        assert tree.schema.names[tree.fork(0).question.feature] == "age"
    assert "first_split" in dtexp.explain(model, X, y)


@pytest.mark.parametrize("prune", ["ccp_shrink", "ccp", "rep", "pep", "ebp", "mep"])
@pytest.mark.parametrize("seed", range(4))
def test_no_pruner_removes_the_first_split(prune, seed, tmp_path):
    X, y = mixed(seed, 300)
    y = np.random.default_rng(0).permutation(y) if seed else y

    dtexp.CARTClassifier(first_split="flag", prune=prune).fit(X, y).save(tmp_path / "m.json")

    model = dtexp.load(tmp_path / "m.json")
    assert model.tree_.fork(0).question.feature == 3
    assert model.pruning_sequence_.leaves.is_unique


@pytest.mark.parametrize(("categorical", "seed"), product(["subset", "multiway"], range(4)))
def test_a_budget_keeps_the_best_of_all_subtrees(categorical, seed):
    X, y = mixed(seed, 120)
    fit = partial(dtexp.CARTClassifier, prune="none", max_depth=3, categorical=categorical)
    whole = fit().fit(X, y).tree_

    def subtrees(node):
        found = [(1, whole.weight[node] * whole.impurity[node])]
        if not whole.is_leaf[node]:
            found += [
                np.sum(each, axis=0) for each in product(*map(subtrees, whole.children(node)))
            ]
        return found

    for budget in range(5, 9):
        tree = fit(max_leaves=budget).fit(X, y).tree_
        best = min(cost for size, cost in subtrees(0) if size <= budget)
        assert (tree.weight * tree.impurity)[tree.is_leaf].sum() == pytest.approx(best)


@pytest.mark.parametrize("seed", range(10))
def test_each_code_takes_its_own_best_side_of_a_cut(seed):
    rng, codes = np.random.default_rng(seed), [-9, 3, 999]
    x = rng.choice([*codes, 0, 1, 2, 4, 5, 6], 200)
    y = rng.normal(size=200) + pd.Series(x).map({each: rng.normal() for each in sorted(set(x))})
    lefts = (
        np.isin(x, [*some, *(each for each in (0, 1, 2, 4, 5, 6) if each <= cut)])
        for cut, size in product(range(-1, 7), range(4))
        for some in combinations(codes, size)
    )
    least = min(((y - y.groupby(left).transform("mean")) ** 2).sum() for left in lefts)

    model = dtexp.CARTRegressor(max_depth=1, prune="none", special={"x0": codes}).fit(x[:, None], y)

    assert ((y - model.predict(x[:, None])) ** 2).sum() == pytest.approx(least)


@each_learner
def test_a_codes_number_means_nothing(name):
    X, y = loans(5, name)
    moved = X.assign(age=X.age.replace({-1: 30.5, 99: 40.5}))

    first = LEARNERS[name](special={"age": [-1, 99]}).fit(X, y)
    second = LEARNERS[name](special={"age": [30.5, 40.5]}).fit(moved, y)

    assert risk(first, X) == pytest.approx(risk(second, moved))


def test_rules_name_the_codes_that_pass_and_those_that_only_seem_to():
    X = pd.DataFrame({"x": [-9, 1, 2, 8, 9, 99] * 5})
    model = dtexp.CARTClassifier(special={"x": [-9, 99]}, prune="none").fit(
        X, [1, 0, 0, 1, 1, 0] * 5
    )

    assert dtexp.rules(model).rule.tolist() == [
        "(x ≤ 5 except -9) or x = 99",
        "(x > 5 except 99) or x = -9",
    ]


@pytest.mark.parametrize(("trained", "scored"), product(["float32", "float64"], repeat=2))
def test_a_code_is_known_in_either_precision_and_an_unmet_one_is_a_gap(trained, scored):
    X = pd.DataFrame({"x": [-999.9, 1, 2, 8, 9, np.nan] * 12})
    special = {"x": [-999.9, 5000]}
    model = dtexp.CARTClassifier(special=special, prune="none")
    model.fit(X.astype(trained), [1, 0, 0, 1, 1, 0] * 12)

    new = pd.DataFrame({"x": [-999.9, -999, 5000, 5001]}).astype(scored)
    assert model.predict(new).tolist() == [1, 0, 0, 1]


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (dtexp.CARTClassifier(monotone={"reel": 1}), "algo.monotone: Unknown column 'reel'"),
        (dtexp.CARTClassifier(monotone={"colour": 1}), "'colour' must be a column of numbers"),
        (dtexp.CARTClassifier(monotone={"real": 2}), "monotone=.* is not valid"),
        (dtexp.CARTClassifier(monotone={"real": 1}, missing="surrogate"), "cannot hold"),
        (dtexp.ID3Classifier(monotone={"real": 1}), "discretise=none"),
        (dtexp.ScorecardClassifier(round={"count": 5}), "runs from 0 to 4, so no multiple of 5"),
        (dtexp.CARTClassifier(round={"real": 0}), "round=.* is not valid"),
        (dtexp.CARTClassifier(special={"age": ["n/a"]}), "go in dataset.missing"),
        (dtexp.CARTClassifier(first_split="age", max_leaves=1), "needs room"),
        (dtexp.CARTClassifier(first_split="flag", min_samples_leaf=0.499), "no split on 'flag'"),
        (dtexp.C45Classifier(first_split="colour", max_leaves=3), "no split on 'colour'"),
        (
            dtexp.DistilledClassifier(first_split="flag", min_samples_leaf=0.499),
            "no split on 'flag'",
        ),
        (dtexp.CARTClassifier(min_samples_leaf=0.6), "two branches cannot both"),
        (dtexp.CARTClassifier(min_samples_leaf=0.1, class_weight="balanced"), "cost_matrix"),
        (dtexp.RuleListClassifier(positive="yes"), "Unknown class 'yes'"),
    ],
)
def test_what_cannot_hold_is_refused(model, message):
    X, y = loans(0, n_rows=501)

    with pytest.raises(DtexpError, match=message):
        model.fit(X, y)


def test_monotone_needs_two_classes():
    with pytest.raises(DtexpError, match="needs two classes"):
        dtexp.GBDTClassifier(monotone={"real": 1}).fit(*mixed(0, n_classes=3))


@pytest.mark.parametrize("name", ["unpruned", "c45", "distilled", "scorecard", "rules"])
@pytest.mark.parametrize("step", [None, {"x": 0.1}])
def test_float32_cells_meet_the_conditions_that_are_printed(name, step):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.random(900).round(1)})
    y = rng.random(900) < X.x

    tables = [
        dtexp.rules(LEARNERS[name](round=step).fit(X.astype(dtype), y), X, y)
        for dtype in ("float64", "float32")
    ]

    assert tables[0].rows.equals(tables[1].rows)
    if step or name != "unpruned":  # whose midpoints lie between the cells' own values
        assert tables[0].iloc[:, 1].equals(tables[1].iloc[:, 1])


def test_monotone_columns_cost_a_taught_tree_little():
    rng, losses = np.random.default_rng(0), []
    X = pd.DataFrame(rng.normal(size=(8000, 4)), columns=list("abcd"))
    y = rng.logistic(size=8000) < X @ [1.1, 1, 1, 1]

    for monotone in (None, {"a": 1}):
        model = dtexp.DistilledClassifier(monotone=monotone).fit(X[:2000], y[:2000])
        losses.append(1 - roc_auc_score(y[2000:], risk(model, X[2000:])))

    assert losses[1] < losses[0] + 0.02


def test_a_rule_gives_one_route_for_the_gaps_of_a_column_with_codes():
    X, y = loans(0)
    X["age"] = X.age.mask(np.arange(len(X)) % 9 == 0)
    model = dtexp.CARTClassifier(special={"age": [-1, 99]}, prune="none").fit(X[["age"]], y)

    routes = dtexp.rules(model).set_index("leaf").gaps

    assert set(routes) == {"age: here", "age: elsewhere"}
    assert routes[routes == "age: here"].index.tolist() == model.apply(X[["age"]][:1]).tolist()


def test_vast_numbers_are_amounts_to_a_plain_tree_and_refused_elsewhere():
    X, y = pd.DataFrame({"x": [-1.5e300, -1e300, 1e300, 1.5e300]}), [0, 1, 0, 1]
    model = dtexp.CARTClassifier(prune="none").fit(X, y)

    assert model.predict(X).tolist() == y
    assert dtexp.rules(model).rule[2] == "0 < x ≤ 1.25e+300"
    for other in (dtexp.CARTClassifier(monotone={"x": 1}), dtexp.ScorecardClassifier()):
        with pytest.raises(DtexpError, match="beyond ±1e"):
            other.fit(X, y)
