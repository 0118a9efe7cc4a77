"""A run as plain values, ready to be logged now or, if the store is away, later."""

import hashlib
import json
import platform
import re
from collections.abc import Sequence
from functools import cache
from importlib import metadata
from typing import Any

import msgspec
import numpy as np

import dtexp
from dtexp.analysis.pairing import as_given, short_label
from dtexp.experiment.job import Job
from dtexp.experiment.result import Result
from dtexp.model import figures

MOST_STEPS = 200  # of a series in MLflow; pruning.csv has them all

JOB_TAG, SWEEP_TAG, FILES_TAG = "dtexp.job", "dtexp.sweep", "dtexp.files"
DATA_TAG, NAME_TAG, VERSION_TAG = "dtexp.data", "dtexp.data_name", "dtexp.version"
NUMBER_TAG = "dtexp.number"  # of a job in its sweep
TRIAL_TAG = "dtexp.trial"  # equal for runs on the same data and test rows
LIBRARY_TAG, LIBRARIES = "version.", ("numba", "numpy", "pandas", "scikit-learn", "scipy")
MONITOR_TAG = "dtexp.monitor"  # of a check of new rows: alert or steady


class Input(msgspec.Struct):
    name: str
    digest: str
    source: str
    rows: int


class RunRecord(msgspec.Struct):
    name: str
    params: dict[str, str]
    tags: dict[str, str]
    input: Input | None
    metrics: dict[str, float] = {}
    series: dict[str, list[tuple[int, float]]] = {}
    run_id: str | None = None


@cache
def versions() -> dict[str, str]:
    """Of all that a result may depend on."""
    own = {"dtexp": dtexp.__version__, "python": platform.python_version()}
    return own | {name: metadata.version(name) for name in LIBRARIES}


def param_text(value: Any) -> str:
    return (
        json.dumps(value, ensure_ascii=False, default=str)
        if isinstance(value, list | dict)
        else str(value)
    )


def opening_record(job: Job, swept: Sequence[str] = ()) -> RunRecord:
    """What is known before any fitting."""
    data, config = job.data, job.config
    problem = (data.digest, data.target_name, data.task, data.positive, data.weight_name)
    tags = {
        VERSION_TAG: dtexp.__version__,
        JOB_TAG: job.identity,
        DATA_TAG: " ".join(map(str, problem)),
    }
    tags[NAME_TAG], trial = data.name, hashlib.sha256(tags[DATA_TAG].encode())
    for _, test in job.plan.splits:
        trial.update(test.astype("<i8").tobytes())
    tags[TRIAL_TAG] = trial.hexdigest()[:12]
    tags |= {f"{LIBRARY_TAG}{name}": own for name, own in versions().items()}
    source = str(config.dataset.settings.get("path") or f"dtexp:{config.dataset.name}")
    params = {key: param_text(value) for key, value in job.params.items()}
    # What tells a sweep's runs apart comes first, as a table cuts a long name short.
    apart = [key for key in swept if key not in ("dataset", "dataset.path", "algo", "prune")]
    name = " ".join(filter(None, [short_label(as_given(params), apart), job.name]))
    return RunRecord(name, params, tags, Input(data.name, data.digest, source, len(data.table)))


def completed(record: RunRecord, result: Result, files: list[str]) -> RunRecord:
    series = figures.series(result.model) if result.model else {}
    chosen = int(result.metrics.get("tree/pruning_step", 0))
    tags = {
        FILES_TAG: " ".join(files),
        "dtexp.pooled": ", ".join(result.standing.pooled),
        "mlflow.note.content": markdown_list(result.notices),
    }
    return msgspec.structs.replace(
        record,
        tags=record.tags | {key: value for key, value in tags.items() if value},
        metrics=result.metrics,
        series={name: _thinned(values, chosen) for name, values in series.items()},
    )


def _thinned(values: Any, kept: int) -> list[tuple[int, float]]:
    steps = np.linspace(0, len(values) - 1, min(len(values), MOST_STEPS)).round().astype(int)
    return [
        (int(step), float(values[step]))
        for step in np.union1d(steps, [kept])
        if np.isfinite(values[step])
    ]


def markdown_list(lines: list[str]) -> str:
    return "\n".join(
        "- " + re.sub(r"([\\`*_\[\]<>&!#|~$])", r"\\\1", " ".join(line.split())) for line in lines
    )
