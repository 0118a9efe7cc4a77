"""A sweep's parent run. Jobs report to it through the store, which every launcher can reach."""

import json
import time
import warnings
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import pandas as pd
from mlflow.entities import Metric, Run
from pyarrow import csv

from dtexp.analysis.pairing import FinishedRun, as_given
from dtexp.errors import DtexpError, DtexpNotice, TrackingError
from dtexp.language import tr
from dtexp.tracking import writing
from dtexp.tracking.reading import FINISHED, MissingArtifact, artifact
from dtexp.tracking.record import (
    DATA_TAG,
    FILES_TAG,
    JOB_TAG,
    NAME_TAG,
    NUMBER_TAG,
    PARENT_TAG,
    SWEEP_TAG,
    VERSION_TAG,
)
from dtexp.tracking.store import Store, reaching

PROGRESS_METRIC, OUTCOME_TAG = "sweep/job_ended", "dtexp.outcome."
JOBS_TAG, SWEPT_TAG = "dtexp.jobs", "dtexp.swept"  # how many a sweep has, and its keys


class Outcome(NamedTuple):
    """How a job ended, if not by finishing a run: skipped, failed or reused."""

    kind: str
    job: str
    detail: str  # the reason, or the id of the run that was reused


@dataclass(frozen=True)
class Parent:
    store: Store
    run_id: str

    @cached_property
    def swept(self) -> list[str]:
        with suppress(TrackingError), reaching(self.store.uri):
            return self.store.client.get_run(self.run_id).data.tags.get(SWEPT_TAG, "").split()
        return []

    def report(self, job_number: int, outcome: Outcome | None) -> None:
        if outcome:
            brief = Outcome(outcome.kind, outcome.job[:1000], outcome.detail[-2000:])
            writing.set_tags(
                self.store,
                self.run_id,
                {f"{OUTCOME_TAG}{job_number}": json.dumps(brief, ensure_ascii=False)},
            )
        with reaching(self.store.uri):
            self.store.client.log_batch(
                self.run_id, [Metric(PROGRESS_METRIC, 1, int(time.time() * 1000), job_number)]
            )

    def count_ended(self) -> int:
        with reaching(self.store.uri):
            return len(self.store.client.get_metric_history(self.run_id, PROGRESS_METRIC))

    def outcomes(self) -> list[Outcome]:
        with reaching(self.store.uri):
            tags = self.store.client.get_run(self.run_id).data.tags
        numbered = {
            int(key.removeprefix(OUTCOME_TAG)): value
            for key, value in tags.items()
            if key.startswith(OUTCOME_TAG)
        }
        return [Outcome(*json.loads(numbered[number])) for number in sorted(numbered)]

    def shortfall(self) -> str | None:
        """In words, what the sweep lacks of its jobs."""
        with reaching(self.store.uri):
            run = self.store.client.get_run(self.run_id)
        status = writing.status_of(run)
        if status == "FINISHED":
            return None
        kinds, n_jobs = [outcome.kind for outcome in self.outcomes()], run.data.tags.get(JOBS_TAG)
        n_finished = len(self.finished_runs())
        if n_jobs and n_finished + kinds.count("skipped") >= int(n_jobs):
            return None  # `sync` has logged the rest
        cause = {"RUNNING": tr("is still running"), "KILLED": tr("was stopped")}.get(
            status, tr("had failures")
        )
        return tr("it {cause}, and {jobs}", cause=cause, jobs=finished_text(n_finished, n_jobs))

    def finished_runs(self) -> list[Run]:
        """Its own finished children, and the earlier runs that it reused."""
        is_child = f"tags.`{PARENT_TAG}` = '{self.run_id}'"
        runs = self.store.search(f"{FINISHED} AND {is_child}")[::-1]
        runs.sort(key=lambda run: int(run.data.tags.get(NUMBER_TAG, 0)))  # however they were run
        reused = [outcome.detail for outcome in self.outcomes() if outcome.kind == "reused"]
        for start in range(0, len(reused), 100):
            runs += self.store.search(
                f"attributes.run_id IN ({', '.join(map(repr, reused[start : start + 100]))})"
            )
        return runs


@cache
def parent_of(store: Store, sweep: str) -> Parent:
    return Parent(store, store.search(f"tags.`{SWEEP_TAG}` = '{sweep}'", limit=1)[0].info.run_id)


def last_sweep(store: Store) -> Run:
    for run in store.search(f"tags.`{SWEEP_TAG}` != ''", limit=1):
        return run
    raise DtexpError(
        f"{store.place} has no sweep yet. Start one with -m, or name the runs to compare."
    )


def entries_of(store: Store, runs: list[Run]) -> list[FinishedRun]:
    """The finished jobs among the runs, each once; a sweep's parent stands for its jobs."""
    jobs, digests = {}, csv.ConvertOptions(column_types={"rows_digest": "string"})
    for run in runs:
        is_sweep = SWEEP_TAG in run.data.tags
        for job in Parent(store, run.info.run_id).finished_runs() if is_sweep else [run]:
            if job.info.status == "FINISHED" and JOB_TAG in job.data.tags:
                jobs[job.info.run_id] = job
    entries = []
    for run_id, job in jobs.items():
        try:
            folds = csv.read_csv(artifact(store, job, "folds.csv"), convert_options=digests)
            has_blocks = "blocks.csv" in job.data.tags.get(FILES_TAG, "").split()
            blocks = pd.read_csv(artifact(store, job, "blocks.csv")) if has_blocks else None
        except MissingArtifact as problem:
            warnings.warn(
                tr("{problem} It is left out.", problem=problem), DtexpNotice, stacklevel=1
            )
            continue
        tags = job.data.tags
        params = as_given(job.data.params) | {"version": tags[VERSION_TAG]}
        entries.append(
            FinishedRun(
                run_id,
                tags[NAME_TAG],
                tags[DATA_TAG],
                params,
                job.data.metrics,
                folds.to_pandas(),
                blocks,
            )
        )
    return entries


def finished_text(count: int, n_jobs: object) -> str:
    if n_jobs:
        return tr("{count} of {jobs} jobs finished", count=count, jobs=n_jobs)
    return tr("{count} of its jobs finished", count=count)
