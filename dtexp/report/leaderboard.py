"""Leaderboards with their figures rounded for reading, or as one table for CSV."""

import numpy as np
import pandas as pd

from dtexp.analysis.board import Board
from dtexp.analysis.pairing import short_label
from dtexp.language import ENGLISH, language, tr
from dtexp.report.formats import Exhibit
from dtexp.report.summary import score_text
from dtexp.report.terms import term
from dtexp.settings.run import IN_TARGET_UNITS, METRICS
from dtexp.wording import cases, percent


def exhibit_of(board: Board) -> Exhibit:
    return Exhibit(board.title, cells(board), range(len(board.keys)), board.verdict)


def cells(board: Board) -> list[list[str]]:
    """A header and rows, with figures rounded for reading. The CSV file has more columns."""
    table = board.table.dropna(axis=1, how="all")
    left_out = [f"{board.metric}_low", f"{board.metric}_high", "behind_high"]
    left_out += ["estimated_error"] * ("validation_accuracy" in table)
    left_out += ["p_value"] * ("behind" in table)
    columns = [[key, *table[key]] for key in board.keys]
    columns += [
        _column(board, name)
        for name in table.columns.drop([*board.keys, *left_out], errors="ignore")
    ]
    for column in columns[len(board.keys) :]:
        name = term(column[0]).name
        # In English, and for a score in any language, the key is what people sort and filter by.
        column[0] = column[0] if language() == ENGLISH or column[0] in METRICS else name
    return [list(row) for row in zip(*columns, strict=True)]


def _column(board: Board, name: str) -> list[str]:
    values, places = board.table[name].tolist(), _places(board)
    if name == "behind_low":
        bounds = zip(values, board.table["behind_high"], strict=True)
        name, texts = (
            "interval",
            [
                tr("{low} to {high}", low=f"{low:z,.{places}f}", high=f"{high:z,.{places}f}")
                for low, high in bounds
            ],
        )
    elif name == "behind":
        texts = [f"{value:z,.{places}f}" for value in values]
    elif name == "p_value":
        texts = ["<0.001" if value < 0.001 else f"{value:.3f}" for value in values]
    elif name == "ruled_out":
        texts = [tr("yes") if value else tr("no") for value in values]
    elif name in ("wins", "ties", "losses"):
        texts = list(map(str, values))
    elif name == "validation_accuracy":
        return [name, *map(percent, values)]
    elif name == "run":
        return [name, *(value[:8] for value in values)]
    elif name == "leaves":
        return [name, *("–" if np.isnan(value) else cases(round(value, 1)) for value in values)]
    else:
        return [name, *(score_text(name, value) for value in values)]
    return [
        name,
        tr("best") if name == "ruled_out" else "",
        *texts[1:],
    ]  # each is against the first


def _places(board: Board) -> int:
    """The decimals of the best score, so that a gap reads in the same ones."""
    best = abs(board.table[board.metric][0])
    return (
        max(3 - int(np.floor(np.log10(best))), 0) if board.metric in IN_TARGET_UNITS and best else 3
    )


def point_names(board: Board) -> list[str]:
    return [short_label(row, board.keys) for row in board.table.to_dict("records")]


def as_one_table(boards: list[Board]) -> pd.DataFrame:
    if len(boards) == 1:
        return boards[0].table
    tables = [board.table for board in boards]
    return pd.concat(tables, keys=[board.title for board in boards], names=["dataset"]).reset_index(
        0
    )
