"""A run's result in a screenful of lines."""

import textwrap
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from dtexp.data import Dataset
from dtexp.errors import abridge, printable
from dtexp.experiment.fitting import choice_in
from dtexp.experiment.result import Result
from dtexp.model.figures import size_text
from dtexp.report.listings import listing_lines
from dtexp.report.text import aligned, tree_lines
from dtexp.settings.run import METRICS
from dtexp.wording import figure, plural

MOST_NODES, WHOLE_NODES = 17, 31  # shown of a large tree; up to which a tree is shown whole
MOST_WINDOWS = 12
MOST_READINGS = 6  # columns.csv has them all
SHOWN_SCORES = (
    "accuracy",
    "balanced_accuracy",
    "roc_auc",
    "ks",
    "log_loss",
    "cost",
    "rmse",
    "mae",
    "r2",
)


def _kind(dtype: Any) -> str:
    kinds = {"f": "numeric", "i": "numeric", "u": "numeric", "M": "date", "m": "time"}
    return kinds.get(dtype.kind, "ordered" if getattr(dtype, "ordered", False) else "categorical")


def column_table(data: Dataset) -> pd.DataFrame:
    """How each column was read, and what it served as."""
    roles = dict.fromkeys(data.feature_names, "feature") | {
        data.target_name: "target",
        data.amount_name: "amount",
        data.weight_name: "weight",
    }
    return pd.DataFrame(
        {
            "column": data.table.columns,
            "read_as": map(_kind, data.table.dtypes),
            "role": [roles.get(name, "not a feature") for name in data.table.columns],
            "gaps": data.table.isna().to_numpy().sum(axis=0),
            "how": [data.how.get(name, "") for name in data.table.columns],
            "file": data.form,
        }
    )


def data_lines(result: Result) -> Iterator[str]:
    data = result.job.data
    kinds = {name: _kind(dtype) for name, dtype in data.features.dtypes.items()}
    names = {
        kind: [name for name in kinds if kinds[name] == kind]
        for kind in dict.fromkeys(kinds.values())
    }
    n_gaps = int(data.features.isna().to_numpy().sum())
    counts = ", ".join(f"{len(columns):,} {kind}" for kind, columns in names.items())
    yield printable(
        f"{data.name}: {len(data.table):,} rows; features: {counts}; {plural(n_gaps, 'gap')}"
    )
    if result.job.config.dataset.name == "file":
        yield from (printable(f"{kind}: {abridge(columns, 12)}") for kind, columns in names.items())
        yield from map(printable, _reading_lines(data))
    if data.weight_name:
        how = "counts of cases" if data.weight_kind == "count" else "relative, scaled to mean 1"
        yield printable(f"weights {data.weight_name}: {how}; scores and rates are weighted")
    target = f"{data.target_name}: {data.task}"
    if data.classes:
        sizes = zip(data.classes, np.bincount(data.truth), strict=True)
        target += f" ({abridge((f'{label}: {size:,}' for label, size in sizes), 6)})"
    positive = "" if data.positive is None else f"; positive: {data.positive}"
    yield printable(f"target {target}{positive}; metric: {result.job.metric}")


def _reading_lines(data: Dataset) -> Iterator[str]:
    yield f"read as {data.form}"
    by_how = defaultdict(list)
    for name, how in data.how.items():
        by_how[how].append(name)
    by_how.pop("", None)
    for how, names in list(by_how.items())[:MOST_READINGS]:
        yield f"{how}: {abridge(names, 12)}"


