"""Shapley values against their peers, the monitor's errors, and both on a million rows."""

import io
import tempfile
from collections.abc import Callable, Iterator
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import dtexp
from benchmarks.common import PLAIN_BOOSTING, command, print_table, quickest, reference, synthetic
from dtexp.config.composing import compose
from dtexp.experiment.job import prepare_job
from dtexp.experiment.result import Result
from dtexp.experiment.runner import run_job
from tests.tables import loan_book

ALGOS = ("cart", "c45", "distilled", "scorecard", "rules", "forest", "gbdt")
Draw = Callable[[Any, int], pd.DataFrame]  # from a seed and a number of rows


def _from_scratch(estimator: Any, X: np.ndarray) -> float:
    """Each time, all that a model keeps for its next call is made again."""
    estimator.shap_values(X[:1])
    return quickest(lambda: replace(estimator.model_).shap_values(X))


def shapley() -> None:
    """Seconds for 100 boosted trees of depth 6, and a default forest, on 20 columns."""
    import shap
    import xgboost
    from sklearn.ensemble import RandomForestClassifier
    from woodelf import WoodelfExplainer

    X, y, *_ = synthetic(100_000, 20)
    ours = dtexp.GBDTClassifier(**PLAIN_BOOSTING).fit(X, y)
    theirs = xgboost.XGBClassifier(**PLAIN_BOOSTING, n_jobs=1).fit(
        pd.DataFrame(X).add_prefix("x"), y
    )

    def rows() -> Iterator[list[Any]]:
        for n_rows in (5000, 100_000):
            frame = pd.DataFrame(X[:n_rows]).add_prefix("x")
            with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
                woodelf = quickest(lambda: WoodelfExplainer(theirs).shap_values(frame), 15)  # noqa: B023
            plain = quickest(lambda: shap.TreeExplainer(theirs).shap_values(frame))  # noqa: B023
            own, leaves = (
                _from_scratch(ours, X[:n_rows]),
                "".join(theirs.get_booster().get_dump()).count("leaf"),
            )
            yield [
                "GBDT",
                f"{ours.model_.n_leaves:,} / {leaves:,}",
                f"{n_rows:,}",
                own,
                f"{woodelf / own:.1f}×",
                f"{plain / own:.0f}×",
            ]
        forest = dtexp.ForestClassifier().fit(X[:10_000], y[:10_000])
        peer = RandomForestClassifier(random_state=0).fit(X[:10_000], y[:10_000])
        leaves = sum(each.get_n_leaves() for each in peer.estimators_)
        own, plain = (
            _from_scratch(forest, X[-500:]),
            quickest(lambda: shap.TreeExplainer(peer).shap_values(X[-500:])),
        )
        yield [
            "forest",
            f"{forest.model_.n_leaves:,} / {leaves:,}",
            500,
            own,
            "",
            f"{plain / own:.0f}×",
        ]

    print_table(["model", "leaves", "rows", "dtexp s", "WOODELF", "shap"], rows())


def _run(rows: pd.DataFrame, *settings: str) -> Result:
    with tempfile.TemporaryDirectory() as folder:
        rows.to_csv(path := Path(folder, "rows.csv"), index=False)
        return run_job(prepare_job(compose(["dataset=file", f"dataset.path={path}", *settings])))


def _loans(seed: Any, n_rows: int) -> pd.DataFrame:
    return loan_book(seed, n_rows).drop(columns="applied")


def _few_cells(seed: Any, n_rows: int) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    X = rng.integers(3, size=(n_rows, 3))
    return pd.DataFrame(X).add_prefix("x").assign(y=rng.logistic(1, size=n_rows) < X @ [1, -1, 0.3])


def _census() -> Draw:
    """A training sample, and the files that go with it, share no row."""
    X, y = reference("adult")
    rows = X.assign(y=y)

    def draw(seed: Any, n_rows: int) -> pd.DataFrame:
        shuffled = rows.sample(frac=1, random_state=seed[0])
        if seed[1] == 0:
            return shuffled[:n_rows]
        return shuffled[5000:].sample(n_rows, random_state=np.random.default_rng(seed))

    return draw


