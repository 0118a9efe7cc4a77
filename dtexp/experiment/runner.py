"""Fitting and scoring one job."""

import hashlib
import inspect
import time
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from dtexp.errors import DtexpError, DtexpNotice
from dtexp.estimators.base import Estimator
from dtexp.estimators.forest import Forest
from dtexp.experiment.job import Job
from dtexp.experiment.notices import data_notices, model_notices, scoring_notices
from dtexp.experiment.result import Result
from dtexp.experiment.scores import Predictions, score
from dtexp.jit import Array, stopwatch
from dtexp.parallel import count_threads, map_threads
from dtexp.resampling import Split
from dtexp.settings.run import METRICS
from dtexp.tree.tree import decide

# Below this many cells a fit is mostly Python, and threads would only queue for the GIL.
CELLS_WORTH_THREADS = 30_000
# Past so many nodes, or rows × classes, folds take turns, so that one fit is held at a time.
LARGE_MODEL, MANY_ESTIMATES = 1_000_000, 10_000_000


class Fold(NamedTuple):
    predictions: Predictions
    baseline: Predictions
    facts: dict[str, Any]
    unseen: dict[str, int]


def run_job(job: Job, on_fit: Callable[[int, int], None] = lambda done, total: None) -> Result:
    """`on_fit` hears how many of the fits are done."""
    plan, started = job.plan, time.perf_counter()
    n_threads = count_threads(job.config.run.threads)
    is_large = job.data.features.size >= CELLS_WORTH_THREADS
    n_fits = 1 if plan.tests_final else len(plan.splits) + 1
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", DtexpNotice)
        on_fit(0, n_fits)
        model, seconds = fit(job, plan.final_rows, n_threads if is_large else 1)

        measures = model.measures() if isinstance(model, Estimator) else {}
        on_training = _predict(job, model, plan.final_rows)
        trained = score(on_training, job.positive, job.costs)
        untested = [] if plan.splits else [on_training]
        del on_training
        n_at_once, n_jobs = n_threads if is_large or seconds > 0.05 else 1, 1
        n_estimates = len(plan.final_rows) * len(job.data.classes)
        if measures.get("tree/nodes", 0) > LARGE_MODEL or n_estimates > MANY_ESTIMATES:
            n_at_once, n_jobs = 1, n_threads

        def test(split: Split) -> Fold:
            fitted = (model, seconds) if plan.tests_final else fit(job, split[0], n_jobs, False)
            return _test(job, split, *fitted)

        folds = []
        for fold in map_threads(test, plan.splits, n_at_once):
            folds.append(fold)
            on_fit(min(len(folds) + 1, n_fits), n_fits)

    table = pd.DataFrame(
        [fold.facts | score(fold.predictions, job.positive, job.costs) for fold in folds]
    )
    table.insert(0, "fold", np.arange(len(folds)) + 1)
    tested, pooled = _summarise(job, [fold.predictions for fold in folds], table)
    metrics = {f"test/{name}": value for name, value in tested.items()}
    metrics |= {f"train/{name}": value for name, value in trained.items()} | measures
    metrics |= {"time/fit_seconds": seconds, "time/total_seconds": time.perf_counter() - started}
    baselines = [fold.baseline for fold in folds] or [
        _baseline(job, (plan.final_rows, plan.final_rows))
    ]
    baseline = _summarise(
        job, baselines, pd.DataFrame([score(each, job.positive, job.costs) for each in baselines])
    )[0]
    once = folds[: len(folds) // plan.repeats]
    unseen = sum((Counter(fold.unseen) for fold in once), Counter[str]())
    notices = [*job.data.notices, *data_notices(job), *plan.notices, *model_notices(job, model)]
    if plan.tests_final and isinstance(model, Estimator):
        new_gaps = model.count_new_gaps(job.data.features.take(plan.splits[0][1]))
        notices += scoring_notices(model, {}, new_gaps, "Test rows")
    notices += scoring_notices(model, unseen, {}, "Test rows") if unseen else []
    notices += [
        str(warning.message).strip().partition("\n")[0]
        for warning in caught
        if issubclass(warning.category, UserWarning)
    ]
    return Result(
        job,
        model,
        {name: float(value) for name, value in metrics.items() if not np.isnan(value)},
        table,
        baseline,
        pooled,
        Predictions.pooled([fold.predictions for fold in once] or untested),
        list(dict.fromkeys(notices)),
    )


def fit(job: Job, rows: Array, n_jobs: int, is_final: bool = True) -> tuple[Any, float]:
    """A model fitted on some rows, and the seconds that took."""
    model = job.new_model(n_jobs)
    if isinstance(model, Forest) and not is_final:
        model.set_params(oob_score=False)  # a fold has its own test rows
    features, target, extras = job.training_part(rows)
    accepted = inspect.signature(model.fit).parameters
    if "sample_weight" in extras.keys() - accepted.keys():
        raise DtexpError(
            f"algo={job.config.algo.option} takes no weights. Leave out dataset.weight."
        )
    with stopwatch() as seconds, _refusals_of(job):
        model.fit(features, target, **{key: extras[key] for key in extras.keys() & accepted.keys()})
    return model, seconds()


@contextmanager
def _refusals_of(job: Job) -> Iterator[None]:
    """Another library's estimator tells a wrong setting, or data that it cannot take, this way."""
    try:
        yield
    except (TypeError, ValueError) as problem:
        if job.config.algo.name != "sklearn" or isinstance(problem, DtexpError):
            raise
        reason = str(problem).strip().partition("\n")[0]
        estimator = job.config.algo.settings["estimator"]
        raise DtexpError(f"{estimator} refuses algo.params or the data: {reason}") from None


def _weights(job: Job, rows: Array) -> Array:
    return np.ones(len(rows)) if job.data.weights is None else job.data.weights[rows]


def _predict(
    job: Job, model: Any, rows: Array, features: pd.DataFrame | None = None
) -> Predictions:
    """A class that the model never saw gets probability 0, so that all folds' columns line up."""
    data = job.data
    features = data.training_features(rows) if features is None else features
    if not data.classes:
        return Predictions(
            data.truth[rows], np.ravel(model.predict(features)), None, _weights(job, rows)
        )
    position = {label: at for at, label in enumerate(data.classes)}
    if isinstance(model, Estimator):
        estimates = model.estimate(features)
        columns = np.array([position[label] for label in model.schema_.classes or ()])
        predicted = columns[decide(estimates, model.costs_)]
        if np.array_equal(columns, np.arange(len(position))):
            return Predictions(data.truth[rows], predicted, estimates, _weights(job, rows))
    else:
        columns = np.array([position[label] for label in model.classes_])
        predicted = pd.Index(data.classes).get_indexer(model.predict(features))
        has_probabilities = hasattr(model, "predict_proba")
        estimates = (
            model.predict_proba(features) if has_probabilities else predicted[:, None] == columns
        )
    probabilities = np.zeros((len(rows), len(data.classes)))
    probabilities[:, columns] = estimates
    return Predictions(data.truth[rows], predicted, probabilities, _weights(job, rows))


def _baseline(job: Job, split: Split) -> Predictions:
    (train, test), truth = split, job.data.truth
    if not job.data.classes:
        mean = np.average(truth[train], weights=_weights(job, train))
        return Predictions(truth[test], np.full(len(test), mean), None, _weights(job, test))
    shares = np.bincount(truth[train], _weights(job, train), len(job.data.classes))
    prior = shares[None] / shares.sum()
    probabilities = np.broadcast_to(prior, (len(test), len(shares)))
    predicted = decide(prior, job.costs).repeat(len(test))
    return Predictions(truth[test], predicted, probabilities, _weights(job, test))


def _test(job: Job, split: Split, model: Any, seconds: float) -> Fold:
    train, test = split
    features, is_own = job.data.features.take(test), isinstance(model, Estimator)
    facts = {
        "train_rows": len(train),
        "test_rows": len(test),
        "rows_digest": hashlib.sha256(test.astype("<i8").tobytes()).hexdigest()[:12],
        "fit_seconds": seconds,
        "leaves": model.measures().get("tree/leaves") if is_own else None,
    }
    unseen = model.count_unseen(features) if is_own else {}
    return Fold(_predict(job, model, test, features), _baseline(job, split), facts, unseen)


def _summarise(
    job: Job, parts: list[Predictions], by_fold: pd.DataFrame
) -> tuple[dict[str, float], list[str]]:
    """Means and spreads over the folds, and the names of scores that had to be pooled instead."""
    names = [name for name in by_fold.columns if name in METRICS]
    values = by_fold[names].to_numpy(float).T
    pooled = [
        name
        for name, row in zip(names, values, strict=True)
        if len(row) > 1 and np.isnan(row).any()
    ]
    together = score(Predictions.pooled(parts), job.positive, job.costs) if pooled else {}
    summary = {}
    for name, row in zip(names, values, strict=True):
        summary[name] = together[name] if name in pooled else row.mean()
        if name not in pooled and len(row) > 1:
            summary[f"{name}_std"] = row.std(ddof=1)
    return summary, pooled
