"""Charts as inline SVG. Only ticks and points have text in it; the rest is HTML, and wraps."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
from markupsafe import Markup

from dtexp.jit import Array
from dtexp.language import tr
from dtexp.report.colours import PALETTE
from dtexp.report.templates import render
from dtexp.report.text import text_width

MOST_POINTS, FONT = 150, 11  # of a line; pixels
Box = tuple[float, float, float, float]


def as_number(value: float) -> str:
    return f"{value + 0.0:,.10g}"


def as_percent(share: float) -> str:
    return f"{100 * share + 0.0:.6g}%"


class Series(NamedTuple):
    """Whiskers run from `low` to y. So do bars, whose x has their edges."""

    name: str
    x: Any
    y: Any
    colour: int
    style: Literal["line", "dashes", "dots", "specks", "ring", "whiskers", "bars"] = "line"
    low: Any = ()


class Label(NamedTuple):
    """Of a point. It is shown on hover, and beside the point too where there is room."""

    x: float
    y: float
    text: str
    is_written: bool = True


class Plot(NamedTuple):
    title: str
    x_title: str
    y_title: str
    series: Sequence[Series]
    note: str = ""
    x_text: Callable[[float], str] = as_number
    y_text: Callable[[float], str] = as_number
    log_x: bool = False
    labels: Sequence[Label] = ()
    size: tuple[int, int] = (360, 230)


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    start: float  # in pixels, like `end`
    end: float
    text: Callable[[float], str] = as_number
    is_log: bool = False
    is_whole: bool = False

    def spanning(self, values: Array) -> "Axis":
        values = values[np.isfinite(values)]
        low, high = (float(values.min()), float(values.max())) if len(values) else (1.0, 1.0)
        if self.is_log:
            return replace(self, low=low / 1.1, high=high * 1.1)
        margin = 0.04 * (high - low if high - low > 1e-9 * abs(high) else abs(high) or 1)
        is_whole = self.text is not as_percent and high > low and not (values % 1).any()
        return replace(self, low=low - margin, high=high + margin, is_whole=is_whole)

    def at(self, values: Any) -> Any:
        scale = np.log if self.is_log else np.asarray
        share = (scale(values) - scale(self.low)) / (scale(self.high) - scale(self.low))
        return np.round(self.start + share * (self.end - self.start), 1)

    @cached_property
    def values(self) -> list[float]:
        """Round ones, for ticks."""
        if self.is_log:
            span = self.high / self.low
            factors = (1,) if span > 300 else (1, 2, 5) if span > 8 else (1, 2, 3, 4, 6, 8)
            values = [factor * 10.0**power for power in range(-10, 10) for factor in factors]
        else:
            rough = max((self.high - self.low) / 6, self.is_whole)
            steps = (factor * 10.0 ** math.floor(math.log10(rough)) for factor in (1, 2, 5, 10))
            step = min(each for each in steps if each >= rough)
            values = [step * (math.ceil(self.low / step) + at) for at in range(8)]
        return [value for value in values if self.low <= value <= self.high]

    @property
    def widest(self) -> float:
        return max((text_width(self.text(value), FONT) for value in self.values), default=0)

    def ticks(self, room: float) -> list[tuple[float, str]]:
        """No two are less than `room` apart."""
        ticks: list[tuple[float, str]] = []
        for value, place in zip(self.values, self.at(self.values).tolist(), strict=True):
            if not ticks or abs(place - ticks[-1][0]) >= room:
                ticks.append((place, self.text(value)))
        return ticks


class Chart:
    """One frame, with axes that suit each of some plots of the same series."""

    def __init__(self, *plots: Plot) -> None:
        first, series = plots[0], [each for plot in plots for each in plot.series]
        (width, height), xs = first.size, np.concatenate([each.x for each in series], dtype=float)
        ys = np.concatenate([own for each in series for own in (each.y, each.low)], dtype=float)
        self.y = Axis(0, 1, height - 20, 8, first.y_text).spanning(ys)
        x = Axis(0, 1, 0, 1, first.x_text, first.log_x).spanning(xs)
        self.x = replace(
            x, start=max(self.y.widest + 8, x.widest / 2), end=width - x.widest / 2 - 1
        )

    def paths(self, plot: Plot) -> list[str]:
        return list(map(self._path, plot.series))

    def html(self, plot: Plot, key: str = "") -> Markup:
        values = {"x": self.x, "y": self.y, "paths": self.paths(plot), "labels": self._placed(plot)}
        return Markup(render("chart.html", plot=plot, key=key, font=FONT, **values))

    def _path(self, series: Series) -> str:
        x, y = np.asarray(series.x, float), np.asarray(series.y, float)
        if series.style == "bars":
            edges, tops, feet = self.x.at(x).tolist(), self.y.at(y).tolist(), self.y.at(series.low)
            bars = zip(edges, edges[1:], feet.tolist(), tops, strict=False)
            return "".join(
                f"M{a + 0.5:g} {foot}V{top}H{b - 0.5:g}V{foot}z"
                for a, b, foot, top in bars
                if top != foot
            )
        kept = np.flatnonzero(np.isfinite(x + y))
        is_line = series.style in ("line", "dashes")
        if is_line and len(kept) > MOST_POINTS:
            kept = kept[np.linspace(0, len(kept) - 1, MOST_POINTS).round().astype(int)]
        points = list(map("{} {}".format, self.x.at(x[kept]).tolist(), self.y.at(y[kept]).tolist()))
        if series.style == "whiskers":
            return "".join(map("M{}V{}".format, points, self.y.at(series.low[kept]).tolist()))
        if is_line:
            return "M" * bool(points) + " ".join(points)
        return "".join(map("M{}h0".format, dict.fromkeys(points)))

    def _placed(self, plot: Plot) -> list[tuple[float, float, str, tuple[float, float] | None]]:
        """Each label's point and text, and where it is written, if it fits clear of the others."""
        points = [(float(self.x.at(own.x)), float(self.y.at(own.y))) for own in plot.labels]
        taken: list[Box] = [(x - 4, y - 4, x + 4, y + 4) for x, y in points]
        placed = []
        for (x, y), label in zip(points, plot.labels, strict=True):
            width = text_width(label.text, FONT)
            corners = [
                (left, y + down)
                for down in (-8, -21, 5)
                for left in (x + 6, x - 6 - width, x - width / 2)
            ]
            boxes = [
                (left, top, left + width, top + 16) for left, top in corners
            ] * label.is_written
            box = next((own for own in boxes if self._is_free(own, taken, plot.size[0])), None)
            taken += [box] if box else []
            placed.append((x, y, label.text, box and (round(box[0], 1), round(box[3] - 4, 1))))
        return placed

    def _is_free(self, box: Box, taken: list[Box], width: int) -> bool:
        left, top, right, bottom = box
        is_inside = left >= self.x.start and right <= width and top >= 0 and bottom <= self.y.start
        return is_inside and not any(
            left < own[2] and own[0] < right and top < own[3] and own[1] < bottom for own in taken
        )


def drawn(plot: Plot) -> Markup:
    return Chart(plot).html(plot)


def colour_at(position: int) -> int:
    return position % len(PALETTE)


def rank_diagram(names: Sequence[str], ranks: Sequence[float], are_out: Sequence[bool]) -> Markup:
    """A line for each learner, best first, with a dot at its mean rank."""
    margin = 20 + max(text_width(name, 12) for name in names)
    axis = Axis(1, len(names), margin, margin + 420)
    marks = [(axis.at(rank), rank) for rank in range(1, len(names) + 1, 1 + len(names) // 16)]
    texts = [
        tr("{rank:.2f}, ruled out", rank=rank) if is_out else f"{rank:.2f}"
        for rank, is_out in zip(ranks, are_out, strict=True)
    ]
    learners = list(zip(names, texts, axis.at(ranks), are_out, strict=True))
    size = round(axis.end + 130), 50 + 19 * len(names)
    return Markup(render("ranks.svg", axis=axis, marks=marks, learners=learners, size=size))
