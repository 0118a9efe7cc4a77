"""What the report costs: to open in Chromium, and to write."""

import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path
from statistics import median
from typing import Any

import pandas as pd

import dtexp
from benchmarks.common import command, print_table, synthetic

N_TURNS = 25
PAINTED = "() => new Promise(done => requestAnimationFrame(() => setTimeout(done)))"


def opening() -> None:
    """From the request to the first frame with the tree drawn; medians, taken in turns."""
    from playwright.sync_api import sync_playwright

    X, y, *_ = synthetic(60_000, 20)
    large = "dataset=file", "dataset.path=data.csv", "prune=none", "algo.min_samples_leaf=1"
    runs = ("dataset=iris",), ("algo=distilled", "eval=holdout"), (), (*large, "eval=holdout")
    with tempfile.TemporaryDirectory() as folder, chdir(folder), sync_playwright() as playwright:
        pd.DataFrame(X.round(4)).add_prefix("x").assign(y=y).to_csv("data.csv", index=False)
        results = [dtexp.run(*settings) for settings in runs]
        pages = [next(Path.cwd().rglob(f"{each.run_id}/*/report.html")) for each in results]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))

        def milliseconds(path: Path) -> float:
            page = browser.new_page()
            start = time.perf_counter()
            page.goto(path.as_uri())
            page.evaluate(PAINTED)
            taken = time.perf_counter() - start
            page.close()
            return 1000 * taken

        turns = [list(map(milliseconds, pages)) for _ in range(N_TURNS)]
        times = list(map(median, zip(*turns, strict=True)))
        rows = (
            [
                f"{result.metrics['tree/leaves']:,.0f}",
                path.stat().st_size // 1000,
                own,
                own / times[0],
            ]
            for result, path, own in zip(results, pages, times, strict=True)
        )
        print_table(["leaves", "kB", "ms", "ratio"], rows)


def against_a_checkout() -> None:
    """Whole commands, against the checkout that DTEXP_OTHER names; medians, taken in turns."""

    def rows(folder: str) -> Iterator[list[Any]]:
        for settings in ("", "algo=c45 prune=pep", "dataset=iris", "algo=scorecard"):
            turns = [
                [
                    command(folder, "-m", "dtexp", *settings.split(), **place)[0]
                    for place in ({}, {"PYTHONPATH": os.environ["DTEXP_OTHER"]})
                ]
                for _ in range(1 + N_TURNS // 3)
            ]
            ours, theirs = map(median, zip(*turns[1:], strict=True))
            yield [settings or "the default run", ours, theirs, ours / theirs]

    with tempfile.TemporaryDirectory() as folder:
        print_table(["settings", "this s", "other s", "ratio"], rows(folder))
