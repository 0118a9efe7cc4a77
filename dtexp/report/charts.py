"""Line and dot charts as inline SVG."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from markupsafe import Markup

from dtexp.jit import Array
from dtexp.report.templates import PALETTE, render

MOST_POINTS = 300


class Series(NamedTuple):
    name: str
    x: Any
    y: Any
    style: str = "line"  # or dots, or dashes
    labels: Sequence[str] = ()  # for dots: shown on hover
    colour: int | None = None


@dataclass(frozen=True)
class Axis:
    title: str
    low: float
    high: float
    start: float  # in pixels, like `end`
    end: float
    is_log: bool = False

    @classmethod
    def spanning(
        cls, title: str, values: Array, start: float, end: float, is_log: bool = False
    ) -> "Axis":
        values = values[np.isfinite(values)]
        low, high = (float(values.min()), float(values.max())) if len(values) else (1.0, 1.0)
        if is_log:
            return cls(title, low / 1.1, high * 1.1, start, end, True)
        margin = 0.04 * (high - low or abs(high) or 1)
        return cls(title, low - margin, high + margin, start, end)

    def at(self, values: Any) -> Any:
        scale = np.log if self.is_log else np.asarray
        share = (scale(values) - scale(self.low)) / (scale(self.high) - scale(self.low))
        return np.round(self.start + share * (self.end - self.start), 1)

    @property
    def ticks(self) -> list[tuple[float, str]]:
        if self.is_log:
            factors = (
                (1,)
                if self.high > 300 * self.low
                else (1, 2, 5)
                if self.high > 8 * self.low
                else (1, 2, 3, 4, 6, 8)
            )
            values = [factor * 10.0**power for power in range(-10, 10) for factor in factors]
        else:
            rough = (self.high - self.low) / 6
            step = min(
                each
                for f in (1, 2, 5, 10)
                if (each := f * 10.0 ** math.floor(math.log10(rough))) >= rough
            )
            values = [step * (math.ceil(self.low / step) + at) for at in range(8)]
        return [
            (self.at(value), f"{value + 0.0:,.6g}")
            for value in values
            if self.low <= value <= self.high
        ]


def _colour(at: int, series: Series) -> int:
    return (at if series.colour is None else series.colour) % len(PALETTE)


def _legend(series: Sequence[Series], width: float) -> list[list[tuple[str, int]]]:
    """Lines of names with their colours."""
    lines: list[list[tuple[str, int]]] = [[]]
    for at, each in enumerate(series):
        names = [each.name, *(name for name, _ in lines[-1])]
        if each.name and lines[-1] and sum(6 * len(name) + 24 for name in names) > width:
            lines.append([])
        lines[-1] += [(each.name, _colour(at, each))] * bool(each.name)
    return lines


class Chart:
    def __init__(
        self,
        x_title: str,
        y_title: str,
        series: Sequence[Series],
        log_x: bool = False,
        size: tuple[int, int] = (440, 290),
    ) -> None:
        self.series, self.legend = series, _legend(series, size[0] - 76)
        top = 14 * len(self.legend) + 14
        self.size = size = size[0], size[1] + top - 28
        xs, ys = (np.concatenate([np.asarray(each[at], float) for each in series]) for at in (1, 2))
        self.x = Axis.spanning(x_title, xs, 62, size[0] - 14, log_x)
        self.y = Axis.spanning(y_title, ys, size[1] - 42, top)

    def svg(self, notes: Sequence[tuple[float, float, str]] = ()) -> Markup:
        """`notes` are texts beside points."""
        drawn = []
        for at, each in enumerate(self.series):
            x, y = np.asarray(each.x, float), np.asarray(each.y, float)
            kept = np.flatnonzero(np.isfinite(x) & np.isfinite(y))
            if len(kept) > MOST_POINTS and not each.labels:
                kept = kept[np.linspace(0, len(kept) - 1, MOST_POINTS).round().astype(int)]
            labels = [each.labels[index] if each.labels else "" for index in kept.tolist()]
            points = list(
                zip(self.x.at(x[kept]).tolist(), self.y.at(y[kept]).tolist(), labels, strict=True)
            )
            drawn.append((each, points, _colour(at, each)))
        placed = [(self.x.at(x), self.y.at(y), text) for x, y, text in notes]
        return Markup(
            render(
                "chart.svg",
                x=self.x,
                y=self.y,
                size=self.size,
                drawn=drawn,
                notes=placed,
                legend=self.legend,
            )
        )


def rank_diagram(names: Sequence[str], ranks: Sequence[float], are_out: Sequence[bool]) -> Markup:
    """A line for each learner, best first, with a dot at its mean rank."""
    margin = 20 + 6.8 * max(map(len, names))
    axis = Axis("", 1, len(names), margin, margin + 420)
    marks = [(axis.at(rank), rank) for rank in range(1, len(names) + 1, 1 + len(names) // 22)]
    learners = list(zip(names, ranks, axis.at(ranks), are_out, strict=True))
    size = round(axis.end + 110), 50 + 19 * len(names)
    return Markup(render("ranks.svg", axis=axis, marks=marks, learners=learners, size=size))
