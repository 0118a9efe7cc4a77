"""Tables of how a run's predictions and rules fare."""

import numpy as np
import pandas as pd

from dtexp.data import Dataset
from dtexp.experiment.job import Job
from dtexp.experiment.scores import Predictions
from dtexp.export.rates import Sample
from dtexp.export.rules import rules_table
from dtexp.jit import Array
from dtexp.model import Model, figures
from dtexp.model.contributions import is_too_long, terms_for_all_classes, toward_answers

LIFT_BANDS = 10
MOST_TERMS = 5_000_000  # a few seconds
NODE_VISITS, EXPLAINED_ROWS = 10_000_000, (128, 10_000)


def confusion_table(predictions: Predictions, classes: list[object]) -> pd.DataFrame:
    table = pd.DataFrame(
        predictions.confusion(), columns=[f"predicted {label}" for label in classes]
    )
    table.insert(0, "actual", classes)
    return table


def class_table(predictions: Predictions, classes: list[object]) -> pd.DataFrame:
    confusion = predictions.confusion()
    right, actual, called = np.diag(confusion), confusion.sum(axis=1), confusion.sum(axis=0)
    with np.errstate(invalid="ignore"):
        scores = {
            "precision": right / called,
            "recall": right / actual,
            "f1": 2 * right / (actual + called),
        }
    return pd.DataFrame({"class": classes, "rows": actual} | scores)


def lift_table(predictions: Predictions, positive: int) -> pd.DataFrame:
    """Bands of about a tenth, from the highest probability down. Tied rows stay together."""
    probabilities, hits, misses = predictions.ranking(positive)
    rows = hits + misses
    ends = np.unique(
        np.searchsorted(rows, rows[-1] * np.arange(1, LIFT_BANDS + 1) / LIFT_BANDS * (1 - 1e-12))
    )
    in_band, hits_in_band = np.diff(rows[ends], prepend=0), np.diff(hits[ends], prepend=0)
    with np.errstate(invalid="ignore", divide="ignore"):
        overall = hits[-1] / rows[-1]
        return pd.DataFrame(
            {
                "least_probability": probabilities[ends],
                "rows": in_band,
                "positive_rate": hits_in_band / in_band,
                "lift": hits_in_band / in_band / overall,
                "share_of_rows_so_far": rows[ends] / rows[-1],
                "share_of_positives_so_far": hits[ends] / hits[-1],
                "lift_so_far": hits[ends] / rows[ends] / overall,
                "ks": hits[ends] / hits[-1] - misses[ends] / misses[-1],
            }
        )


def importances(job: Job, model: Model, by_permutation: Array | None) -> pd.DataFrame:
    table = pd.DataFrame({"feature": model.schema.columns, "impurity": figures.importances(model)})
    if by_permutation is not None:
        table["permutation"] = by_permutation
    is_slow = is_too_long(model) or terms_for_all_classes(model) > MOST_TERMS
    table["mean_abs_contribution"] = np.nan if is_slow else _mean_contributions(job, model)
    return table.sort_values("impurity", ascending=False, kind="stable")


def _mean_contributions(job: Job, model: Model) -> Array:
    """On training rows, as many as the model's size allows."""
    rows, n_nodes = job.plan.final_rows, sum(tree.n_nodes for tree in model.trees)
    n_nodes = 2 ** len(model.trees) if model.combination.kind == "first" else n_nodes
    n_rows = np.clip(NODE_VISITS // n_nodes, *EXPLAINED_ROWS)
    if len(rows) > n_rows:
        rows = np.sort(np.random.default_rng(0).choice(rows, n_rows, replace=False))
    values, weights = (
        model.schema.encode(job.data.training_features(rows)),
        job.data.weights_of(rows),
    )
    return (
        weights
        @ np.abs(toward_answers(model, values, job.config.run.threads))
        / (weights.sum() or 1)
    )


def rules(job: Job, model: Model) -> pd.DataFrame:
    plan = job.plan

    def sample(data: Dataset, rows: Array) -> Sample:
        values = model.schema.encode(data.features.take(rows))
        targets = job.targets_for(model, data.truth[rows])
        weights = data.weights_of(rows) if data.weight_name else None
        return Sample(values, targets, weights, data.weight_kind != "relative")

    parts = {"train": sample(job.learning.data, plan.final_rows)}
    parts |= {"test": sample(job.data, plan.splits[0][1])} if plan.tests_final else {}
    return rules_table(model, parts)
