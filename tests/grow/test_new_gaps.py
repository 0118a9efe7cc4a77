"""A gap in a column that had none in training is no evidence."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.base import clone
from sklearn.metrics import roc_auc_score

from dtexp import CARTClassifier, ForestClassifier, GBDTClassifier, GBDTRegressor

RNG = np.random.default_rng(0)
X = pd.DataFrame(
    {
        "late": RNG.poisson(0.4, 12_000) * 1.0,
        "grade": RNG.choice(list("abc"), 12_000, p=[0.7, 0.2, 0.1]),
        "debt": RNG.normal(size=12_000),
    }
)
RISK = expit(-5 + 1.6 * X.late + 1.2 * (X.grade == "b") + 2.5 * (X.grade == "c") + 0.8 * X.debt)
Y = RNG.random(12_000) < RISK


@pytest.mark.parametrize("n_gaps", [0, 3])
@pytest.mark.parametrize(
    "model", [CARTClassifier(), ForestClassifier(n_estimators=30), GBDTClassifier()]
)
def test_the_mean_risk_holds_and_other_columns_still_rank(model, n_gaps):
    model.fit(X.mask((X.index < n_gaps)[:, None] & [True, True, False])[:8000], Y[:8000])
    new, truth = X[8000:], Y[8000:]

    for emptied in (new.assign(late=np.nan), new.assign(grade=None), new.assign(grade="z")):
        risk = model.predict_proba(emptied)[:, 1]
        assert risk.mean() == pytest.approx(model.predict_proba(new)[:, 1].mean(), rel=0.2)
        assert roc_auc_score(truth, risk) > 0.65
    assert model.model_.schema.count_new_gaps(new.assign(late=np.nan)) == {"late": 4000}


def test_a_gap_is_shared_as_the_training_rows_were_unless_told_otherwise():
    model = CARTClassifier(prune="none")
    rows, classes = [[0]] * 8 + [[1]] * 2, [0] * 8 + [1] * 2

    assert model.fit(rows, classes).predict_proba([[np.nan]])[0, 1] == pytest.approx(0.2)
    heaviest = clone(model).set_params(new_gaps="heaviest").fit(rows, classes)
    assert heaviest.predict_proba([[np.nan]])[0, 1] == 0


def test_a_few_gaps_that_are_a_split_of_their_own_stay_one():
    table = pd.DataFrame({"x": [np.nan] * 4 + [1.0] * 996, "c": ["a"] * 996 + [None] * 4})
    y = table.isna().any(axis=1)

    assert CARTClassifier(prune="none").fit(table, y).score(table, y) == 1


def test_boosting_shares_a_gap_for_every_output():
    classes, numbers = pd.qcut(RISK, 3, labels=False), np.log(RISK)
    empty = X[:1].assign(late=np.nan, grade=None, debt=np.nan)

    model = GBDTClassifier(n_estimators=20, learning_rate=0.1, max_depth=6).fit(X, classes)

    assert model.predict_proba(empty)[0] == pytest.approx([1 / 3] * 3, abs=0.03)
    assert model.predict_proba(empty) == pytest.approx(list(model.staged_estimates(empty))[-1])
    assert GBDTRegressor().fit(X, numbers).predict(empty) == pytest.approx(numbers.mean(), abs=1e-3)
