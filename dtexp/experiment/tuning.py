"""Choosing settings on inner folds of the training rows, so that no test row has a say."""

import json
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from dtexp.errors import DtexpError
from dtexp.experiment.fitting import Fitted, fit, predict
from dtexp.experiment.job import Job
from dtexp.experiment.scores import Predictions, summarised
from dtexp.experiment.sharing import MOST_BYTES, Sharing
from dtexp.experiment.typical import with_cutoff
from dtexp.jit import Array, stopwatch
from dtexp.language import phrase
from dtexp.progress import counted
from dtexp.pruning.sharing import Room, Shared
from dtexp.settings.run import LOWER_IS_BETTER, OF_PROBABILITIES


def fit_tuned(
    job: Job, rows: Array, n_jobs: int, is_final: bool, sharing: Sharing
) -> tuple[Job, Fitted]:
    """The job with its choices, and its fit, whose time includes the choosing."""
    with stopwatch() as seconds:
        job, tuning = _tuned(job, rows, n_jobs)
    fitted = fit(job, rows, n_jobs, is_final, shared=sharing.on(rows))
    return job, fitted._replace(tuning=tuning, seconds=fitted.seconds + seconds())


def _tuned(job: Job, rows: Array, n_jobs: int) -> tuple[Job, pd.DataFrame | None]:
    """The job with the best of its grid, the first among equals, and each candidate's score."""
    if not (grid := job.config.tune.grid):
        return job, None
    choices = [dict(zip(grid, own, strict=True)) for own in product(*grid.values())]
    candidates = [job.with_settings(choice) for choice in choices]
    rng = np.random.default_rng(job.config.run.seed)
    if not (folds := job.plan.splitter.of(rows).folds(job.config.tune.folds, rng)):
        raise DtexpError("Tuning needs two groups or times among the training rows.")
    parts, sizes = [list[Predictions]() for _ in choices], np.zeros(len(choices))
    for learned, held in counted(phrase("Tuning"), folds):
        shared = Shared(Room(2 * job.data.features.size * 8 + MOST_BYTES))
        for at, candidate in enumerate(candidates):
            fitted = fit(candidate, rows[learned], n_jobs, is_final=False, shared=shared)
            if job.metric not in OF_PROBABILITIES:
                fitted = with_cutoff(candidate, fitted, rows[learned], n_jobs)
            parts[at].append(predict(candidate, fitted, rows[held]))
            sizes[at] += fitted.model.n_leaves / len(folds) if fitted.model else np.nan
    scores = np.array([summarised(own, job.decision).means[job.metric] for own in parts])
    losses = scores if job.metric in LOWER_IS_BETTER else -scores
    best = int(np.argmin(np.nan_to_num(losses.round(12), nan=np.inf)))
    table = pd.DataFrame({key: _cells([each[key] for each in choices]) for key in grid}).assign(
        **{job.metric: scores}, leaves=sizes
    )
    return candidates[best], table.assign(chosen=table.index == best)


def _cells(values: list[Any]) -> list[Any]:
    """Numbers stay so, and all else is text, as it would be typed."""
    if all(type(each) in (int, float) for each in values):
        return values
    return [
        each if isinstance(each, str) else json.dumps(each, ensure_ascii=False) for each in values
    ]
