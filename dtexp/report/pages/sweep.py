"""The files of a sweep's parent run."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from dtexp.analysis.board import Board
from dtexp.analysis.studies import curves, numeric_keys
from dtexp.errors import abridge
from dtexp.export.spreadsheet import write_table
from dtexp.language import tr
from dtexp.report.charts import Label, Plot, Series, drawn, rank_diagram
from dtexp.report.colours import BLUE, ORANGE
from dtexp.report.formats import Bar, Exhibit, Link
from dtexp.report.leaderboard import as_one_table, exhibit_of, point_names
from dtexp.report.studies import curve_charts
from dtexp.report.summary import score_text
from dtexp.report.templates import render
from dtexp.settings.run import HIGHER_IS_BETTER

MOST_NOTES = 16  # points, past which only the best are named


def write_sweep_report(
    name: str,
    sweep_id: str,
    link_of: Callable[[str], str],
    boards: list[Board],
    lapses: dict[str, list[str]],
    folder: Path,
) -> None:
    """`lapses` has the lines on jobs that were skipped or failed, under those headings."""
    write_table(folder / "leaderboard.csv", as_one_table(boards), mark=True)
    sections = [
        _section(board, link_of) for board in sorted(boards, key=lambda board: not board.sets)
    ]
    charts = [
        each for key in numeric_keys(boards) for each in curve_charts(curves(boards, key), key)
    ]
    sets = dict.fromkeys(board.runs[0][0].data_name for board in boards if board.runs)
    texts = {
        "verdict.md": "\n\n".join("\n".join(exhibit_of(board).as_markdown()) for board in boards)
        + "\n",
        "report.html": render(
            "sweep.html",
            title=tr("Comparing on {data}", data=abridge(sets, 3)),
            facts=[name, tr("sweep {run}", run=sweep_id)],
            sections=sections,
            lapses=lapses,
            curves=charts,
        ),
    }
    if sections[0]["diagram"]:
        texts["ranks.svg"] = sections[0]["diagram"]
    for file, text in texts.items():
        (folder / file).write_text(text, encoding="utf-8")


def _section(board: Board, link_of: Callable[[str], str]) -> dict[str, Any]:
    names, table = point_names(board), board.table
    diagram = board.sets and rank_diagram(
        names, table["mean_rank"].tolist(), table["ruled_out"].tolist()
    )
    exhibit = exhibit_of(board)
    for row, run_id in zip(exhibit.rows[1:], table.get("run", ()), strict=False):
        row[-1] = Link(row[-1], link_of(run_id))
    return {
        "title": board.title,
        "verdict": board.verdict,
        "table": exhibit._replace(title="", notes=()),
        "diagram": diagram,
        "front": _score_against_size(board, names),
        "heat": _heat_map(board) if {"algo", "prune"} <= set(board.keys) else None,
    }


def _merit(metric: str, values: Any) -> Any:
    return values if metric in HIGHER_IS_BETTER else -values


def pareto_front(sizes: Any, merits: Any) -> list[int]:
    """Smallest first, those that beat every learner as small."""
    front: list[int] = []
    for at in np.lexsort((-merits, sizes)):
        if not front or merits[at] > merits[front[-1]]:
            front.append(int(at))
    return front


def _score_against_size(board: Board, names: list[str]) -> Any:
    sized = np.flatnonzero(board.table["leaves"].notna() & board.table[board.metric].notna())
    if len(sized) < 2:
        return None
    leaves = board.table["leaves"].to_numpy()[sized]
    scores = board.table[board.metric].to_numpy()[sized]
    labels, front = [names[at] for at in sized], pareto_front(leaves, _merit(board.metric, scores))
    series = [
        Series(tr("the best for their size"), leaves[front], scores[front], ORANGE),
        Series(tr("configurations"), leaves, scores, BLUE, "dots"),
    ]
    order = [*front[::-1], *(at for at in range(len(labels)) if at not in front)]
    points = [
        Label(leaves[at], scores[at], labels[at], at in front or len(labels) <= MOST_NOTES)
        for at in order
    ]
    title = tr("Score against size")
    return drawn(
        Plot(title, tr("leaves"), board.metric, series, log_x=True, labels=points, size=(480, 280))
    )


def _heat_map(board: Board) -> Exhibit:
    """Each cell is the best over any other swept settings, since the table is best first."""
    best = board.table.pivot_table(board.metric, "algo", "prune", aggfunc="first")
    merits = _merit(board.metric, best.to_numpy())
    heat = np.nan_to_num(
        (merits - np.nanmin(merits)) / (np.nanmax(merits) - np.nanmin(merits) or 1)
    )
    rows = [
        [
            algo,
            *(
                Bar(score_text(board.metric, own), shade)
                for own, shade in zip(values, shades, strict=True)
            ),
        ]
        for algo, values, shades in zip(best.index, best.to_numpy(), heat, strict=True)
    ]
    title = tr("{metric} by algorithm and pruner; a stronger colour is better", metric=board.metric)
    return Exhibit(title, [["", *best.columns], *rows])