def model_lines(result: Result) -> Iterator[str]:
    config, metrics, model = result.job.config, result.metrics, result.model
    if not (model and model.is_one_tree):
        yield config.algo.option + (f": {size_text(model)}" if model else "")
        if model and model.chosen:
            chosen = ", ".join(
                f"{key}={value:g}" if isinstance(value, float) else f"{key}={value}".lower()
                for key, value in model.chosen.items()
            )
            yield from textwrap.wrap(f"chosen on the training rows: {chosen}", 92)
        if model and model.is_readable:
            yield from listing_lines(model)
        return
    before = (
        f"{metrics['tree/leaves_unpruned']:,.0f} leaves before pruning, "
        f"{metrics['tree/leaves']:,.0f} after"
    )
    size = (
        plural(metrics["tree/leaves"], "leaf", "leaves") if config.prune.name == "none" else before
    )
    method = f"{config.algo.option}, {config.criterion.option}, prune={config.prune.option}"
    if config.criterion.name == "auto":  # it takes neither
        method = config.algo.option
    yield f"{method}: {size}; depth {metrics['tree/depth']:.0f}"
    yield from tree_lines(
        model, MOST_NODES if model.tree.n_nodes > WHOLE_NODES else WHOLE_NODES, most_levels=4
    )


def score_text(name: str, value: float | None) -> str:
    if value is None or np.isnan(value):
        return "–"
    return figure(value) if name in ("rmse", "mae") else f"{value:.3f}"


def evaluation_line(result: Result) -> str:
    parts = "windows" if result.job.plan.spans else "folds"
    spread = f"; mean ± standard deviation over {parts}" if len(result.folds) > 1 else ""
    return result.job.plan.description + (
        spread if len(result.folds) else ", so these scores flatter the model"
    )


def score_rows(result: Result) -> list[list[str]]:
    job, metrics = result.job, result.metrics
    is_plain = result.decision.merits is None
    constant = "mean" if not job.data.classes else "majority" if is_plain else "constant"
    rows = [["", "test", "", constant, "train"]]
    for name in METRICS:
        if f"train/{name}" in metrics and name in (*SHOWN_SCORES, job.metric):
            deviation = metrics.get(f"test/{name}_std")
            after = (
                "pooled"
                if name in result.pooled
                else ""
                if deviation is None
                else f"± {score_text(name, deviation)}"
            )
            figures = (
                metrics.get(f"test/{name}"),
                result.baseline.get(name),
                metrics[f"train/{name}"],
            )
            test, baseline, train = (score_text(name, each) for each in figures)
            rows.append([name, test, after, baseline, train])
    return rows if len(result.folds) else [[row[0], *row[3:]] for row in rows]


def score_lines(result: Result) -> Iterator[str]:
    rows = score_rows(result)
    yield evaluation_line(result)
    yield from aligned(rows, (0, 2) if len(result.folds) else (0,))
    if "pooled" in (row[2] for row in rows):
        yield (
            "pooled: some folds cannot define it, so it is taken on all their predictions together"
        )
    if len(result.job.plan.spans) > 1:
        yield from _window_lines(result)
    if "test/same_root" in (metrics := result.metrics):
        yield (
            f"the folds' trees: {metrics['test/leaves']:,.1f} ± {metrics['test/leaves_std']:,.1f} "
            f"leaves; {metrics['test/same_root']:.0%} share a root, and two have "
            f"{metrics['test/same_columns']:.0%} of their columns in common"
        )
    for key, value in choice_in(result.tuning).items():
        line = f"tuned {key}={value}"
        if len(result.folds) > 1:
            counts = result.tuning[result.tuning["chosen"]][key][1:].value_counts()  # type: ignore[index]
            line += "; the folds chose " + abridge(
                (f"{own} ({n}×)" for own, n in counts.items()), 6
            )
        yield printable(line)


def _window_lines(result: Result) -> Iterator[str]:
    metric, folds = result.job.metric, result.folds
    rows = [
        [
            f"{own['first_time']} to {own['last_time']}",
            f"{own['train_rows']:,}",
            f"{own['test_rows']:,}",
            score_text(metric, own[metric]),
        ]
        for own in folds.tail(MOST_WINDOWS).to_dict("records")
    ]
    yield from aligned([["window", "learned from", "tested on", metric], *rows])
    if len(folds) > MOST_WINDOWS:
        yield f"… and {len(folds) - MOST_WINDOWS:,} earlier; folds.csv has them all"
