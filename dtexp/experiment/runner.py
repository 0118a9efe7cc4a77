"""Fitting and scoring one job."""

import time
import warnings
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd

from dtexp.errors import DtexpNotice
from dtexp.experiment.blocks import block_scores
from dtexp.experiment.final import Final, described, workings
from dtexp.experiment.fitting import Fitted
from dtexp.experiment.folds import Fold, baseline, fit_fold, fold_of, fold_table
from dtexp.experiment.job import Job
from dtexp.experiment.notices import data_notices, decision_notices, learner_notices, model_notices
from dtexp.experiment.result import Result, prediction_table
from dtexp.experiment.scores import Predictions, Summary, summarised
from dtexp.experiment.sharing import Sharing
from dtexp.experiment.stability import stability
from dtexp.experiment.standing import Standing, other_sizes, other_standings, stakes_of
from dtexp.experiment.tuning import fit_tuned
from dtexp.language import phrase, tr
from dtexp.model import Model
from dtexp.model.figures import scoring_notices
from dtexp.model.profile import Cases, Tested
from dtexp.parallel import count_threads, map_threads
from dtexp.progress import task

# Below this many cells a fit is mostly Python, and threads would only queue for the GIL.
CELLS_WORTH_THREADS = 30_000
# Past so many nodes, or rows × classes, folds take turns, so that one fit is held at a time.
LARGE_MODEL, MANY_ESTIMATES = 1_000_000, 10_000_000


def run_job(job: Job, other_size: int | None = None, sharing: Sharing | None = None) -> Result:
    """An `other_size` is scored, and no other."""
    plan, started = job.plan, time.perf_counter()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", DtexpNotice)
        final, folds, others = _fit_all(job, other_size, sharing or Sharing())
        worked = workings(job, final.fitted)
    fitted, once = final.fitted, folds[: plan.n_parts]
    parts = [fold.predictions for fold in folds]
    tested = summarised(parts, job.decision)
    baselines = [fold.baseline for fold in folds]
    constant = summarised(baselines or [baseline(job, (plan.final_rows,) * 2)], job.decision)
    table = fold_table(job, folds, tested, constant)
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
        *worked,
        _tuning_table(fitted, folds),
        prediction_table(job, parts) if job.config.eval.settings.get("save_predictions") else None,
    )


def _fit_all(
    job: Job, other_size: int | None, sharing: Sharing
) -> tuple[Final, list[Fold], list[int]]:
    """The final model, the folds, and the other sizes that are to be scored."""
    plan, n_threads = job.plan, count_threads(job.config.run.threads)
    is_large = job.data.features.size >= CELLS_WORTH_THREADS
    n_final = n_threads if is_large else 1
    with task(phrase("Fitting"), 1 if plan.tests_final else len(plan.splits) + 1) as fits:
        tuned, fitted = fit_tuned(job.learning, plan.final_rows, n_final, True, sharing)
        fits.advance()
        final = described(tuned, fitted, n_final)
        n_at_once, n_jobs = n_threads if is_large or fitted.seconds > 0.05 else 1, 1
        if plan.tests_final or _takes_much_room(job, fitted.model):
            n_at_once, n_jobs = 1, n_threads
        n_rows = len(plan.final_rows)
        others = [other_size] if other_size else other_sizes(fitted.model, n_rows, plan.n_parts)

        def test(at: int) -> Fold:
            split = plan.splits[at]
            own = (
                final.fitted
                if plan.tests_final
                else fit_fold(job.learning, split[0], n_jobs, sharing)
            )
            fits.advance(not plan.tests_final)
            return fold_of(job, split, own, keeps_fit=bool(others) and at < plan.n_parts)

        return final, list(map_threads(test, range(len(plan.splits)), n_at_once)), others


def _takes_much_room(job: Job, model: Model | None) -> bool:
    n_estimates = len(job.plan.final_rows) * len(job.data.classes)
    return n_estimates > MANY_ESTIMATES or (model is not None and model.n_nodes > LARGE_MODEL)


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


def _testing_notices(job: Job, model: Model, folds: list[Fold]) -> list[str]:
    rows = job.data.features.take(job.plan.splits[0][1] if job.plan.tests_final else [])
    unseen = sum((Counter(fold.unseen) for fold in folds), Counter[str]())
    return [
        *scoring_notices(model, {}, model.schema.count_new_gaps(rows), tr("Test rows")),
        *scoring_notices(model, unseen, {}, tr("Test rows")),
    ]


def _tuning_table(final: Fitted, folds: list[Fold]) -> pd.DataFrame | None:
    """The final model's candidates, then each fold's."""
    if final.tuning is None:
        return None
    tables = {"final": final.tuning} | {
        str(at): fold.tuning for at, fold in enumerate(folds, 1) if fold.tuning is not final.tuning
    }
    return pd.concat(tables, names=["fold"]).reset_index(0)
