"""A run's result in a screenful of lines."""

from collections.abc import Iterator

import numpy as np

from dtexp.data import Dataset
from dtexp.errors import abridge, printable
from dtexp.estimators.trees import TreeEstimator
from dtexp.experiment.result import Result
from dtexp.report.text import aligned, figure, plural, tree_lines
from dtexp.settings.run import METRICS

MOST_NODES = 17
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


def column_kinds(data: Dataset) -> dict[str, str]:
    kinds = {"f": "numeric", "i": "numeric", "u": "numeric", "M": "date"}
    return {
        str(name): kinds.get(dtype.kind, "categorical")
        for name, dtype in data.features.dtypes.items()
    }


def data_lines(result: Result) -> Iterator[str]:
    data, kinds = result.job.data, column_kinds(result.job.data)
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
    target = f"{data.target_name}: {data.task}"
    if data.classes:
        sizes = zip(data.classes, np.bincount(data.truth), strict=True)
        target += f" ({abridge((f'{label}: {size:,}' for label, size in sizes), 6)})"
    positive = "" if data.positive is None else f"; positive: {data.positive}"
    yield printable(f"target {target}{positive}; metric: {result.job.metric}")


def model_lines(result: Result) -> Iterator[str]:
    config, metrics = result.job.config, result.metrics
    if not isinstance(result.model, TreeEstimator):
        size = (
            f": {metrics['tree/count']:,.0f} trees, {metrics['tree/leaves']:,.0f} leaves"
            if "tree/count" in metrics
            else ""
        )
        yield config.algo.option + size
        return
    before = f"{metrics['tree/leaves_unpruned']:,.0f} leaves before pruning, {metrics['tree/leaves']:,.0f} after"
    size = (
        plural(metrics["tree/leaves"], "leaf", "leaves") if config.prune.name == "none" else before
    )
    method = f"{config.algo.option}, {config.criterion.option}, prune={config.prune.option}"
    yield f"{method}: {size}; depth {metrics['tree/depth']:.0f}"
    yield from tree_lines(result.model.tree_, MOST_NODES, result.model.costs_, most_levels=4)


def score_text(name: str, value: float | None) -> str:
    if value is None or np.isnan(value):
        return "–"
    return figure(value) if name in ("rmse", "mae") else f"{value:.3f}"


def score_lines(result: Result) -> Iterator[str]:
    job, metrics, is_tested = result.job, result.metrics, len(result.folds) > 0
    spread = "; mean ± standard deviation over folds" if len(result.folds) > 1 else ""
    yield job.plan.description + (spread if is_tested else ", so these scores flatter the model")
    rows = [["", "test", "", "majority" if job.data.classes else "mean", "train"]]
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
            test, baseline, train = (
                score_text(name, each)
                for each in (
                    metrics.get(f"test/{name}"),
                    result.baseline.get(name),
                    metrics[f"train/{name}"],
                )
            )
            rows.append([name, test, after, baseline, train])
    yield from aligned(rows, (0, 2)) if is_tested else aligned([[row[0], *row[3:]] for row in rows])
    if "pooled" in (row[2] for row in rows):
        yield "pooled: some folds cannot define it, so it is taken on all their predictions together"
