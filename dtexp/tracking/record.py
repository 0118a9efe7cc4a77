"""A run as plain values, ready to be logged now or, if the store is away, later."""

import platform
import re
from functools import cache
from importlib import metadata

import msgspec

import dtexp

JOB_TAG, SWEEP_TAG, FILES_TAG = "dtexp.job", "dtexp.sweep", "dtexp.files"
DATA_TAG, NAME_TAG, VERSION_TAG = "dtexp.data", "dtexp.data_name", "dtexp.version"
NUMBER_TAG = "dtexp.number"  # of a job in its sweep
TRIAL_TAG = "dtexp.trial"  # equal for runs on the same data and test rows
LIBRARY_TAG, LIBRARIES = "version.", ("numba", "numpy", "pandas", "scikit-learn", "scipy")
PROCESS_TAG, PARENT_TAG, ERROR_TAG = "dtexp.process", "mlflow.parentRunId", "dtexp.error"
RESUMED_TAG = "dtexp.resumed"
MONITOR_TAG = "dtexp.monitor"  # of a check of new rows: alert or steady


class Input(msgspec.Struct):
    name: str
    digest: str
    source: str
    rows: int


class Signature(msgspec.Struct):
    inputs: list[str]
    outputs: list[tuple[str, str]]  # each with MLflow's name for its type


class RunRecord(msgspec.Struct):
    name: str
    params: dict[str, str]
    tags: dict[str, str]
    input: Input | None
    metrics: dict[str, float] = {}
    series: dict[str, list[tuple[int, float]]] = {}
    run_id: str | None = None
    meant_for: tuple[str, str] | None = None  # the address of a store, and an experiment


@cache
def versions() -> dict[str, str]:
    """Of all that a result may depend on."""
    own = {"dtexp": dtexp.__version__, "python": platform.python_version()}
    return own | {name: metadata.version(name) for name in LIBRARIES}


def markdown_list(lines: list[str]) -> str:
    return "\n".join(
        "- " + re.sub(r"([\\`*_\[\]<>&!#|~$])", r"\\\1", " ".join(line.split())) for line in lines
    )
