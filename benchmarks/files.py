"""Reading and scoring large CSV files."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
from pyarrow import csv

import dtexp
from benchmarks.common import command, print_table, quickest, synthetic, versus
from dtexp.data.files import read


def read_and_predict() -> None:
    """20 columns with 4 decimals. Memory is the peak of `predict` above that for 10 rows."""

    def rows(folder: str) -> Iterator[list[Any]]:
        X, y, *_ = synthetic(1_000_000, 20)
        table = pd.DataFrame(X.round(4)).add_prefix("x").assign(y=y)
        model = dtexp.CARTClassifier(prune="pep").fit(table.iloc[:50_000, :-1], y[:50_000])
        model.save(Path(folder, "model.json"))
        path, least = Path(folder, "data.csv"), 0.0
        for n_rows in (10, 10, 100_000, 1_000_000):
            csv.write_csv(pa.Table.from_pandas(table[:n_rows]), path)
            seconds, peak = command(
                folder, "-m", "dtexp", "predict", "model.json", path, "-o", "out.csv"
            )
            if n_rows == 10:
                least = peak
                continue
            times = (
                quickest(work)
                for work in (partial(read, path=str(path)), partial(pd.read_csv, path))
            )
            size = table[:n_rows].memory_usage().sum() / 1e6
            yield [
                f"{n_rows:,}",
                *versus(*times),
                seconds,
                f"{peak - least:.0f} MB, {(peak - least) / size:.1f}× the table",
            ]

    with tempfile.TemporaryDirectory() as folder:
        print_table(
            ["rows", "dtexp read s", "pandas s", "ratio", "predict s", "memory"], rows(folder)
        )
