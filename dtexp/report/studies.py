"""A study's matrix and its curves, for reading."""

from typing import Literal

import numpy as np
import pandas as pd
from markupsafe import Markup

from dtexp.analysis.statistics import LEVEL
from dtexp.analysis.studies import Matrix
from dtexp.language import phrase, tr
from dtexp.report.charts import Plot, Series, colour_at, drawn
from dtexp.report.formats import Exhibit
from dtexp.report.summary import score_text
from dtexp.wording import cases

MARKS = {1: " ↑", -1: " ↓"}
_NAMED = {"dataset": phrase("dataset"), "series": phrase("series")}
_STYLES: tuple[Literal["line", "dots"], ...] = ("line", "dots")
PAGE_WIDTH = 72
WIDE_SPAN = 30  # the ratio of the ends from which an axis is logarithmic


def _with_deviation(metric: str, mean: float, deviation: float) -> str:
    text = score_text(metric, mean)
    return text if np.isnan(deviation) else f"{text} ± {deviation:,.{len(text.partition('.')[2])}f}"


def matrix_exhibit(matrix: Matrix) -> Exhibit:
    """Sets go down the page, unless methods do and that is narrower."""
    cells, metrics = matrix.cells, matrix.cells["metric"].unique()
    texts = [
        _with_deviation(own["metric"], own["mean"], own["deviation"])
        + MARKS.get(own["against"], "  ")
        for own in cells.to_dict("records")
    ]
    sets = cells["dataset"] + (" (" + cells["metric"] + ")" if len(metrics) > 1 else "")
    table = pd.Series(texts, [sets, cells["method"]]).groupby(level=[0, 1]).first().unstack()
    table = table.reindex(index=sets.unique(), columns=matrix.methods).fillna("–  ")
    table.loc[tr("↑/same/↓")] = [
        (
            tr("baseline")
            if name == matrix.baseline
            else "/".join(
                str((cells["against"][cells["method"] == name] == each).sum())
                for each in (1, 0, -1)
            )
        )
        + "  "
        for name in matrix.methods
    ]
    rows = [["", *table.columns], *table.reset_index().to_numpy().tolist()]
    turned = list(map(list, zip(*rows, strict=True)))
    rows = turned if _width(rows) > max(_width(turned), PAGE_WIDTH) else rows
    notes = [tr("Mean ± standard deviation over folds.")] * bool(cells["deviation"].notna().any())
    notes.append(
        tr(
            "↑ is clearly better than {baseline} and ↓ clearly worse, each by a paired test of its "
            "own at the {level:.0%} level.",
            baseline=matrix.baseline,
            level=LEVEL,
        )
    )
    return Exhibit(", ".join(metrics), rows, (0,), notes)


def _width(rows: list[list[str]]) -> int:
    return sum(max(map(len, column)) + 2 for column in zip(*rows, strict=True))


def curves_exhibit(points: pd.DataFrame, key: str) -> Exhibit:
    named = [name for name in _NAMED if points[name].nunique() > 1]
    metrics = " or ".join(points["metric"].unique())
    rows = [
        [
            *(own[name] for name in named),
            "–" if np.isnan(own[key]) else f"{own[key]:,.10g}",
            _with_deviation(own["metric"], own["score"], own["deviation"]),
            "–" if np.isnan(own["leaves"]) else cases(round(own["leaves"], 1)),
        ]
        for own in points.to_dict("records")
    ]
    return Exhibit(
        tr("{metrics} against {key}", metrics=metrics, key=key),
        [[*(tr(_NAMED[name]) for name in named), key, metrics, tr("leaves")], *rows],
        range(len(named)),
    )


def curve_charts(points: pd.DataFrame, key: str) -> list[tuple[str, list[Markup]]]:
    """For each data set a heading, with a chart of the score and one of the size."""
    found = []
    for name, own in points.dropna(subset=key).groupby("dataset"):
        is_wide = own[key].max() > WIDE_SPAN * own[key].min() > 0
        charts = [
            drawn(Plot("", key, title, _series(own, key, column), log_x=is_wide))
            for column, title in {"score": own["metric"].iloc[0], "leaves": tr("leaves")}.items()
            if own[column].notna().any()
        ]
        found.append((tr("{name}, by {key}", name=name, key=key), charts))
    return found


def _series(points: pd.DataFrame, key: str, column: str) -> list[Series]:
    return [
        Series(str(name) if style == "line" else "", own[key], own[column], colour_at(at), style)
        for at, (name, own) in enumerate(points.groupby("series"))
        for style in _STYLES
    ]