def false_alerts() -> None:
    """Unmoved files, with outcomes, that alert: of 200 with 200 rows / of 20 with 20,000."""

    def shares(draw: Draw, n_learned: int, algo: str) -> str:
        alerts: dict[int, list[bool]] = {200: [], 20_000: []}
        for sample in range(10):  # each with files of its own
            model = _run(draw([sample, 0], n_learned), f"algo={algo}", "eval=none").model
            for at, size in enumerate([200] * 20 + [20_000] * 2, 1):
                rows = draw([sample, at], size)
                alerts[size].append(len(dtexp.monitor(model, rows, rows.iloc[:, -1]).alerts) > 0)
        return " / ".join(f"{np.mean(own):.1%}" for own in alerts.values())

    sources = [("loans", _loans, 500), ("27 distinct rows", _few_cells, 500)]
    sources += [("loans", _loans, 5000), ("adult", _census(), 5000)]
    print_table(
        ["data", "training rows", *ALGOS],
        ([name, f"{n:,}", *(shares(draw, n, algo) for algo in ALGOS)] for name, draw, n in sources),
    )


def true_alerts() -> None:
    """The share of 40 files in which a changed column is named, after 5,000 training loans."""
    learned = _loans(0, 5000)
    model = _run(learned, "eval=none", "dataset.special={bureau:[-999]}").model
    names = ["income", "age", "late", "used", "savings", "noise", "amount"]
    changes: dict[str, Callable[[Any], Any]] = {
        "up ½ SD": lambda cells: cells + learned[cells.name].std() / 2,
        "down ½ SD": lambda cells: cells - learned[cells.name].std() / 2,
        "emptied": lambda cells: cells * np.nan,
        "× 10": lambda cells: cells * 10,
        "÷ 10": lambda cells: cells / 10,
    }

    def is_named(rows: pd.DataFrame, name: str, change: str) -> bool:
        alerts = dtexp.monitor(model, rows.assign(**{name: changes[change](rows[name])})).alerts
        return name in set(alerts["subject"])

    def rows() -> Iterator[list[Any]]:
        for size, change in product((200, 20_000), changes):
            files = [_loans([1, seed], size) for seed in range(40)]
            shares = (np.mean([is_named(own, name, change) for own in files]) for name in names)
            yield [f"{size:,}", change, *(f"{each:.0%}" for each in shares)]

    print_table(["rows", "change", *names], rows())


def million_rows() -> None:
    """Whole commands on a CSV file of 20 numbers. Memory is the peak, less that for 100 rows."""
    X, y, *_ = synthetic(1_000_000, 20)
    table = pd.DataFrame(X.round(4)).add_prefix("x").assign(y=y)
    commands = {"predict --reasons 3": ["-o", "out.csv"], "monitor": []}

    def rows(folder: str) -> Iterator[list[Any]]:
        for size in (100, 20_000, 250_000, 1_000_000):
            table[-size:].to_csv(Path(folder, f"{size}.csv"), index=False)
        for algo, extra in {"scorecard": {}, "gbdt": PLAIN_BOOSTING}.items():
            settings = [f"algo.{key}={value}" for key, value in extra.items()]
            data = "dataset=file", "dataset.path=20000.csv", "eval=none"
            command(folder, "-m", "dtexp", *data, f"algo={algo}", *settings)
            for words, output in commands.items():
                verb, *flags = words.split()
                scoring = folder, "-m", "dtexp", verb, "last"
                found = [
                    min(command(*scoring, f"{size}.csv", *flags, *output) for _ in range(2))
                    for size in (100, 250_000, 1_000_000)
                ]
                memory = (found[-1][1] - found[0][1]) * 1e6 / table.memory_usage().sum()
                yield [algo, f"`{words}`", *(seconds for seconds, _ in found), f"{memory:.1f}×"]

    with tempfile.TemporaryDirectory() as folder:
        header = ["model", "command", "100 rows, s", "250,000", "1,000,000", "memory / table"]
        print_table(header, rows(folder))
