"""What MLflow is told of a job and of its result."""

import hashlib
import json
from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np

import dtexp
from dtexp.analysis.pairing import as_given, short_label
from dtexp.experiment.job import Job
from dtexp.experiment.result import Result
from dtexp.model import Model, figures
from dtexp.tracking.record import (
    DATA_TAG,
    FILES_TAG,
    JOB_TAG,
    LIBRARY_TAG,
    NAME_TAG,
    TRIAL_TAG,
    VERSION_TAG,
    Input,
    RunRecord,
    Signature,
    markdown_list,
    versions,
)

MOST_STEPS = 200  # of a series in MLflow; pruning.csv has them all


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


def signature_of(model: Model) -> Signature:
    classes = model.schema.classes
    kinds = {str: "string", bool: "boolean", int: "long"}
    outputs = [("prediction", kinds.get(type(classes[0]), "double") if classes else "double")]
    outputs += [(f"p_{label}", "double") for label in sorted(classes or ())]
    outputs += [(tag, "long")] if (tag := model.combination.tag) else []
    return Signature(list(model.schema.columns), outputs)
