"""What moved in a file, worst first, in sentences and tables."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from dtexp.analysis.bin_names import OTHERS
from dtexp.analysis.checks import FEWEST_ROWS
from dtexp.analysis.monitoring import ALL_ROWS, Monitoring
from dtexp.errors import abridge, printable
from dtexp.export.contract import used_columns
from dtexp.language import phrase, tr
from dtexp.model import Model
from dtexp.report.formats import Bar, Exhibit
from dtexp.report.summary import score_text
from dtexp.report.terms import term
from dtexp.wording import figure, percent, plural

MOST_ALERTS, MOST_SUBJECTS, MOST_RULES, MOST_PARTS, MOST_RATES = 20, 12, 16, 36, 8
FULL_BAR = 0.25  # the PSI that is usually called large
RATES = phrase("actual"), phrase("expected"), phrase("corrected")
Row = dict[Any, Any]


@dataclass(frozen=True)
class MonitoringText:
    model: Model
    found: Monitoring
    length: int = 1  # times what a screen shows

    def exhibits(self) -> list[Exhibit]:
        return [*self._moves(), *self._rules(), *self._outcomes(), *self._parts()]

    @cached_property
    def alerts(self) -> list[str]:
        """One for each thing that moved, told where it moved most."""
        alerts = self.found.alerts
        is_rule = alerts["kind"].isin(["leaf", "rule"])
        thing = alerts["bin"].where(
            is_rule, alerts["measure"].where(alerts["kind"] == "outcome", "")
        )
        lines = []
        for _, own in alerts.groupby([alerts["kind"], alerts["subject"], thing], sort=False):
            worst, parts = own.to_dict("records")[0], set(own["part"]) - {ALL_ROWS}
            words = self._alert_text(worst)
            if others := [
                name for name in self.found.parts.index if name in parts - {worst["part"]}
            ]:
                words += tr("; also in {parts}", parts=abridge(others, 6))
            lines.append(
                printable(
                    ("" if worst["part"] == ALL_ROWS else tr("In {part}, ", part=worst["part"]))
                    + words
                )
            )
        return lines

    def verdict(self) -> str:
        if self.alerts:
            return tr("{alerts}.", alerts=plural(len(self.alerts), "alert"))
        if self.found.parts["rows"].iloc[0] < FEWEST_ROWS:
            return tr("No alert, but so few rows can show only the grossest change.")
        checks = self.found.checks
        in_doubt = checks[(checks["excess"] >= 1) & checks["p_value"].notna()]
        return tr("No alert.") + tr(" The large changes may all be chance.") * (len(in_doubt) > 0)

    def alert_lines(self) -> list[str]:
        more = len(self.alerts) - MOST_ALERTS * self.length
        return self.alerts[: MOST_ALERTS * self.length] + [
            tr("… and {count:,} more", count=more)
        ] * (more > 0)

    def _alert_text(self, check: Row) -> str:
        kind, measure, before, now = (check[key] for key in ("kind", "measure", "before", "now"))
        if measure == "actual":
            expected = self.expected(check["part"], check["subject"])
            what = (
                tr("the rate of {label}", label=check["subject"])
                if check["subject"]
                else tr("the mean outcome")
            )
            return tr(
                "{what} is {now}, where the model expects {expected}",
                what=what,
                now=self._rate(now),
                expected=self._rate(expected),
            )
        if kind == "outcome":
            old, new = score_text(measure, before), score_text(measure, now)
            return tr("{measure} is {new}, and was {old}", measure=measure, new=new, old=old)
        if kind in ("leaf", "rule"):
            number, _, words = check["bin"].partition(": ")
            who = tr("{kind} {number} takes", kind=term(kind).name, number=number)
            who = tr("the small leaves take") if number == tr(OTHERS) else who
            return tr(
                "{who} {now} of the rows, and took {before}",
                who=who,
                now=percent(now),
                before=percent(before),
            ) + f" [{words}]" * bool(words)
        if measure == "share":
            return f"{self.name(check)}: {_change(check)}"
        return f"{self.name(check)}: PSI {now:.2f}; {self._largest_change(check)}"

    @cached_property
    def _used(self) -> set[str]:
        return {column.name for column in used_columns(self.model)}

    def name(self, check: Row) -> str:
        if check["kind"] == "column":
            return check["subject"] + tr(" (not used by the model)") * (
                check["subject"] not in self._used
            )
        classes, label = self.model.schema.classes, self.model.watched
        if check["kind"] != "score" or classes is None:
            return tr("the score") if check["kind"] == "score" else tr("the prediction")
        return (
            tr("the top probability")
            if label is None
            else tr("the score, p_{label}", label=classes[label])
        )

    def _rate(self, value: float) -> str:
        return percent(value) if self.model.schema.classes or np.isnan(value) else figure(value)

    @cached_property
    def _values(self) -> dict[tuple[str, str, str, str], float]:
        checks = self.found.checks
        keys = checks[["part", "kind", "measure", "subject"]].itertuples(index=False, name=None)
        return dict(zip(keys, checks["now"], strict=True))

    def value(self, part: str, measure: str, subject: str = "", kind: str = "outcome") -> float:
        return self._values.get((part, kind, measure, subject), np.nan)

    def expected(self, part: str, subject: str) -> float:
        corrected = self.value(part, "corrected", subject)
        return self.value(part, "expected", subject) if np.isnan(corrected) else corrected

    def bins(self, part: str, kind: str) -> pd.DataFrame:
        bins = self.found.bins
        return bins[(bins["part"] == part) & (bins["kind"] == kind)]

    def _largest_change(self, check: Row) -> str:
        bins = self.bins(check["part"], check["kind"])
        bins = bins[bins["subject"] == check["subject"]]
        # What grew says more than what was left.
        grown = bins[bins["now"] >= bins["before"] - 1e-12]
        return _change(grown.nlargest(1, "psi").to_dict("records")[0])

    def _moves(self) -> Iterator[Exhibit]:
        alerts = self.found.alerts[self.found.alerts["part"] == ALL_ROWS]
        alerting = set(alerts[["kind", "subject"]].itertuples(index=False, name=None))
        rows = [["", "PSI", "", tr("grew most")]]
        for at, check in enumerate(self.moves):
            state = _state(check, (check["kind"], check["subject"]) in alerting)
            if at < MOST_SUBJECTS * self.length or check["kind"] != "column":
                psi = Bar(f"{check['now']:.3f}", check["now"] / max(self.moves[0]["now"], FULL_BAR))
                rows.append([self.name(check), psi, state, self._largest_change(check)])
        n_more = len(self.moves) + 1 - len(rows)
        more = tr("… and {columns} that moved less", columns=plural(n_more, "column"))
        yield Exhibit(tr("Moves"), rows, (0, 2, 3), [more] * bool(n_more))

    @cached_property
    def moves(self) -> list[Row]:
        """The PSI of each column, the score and the prediction, over all rows; largest first."""
        checks = self.found.checks
        is_own = (checks["part"] == ALL_ROWS) & (checks["measure"] == "psi")
        own = checks[is_own & checks["kind"].isin(["column", "score", "prediction"])]
        return own.sort_values("now", ascending=False, kind="stable").to_dict("records")

    def _rules(self) -> Iterator[Exhibit]:
        bins = self.bins(ALL_ROWS, self.model.combination.tag or "")
        if self.model.combination.kind == "points" or not len(bins):
            return
        rates = ["expected", "actual"] * bool(bins["actual"].notna().any())
        rows, most = [[tr("before"), tr("now"), *map(tr, rates), ""]], MOST_RULES * self.length
        for own in bins.nlargest(most, "psi").sort_index().to_dict("records"):
            shares = map(percent, (own["before"], own["now"]))
            rows.append([*shares, *(self._rate(own[name]) for name in rates), own["bin"]])
        more = tr("… and {count:,} whose shares moved less", count=len(bins) - most)
        title = tr("Leaves") if self.model.is_one_tree else tr("Rules")
        yield Exhibit(title, rows, (len(rates) + 2,), [more] * (len(bins) > most))

    def _outcomes(self) -> Iterator[Exhibit]:
        checks = self.found.checks
        checks = checks[(checks["part"] == ALL_ROWS) & (checks["kind"] == "outcome")]
        if not len(checks):
            return
        is_rate = checks["measure"].isin(RATES)
        shown = checks["subject"][is_rate].unique()[:MOST_RATES]
        rates = checks[is_rate & checks["subject"].isin(shown)].sort_values(["subject", "measure"])
        scores = checks[~is_rate].sort_values("measure", ascending=False)
        rows = [["", tr("before"), tr("now"), ""]]
        for check in pd.concat([rates, scores]).to_dict("records"):
            name, figures = check["measure"], (check["before"], check["now"])
            cells = [score_text(name, each) for each in figures]
            if name in RATES:
                words = (
                    phrase("{which} rate of {label}")
                    if check["subject"]
                    else phrase("{which} mean")
                )
                name = tr(words, which=tr(name), label=check["subject"])
                cells = list(map(self._rate, figures))
            rows.append([name, *cells, _state(check, check["alert"])])
        yield Exhibit(tr("Outcome"), rows, (0, 3))

    def _parts(self) -> Iterator[Exhibit]:
        parts, classes, label = (
            self.found.parts["rows"][1:],
            self.model.schema.classes,
            self.model.watched,
        )
        if not len(parts):
            return
        positive = "" if classes is None or label is None else str(classes[label])
        metric = "rmse" if classes is None else "accuracy" if label is None else "roc_auc"
        figures = tr("rows"), tr("score PSI"), tr("flagged"), tr("expected"), tr("actual"), metric
        rows, most = [["", *figures, tr("moved most"), ""]], MOST_PARTS * self.length
        for part, size in zip(parts.index[-most:], parts[-most:], strict=True):
            rows.append([part, f"{size:,}", *self._part_cells(part, positive, metric)])
        kept = [own for own in zip(*rows, strict=True) if set(own[1:]) != {"–"}]
        more = tr("… and {count:,} before those", count=len(parts) - most)
        rows, texts = list(map(list, zip(*kept, strict=True))), (0, len(kept) - 2, len(kept) - 1)
        yield Exhibit(tr("Parts"), rows, texts, [more] * (len(parts) > most))

    def _part_cells(self, part: str, positive: str, metric: str) -> list[str]:
        checks = self.found.checks[self.found.checks["part"] == part]
        columns = checks[(checks["kind"] == "column") & (checks["measure"] == "psi")]
        dates = [own.name for own in self.model.columns if own.kind == "dates"]
        columns = columns[~columns["subject"].isin(dates)]  # which a month has of its own
        worst = [
            f"{name} {psi:.2f}"
            for name, psi in columns.nlargest(1, "now")[["subject", "now"]].to_numpy()
        ]
        decisions = self.bins(part, "prediction")
        flagged = decisions["now"][decisions["bin"] == positive].sum()
        return [
            score_text("psi", self.value(part, "psi", "score", "score")),
            percent(flagged if positive and len(decisions) else np.nan),
            self._rate(self.expected(part, positive)),
            self._rate(self.value(part, "actual", positive)),
            score_text(metric, self.value(part, metric)),
            "".join(worst),
            tr("alert") * bool(checks["alert"].any()),
        ]


def _change(own: Row) -> str:
    return tr(
        "{bin} {before} → {now}",
        bin=own["bin"],
        before=percent(own["before"]),
        now=percent(own["now"]),
    )


def _state(check: Row, alerts: bool) -> str:
    is_large = check["excess"] >= 1 and not np.isnan(check["p_value"])
    return tr("alert") if alerts else tr("may be chance") * is_large
