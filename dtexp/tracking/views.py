"""Saved views, since MLflow's own table shows no scores and hides a sweep's runs."""

import json
from typing import Any

from mlflow.entities import Run

from dtexp.analysis.board import Board
from dtexp.analysis.comparison import compare
from dtexp.settings.run import LOWER_IS_BETTER
from dtexp.tracking import writing
from dtexp.tracking.record import JOB_TAG, SWEEP_TAG, TRIAL_TAG
from dtexp.tracking.store import Store, reaching
from dtexp.tracking.sweeps import entries_of
from dtexp.tracking.ui import run_page

MOST_KEYS = 4  # columns of settings, so that the scores stay in view


def page_of(store: Store, run: Run) -> str:
    """The address, after the site's, of the leaderboard that a run or a sweep belongs on."""
    if SWEEP_TAG in run.data.tags:
        entries = entries_of(store, [run])
        return sweep_page(store, run.info.run_id, compare(entries) if entries else [])
    metric, trial = run.data.params.get("metric", ""), run.data.tags.get(TRIAL_TAG)
    if not trial or f"test/{metric}" not in run.data.metrics:
        columns = [f"params.`{key}`" for key in ("dataset", "algo", "prune", "eval")]
        return _saved(
            store,
            "runs",
            [*columns, "metrics.`tree/leaves`"],
            f"tags.`{JOB_TAG}` != ''",
            "attributes.start_time",
            False,
        )
    # Only runs with the same data and the same test rows can be ranked together.
    columns, alike = _columns(metric, "test", ["algo", "prune"]), f"tags.`{TRIAL_TAG}` = '{trial}'"
    return _saved(store, trial, columns, alike, columns[0], metric in LOWER_IS_BETTER)


def sweep_page(store: Store, sweep_id: str, boards: list[Board]) -> str:
    """One board is a view, in which a tag gives each run its place. Several are the report."""
    if len(boards) != 1:
        return run_page(store, sweep_id) + "/artifacts/report.html" * bool(boards)
    board, tag = boards[0], f"place.{sweep_id[:8]}"
    for at, (runs, is_out) in enumerate(
        zip(board.runs, board.table["ruled_out"].fillna(False), strict=True), 1
    ):
        place = f"{at:0{len(str(len(board.runs)))}}" + " ruled out" * bool(is_out)
        for run in runs:
            writing.set_tags(store, run.run_id, {tag: place})
    is_tested, by_place = len(board.runs[0][0].folds) > 0, f"tags.`{tag}`"
    keys = board.keys + ["seed"] * any(len(runs) > 1 for runs in board.runs)
    columns = _columns(board.metric, "test" if is_tested else "train", keys)
    if not is_tested:  # training scores favour large trees, so they rank nothing
        return _saved(store, sweep_id[:8], columns, f"{by_place} != ''", columns[2], True)
    return _saved(store, sweep_id[:8], [*columns, by_place], f"{by_place} != ''", by_place, True)


def _columns(metric: str, part: str, keys: list[str]) -> list[str]:
    names = f"{part}/{metric}", "test/leaves" if part == "test" else "tree/leaves"
    return [f"metrics.`{name}`" for name in names] + [f"params.`{key}`" for key in keys[:MOST_KEYS]]


def _saved(
    store: Store, name: str, columns: list[str], among: str, order: str, ascends: bool
) -> str:
    view: dict[str, Any] = {"selectedColumns": columns, "searchFilter": among}
    view |= {"orderByKey": order, "orderByAsc": ascends}
    with reaching(store.uri):
        store.client.set_experiment_tag(
            store.experiment_id, f"mlflow.sharedViewState.{name}", json.dumps(view)
        )
    return f"{run_page(store)}?workflowType=machine_learning&viewStateShareKey={name}"
