from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from dtexp import CARTClassifier, CARTRegressor
from dtexp.export import rules as limits
from dtexp.export.conditions import Condition
from dtexp.export.rates import Sample
from dtexp.export.rules import left_out_notice, rules_table
from dtexp.model.decision import Decision
from dtexp.tree import Feature
from tests.tables import cities


def of_class_1(estimator):
    return replace(estimator.model_, decision=Decision(positive=1))


def rules_of(X, y, **settings):
    model = CARTClassifier(prune="none", **settings).fit(X, y)
    return rules_table(of_class_1(model), {"train": Sample(model.model_.encode(X), np.array(y))})


def test_conditions_on_one_column_are_merged():
    ages = pd.DataFrame({"age": [10, 11, 13, 29, 31, 40]})

    assert rules_of(ages, [0, 0, 1, 1, 0, 0]).rule.tolist() == [
        "age ≤ 12",
        "12 < age ≤ 30",
        "age > 30",
    ]


def test_counts_are_of_real_rows_whatever_the_class_weights():
    rule = rules_of(
        pd.DataFrame({"x": [0] * 10 + [1] * 10}), [0] * 17 + [1] * 3, class_weight={1: 5}
    ).iloc[1]

    assert (rule.prediction, rule.train_rows, rule.train_coverage) == (1, 10, 0.5)
    assert (rule.train_positive_rate, rule.train_lift) == pytest.approx((0.3, 2))
    expected = binomtest(3, 10).proportion_ci(method="wilson")
    assert (rule.train_positive_rate_low, rule.train_positive_rate_high) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("missing", "first_rule", "routes", "rows"),
    [
        ("side", "x ≤ 5 or missing", ["x: here", "x: elsewhere"], [5, 3]),
        ("fractional", "x ≤ 5", ["x: 0.5 of the row comes here"] * 2, [4, 4]),
    ],
)
def test_the_route_of_gaps_is_stated(missing, first_rule, routes, rows):
    X = pd.DataFrame({"x": [1, 2, 3, 7, 8, 9, np.nan, np.nan]})

    rules = rules_of(X, [0, 0, 0, 1, 1, 1, 0, 0], missing=missing, max_depth=1)

    assert (rules.rule[0], rules.gaps.tolist(), rules.train_rows.tolist()) == (
        first_rule,
        routes,
        rows,
    )


def test_rates_follow_the_weights_and_intervals_the_evidence():
    X, y = pd.DataFrame({"x": [0] * 14 + [1] * 16}), np.array([1] * 10 + [0] * 20)
    weights = np.where(y, 1, 10.0)  # goods were sampled at a tenth
    model = CARTClassifier(prune="none").fit(X, y, weights)

    counted, relative = (
        rules_table(
            of_class_1(model), {"train": Sample(model.model_.encode(X), y, weights, counts)}
        ).iloc[0]
        for counts in (True, False)
    )

    assert (counted.train_rows, counted.train_weight) == (14, 50)
    assert (
        counted.train_positive_rate,
        counted.train_coverage,
        counted.train_lift,
    ) == pytest.approx((0.2, 50 / 210, 0.2 / (10 / 210)))
    assert counted.train_positive_rate_high == pytest.approx(
        binomtest(10, 50).proportion_ci(method="wilson").high
    )
    assert relative.train_positive_rate_high > 0.5


def test_past_the_limit_the_largest_rules_stay_even_if_they_tie(monkeypatch):
    monkeypatch.setattr(limits, "MOST_RULES", 50)
    x = np.r_[np.arange(80), 70, 70]
    model = CARTRegressor(prune="none").fit(x[:, None], x).model_

    rules = rules_table(model, {})

    assert rules.prediction.tolist() == [*range(49), 70]
    assert left_out_notice(model, len(rules)) == ["The rules are the 50 largest; 30 are left out."]


@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_rule_lists_just_the_levels_that_reach_its_leaf(n_classes):
    X, y = cities(0, 3000, 60, effect=1.5, n_classes=n_classes)
    model = CARTClassifier().fit(X[["city"]], y)

    rules = rules_table(model.model_, {})

    by_leaf = X.city.groupby(model.apply(X[["city"]])).agg(set)
    listed = rules.set_index("leaf").rule.str.findall(r"c\d+").map(set)
    assert listed[listed.map(len) > 0].to_dict() == by_leaf.to_dict()


@pytest.mark.parametrize(
    ("low", "high", "words"),
    [
        (5.5, np.inf, "n ≥ 6"),
        (0, np.inf, "n ≥ 1"),
        (-np.inf, -2.5, "n ≤ -3"),
        (2.5, 5.5, "3 ≤ n ≤ 5"),
        (10, 11.5, "n = 11"),
        (2100, 3900, "2100 < n ≤ 3900"),
        (5.2, 5.7, "5.2 < n ≤ 5.7"),
    ],
)
def test_a_range_of_whole_numbers_reads_as_such(low, high, words):
    assert Condition(Feature("n"), "no", low, high).text(whole=["n"]) == words
