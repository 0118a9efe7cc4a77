"""Fitting and scoring one job."""

import hashlib
import time
import warnings
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from dtexp.cells.notation import PLAIN
from dtexp.errors import DtexpNotice
from dtexp.estimators import runs
from dtexp.experiment.blocks import block_scores
from dtexp.experiment.fitting import Fitted, decision_for, predict, weights_of
from dtexp.experiment.job import Job
from dtexp.experiment.notices import data_notices, decision_notices, learner_notices, model_notices
from dtexp.experiment.result import Result, prediction_table
from dtexp.experiment.scores import Predictions, score, summarised
from dtexp.experiment.stability import Shape, stability
from dtexp.experiment.standing import Standing, other_sizes, other_standings, stakes_of
from dtexp.experiment.tuning import fit_tuned
from dtexp.experiment.typical import typical_predictions, with_cutoff
from dtexp.jit import Array
from dtexp.language import tr
from dtexp.model import Model
from dtexp.model.figures import measures, scoring_notices
from dtexp.model.lineage import main_nodes
from dtexp.model.profile import Cases, Tested
from dtexp.model.profiling import Scored, profile_of
from dtexp.parallel import count_threads, map_threads
from dtexp.resampling import Split

# Below this many cells a fit is mostly Python, and threads would only queue for the GIL.
CELLS_WORTH_THREADS = 30_000
# Past so many nodes, or rows × classes, folds take turns, so that one fit is held at a time.
LARGE_MODEL, MANY_ESTIMATES = 1_000_000, 10_000_000


class Final(NamedTuple):
    fitted: Fitted
    scores: dict[str, float]
    on_training: Predictions | None
    typical: Predictions | None


class Fold(NamedTuple):
    predictions: Predictions
    baseline: Predictions
    facts: dict[str, Any]
    unseen: dict[str, int]
    shape: Shape | None
    tuning: pd.DataFrame | None
    fitted: Fitted | None  # if other sizes of its tree are to be scored


def run_job(
    job: Job,
    on_fit: Callable[[int, int], None] = lambda done, total: None,
    other_size: int | None = None,
) -> Result:
    """`on_fit` hears how many of the fits are done. An `other_size` is scored, and no other."""
    plan, started = job.plan, time.perf_counter()
    n_threads = count_threads(job.config.run.threads)
    is_large = job.data.features.size >= CELLS_WORTH_THREADS
    n_fits = 1 if plan.tests_final else len(plan.splits) + 1
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", DtexpNotice)
        on_fit(0, n_fits)
        final, trained, on_training, typical = _fit_final(
            job.learning, n_threads if is_large else 1
        )
        model, seconds = final.model, final.seconds
        sizes = measures(model) if model else {}
        n_at_once, n_jobs = n_threads if is_large or seconds > 0.05 else 1, 1
        n_estimates = len(plan.final_rows) * len(job.data.classes)
        if sizes.get("tree/nodes", 0) > LARGE_MODEL or n_estimates > MANY_ESTIMATES:
            n_at_once, n_jobs = 1, n_threads

        n_once = len(plan.splits) // plan.repeats
        others = [other_size] if other_size else other_sizes(model, len(plan.final_rows), n_once)

        def test(at: int) -> Fold:
            split = plan.splits[at]
            fitted = final if plan.tests_final else _fit_fold(job.learning, split[0], n_jobs)
            return _test(job, split, fitted, keeps_fit=bool(others) and at < n_once)

        folds = []
        for fold in map_threads(test, range(len(plan.splits)), n_at_once):
            folds.append(fold)
            on_fit(min(len(folds) + 1, n_fits), n_fits)

    parts = [fold.predictions for fold in folds]
    tested = summarised(parts, job.decision)
    baselines = [fold.baseline for fold in folds]
    constant = summarised(baselines or [_baseline(job, (plan.final_rows,) * 2)], job.decision)
    table = pd.DataFrame(
        fold.facts | own | {f"baseline_{name}": value for name, value in other.items()}
        for fold, own, other in zip(folds, tested.by_part, constant.by_part, strict=False)
    )
    table.insert(0, "fold", np.arange(len(folds)) + 1)
    if plan.spans:
        table[["first_time", "last_time"]] = plan.spans
    metrics = {f"test/{name}": value for name, value in (tested.means | tested.spreads).items()}
    metrics |= {f"train/{name}": value for name, value in trained.items()} | sizes
    metrics |= {"time/fit_seconds": seconds, "time/total_seconds": time.perf_counter() - started}
    if model and folds:
        metrics |= {"test/leaves": table["leaves"].mean(), "test/leaves_std": table["leaves"].std()}
    if len(shapes := [fold.shape for fold in folds if fold.shape]) > 1:
        metrics |= stability(shapes)
    metrics |= {
        f"chosen/{key}": own for key, own in final.choice.items() if isinstance(own, int | float)
    }
    once = folds[:n_once]
    predictions = Predictions.pooled([fold.predictions for fold in once]) if once else on_training
    assert predictions is not None
    notices = [*job.data.notices, *data_notices(job), *plan.notices]
    notices += learner_notices(job, final.learner)
    if on_training and typical and job.positive is not None:
        parts_flagged = {"train": on_training} | ({"test": predictions} if once else {})
        metrics |= {
            f"{part}/share_flagged": own.share_of(job.positive)
            for part, own in parts_flagged.items()
        }
        if final.decision.cutoff is not None:
            metrics["cutoff/probability"] = final.decision.cutoff
        notices += decision_notices(job, final.decision, typical)
    if model:
        notices += [*model_notices(job, model), *_testing_notices(job, model, once)]
    notices += [
        str(warning.message).strip().partition("\n")[0]
        for warning in caught
        if issubclass(warning.category, UserWarning)
    ]
    replay = permuted = None
    if model and model.profile:
        cases = Cases(predictions.weights, model.profile.are_counts)
        record = Tested.of(tested.means, predictions.truth, cases)
        model = replace(model, profile=replace(model.profile, tested=record))
        features, target, extras = job.training_part(plan.final_rows)
        permuted = runs.permutation_importances(final.learner, features, target, **extras)
        if model.is_one_tree:
            replay = runs.replay_of(model, features, target, **extras, wanted=main_nodes(model))
    metrics = {name: float(value) for name, value in metrics.items() if not np.isnan(value)}
    stakes = stakes_of(job, "train", plan.final_rows, on_training) if on_training else {}
    stakes |= stakes_of(job, "test", plan.tested_rows, predictions) if once else {}
    fits = [fold.fitted for fold in once if fold.fitted]
    return Result(
        job,
        model,
        metrics,
        table,
        constant.means,
        Standing(model, final.decision, metrics, tested.pooled, stakes, typical),
        other_standings(job, final, fits, others, n_threads),
        block_scores(job, parts) if parts and job.config.eval.name != "cv" else None,
        list(dict.fromkeys(notices)),
        replay,
        permuted,
        _tuning_table(final, folds),
        prediction_table(job, parts) if job.config.eval.settings.get("save_predictions") else None,
    )


