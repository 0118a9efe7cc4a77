"""Fitting and scoring one job."""

import hashlib
import time
import warnings
from collections import Counter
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
from dtexp.experiment.scores import Predictions, Summary, score, summarised
from dtexp.experiment.sharing import Sharing
from dtexp.experiment.stability import Shape, stability
from dtexp.experiment.standing import Standing, other_sizes, other_standings, stakes_of
from dtexp.experiment.tuning import fit_tuned
from dtexp.experiment.typical import typical_predictions, with_cutoff
from dtexp.grow.replay import Replay
from dtexp.jit import Array
from dtexp.language import phrase, tr
from dtexp.model import Model
from dtexp.model.figures import measures, scoring_notices
from dtexp.model.lineage import main_nodes
from dtexp.model.profile import Cases, Tested
from dtexp.model.profiling import Scored, profile_of
from dtexp.parallel import count_threads, map_threads
from dtexp.progress import task
from dtexp.resampling import Split

# Below this many cells a fit is mostly Python, and threads would only queue for the GIL.
CELLS_WORTH_THREADS = 30_000
# Past so many nodes, or rows × classes, folds take turns, so that one fit is held at a time.
LARGE_MODEL, MANY_ESTIMATES = 1_000_000, 10_000_000


class Final(NamedTuple):
    fitted: Fitted
    scores: dict[str, float]
    sizes: dict[str, float]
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


def run_job(job: Job, other_size: int | None = None, sharing: Sharing | None = None) -> Result:
    """An `other_size` is scored, and no other."""
    plan, started = job.plan, time.perf_counter()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", DtexpNotice)
        final, folds, others = _fit_all(job, other_size, sharing or Sharing())
    fitted, once = final.fitted, folds[: plan.n_parts]
    parts = [fold.predictions for fold in folds]
    tested = summarised(parts, job.decision)
    baselines = [fold.baseline for fold in folds]
    constant = summarised(baselines or [_baseline(job, (plan.final_rows,) * 2)], job.decision)
    table = _fold_table(job, folds, tested, constant)
    predictions = Predictions.pooled(parts[: plan.n_parts]) if once else final.on_training
    assert predictions is not None

    metrics = {f"test/{name}": value for name, value in (tested.means | tested.spreads).items()}
    metrics |= _fit_metrics(final, folds, table) | _flagging_metrics(job, final, predictions)
    metrics["time/total_seconds"] = time.perf_counter() - started
    metrics = {name: float(value) for name, value in metrics.items() if not np.isnan(value)}

    model = fitted.model and _with_test_record(fitted.model, tested, predictions)
    stakes = (
        stakes_of(job, "train", plan.final_rows, final.on_training) if final.on_training else {}
    )
    stakes |= stakes_of(job, "test", plan.tested_rows, predictions) if once else {}
    fits = [fold.fitted for fold in once if fold.fitted]
    return Result(
        job,
        model,
        metrics,
        table,
        constant.means,
        Standing(model, fitted.decision, metrics, tested.pooled, stakes, final.typical),
        other_standings(job, fitted, fits, others, count_threads(job.config.run.threads)),
        block_scores(job, parts) if parts and job.config.eval.name != "cv" else None,
        _notices(job, final, once, caught),
        *_workings(job, fitted),
        _tuning_table(fitted, folds),
        prediction_table(job, parts) if job.config.eval.settings.get("save_predictions") else None,
    )


def _fit_all(
    job: Job, other_size: int | None, sharing: Sharing
) -> tuple[Final, list[Fold], list[int]]:
    """The final model and each fold's, with the other sizes at which those are to be scored."""
    plan, n_threads = job.plan, count_threads(job.config.run.threads)
    is_large = job.data.features.size >= CELLS_WORTH_THREADS
    with task(phrase("Fitting"), 1 if plan.tests_final else len(plan.splits) + 1) as fits:
        final = _fit_final(job.learning, n_threads if is_large else 1, sharing)
        fits.advance()
        n_at_once, n_jobs = n_threads if is_large or final.fitted.seconds > 0.05 else 1, 1
        n_estimates = len(plan.final_rows) * len(job.data.classes)
        if final.sizes.get("tree/nodes", 0) > LARGE_MODEL or n_estimates > MANY_ESTIMATES:
            n_at_once, n_jobs = 1, n_threads
        others = (
            [other_size]
            if other_size
            else other_sizes(final.fitted.model, len(plan.final_rows), plan.n_parts)
        )

        def test(at: int) -> Fold:
            split, fitted = plan.splits[at], final.fitted
            if not plan.tests_final:
                fitted = _fit_fold(job.learning, split[0], n_jobs, sharing)
            return _test(job, split, fitted, keeps_fit=bool(others) and at < plan.n_parts)

        folds = []
        for fold in map_threads(test, range(len(plan.splits)), n_at_once):
            folds.append(fold)
            fits.advance(not plan.tests_final)
    return final, folds, others


