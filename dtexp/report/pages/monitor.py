"""A check of new rows as a page."""

from collections.abc import Iterator

import pandas as pd

from dtexp.analysis.monitoring import ALL_ROWS, Monitoring
from dtexp.errors import abridge, printable
from dtexp.language import tr
from dtexp.model import Model
from dtexp.report.charts import Plot, Series, as_number, as_percent, drawn
from dtexp.report.colours import BLUE, ORANGE
from dtexp.report.formats import Exhibit, with_bars
from dtexp.report.monitoring import MonitoringText, Row
from dtexp.report.templates import render
from dtexp.report.terms import positive_name, positive_of
from dtexp.wording import percent

LENGTH, MOST_DISTRIBUTIONS, MOST_BINS = 10, 6, 14


def monitor_page(model: Model, found: Monitoring, file: str, facts: list[str]) -> str:
    text = MonitoringText(model, found, LENGTH)
    alerting = {(own["kind"], own["subject"]) for own in found.alerts.to_dict("records")}
    moves = sorted(text.moves, key=lambda own: (own["kind"], own["subject"]) not in alerting)
    return render(
        "monitor.html",
        title=tr("Is {file} like the rows that the model learned from?", file=printable(file)),
        facts=facts,
        verdict=text.verdict() + "".join(_gist(found)),
        alerts=text.alert_lines(),
        notices=found.notices,
        exhibits=text.exhibits(),
        distributions=[_distribution(text, own) for own in moves[:MOST_DISTRIBUTIONS]],
        charts=list(map(drawn, _by_part(text))),
    )


def _gist(found: Monitoring) -> Iterator[str]:
    kinds = found.alerts["kind"]
    if len(columns := found.alerts["subject"][kinds == "column"].unique()):
        yield tr(" These columns have moved: {columns}.", columns=printable(abridge(columns, 6)))
    if (~kinds.isin(["column", "outcome"])).any():
        yield tr(" The model's answers have shifted.")
    if (kinds == "outcome").any():
        yield tr(" The outcomes are not what it leads one to expect.")


def _distribution(text: MonitoringText, check: Row) -> Exhibit:
    bins = text.bins(ALL_ROWS, check["kind"])
    bins = bins[bins["subject"] == check["subject"]]
    shown = bins.nlargest(MOST_BINS, "psi").sort_index()
    rows = [["", tr("before"), tr("now")]]
    rows += (
        [printable(name), percent(before), percent(now)]
        for name, before, now in shown[["bin", "before", "now"]].to_numpy()
    )
    largest = shown[["before", "now"]].max(axis=None)
    for column, name in enumerate(("before", "now"), 1):
        with_bars(rows, column, shown[name], largest)
    more = tr("… and {count:,} whose shares moved less", count=len(bins) - len(shown))
    return Exhibit(printable(text.name(check)), rows, (0,), [more] * (len(bins) > len(shown)))


def _by_part(text: MonitoringText) -> list[Plot]:
    """Over months, or other parts that have an order."""
    parts, model = list(text.found.parts.index[1:]), text.model
    is_ordered = pd.Series(parts, dtype=str).str.fullmatch(r"\d[\d.-]*").all()
    if len(parts) < 2 or not is_ordered:
        return []
    places, positive = list(range(len(parts))), positive_of(model)

    def name(place: float) -> str:
        return parts[int(place)] if place in places else ""

    moved = [text.value(part, "psi", "score", "score") for part in parts]
    series = [Series("", places, moved, BLUE), Series("", places, moved, BLUE, "dots")]
    plots = [
        Plot(
            tr("How far the scores have moved"),
            "",
            "PSI",
            [*series, Series("", [0], [0], BLUE)],
            x_text=name,
        )
    ]
    expected = [text.expected(part, positive) for part in parts]
    actual = [text.value(part, "actual", positive) for part in parts]
    if pd.notna(actual).any():
        series = [
            Series(tr("expected"), places, expected, BLUE, "dashes"),
            Series(tr("actual"), places, actual, ORANGE),
            Series("", places, actual, ORANGE, "dots"),
        ]
        what, form = (
            (tr("rate of {positive}", positive=positive_name(model)), as_percent)
            if positive
            else (tr("mean"), as_number)
        )
        plots.append(
            Plot(
                tr("Outcomes against what the model expects"),
                "",
                what,
                series,
                x_text=name,
                y_text=form,
            )
        )
    return plots if pd.notna(moved).any() else plots[1:]
