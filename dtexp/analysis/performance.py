"""Tables of how a run's predictions and rules fare."""

from typing import Any

import numpy as np
import pandas as pd

from dtexp.data import Dataset
from dtexp.experiment.fitting import weights_of
from dtexp.experiment.job import Job
from dtexp.experiment.result import Result
from dtexp.experiment.scores import Predictions
from dtexp.experiment.standing import Standing
from dtexp.export.rates import Sample
from dtexp.jit import Array
from dtexp.model import Model
from dtexp.settings.run import METRICS

LIFT_BANDS = 10
LIKENESS = "same_root", "same_columns"


def confusion_table(predictions: Predictions, classes: list[object]) -> pd.DataFrame:
    table = pd.DataFrame(
        predictions.confusion(), columns=[f"predicted {label}" for label in classes]
    )
    table.insert(0, "actual", classes)
    return table


def class_table(predictions: Predictions, classes: list[object]) -> dict[str, Any]:
    confusion = predictions.confusion()
    right, actual, called = np.diag(confusion), confusion.sum(axis=1), confusion.sum(axis=0)
    with np.errstate(invalid="ignore"):
        scores = {
            "precision": right / called,
            "recall": right / actual,
            "f1": 2 * right / (actual + called),
        }
    return {"class": classes, "rows": actual} | scores


def lift_table(predictions: Predictions, positive: int) -> dict[str, Array]:
    """Bands of about a tenth, from the highest probability down. Tied rows stay together."""
    probabilities, hits, misses = predictions.ranking(positive)
    rows = hits + misses
    ends = np.unique(
        np.searchsorted(rows, rows[-1] * np.arange(1, LIFT_BANDS + 1) / LIFT_BANDS * (1 - 1e-12))
    )
    expected = np.cumsum(probabilities * np.diff(rows, prepend=0))
    in_band, hits_in_band = np.diff(rows[ends], prepend=0), np.diff(hits[ends], prepend=0)
    with np.errstate(invalid="ignore", divide="ignore"):
        overall = hits[-1] / rows[-1]
        return {
            "least_probability": probabilities[ends],
            "rows": in_band,
            "positive_rate": hits_in_band / in_band,
            "lift": hits_in_band / in_band / overall,
            "share_of_rows_so_far": rows[ends] / rows[-1],
            "share_of_positives_so_far": hits[ends] / hits[-1],
            "lift_so_far": hits[ends] / rows[ends] / overall,
            "ks": hits[ends] / hits[-1] - misses[ends] / misses[-1],
            "mean_probability": np.diff(expected[ends], prepend=0) / in_band,
        }


def score_table(result: Result, standings: list[Standing]) -> pd.DataFrame:
    """A row for each tree that was scored, or one for another kind of model."""
    baseline = {f"baseline_{name}": value for name, value in result.baseline.items()}
    return pd.DataFrame(
        {"leaves": each.model and each.model.n_leaves, "chosen": each is result.standing}
        | {
            f"{part}_{name}": each.metrics[f"{part}/{name}"]
            for part in ("test", "train")
            for metric in METRICS
            for name in (metric, f"{metric}_std")
            if f"{part}/{name}" in each.metrics
        }
        | {
            f"test_{name}": each.metrics[f"test/{name}"]
            for name in LIKENESS
            if f"test/{name}" in each.metrics
        }
        | baseline
        for each in standings
    )


def samples(job: Job, model: Model) -> dict[str, Sample]:
    """The final model's training rows, and its test rows if it has any of its own."""
    plan = job.plan

    def sample(data: Dataset, rows: Array, weights: Array) -> Sample:
        values = model.schema.encode(data.features.take(rows))
        targets = job.targets_for(model, data.truth[rows])
        own = weights if data.weight_name else None
        return Sample(values, targets, own, data.weight_kind != "relative")

    parts = {
        "train": sample(job.learning.data, plan.final_rows, job.data.weights_of(plan.final_rows))
    }
    for _, rows in plan.splits if plan.tests_final else ():
        parts["test"] = sample(job.data, rows, weights_of(job, rows))
    return parts
