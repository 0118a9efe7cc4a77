"""Exported SQL in real databases."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.common import PLAIN_BOOSTING, command, print_table, reference
from dtexp import C45Classifier, GBDTClassifier
from dtexp.export.sql import to_sql
from tests import engines

N_SCORED = 15_000
ENGINES = ("postgres", "sqlite", "mariadb", "duckdb", "spark")


def sql() -> None:
    """15,000 rows of adult with 10 % of the cells blanked, against `dtexp predict model.json`."""
    whole, y = reference("adult")
    blanked = whole.mask(np.random.default_rng(0).random(whole.shape) < 0.1)
    rows = blanked[-N_SCORED:].reset_index(drop=True)
    rows = rows.astype(dict.fromkeys(rows.select_dtypes("category"), "str"))

    def lines(folder: str) -> Iterator[list[Any]]:
        rows.to_csv(Path(folder, "rows.csv"), index=False)
        for name, estimator in (
            ("C4.5", C45Classifier()),
            ("GBDT", GBDTClassifier(**PLAIN_BOOSTING)),
        ):
            for training, X in (("blanked", blanked), ("whole", whole)):
                model = estimator.fit(X[:-N_SCORED], y[:-N_SCORED]).model_
                model.save(Path(folder, "model.json"))
                scoring = ("-m", "dtexp", "predict", "model.json", "rows.csv")
                ours = min(command(folder, *scoring)[0] for _ in range(3))
                figures = [_run(model, rows, engine) for engine in ENGINES]
                size = len(to_sql(model, dialect="postgres").encode()) / 1e6
                ratios = (f"{seconds / ours:.1f}×" for seconds, _ in figures)
                yield [name, training, size, ours, *ratios, round(figures[0][1])]

    header = ["model", "trained on", "MB of SQL", "predict s", *ENGINES, "postgres MB"]
    with tempfile.TemporaryDirectory() as folder:
        print_table(header, lines(folder))


def _run(model: Any, rows: Any, engine: str) -> tuple[float, float]:
    """Seconds, and PostgreSQL's peak megabytes."""
    with (engines.EMBEDDED | engines.SERVERS)[engine]() as database:
        database.load(rows)
        query, expected = to_sql(model, engines.TABLE, database.dialect), model.answers(rows)
        start = time.perf_counter()
        found = database.run(query)
        seconds, peak = time.perf_counter() - start, "0"
        name = expected.columns[1]
        np.testing.assert_allclose(found.sort_values("n")[name], expected[name], atol=1e-9)
        if engine == "postgres":
            status = Path(f"/proc/{database.connection.info.backend_pid}/status").read_text()
            peak = status.split("VmHWM:")[1].split()[0]
    return seconds, float(peak) / 1000
