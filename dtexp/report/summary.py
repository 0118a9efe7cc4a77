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
from dtexp.experiment.standing import Standing
from dtexp.language import phrase, tr
from dtexp.model import Model
from dtexp.model.figures import size_text, validation_accuracies
from dtexp.report.formats import Exhibit
from dtexp.report.listings import listing_lines
from dtexp.report.terms import glossed, method_name, term
from dtexp.report.text import aligned, tree_lines
from dtexp.settings.run import METRICS
from dtexp.wording import figure, percent, plural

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
    if dtype.kind in "fiuMm":
        return {"M": phrase("date"), "m": phrase("time")}.get(dtype.kind, phrase("numeric"))
    return phrase("ordered") if getattr(dtype, "ordered", False) else phrase("categorical")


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
    counts = tr(", ").join(
        tr("{count:,} {kind}", count=len(columns), kind=tr(kind)) for kind, columns in names.items()
    )
    yield tr(
        "{name}: {rows:,} rows; features: {counts}; {gaps}",
        name=printable(data.name),
        rows=len(data.table),
        counts=counts,
        gaps=plural(n_gaps, "gap"),
    )
    if result.job.config.dataset.name == "file":
        yield from (
            printable(tr("{what}: {names}", what=tr(kind), names=abridge(own, 12)))
            for kind, own in names.items()
        )
        yield from map(printable, _reading_lines(data))
    if data.weight_name:
        how = (
            tr("counts of cases")
            if data.weight_kind == "count"
            else tr("relative, scaled to mean 1")
        )
        yield tr(
            "weights {name}: {how}; scores and rates are weighted",
            name=printable(data.weight_name),
            how=how,
        )
    task = tr("regression")
    if data.classes:
        sizes = zip(data.classes, np.bincount(data.truth), strict=True)
        task = tr(
            "classification ({sizes})",
            sizes=abridge((f"{label}: {size:,}" for label, size in sizes), 6),
        )
    positive = "" if data.positive is None else tr("; positive: {label}", label=data.positive)
    yield printable(
        tr(
            "target {name}: {task}{positive}; metric: {metric}",
            name=data.target_name,
            task=task,
            positive=positive,
            metric=result.job.metric,
        )
    )


def _reading_lines(data: Dataset) -> Iterator[str]:
    yield tr("read as {form}", form=data.form)
    by_how = defaultdict(list)
    for name, how in data.how.items():
        by_how[how].append(name)
    by_how.pop("", None)
    for how, names in list(by_how.items())[:MOST_READINGS]:
        yield tr("{what}: {names}", what=how, names=abridge(names, 12))


def model_lines(result: Result) -> Iterator[str]:
    model = result.model
    yield from method_lines(result)
    if model and model.is_one_tree:
        most = MOST_NODES if model.tree.n_nodes > WHOLE_NODES else WHOLE_NODES
        yield from tree_lines(model, most, most_levels=4, most_classes=4)
    elif model and model.is_readable:
        yield from listing_lines(model)


def method_lines(result: Result) -> Iterator[str]:
    config, metrics, model = result.job.config, result.metrics, result.model
    method, criterion, prune = (
        glossed(own.option, method_name(own.name))
        for own in (config.algo, config.criterion, config.prune)
    )
    if not (model and model.is_one_tree):
        yield method + (f": {size_text(model)}" if model else "")
        if model and model.chosen:
            chosen = ", ".join(
                f"{key}={value:g}" if isinstance(value, float) else f"{key}={value}".lower()
                for key, value in model.chosen.items()
            )
            yield from textwrap.wrap(
                tr("chosen on the training rows: {settings}", settings=chosen), 92
            )
        return
    size = plural(model.n_leaves, "leaf", "leaves")
    if config.prune.name != "none":
        size = tr(
            "{before:,.0f} leaves before pruning, {after:,} after",
            before=metrics["tree/leaves_unpruned"],
            after=model.n_leaves,
        )
    if config.criterion.name != "auto":  # else it takes neither
        method = f"{method}, {criterion}, prune={prune}"
    yield tr("{method}: {size}; depth {depth}", method=method, size=size, depth=model.tree.depth)
    yield from validation_lines(model)


