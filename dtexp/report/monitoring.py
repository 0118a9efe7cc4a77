"""What moved in a file, worst first, as plain text."""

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
from dtexp.model import Model
from dtexp.report.summary import score_text
from dtexp.report.text import aligned
from dtexp.wording import figure, percent, plural

MOST_ALERTS, MOST_SUBJECTS, MOST_RULES, MOST_PARTS, MOST_RATES = 20, 12, 16, 36, 8
RATES = "actual", "expected", "corrected"
Row = dict[Any, Any]


@dataclass(frozen=True)
class MonitoringText:
    model: Model
    found: Monitoring

    def sections(self) -> dict[str, list[str]]:
        rules = "Leaves" if self.model.is_one_tree else "Rules"
        return {
            "Moves": list(self._moves()),
            rules: list(self._rules()),
            "Outcome": list(self._outcomes()),
            "Parts": list(self._parts()),
        }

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
                words += f"; also in {abridge(others, 6)}"
            lines.append(
                printable(("" if worst["part"] == ALL_ROWS else f"In {worst['part']}, ") + words)
            )
        return lines

    def verdict(self) -> str:
        if self.alerts:
            return f"{plural(len(self.alerts), 'alert')}."
        if self.found.parts["rows"].iloc[0] < FEWEST_ROWS:
            return "No alert, but so few rows can show only the grossest change."
        checks = self.found.checks
        in_doubt = checks[(checks["excess"] >= 1) & checks["p_value"].notna()]
        return "No alert." + " The large changes may all be chance." * (len(in_doubt) > 0)

    def alert_lines(self) -> list[str]:
        more = len(self.alerts) - MOST_ALERTS
        return self.alerts[:MOST_ALERTS] + [f"… and {more:,} more"] * (more > 0)

    def _alert_text(self, check: Row) -> str:
        kind, measure, before, now = (check[key] for key in ("kind", "measure", "before", "now"))
        if measure == "actual":
            expected = self._expected(check["part"], check["subject"])
            what = f"the rate of {check['subject']}" if check["subject"] else "the mean outcome"
            return f"{what} is {self._rate(now)}, where the model expects {self._rate(expected)}"
        if kind == "outcome":
            old, new = score_text(measure, before), score_text(measure, now)
            return f"{measure} is {new}, and was {old}"
        if kind in ("leaf", "rule"):
            number, _, words = check["bin"].partition(": ")
            who = "the small leaves take" if number == OTHERS else f"{kind} {number} takes"
            return (
                f"{who} {percent(now)} of the rows, and took {percent(before)}"
                + f" [{words}]" * bool(words)
            )
        if measure == "share":
            return f"{self._name(check)}: {_change(check)}"
        return f"{self._name(check)}: PSI {now:.2f}; {self._largest_change(check)}"

    @cached_property
    def _used(self) -> set[str]:
        return {column.name for column in used_columns(self.model)}

    def _name(self, check: Row) -> str:
        if check["kind"] == "column":
            return check["subject"] + " (not used by the model)" * (
                check["subject"] not in self._used
            )
        classes, label = self.model.schema.classes, self.model.watched
        if check["kind"] != "score" or classes is None:
            return f"the {check['kind']}"
        return "the top probability" if label is None else f"the score, p_{classes[label]}"

    def _rate(self, value: float) -> str:
        return percent(value) if self.model.schema.classes or np.isnan(value) else figure(value)

    @cached_property
    def _values(self) -> dict[tuple[str, str, str, str], float]:
        checks = self.found.checks
        keys = checks[["part", "kind", "measure", "subject"]].itertuples(index=False, name=None)
        return dict(zip(keys, checks["now"], strict=True))

    def _value(self, part: str, measure: str, subject: str = "", kind: str = "outcome") -> float:
        return self._values.get((part, kind, measure, subject), np.nan)

    def _expected(self, part: str, subject: str) -> float:
        corrected = self._value(part, "corrected", subject)
        return self._value(part, "expected", subject) if np.isnan(corrected) else corrected

    def _bins(self, part: str, kind: str) -> pd.DataFrame:
        bins = self.found.bins
        return bins[(bins["part"] == part) & (bins["kind"] == kind)]

    def _largest_change(self, check: Row) -> str:
        bins = self._bins(check["part"], check["kind"])
        bins = bins[bins["subject"] == check["subject"]]
        # What grew says more than what was left.
        grown = bins[bins["now"] >= bins["before"] - 1e-12]
        return _change(grown.nlargest(1, "psi").to_dict("records")[0])

    def _moves(self) -> Iterator[str]:
        checks = self.found.checks
        checks = checks[
            (checks["part"] == ALL_ROWS) & checks["kind"].isin(["column", "score", "prediction"])
        ]
        alerting = set(
            checks[checks["alert"]][["kind", "subject"]].itertuples(index=False, name=None)
        )
        moves = checks[checks["measure"] == "psi"].sort_values(
            "now", ascending=False, kind="stable"
        )
        rows = [["", "PSI", "", "grew most"]]
        for at, check in enumerate(moves.to_dict("records")):
            state = _state(check, (check["kind"], check["subject"]) in alerting)
            if at < MOST_SUBJECTS or check["kind"] != "column":
                rows.append(
                    [self._name(check), f"{check['now']:.3f}", state, self._largest_change(check)]
                )
        yield from aligned(rows, (0, 2, 3))
        if n_more := len(moves) + 1 - len(rows):
            yield f"… and {plural(n_more, 'column')} that moved less"

    def _rules(self) -> Iterator[str]:
        bins = self._bins(ALL_ROWS, self.model.combination.tag or "")
        if self.model.combination.kind == "points" or not len(bins):
            return
        rates = ["expected", "actual"] * bool(bins["actual"].notna().any())
        rows = [["before", "now", *rates, ""]]
        for own in bins.nlargest(MOST_RULES, "psi").sort_index().to_dict("records"):
            shares = map(percent, (own["before"], own["now"]))
            rows.append([*shares, *(self._rate(own[name]) for name in rates), own["bin"]])
        yield from aligned(rows, (len(rates) + 2,))
        if len(bins) > MOST_RULES:
            yield f"… and {len(bins) - MOST_RULES:,} whose shares moved less"

    def _outcomes(self) -> Iterator[str]:
        checks = self.found.checks
        checks = checks[(checks["part"] == ALL_ROWS) & (checks["kind"] == "outcome")]
        if not len(checks):
            return
        is_rate = checks["measure"].isin(RATES)
        shown = checks["subject"][is_rate].unique()[:MOST_RATES]
        rates = checks[is_rate & checks["subject"].isin(shown)].sort_values(["subject", "measure"])
        scores = checks[~is_rate].sort_values("measure", ascending=False)
        rows = [["", "before", "now", ""]]
        for check in pd.concat([rates, scores]).to_dict("records"):
            name, figures = check["measure"], (check["before"], check["now"])
            cells = [score_text(name, each) for each in figures]
            if name in RATES:
                name += f" rate of {check['subject']}" if check["subject"] else " mean"
                cells = list(map(self._rate, figures))
            rows.append([name, *cells, _state(check, check["alert"])])
        yield from aligned(rows, (0, 3))

    def _parts(self) -> Iterator[str]:
        parts, classes, label = (
            self.found.parts["rows"][1:],
            self.model.schema.classes,
            self.model.watched,
        )
        if not len(parts):
            return
        positive = "" if classes is None or label is None else str(classes[label])
        metric = "rmse" if classes is None else "accuracy" if label is None else "roc_auc"
        rows = [
            ["", "rows", "score PSI", "flagged", "expected", "actual", metric, "moved most", ""]
        ]
        for part, size in zip(parts.index[-MOST_PARTS:], parts[-MOST_PARTS:], strict=True):
            rows.append([part, f"{size:,}", *self._part_cells(part, positive, metric)])
        kept = [own for own in zip(*rows, strict=True) if set(own[1:]) != {"–"}]
        yield from aligned(list(zip(*kept, strict=True)), (0, len(kept) - 2, len(kept) - 1))
        if len(parts) > MOST_PARTS:
            yield f"… and {len(parts) - MOST_PARTS:,} before those"

    def _part_cells(self, part: str, positive: str, metric: str) -> list[str]:
        checks = self.found.checks[self.found.checks["part"] == part]
        columns = checks[(checks["kind"] == "column") & (checks["measure"] == "psi")]
        worst = [
            f"{name} {psi:.2f}"
            for name, psi in columns.nlargest(1, "now")[["subject", "now"]].to_numpy()
        ]
        decisions = self._bins(part, "prediction")
        flagged = decisions["now"][decisions["bin"] == positive].sum()
        return [
            score_text("psi", self._value(part, "psi", "score", "score")),
            percent(flagged if positive and len(decisions) else np.nan),
            self._rate(self._expected(part, positive)),
            self._rate(self._value(part, "actual", positive)),
            score_text(metric, self._value(part, metric)),
            "".join(worst),
            "alert" * bool(checks["alert"].any()),
        ]


def _change(own: Row) -> str:
    return f"{own['bin']} {percent(own['before'])} → {percent(own['now'])}"


def _state(check: Row, alerts: bool) -> str:
    is_large = check["excess"] >= 1 and not np.isnan(check["p_value"])
    return "alert" if alerts else "may be chance" * is_large
