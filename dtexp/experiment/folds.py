"""One fold's fit, and how it fares on its test rows beside a constant."""

import hashlib
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from dtexp.experiment.fitting import Fitted, decision_for, predict, weights_of
from dtexp.experiment.job import Job
from dtexp.experiment.scores import Predictions, Summary
from dtexp.experiment.sharing import Sharing
from dtexp.experiment.stability import Shape
from dtexp.experiment.tuning import fit_tuned
from dtexp.experiment.typical import with_cutoff
from dtexp.jit import Array
from dtexp.resampling import Split


class Fold(NamedTuple):
    predictions: Predictions
    baseline: Predictions
    facts: dict[str, Any]
    unseen: dict[str, int]
    shape: Shape | None
    tuning: pd.DataFrame | None
    fitted: Fitted | None  # if other sizes of its tree are to be scored


def fit_fold(job: Job, rows: Array, n_jobs: int, sharing: Sharing) -> Fitted:
    job, fitted = fit_tuned(job, rows, n_jobs, is_final=False, sharing=sharing)
    return with_cutoff(job, fitted, rows, n_jobs)


def fold_of(job: Job, split: Split, fitted: Fitted, keeps_fit: bool) -> Fold:
    train, test = split
    features, model = job.data.features.take(test), fitted.model
    facts = {
        "train_rows": len(train),
        "test_rows": len(test),
        "rows_digest": hashlib.sha256(test.astype("<i8").tobytes()).hexdigest()[:12],
        "fit_seconds": fitted.seconds,
        "leaves": model and model.n_leaves,
    }
    unseen = model.schema.count_unseen(features) if model else {}
    shape = Shape.of(model) if model and model.is_one_tree else None
    predictions, constant = predict(job, fitted, test, features), baseline(job, split)
    return Fold(
        predictions,
        constant,
        facts | fitted.choice,
        unseen,
        shape,
        fitted.tuning,
        fitted if keeps_fit else None,
    )


def baseline(job: Job, split: Split) -> Predictions:
    (train, test), truth = split, job.data.truth
    if not job.data.classes:
        mean = np.average(truth[train], weights=weights_of(job, train))
        return Predictions(truth[test], np.full(len(test), mean), None, weights_of(job, test))
    shares = np.bincount(truth[train], weights_of(job, train), len(job.data.classes))
    prior = shares[None] / shares.sum()
    probabilities = np.broadcast_to(prior, (len(test), len(shares)))
    decision = decision_for(job, Predictions(truth[:1], truth[:1], prior, np.ones(1)))
    predicted = decision.choose(prior).repeat(len(test))
    return Predictions(truth[test], predicted, probabilities, weights_of(job, test))


def fold_table(job: Job, folds: list[Fold], tested: Summary, constant: Summary) -> pd.DataFrame:
    table = pd.DataFrame(
        fold.facts | own | {f"baseline_{name}": value for name, value in other.items()}
        for fold, own, other in zip(folds, tested.by_part, constant.by_part, strict=False)
    )
    table.insert(0, "fold", np.arange(len(folds)) + 1)
    if job.plan.spans:
        table[["first_time", "last_time"]] = job.plan.spans
    return table