def _fold_table(job: Job, folds: list[Fold], tested: Summary, constant: Summary) -> pd.DataFrame:
    table = pd.DataFrame(
        fold.facts | own | {f"baseline_{name}": value for name, value in other.items()}
        for fold, own, other in zip(folds, tested.by_part, constant.by_part, strict=False)
    )
    table.insert(0, "fold", np.arange(len(folds)) + 1)
    if job.plan.spans:
        table[["first_time", "last_time"]] = job.plan.spans
    return table


def _fit_metrics(final: Final, folds: list[Fold], table: pd.DataFrame) -> dict[str, float]:
    fitted = final.fitted
    metrics = {f"train/{name}": value for name, value in final.scores.items()} | final.sizes
    metrics["time/fit_seconds"] = fitted.seconds
    if fitted.model and folds:
        metrics |= {"test/leaves": table["leaves"].mean(), "test/leaves_std": table["leaves"].std()}
    if len(shapes := [fold.shape for fold in folds if fold.shape]) > 1:
        metrics |= stability(shapes)
    return metrics | {
        f"chosen/{key}": own for key, own in fitted.choice.items() if isinstance(own, int | float)
    }


def _flagging_metrics(job: Job, final: Final, tested: Predictions) -> dict[str, float]:
    if job.positive is None or final.on_training is None:
        return {}
    parts = {"train": final.on_training} | ({"test": tested} if job.plan.splits else {})
    metrics = {f"{part}/share_flagged": own.share_of(job.positive) for part, own in parts.items()}
    cutoff = final.fitted.decision.cutoff
    return metrics if cutoff is None else metrics | {"cutoff/probability": cutoff}


def _notices(
    job: Job, final: Final, folds: list[Fold], caught: list[warnings.WarningMessage]
) -> list[str]:
    fitted = final.fitted
    notices = [*job.data.notices, *data_notices(job), *job.plan.notices]
    notices += learner_notices(job, fitted.learner)
    if final.typical and job.positive is not None:
        notices += decision_notices(job, fitted.decision, final.typical)
    if fitted.model:
        notices += [*model_notices(job, fitted.model), *_testing_notices(job, fitted.model, folds)]
    notices += [
        str(warning.message).strip().partition("\n")[0]
        for warning in caught
        if issubclass(warning.category, UserWarning)
    ]
    return list(dict.fromkeys(notices))


def _with_test_record(model: Model, tested: Summary, predictions: Predictions) -> Model:
    assert model.profile is not None
    cases = Cases(predictions.weights, model.profile.are_counts)
    record = Tested.of(tested.means, predictions.truth, cases)
    return replace(model, profile=replace(model.profile, tested=record))


def _workings(job: Job, fitted: Fitted) -> tuple[Replay | None, Array | None]:
    """A single tree's search at its main nodes, and a forest's permutation importances."""
    if (model := fitted.model) is None:
        return None, None
    features, target, extras = job.training_part(job.plan.final_rows)
    if model.is_one_tree:
        return runs.replay_of(model, features, target, **extras, wanted=main_nodes(model)), None
    return None, runs.permutation_importances(fitted.learner, features, target, **extras)


def _testing_notices(job: Job, model: Model, folds: list[Fold]) -> list[str]:
    rows = job.data.features.take(job.plan.splits[0][1] if job.plan.tests_final else [])
    unseen = sum((Counter(fold.unseen) for fold in folds), Counter[str]())
    return [
        *scoring_notices(model, {}, model.schema.count_new_gaps(rows), tr("Test rows")),
        *scoring_notices(model, unseen, {}, tr("Test rows")),
    ]


def _fit_final(job: Job, n_jobs: int, sharing: Sharing) -> Final:
    rows = job.plan.final_rows
    job, fitted = fit_tuned(job, rows, n_jobs, is_final=True, sharing=sharing)
    own = predict(job, fitted, rows)
    share = job.config.cutoff.share
    typical = typical_predictions(job, fitted, rows, own, n_jobs) if fitted.model or share else own
    if share:
        fitted = fitted.deciding(decision_for(job, typical))
        own, typical = own.decided_by(fitted.decision), typical.decided_by(fitted.decision)
    if fitted.model:
        fitted = fitted._replace(model=_with_profile(job, fitted.model, typical))
    scores, sizes = score(own, job.decision), measures(fitted.model) if fitted.model else {}
    if job.positive is None and job.plan.splits:  # the estimates of many classes take much room
        return Final(fitted, scores, sizes, None, None)
    return Final(fitted, scores, sizes, own, typical)


def _fit_fold(job: Job, rows: Array, n_jobs: int, sharing: Sharing) -> Fitted:
    job, fitted = fit_tuned(job, rows, n_jobs, is_final=False, sharing=sharing)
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
