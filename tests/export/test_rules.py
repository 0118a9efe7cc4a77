import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from dtexp import CARTClassifier
from dtexp.export.rules import Sample, rules_table


def rules_of(X, y, **settings):
    model = CARTClassifier(prune="none", **settings).fit(X, y)
    return rules_table(model.tree_, None, 1, {"train": Sample(model.encode(X), np.array(y))})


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
