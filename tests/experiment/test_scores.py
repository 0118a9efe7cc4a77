"""Scores against scikit-learn's and scipy's."""

import numpy as np
import pytest
from scipy.stats import ks_2samp
from sklearn import metrics

from dtexp.analysis.performance import lift_table
from dtexp.experiment.scores import Predictions, score
from dtexp.model.decision import Decision


@pytest.mark.parametrize("n_classes", [2, 4])
def test_class_scores(n_classes):
    rng = np.random.default_rng(n_classes)
    probabilities = rng.dirichlet(np.ones(n_classes), 12)[rng.integers(12, size=200)]  # with ties
    truth = rng.integers(n_classes, size=200)
    predicted = probabilities.argmax(axis=1)
    w = rng.integers(1, 4, 200)
    ranked = probabilities[:, 1] if n_classes == 2 else probabilities

    found = score(
        Predictions(truth, predicted, probabilities, w),
        Decision(None, 1 if n_classes == 2 else None),
    )

    expected = {
        "accuracy": metrics.accuracy_score(truth, predicted, sample_weight=w),
        "balanced_accuracy": metrics.balanced_accuracy_score(truth, predicted, sample_weight=w),
        "f1_macro": metrics.f1_score(truth, predicted, average="macro", sample_weight=w),
        "roc_auc": metrics.roc_auc_score(truth, ranked, multi_class="ovr", sample_weight=w),
        "log_loss": metrics.log_loss(truth, probabilities, sample_weight=w),
        "brier": metrics.brier_score_loss(truth, ranked, sample_weight=w),
    }
    if n_classes == 2:
        expected["ks"] = ks_2samp(
            *(np.repeat(ranked, w * (truth == label)) for label in (0, 1))
        ).statistic
        expected["average_precision"] = metrics.average_precision_score(
            truth, ranked, sample_weight=w
        )
    assert found == pytest.approx(expected)


def test_regression_scores():
    truth, predicted, w = np.random.default_rng(0).random((3, 50))

    assert score(Predictions(truth, predicted, None, w), Decision()) == pytest.approx(
        {
            "rmse": metrics.root_mean_squared_error(truth, predicted, sample_weight=w),
            "mae": metrics.mean_absolute_error(truth, predicted, sample_weight=w),
            "r2": metrics.r2_score(truth, predicted, sample_weight=w),
        }
    )


def test_cost_and_lift():
    risk = np.repeat([0.8, 0.1], [5, 15])
    truth = np.array([1] * 4 + [0] + [1] + [0] * 14)
    predictions = Predictions(
        truth, (risk > 0.5) * 1, np.column_stack([1 - risk, risk]), np.ones(20)
    )

    assert score(predictions, Decision(((0, 1), (5, 0)), 1))["cost"] == (1 + 5) / 20
    bands = lift_table(predictions, 1)
    assert [*bands["rows"], *bands["lift"]] == pytest.approx([5, 15, 3.2, 4 / 15])
    assert bands["mean_probability"] == pytest.approx(np.unique(risk)[::-1])
