"""Data, timing and tables for the benchmarks."""

import ctypes
import gc
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification

from dtexp.data.files import read

N_TEST = 20_000
# The peers' usual boosting. Given these, dtexp searches for nothing.
PLAIN_BOOSTING = {"n_estimators": 100, "learning_rate": 0.1, "max_depth": 6}


def synthetic(n_rows: int, n_columns: int, n_classes: int = 2) -> tuple[np.ndarray, ...]:
    """Training and test parts; half the columns inform (50 at most); 5 % of labels are noise."""
    X, y = make_classification(
        n_rows + N_TEST,
        n_columns,
        n_informative=min(n_columns // 2, 50),
        n_redundant=0,
        n_classes=n_classes,
        flip_y=0.05,
        random_state=0,
    )
    return X[:n_rows], y[:n_rows], X[n_rows:], y[n_rows:]


def reference(name: str) -> tuple[pd.DataFrame, pd.Series]:
    """A UCI set from the folder of NAME.arff.gz files that DTEXP_REFERENCE_DATA names."""
    source = read(path=str(Path(os.environ["DTEXP_REFERENCE_DATA"], f"{name}.arff.gz")))
    return source.table.drop(columns=source.target), source.table[source.target]


def quickest(work: Callable[[], object], budget: float = 3.0) -> float:
    """The least of as many runs as fit the budget, and of one at least."""
    times: list[float] = []
    while sum(times) + min(times, default=0) < budget and len(times) < 50:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def in_turns(works: Sequence[Callable[[], object]], budget: float = 0.7) -> list[float]:
    """Each one's quickest time, taken in turns so that a slow spell of the machine hits all."""
    rounds = [[quickest(work, budget) for work in works] for _ in range(3)]
    return [min(times) for times in zip(*rounds, strict=True)]


def extra_megabytes(work: Callable[[], object]) -> float:
    """How far the work raises this process's memory at its peak. Linux only."""

    def status(name: str) -> float:
        return float(Path("/proc/self/status").read_text().split(name)[1].split()[0]) / 1000

    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # forget the peak so far
    before = status("VmRSS:")
    work()
    return status("VmHWM:") - before


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Markdown, a row at a time."""
    print(f"\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        cells = (f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)


def versus(ours: float, theirs: float) -> tuple[float, float, str]:
    return ours, theirs, f"**{theirs / ours:.1f}×**"


def command(
    folder: str, *arguments: object, status: int = 0, **variables: str
) -> tuple[float, float]:
    """Run Python with those arguments; return its seconds and its peak megabytes."""
    # A process starts with its parent's peak, so a small one stands between.
    measuring = (
        "import resource, subprocess, sys;"
        "done = subprocess.run(sys.argv[2:], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE);"
        "assert done.returncode == int(sys.argv[1]), done.stderr.decode();"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    quiet = {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_MODEL_CATALOG_URI": ""}
    line = [sys.executable, "-Sc", measuring, str(status), sys.executable, *map(str, arguments)]
    start = time.perf_counter()
    kilobytes = subprocess.check_output(line, cwd=folder, env=os.environ | quiet | variables)
    return time.perf_counter() - start, int(kilobytes) / 1000