def _testing_notices(job: Job, model: Model, folds: list[Fold]) -> list[str]:
    rows = job.data.features.take(job.plan.splits[0][1] if job.plan.tests_final else [])
    unseen = sum((Counter(fold.unseen) for fold in folds), Counter[str]())
    return [
        *scoring_notices(model, {}, model.schema.count_new_gaps(rows), tr("Test rows")),
        *scoring_notices(model, unseen, {}, tr("Test rows")),
    ]


def _fit_final(job: Job, n_jobs: int) -> Final:
    rows = job.plan.final_rows
    job, fitted = fit_tuned(job, rows, n_jobs, is_final=True)
    own = predict(job, fitted, rows)
    share = job.config.cutoff.share
    typical = typical_predictions(job, fitted, rows, own, n_jobs) if fitted.model or share else own
    if share:
        fitted = fitted.deciding(decision_for(job, typical))
        own, typical = own.decided_by(fitted.decision), typical.decided_by(fitted.decision)
    if fitted.model:
        fitted = fitted._replace(model=_with_profile(job, fitted.model, typical))
    scores = score(own, job.decision)
    if job.positive is None and job.plan.splits:  # the estimates of many classes take much room
        return Final(fitted, scores, None, None)
    return Final(fitted, scores, own, typical)


def _fit_fold(job: Job, rows: Array, n_jobs: int) -> Fitted:
    job, fitted = fit_tuned(job, rows, n_jobs, is_final=False)
    return with_cutoff(job, fitted, rows, n_jobs)


def _tuning_table(final: Fitted, folds: list[Fold]) -> pd.DataFrame | None:
    """The final model's candidates, then each fold's."""
    if final.tuning is None:
        return None
    tables = {"final": final.tuning} | {
        str(at): fold.tuning for at, fold in enumerate(folds, 1) if fold.tuning is not final.tuning
    }
    return pd.concat(tables, names=["fold"]).reset_index(0)


def _with_profile(job: Job, model: Model, typical: Predictions) -> Model:
    data, rows = job.data, job.plan.final_rows
    # Weights that follow the class alone undo a sampling, and add no evidence.
    by_class = pd.Series(weights_of(job, rows)).groupby(
        data.truth[rows] if data.classes else 0 * rows
    )
    are_counts = data.weight_kind != "relative" and not (by_class.nunique() == 1).all()
    estimates, targets = typical.predicted[:, None], typical.truth
    if typical.probabilities is not None:
        estimates = typical.probabilities[:, data.positions_of(model.schema.classes or ())]
        targets = job.targets_for(model, typical.truth)
    cases = Cases(data.weights_of(rows), are_counts)
    scored = Scored(estimates, targets, Cases(typical.weights, are_counts))
    profile = replace(
        profile_of(model, data.training_features(rows), cases, scored),
        target=data.target_name,
        target_notation=data.notations.get(data.target_name, PLAIN),
        weight=data.weight_name,
    )
    return replace(model, profile=profile)


def _baseline(job: Job, split: Split) -> Predictions:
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


def _test(job: Job, split: Split, fitted: Fitted, keeps_fit: bool) -> Fold:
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
    predictions, constant = predict(job, fitted, test, features), _baseline(job, split)
    return Fold(
        predictions,
        constant,
        facts | fitted.choice,
        unseen,
        shape,
        fitted.tuning,
        fitted if keeps_fit else None,
    )
