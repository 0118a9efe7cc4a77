"""The taught tree, the scorecard and the rule list, against figures worked out from their rows."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, r2_score, roc_auc_score

import dtexp
from dtexp import (
    CARTClassifier,
    CARTRegressor,
    DistilledClassifier,
    DistilledRegressor,
    DtexpError,
    DtexpNotice,
    GBDTClassifier,
    RuleListClassifier,
    ScorecardClassifier,
)
from dtexp.grow.plain_cuts import _roundest
from tests.tables import cities, mixed

READABLE = [DistilledClassifier, ScorecardClassifier, RuleListClassifier]
quiet = pytest.mark.filterwarnings("ignore::dtexp.DtexpNotice")


@quiet
@pytest.mark.parametrize("learner", [*READABLE, GBDTClassifier])
def test_on_pure_noise_it_scores_a_half_and_stays_small(learner):
    scores, sizes = [], []
    for seed in range(8):
        X, y = mixed(seed, 4600, gaps=0.05)
        y = np.random.default_rng(seed).random(len(y)) < 0.3
        model = learner().fit(X[:600], y[:600])
        scores.append(roc_auc_score(y[600:], model.predict_proba(X[600:])[:, 1]))
        sizes.append(model.n_estimators_ if learner is GBDTClassifier else model.model_.n_leaves)

    assert np.mean(scores) == pytest.approx(0.5, abs=0.01)
    assert np.median(sizes) <= (30 if learner is GBDTClassifier else 1)


@pytest.mark.parametrize("learner", READABLE)
def test_a_constant_model_says_why_and_can_be_stored(learner, tmp_path):
    X, y = pd.DataFrame({"x": [1.0] * 40}), [0, 0, 0, 1] * 10

    with pytest.warns(DtexpNotice, match="no better than chance"):
        learner().fit(X, y).save(tmp_path / "m.json")

    loaded = dtexp.load(tmp_path / "m.json")
    assert loaded.predict_proba(X)[0, 1] == pytest.approx(0.25, abs=0.01)
    assert len(dtexp.rules(loaded, X, y)) == (2 if learner is ScorecardClassifier else 1)


@pytest.mark.parametrize("learner", [*READABLE, GBDTClassifier])
def test_rows_without_weight_and_threads_change_nothing(learner):
    X, y = mixed(0, 400, gaps=0.1)
    is_kept = np.arange(400) % 4 > 0

    masked = learner(n_jobs=2).fit(X, np.where(is_kept, y, 1 - y), sample_weight=1.0 * is_kept)
    dropped = learner().fit(X[is_kept], y[is_kept])

    assert masked.predict_proba(X) == pytest.approx(dropped.predict_proba(X))


def test_the_roundest_number_of_a_range():
    low, high = np.array([[3850, 0.26, 25, -0.4, 1e-9, -1290], [4100, 0.31, 26, 0.7, 3e-9, -1210]])

    assert _roundest(low, high, (low + high) / 2).tolist() == [4000, 0.3, 25, 0, 2e-9, -1250]


@pytest.mark.parametrize("n_classes", [0, 2, 3, 6])
def test_a_taught_tree_shows_real_rows_at_every_size(n_classes):
    X, y = mixed(1, 300, n_classes, gaps=0.1)
    model = (DistilledClassifier if n_classes else DistilledRegressor)().fit(X, y)
    sequence = model.pruning_sequence_

    assert sequence.leaves.tolist() == list(range(16, 0, -1))
    assert sequence.taught_cost.is_monotonic_increasing
    for step in sequence.step:
        tree, leaves = model.at_step(step).tree_, model.at_step(step).apply(X)
        assert set(leaves) == set(np.flatnonzero(tree.is_leaf))
        for leaf, own in pd.Series(y).groupby(leaves):
            expected = np.bincount(own, minlength=n_classes) if n_classes else [own.mean()]
            assert tree.value[leaf] == pytest.approx(expected)


def test_a_taught_tree_of_many_classes_and_levels_is_stored_whole(tmp_path):
    X, y = cities(0, 1200, 40, 2.0, n_classes=34)
    model = DistilledClassifier().fit(X, y)
    model.save(tmp_path / "m.json")

    small = dtexp.Model.load(tmp_path / "m.json").with_leaves(5)

    assert small.predict_proba(X) == pytest.approx(model.model_.with_leaves(5).predict_proba(X))
    assert (
        dtexp.rules(small, X, y).rows.tolist()
        == small.tree.weight[dtexp.rules(small).leaf].tolist()
    )


def test_a_taught_tree_beats_cart_of_its_size():
    gains = []
    for seed in range(4):
        X, y = mixed(seed, 5300)
        _, number = mixed(seed, 5300, 0)
        taught, cart = (
            each(max_leaves=8).fit(X[:300], y[:300]).predict_proba(X[300:])[:, 1]
            for each in (DistilledClassifier, CARTClassifier)
        )
        fits = (
            each(max_leaves=8).fit(X[:300], number[:300])
            for each in (DistilledRegressor, CARTRegressor)
        )
        r2 = [r2_score(number[300:], each.predict(X[300:])) for each in fits]
        gains.append([log_loss(y[300:], cart) - log_loss(y[300:], taught), r2[0] - r2[1]])

    assert (np.mean(gains, axis=0) > 0.005).all()


def test_its_worked_solution_says_what_was_taught():
    X, y = mixed(0, 200)

    text = dtexp.explain(DistilledClassifier(max_leaves=4).fit(X, y), X, y)

    assert "The gains are on taught rows" in text
    assert "200 cases (0: 100, 1: 100)" in text
    assert text.count("Split on") == 3


def meets(X, words):
    """Reads a printed condition as a person would."""
    words = words.removeprefix("(").removesuffix(")")
    first, *others = words.split(" or ")
    name = next(each for each in X.columns if each in first.split())
    cells, is_met = X[name], X[name].isna() & ("missing" in others)
    if " is " in first:
        return cells.notna() if "not" in first else cells.isna()
    if " in " in first or " = " in first:
        return is_met | cells.isin(first.split(" ", 2)[2].strip("{}").split(", "))
    return is_met | X.eval(first.replace("≤", "<=").replace(name, f"`{name}`"))


@pytest.mark.parametrize(("positive", "seed"), [(1, 0), (0, 1)])
def test_a_scorecard_adds_up_by_hand(positive, seed):
    X, y = mixed(seed, 1500, gaps=0.1)
    X["flag"] = X.flag.fillna("on")
    scale = {"base_score": 500, "base_odds": 20, "points_to_double": 40}
    model = ScorecardClassifier(positive=positive, **scale).fit(X, y)
    table, new = dtexp.rules(model), mixed(7, 300, gaps=0.2)[0]
    lines = table[1:-1]

    by_hand = table.points[0] + sum(
        each.points * meets(new, each.range) for each in lines.itertuples()
    )

    assert model.points(new).tolist() == by_hand.tolist()
    odds = 20 * 2 ** ((by_hand - 500) / 40)
    assert model.predict_proba(new)[:, positive] == pytest.approx(1 / (1 + odds.to_numpy()))
    assert model.predict_proba(X)[:, 1].mean() == pytest.approx(y.mean(), abs=0.01)
    for line in lines.itertuples():
        hits = (y == positive)[meets(X, line.range)]
        bad, good = hits.sum() / (y == positive).sum(), (~hits).sum() / (y != positive).sum()
        assert (line.train_rows, line.train_positive_rate) == pytest.approx(
            (len(hits), hits.mean())
        )
        if 0 < hits.mean() < 1:
            assert line.train_iv == pytest.approx((good - bad) * np.log(good / bad))


def test_a_scorecard_finds_the_true_points_and_leaves_out_noise():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"age": rng.integers(18, 70, 20_000), "home": rng.choice(list("abc"), 20_000)})
    y = rng.logistic(size=len(X)) < np.log(2) * (2 * (X.age <= 30) + (X.home == "b")) - 2

    table = dtexp.rules(
        ScorecardClassifier(max_lines=4).fit(X.assign(noise=rng.normal(size=len(X))), y)
    )

    assert table.range[1:-1].tolist() == ["age ≤ 30", "age > 30", "home in {a, c}", "home = b"]
    fitted = LogisticRegression(C=1e6).fit(np.column_stack([X.age > 30, X.home == "b"]), y).coef_[0]
    assert np.diff(table.points[1:-1])[::2] == pytest.approx(-20 / np.log(2) * fitted, rel=0.07)


@pytest.mark.parametrize("budget", [2, 3, 9, 14])
def test_a_scorecard_keeps_to_its_lines(budget):
    model = ScorecardClassifier(max_lines=budget).fit(*mixed(0, 2000, gaps=0.1))

    assert budget - 1 <= len(dtexp.rules(model)) - 2 == model.model_.n_leaves <= budget


@pytest.mark.parametrize("n_codes", [1, 2, 5])
def test_each_code_that_differs_has_a_line_of_its_own(n_codes):
    rng, codes = np.random.default_rng(0), [-9, 99, -7, 50.5, -8][:n_codes]
    x = np.where(rng.random(9000) < 0.6, rng.choice(codes, 9000), rng.integers(18, 70, 9000))
    effects = pd.Series(x).map(dict(zip(codes, [2.5, -2.5, 1.2, -1.2, 0], strict=False)))
    X, y = (
        pd.DataFrame({"age": x}),
        rng.logistic(size=9000) < effects.fillna(pd.Series(1.2 * (x > 40) - 0.6)),
    )

    table = dtexp.rules(ScorecardClassifier(special={"age": codes}).fit(X, y)).set_index("range")

    for code in codes:
        assert table.train_positive_rate[f"age = {code}"] == pytest.approx(y[x == code].mean())


def test_a_rule_list_is_applied_and_counted_as_it_reads():
    X, y = mixed(0, 1200, gaps=0.1)
    new, truth = mixed(1, 500, gaps=0.1)
    weights = np.random.default_rng(0).integers(1, 5, 500)
    model = RuleListClassifier(max_rules=5, max_conditions=2).fit(X, y)
    table, taken = dtexp.rules(model, new, truth, weights), np.zeros(500, bool)

    assert 3 <= len(table) <= 6 and table.p_1.is_monotonic_decreasing
    for rule in table.itertuples():
        conditions = rule.conditions.split(" and ") if rule.rule < len(table) else []
        own = ~taken & np.all([meets(new, each) for each in conditions], axis=0)
        taken |= own
        assert len(conditions) <= 2
        assert (model.apply(new) == rule.rule).tolist() == own.tolist()
        assert model.predict_proba(new[own])[:, 1] == pytest.approx(rule.p_1)
        for prefix, rows in (("", own), ("cumulative_", taken)):
            rate = np.average(truth[rows], weights=weights[rows])
            found = [
                getattr(rule, prefix + name)
                for name in ("coverage", "positive_rate", "lift", "positives_caught")
            ]
            share, overall = weights[rows].sum() / weights.sum(), np.average(truth, weights=weights)
            assert found == pytest.approx([share, rate, rate / overall, share * rate / overall])
    assert (dtexp.rules(model).train_lift[:-1] > 1).all()


def test_a_rule_list_finds_planted_rules_in_order_of_risk():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(10, size=(6000, 5)), columns=list("abcde"))
    risk = np.select([(X.a > 6) & (X.b <= 2), X.c > 8], [0.8, 0.4], 0.03)

    table = dtexp.rules(RuleListClassifier(max_rules=2).fit(X, rng.random(6000) < risk))

    assert [set(each.split(" and ")) for each in table.conditions[:2]] == [
        {"a > 6", "b ≤ 2"},
        {"c > 8"},
    ]


def test_a_gap_that_training_never_met_meets_no_condition():
    X, y = mixed(0, 600)
    model = RuleListClassifier().fit(X, y)

    assert model.apply(X[:1].mask(np.ones((1, 5), bool)))[0] == len(model.model_.trees) > 2


@pytest.mark.parametrize("learner", [ScorecardClassifier, RuleListClassifier])
def test_points_and_rules_need_two_classes(learner):
    with pytest.raises(DtexpError, match="has 3 classes"):
        learner().fit(*mixed(0, n_classes=3))


@pytest.mark.parametrize("learner", [*READABLE, GBDTClassifier])
def test_a_table_of_counts_teaches_as_its_cases_do(learner):
    X, y = mixed(0, 6000)
    cases = X[["count", "colour"]].assign(y=y)
    table = cases.value_counts().reset_index(name="n")
    features = ["count", "colour"]

    counted = learner().fit(table[features], table.y, sample_weight=table.n)
    spelt_out = learner().fit(cases[features], y)

    losses = [log_loss(y, each.predict_proba(cases[features])) for each in (counted, spelt_out)]
    assert losses[0] == pytest.approx(losses[1], abs=0.005)


def test_a_targets_unit_changes_no_taught_tree():
    X, y = mixed(0, 400, 0)

    small, large = (DistilledRegressor().fit(X, y * unit) for unit in (2.0**-30, 1.0))

    assert small.predict(X) * 2.0**30 == pytest.approx(large.predict(X))


def test_a_rule_may_decide_exactly_its_least_cases():
    X, y = np.arange(20)[:, None], np.arange(20) >= 10

    assert RuleListClassifier().fit(X, y).score(X, y) == 1


@pytest.mark.parametrize("costs", [None, {1: {0: 5}}])
def test_a_scorecard_states_the_score_at_which_its_decision_turns(costs):
    X, y = mixed(0, 3000)
    model = ScorecardClassifier(cost_matrix=costs).fit(X, y, sample_weight=np.full(3000, 2))
    table = dtexp.rules(model)

    cutoff = int(re.search(r"a score of (\d+) or less predicts 1", table.range[0])[1])

    assert (model.predict(X) == 1).tolist() == (model.points(X) <= cutoff).tolist()
    assert "train_rows" not in table and table.groupby("column").train_weight.sum().max() == 6000


def test_a_taught_tree_follows_weights_that_undo_a_sampling():
    X, y = mixed(0, 1500)
    weights = np.where(y, 1, 12.0)

    model = DistilledClassifier(max_leaves=8).fit(X, y, weights / weights.mean())

    expected = np.average(model.predict_proba(X)[:, 1], weights=weights)
    assert expected == pytest.approx(1 / 13, rel=0.06)