def validation_lines(model: Model) -> Iterator[str]:
    if (accuracies := validation_accuracies(model)) is None:
        return
    before, after = percent(accuracies[0]), percent(accuracies[model.pruned.chosen])
    if len(model.pruned.working):
        yield tr(
            "validation accuracy: {before} before pruning, {after} after",
            before=before,
            after=after,
        )
    else:
        yield tr("validation accuracy: {share}", share=after)


def score_text(name: str, value: float | None) -> str:
    if value is None or np.isnan(value):
        return "–"
    return figure(value) if name in ("rmse", "mae") else f"{value:.3f}"


def evaluation_line(result: Result) -> str:
    plan, line = result.job.plan, phrase("{testing}; mean ± standard deviation over folds")
    if plan.spans:
        line = phrase("{testing}; mean ± standard deviation over windows")
    if not len(result.folds):
        line = phrase("{testing}, so these scores flatter the model")
    return plan.description if len(result.folds) == 1 else tr(line, testing=plan.description)


def constant_name(result: Result) -> str:
    if not result.job.data.classes:
        return tr("mean")
    return tr("majority") if result.decision.merits is None else tr("constant")


def shown_scores(result: Result) -> list[str]:
    wanted = (*SHOWN_SCORES, result.job.metric)
    return [name for name in METRICS if f"train/{name}" in result.metrics and name in wanted]


def pooled_notes(result: Result, standing: Standing) -> list[str]:
    note = tr(
        "pooled: some folds cannot define it, so it is taken on all their predictions together"
    )
    return [note] * bool(set(standing.pooled) & set(shown_scores(result)))


def _score_rows(result: Result) -> list[list[str]]:
    metrics = result.metrics
    rows = [["", tr("test"), "", constant_name(result), tr("train")]]
    for name in shown_scores(result):
        deviation = metrics.get(f"test/{name}_std")
        after = "" if deviation is None else f"± {score_text(name, deviation)}"
        figures = metrics.get(f"test/{name}"), result.baseline.get(name), metrics[f"train/{name}"]
        test, baseline, train = (score_text(name, each) for each in figures)
        after = tr("pooled") if name in result.standing.pooled else after
        rows.append([glossed(name, term(name).name), test, after, baseline, train])
    return rows if len(result.folds) else [[row[0], *row[3:]] for row in rows]


def score_lines(result: Result) -> Iterator[str]:
    yield evaluation_line(result)
    yield from aligned(_score_rows(result), (0, 2) if len(result.folds) else (0,))
    yield from pooled_notes(result, result.standing)
    if len(result.job.plan.spans) > 1:
        windows = window_exhibit(result, MOST_WINDOWS)
        yield from (*windows.as_text(), *windows.notes)
    yield from steadiness_lines(result)


def steadiness_lines(result: Result) -> Iterator[str]:
    """How alike the folds' trees and choices were."""
    if "test/same_root" in (metrics := result.metrics):
        yield (
            tr(
                "the folds' trees: {leaves:,.1f} ± {deviation:,.1f} leaves; {root:.0%} share a "
                "root, and two have {columns:.0%} of their columns in common",
                leaves=metrics["test/leaves"],
                deviation=metrics["test/leaves_std"],
                root=metrics["test/same_root"],
                columns=metrics["test/same_columns"],
            )
        )
    for key, value in choice_in(result.tuning).items():
        line = tr("tuned {key}={value}", key=key, value=value)
        if len(result.folds) > 1:
            counts = result.tuning[result.tuning["chosen"]][key][1:].value_counts()  # type: ignore[index]
            line += tr("; the folds chose ") + abridge(
                (f"{own} ({n}×)" for own, n in counts.items()), 6
            )
        yield printable(line)


def window_exhibit(result: Result, most: int) -> Exhibit:
    metric, folds = result.job.metric, result.folds
    rows = [
        [
            tr("{low} to {high}", low=own["first_time"], high=own["last_time"]),
            f"{own['train_rows']:,}",
            f"{own['test_rows']:,}",
            score_text(metric, own[metric]),
        ]
        for own in folds.tail(most).to_dict("records")
    ]
    earlier = tr("… and {count:,} earlier; folds.csv has them all", count=len(folds) - most)
    header = [tr("window"), tr("learned from"), tr("tested on"), metric]
    return Exhibit(tr("Windows"), [header, *rows], (0,), [earlier] * (len(folds) > most))
