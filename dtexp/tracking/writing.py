"""Starting, filling and ending runs."""

import getpass
import json
import os
import socket
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import psutil
from mlflow.entities import Dataset, DatasetInput, InputTag, Metric, Param, Run, RunTag
from mlflow.exceptions import MlflowException

from dtexp.tracking.record import MONITOR_TAG, PARENT_TAG, PROCESS_TAG, RESUMED_TAG, RunRecord
from dtexp.tracking.store import Store, reaching

CLOCK_SLACK = 60  # seconds
LONGEST_VALUE = 5000  # within MLflow's limits for params and tags


def start_run(store: Store, name: str, tags: Mapping[str, str]) -> str:
    origin = {"mlflow.source.name": "dtexp"}
    if MONITOR_TAG not in tags:  # `last` is the latest run with this tag
        origin[PROCESS_TAG] = f"{socket.gethostname()} {os.getpid()}"
    with suppress(OSError, KeyError):  # containers may run under a nameless user
        origin["mlflow.user"] = getpass.getuser()
    with reaching(store.uri):
        return store.client.create_run(
            store.experiment_id, tags=origin | dict(tags), run_name=name[:250]
        ).info.run_id


def write(store: Store, run_id: str, record: RunRecord, artifacts: Path | None = None) -> None:
    now = int(time.time() * 1000)
    metrics = [Metric(name, value, now, 0) for name, value in record.metrics.items()]
    metrics += [
        Metric(name, value, now, step)
        for name, points in record.series.items()
        for step, value in points
    ]
    params = [Param(key, value[:LONGEST_VALUE]) for key, value in record.params.items()]
    tags = [RunTag(key, value[:LONGEST_VALUE]) for key, value in record.tags.items()]
    with reaching(store.uri):
        store.client.log_batch(run_id, metrics, params, tags)
        if data := record.input:
            source, profile = json.dumps({"uri": data.source}), json.dumps({"num_rows": data.rows})
            dataset = Dataset(data.name[:250], data.digest, "local", source, profile=profile)
            context = InputTag("mlflow.data.context", "training")
            _log_input(store, run_id, DatasetInput(dataset, [context]))
    if artifacts:
        upload(store, run_id, artifacts)


def _log_input(store: Store, run_id: str, data: DatasetInput) -> None:
    """MLflow looks for a data set and then adds it, and another run may add it in between."""
    try:
        store.client.log_inputs(run_id, [data])
    except MlflowException as problem:
        if problem.error_code != "BAD_REQUEST":
            raise
        store.client.log_inputs(run_id, [data])


def upload(store: Store, run_id: str, artifacts: Path) -> None:
    with reaching(store.uri):
        store.client.log_artifacts(run_id, str(artifacts))


def set_tags(store: Store, run_id: str, tags: Mapping[str, str]) -> None:
    with reaching(store.uri):
        store.client.log_batch(
            run_id, tags=[RunTag(key, value[:LONGEST_VALUE]) for key, value in tags.items()]
        )


def rename(store: Store, run_id: str, name: str) -> None:
    with reaching(store.uri):
        store.client.update_run(run_id, name=name[:250])


def end_run(store: Store, run_id: str, status: str) -> None:
    with reaching(store.uri):
        store.client.set_terminated(run_id, status)


def status_of(run: Run) -> str:
    """A run whose process on this machine is gone could not say so itself."""
    host, _, process = run.data.tags.get(PROCESS_TAG, "").rpartition(" ")
    if run.info.status != "RUNNING" or host != socket.gethostname():
        return run.info.status
    try:
        found = psutil.Process(int(process))
        # Windows soon gives a process's number to another.
        is_younger = found.create_time() > run.info.start_time / 1000 + CLOCK_SLACK
        return "KILLED" if is_younger or found.status() == psutil.STATUS_ZOMBIE else "RUNNING"
    except psutil.Error as problem:
        return "KILLED" if isinstance(problem, psutil.NoSuchProcess) else "RUNNING"


def close_abandoned(store: Store, parent_id: str | None = None) -> None:
    """Mark as KILLED the runs whose process is gone, and all of one parent's."""
    for run in store.search("attributes.status = 'RUNNING'"):
        orphaned = parent_id is not None and run.data.tags.get(PARENT_TAG) == parent_id
        if orphaned or status_of(run) == "KILLED":
            end_run(store, run.info.run_id, "KILLED")


def note_resumed(store: Store, run_id: str) -> None:
    """So that `last` means it."""
    set_tags(store, run_id, {RESUMED_TAG: str(int(time.time() * 1000))})
