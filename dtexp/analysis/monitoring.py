"""New rows against a model's training rows. A change alerts if it is both large and no chance."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from dtexp.analysis.bin_names import MISSING, bin_names
from dtexp.analysis.checks import Check, Known, distribution_checks, outcome_checks
from dtexp.analysis.drift import Shares, psi_terms
from dtexp.analysis.tallies import Batch, Parts, Subject, Tallies, tally
from dtexp.errors import DtexpError, abridge
from dtexp.experiment.scores import Predictions, score
from dtexp.export.contract import used_columns
from dtexp.language import tr
from dtexp.model import Model
from dtexp.model.profile import UNMET, Profile, Tested
from dtexp.model.profiling import Scored, column_cells, profile_of
from dtexp.tree.splits import UNSEEN

FALSE_ALERTS = 0.01  # the chance, over all the checks of a file that has not moved
ALL_ROWS = "(all)"


@dataclass(frozen=True)
class Monitoring:
    """`checks` has a row for each measure, worst first, and `bins` the shares behind them."""

    checks: pd.DataFrame
    bins: pd.DataFrame = field(repr=False)
    parts: pd.DataFrame = field(repr=False)  # the rows of each, and those with an outcome
    notices: list[str]

    @property
    def alerts(self) -> pd.DataFrame:
        return self.checks[self.checks["alert"]]


def monitor(
    model: Model,
    batch: Batch,
    parts: Parts | None = None,
    reference: Batch | None = None,
) -> Monitoring:
    profile, notices = _baseline(model, reference)
    whole = Parts([ALL_ROWS], np.zeros(len(batch.table), np.int16))
    tallies, checks, bins, sizes = tally(model, profile, batch, parts or whole), [], [], {}
    labels = {(each.kind, each.name): bin_names(model, each) for each in tallies.subjects}
    for name, own, rows in _each_part(parts):
        cases, is_known = batch.cases.of(rows), ~np.isnan(batch.targets[rows])
        if not cases.size:
            continue
        found, sizes[name] = list[Check](), (len(is_known), int(is_known.sum()))
        for subject in tallies.subjects:
            sums = subject.sums[own].sum(axis=0)
            now = Shares(sums[0] / sums[0].sum(), cases.size)
            if (
                name == ALL_ROWS
                or not parts
                or (subject.kind, subject.name) != ("column", parts.column)
            ):
                found += distribution_checks(subject, now, model.watched)
            bins += [(name, *row) for row in _bin_rows(model, subject, now, sums, labels)]
        if (known := _known(batch, tallies, own, rows)) is not None:
            found += outcome_checks(model, known, profile.outcomes, profile.tested)
        checks += [(name, *check) for check in found]
    table = pd.DataFrame(checks, columns=["part", *Check._fields])
    n_bins = [len(labels.get(key, ())) for key in zip(table["kind"], table["subject"], strict=True)]
    table["is_unmet"] = (table["kind"] == "column") & (table["bin"].astype(float) - n_bins == UNMET)
    table["bin"] = [
        "" if at != at or at is None else labels[kind, subject][int(at)]
        for kind, subject, at in table[["kind", "subject", "bin"]].itertuples(index=False)
    ]
    is_segment = (table["part"] != ALL_ROWS) & bool(parts and parts.column) & ~table["is_unmet"]
    table.loc[is_segment | _cannot_alert(model, table, reference is not None), "p_value"] = np.nan
    if is_segment.any():
        notices.append(
            tr(
                "The parts differ in a column of the model, and so in others too. A part alerts "
                "only for cells that training never met."
            )
        )
    if (table["measure"] == "corrected").any():
        notices.append(
            tr(
                "The probabilities were off the actual rate in training, as with class weights. "
                "The corrected rate allows for that."
            )
        )
    notices += _unchecked(table)
    level = FALSE_ALERTS / max(table["p_value"].notna().sum(), 1)
    table["alert"] = (table["p_value"] < level) & (table["excess"] >= 1)
    table = table.sort_values(
        ["alert", "excess"], ascending=False, kind="stable", ignore_index=True
    )
    of_levels = [each.name for each in model.columns if each.feature.levels is not None]
    new = table[table["alert"] & table["is_unmet"] & table["subject"].isin(of_levels)]
    notices += [_unseen_text(model, batch, name) for name in new["subject"].unique()]
    order = [
        "part",
        "kind",
        "subject",
        "measure",
        "bin",
        "before",
        "now",
        "excess",
        "p_value",
        "alert",
    ]
    figures = ["before", "now", "psi", "expected", "actual"]
    return Monitoring(
        table[order],
        pd.DataFrame(bins, columns=["part", "kind", "subject", "bin", *figures]),
        pd.DataFrame.from_dict(sizes, orient="index", columns=["rows", "outcomes"]),
        notices,
    )


def _baseline(model: Model, reference: Batch | None) -> tuple[Profile, list[str]]:
    if reference is None:
        if model.profile is None:
            raise DtexpError(
                "This model has no summary of its training rows, as it was fitted in Python or by "
                "dtexp 0.1. Name those rows, or any others to compare with, as the reference: "
                "--reference FILE, or in Python reference=."
            )
        lack = tr("This tree is not the run's own, so comparing its answers needs a --reference.")
        return model.profile, [lack] * (not model.profile.answers)
    table, is_read = reference.table, reference.is_read
    estimates = model.estimate(model.schema.encode(table) if is_read else model.encode(table), -1)
    scored = Scored(estimates, reference.targets, reference.cases)
    profile = profile_of(model, table, reference.cases, scored, is_read)
    if model.profile:  # the reference may be training rows, or have no outcomes
        outcomes, tested = profile.outcomes or model.profile.outcomes, model.profile.tested
        profile = replace(profile, outcomes=outcomes, tested=tested)
    if profile.outcomes and not profile.tested.scores:
        profile = replace(profile, tested=_scores_on(model, scored))
    doubt = tr("An ensemble may remember the reference's rows, so its answers cannot alert.")
    return profile, [doubt] * (not model.is_readable)


def _scores_on(model: Model, scored: Scored) -> Tested:
    known = ~np.isnan(scored.targets)
    estimates, targets, cases = (
        scored.estimates[known],
        scored.targets[known],
        scored.cases.of(known),
    )
    if not cases.size:
        return Tested()
    rows = Predictions(targets, estimates[:, 0], None, cases.weights)
    if not model.schema.is_regression:
        rows = Predictions(targets.astype(np.intp), targets, estimates, cases.weights)
        rows = rows.decided_by(model.decision)
    return Tested.of(score(rows, replace(model.decision, positive=model.watched)), targets, cases)


def _unseen_text(model: Model, batch: Batch, name: str) -> str:
    at = model.schema.columns.index(name)
    cells = batch.table.iloc[:, at]
    counts = cells[column_cells(model, at, cells, batch.is_read) == UNSEEN].value_counts()
    return tr(
        "Unseen levels of '{name}', commonest first: {levels}.",
        name=name,
        levels=abridge(counts[counts > 0].index, 5),
    )


def _unchecked(checks: pd.DataFrame) -> list[str]:
    """Silence about the outcomes must not pass for a clean bill."""
    whole = checks[(checks["part"] == ALL_ROWS) & (checks["kind"] == "outcome")]
    skipped = whole[
        whole["p_value"].isna() & ~whole["measure"].isin(["ks", "expected", "corrected"])
    ]
    lines = []
    for is_new, own in skipped.groupby(skipped["before"].isna()):
        names = ", ".join(own["measure"].replace("actual", tr("actual against expected")).unique())
        why = tr("too few rows have each outcome")
        if is_new:
            why = tr(
                "there is no earlier figure. That takes a run with a test part, or a reference "
                "with outcomes that the model did not learn from"
            )
        lines.append(tr("Not checked: {names}, as {why}.", names=names, why=why))
    return lines


def _each_part(parts: Parts | None) -> Iterator[tuple[str, slice, slice | np.ndarray]]:
    """Its name, its place among the tallies, and its rows."""
    yield ALL_ROWS, slice(None), slice(None)
    if parts:
        order = np.argsort(parts.of_rows, kind="stable")
        ends = np.cumsum(np.bincount(parts.of_rows))[:-1]
        for at, (name, rows) in enumerate(zip(parts.names, np.split(order, ends), strict=True)):
            yield name, slice(at, at + 1), rows


def _known(batch: Batch, tallies: Tallies, own: slice, rows: slice | np.ndarray) -> Known | None:
    is_known = ~np.isnan(batch.targets[rows])
    kept = slice(None) if is_known.all() else is_known
    cases = batch.cases.of(rows).of(kept)
    if not cases.size:
        return None
    cells = (each[rows][kept] for each in (batch.targets, tallies.scores, tallies.predicted))
    targets, scores, predicted = cells
    return Known(
        targets, scores, predicted, cases, tallies.expected[own].sum(axis=0) / cases.weights.sum()
    )


def _cannot_alert(model: Model, checks: pd.DataFrame, has_reference: bool) -> "pd.Series[bool]":
    """New rows have later dates, which matters only if the model tests them."""
    used = {column.name for column in used_columns(model)}
    dates = [each.name for each in model.columns if each.kind == "dates" and each.name not in used]
    is_column = checks["kind"] == "column"
    is_date = is_column & checks["subject"].isin(dates) & (checks["bin"] != tr(MISSING))
    may_remember = has_reference and not model.is_readable
    return is_date | (~is_column & (checks["kind"] != "outcome") & may_remember)


def _bin_rows(
    model: Model,
    subject: Subject,
    now: Shares,
    sums: np.ndarray,
    labels: dict[tuple[str, str], list[str]],
) -> Iterator[tuple[object, ...]]:
    known, words = subject.distribution, labels[subject.kind, subject.name]
    before = Shares(np.array(known.shares), known.size)
    terms = psi_terms(before, now)
    actual, expected = sums[2:] / np.where(
        (sums[1] > 0) & (model.watched is not None), sums[1], np.nan
    )
    for at in known.order.tolist():
        if before.shares[at] or now.shares[at]:
            yield (
                subject.kind,
                subject.name,
                words[at],
                before.shares[at],
                now.shares[at],
                terms[at],
                expected[at],
                actual[at],
            )
