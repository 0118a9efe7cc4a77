"""The tables of a paper: data sets × methods, and scores against a swept number."""

from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from dtexp.analysis.board import Board, Runs
from dtexp.analysis.pairing import FinishedRun, differing_keys, label, short_label
from dtexp.analysis.statistics import LEVEL, two_sided_tests
from dtexp.errors import DtexpError, abridge
from dtexp.jit import Array
from dtexp.settings.run import LOWER_IS_BETTER

# These follow from the data, or only add folds.
_INCIDENTAL = ("seed", "metric", "eval.repeats", "dataset.task", "dataset.positive")


class Matrix(NamedTuple):
    """`cells` has a row for each set and method. `against` is 1 if clearly better, -1 if worse."""

    cells: pd.DataFrame
    methods: list[str]  # in the order in which they ran
    baseline: str


def matrix(boards: list[Board], entries: Runs, wanted: str | None) -> Matrix:
    """Each level of noise, or of training size, counts as a set of its own."""
    levels = [key for key in boards[0].keys if key.startswith("eval.")]
    keys = [key for key in boards[0].keys if key not in levels] or ["algo"]
    methods = {short_label(each.params, keys): each for each in entries}
    baseline, rows = _baseline(methods, keys, wanted), []
    for board in (each for each in boards if not each.sets):
        table = pd.DataFrame(
            {
                "dataset": [
                    f"{board.title} {short_label(runs[0].params, levels)}".strip()
                    for runs in board.runs
                ],
                "metric": board.metric,
                "method": [short_label(runs[0].params, keys) for runs in board.runs],
                "mean": board.table[board.metric],
                "deviation": _deviations(board),
            }
        )
        rows += [
            own.assign(**_against(board, own, baseline)) for _, own in table.groupby("dataset")
        ]
    return Matrix(pd.concat(rows, ignore_index=True), list(methods), baseline)


def _deviations(board: Board) -> Array:
    """Over folds. Blocks have none to speak of."""
    if board.paired and board.paired.test_to_train:
        return board.paired.scores.std(axis=1, ddof=1)
    return np.full(len(board.table), np.nan)


def _against(board: Board, rows: pd.DataFrame, baseline: str) -> dict[str, Any]:
    is_baseline = (rows["method"] == baseline).to_numpy()
    if not (board.paired and is_baseline.any()):
        return {"against": np.nan, "p_value": np.nan}
    merits = board.paired.scores[rows.index] * (-1 if board.metric in LOWER_IS_BETTER else 1)
    leads = (merits - merits[is_baseline.argmax()]).round(12)
    p_values = two_sided_tests(leads, board.paired.test_to_train)
    marks = (p_values < LEVEL) * np.sign(leads.mean(axis=1)) + 0
    return {
        "against": np.where(is_baseline, np.nan, marks),
        "p_value": np.where(is_baseline, np.nan, p_values),
    }


def _baseline(methods: dict[str, FinishedRun], keys: list[str], wanted: str | None) -> str:
    def plain(value: str) -> float | str:
        with suppress(ValueError):
            return float(value)
        return value.lower()

    if wanted is None or wanted in methods:
        return wanted or next(iter(methods))
    asked = [each.partition("=")[::2] for each in wanted.split()]
    found = [
        name
        for name, run in methods.items()
        if all(plain(run.params.get(k, "")) == plain(v) for k, v in asked)
    ]
    if len(found) != 1:
        choices = abridge(
            (f'"{label(methods[name].params, keys)}"' for name in found or methods), 6
        )
        raise DtexpError(f"--baseline {wanted} fits {len(found)} methods. Give one of {choices}.")
    return found[0]


def numeric_keys(boards: list[Board]) -> list[str]:
    """Those that took several numbers on one data set."""
    found = (
        key
        for own in _firsts_by_data(boards).values()
        for key in _differing(own)
        if pd.to_numeric(pd.Series([run.params.get(key) for run in own]), errors="coerce").nunique()
        > 1
    )
    return list(dict.fromkeys(found))


def curves(boards: list[Board], key: str) -> pd.DataFrame:
    """A row for each point. A `series` is what else sets its runs apart."""
    if key not in (known := numeric_keys(boards)):
        raise DtexpError(
            f"--x {key} was not swept over two numbers or more. "
            + (f"Give {abridge(known)}." if known else "Nothing was.")
        )
    others = {
        name: [k for k in _differing(own) if k != key]
        for name, own in _firsts_by_data(boards).items()
    }
    points = pd.DataFrame(
        {
            "dataset": run.data_name,
            "series": label(run.params, others[run.data_name]),
            key: run.params.get(key),
            "metric": board.metric,
            "score": row[board.metric],
            "deviation": deviation,
            "leaves": row["leaves"],
        }
        for board in boards
        if not board.sets
        for (run, *_), row, deviation in zip(
            board.runs, board.table.to_dict("records"), _deviations(board), strict=True
        )
    )
    points[key] = pd.to_numeric(points[key], errors="coerce")
    return points.sort_values(["dataset", "series", key], ignore_index=True)


def _firsts_by_data(boards: list[Board]) -> dict[str, Runs]:
    found: dict[str, Runs] = {}
    for run, *_ in (runs for board in boards for runs in board.runs):
        found.setdefault(run.data_name, []).append(run)
    return found


def _differing(runs: Runs) -> list[str]:
    return [key for key in differing_keys([run.params for run in runs]) if key not in _INCIDENTAL]
