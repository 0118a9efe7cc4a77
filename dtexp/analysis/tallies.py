"""New rows, counted into the bins of a model's profile, a few thousand at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from dtexp.errors import DtexpError
from dtexp.jit import Array
from dtexp.language import phrase
from dtexp.model import Model
from dtexp.model.profile import Cases, Distribution, Profile
from dtexp.model.profiling import answer_cells, column_cells
from dtexp.progress import slices
from dtexp.tree.feature import level_text

MOST_PARTS = 1000
NO_PART = "(missing)"


@dataclass(frozen=True)
class Batch:
    """Rows in the model's columns. Targets are numbers or the schema's classes, or NaN."""

    table: pd.DataFrame
    cases: Cases
    targets: Array
    is_read: bool = True  # else its cells are as a user's frame has them


class Parts(NamedTuple):
    names: list[str]
    of_rows: Array
    column: str | None = None  # if it is the model's, the parts are unlike the whole by nature

    @classmethod
    def by(cls, model: Model, cells: "pd.Series") -> "Parts":
        """By month for dates, and else by value."""
        is_date = cells.dtype.kind == "M"
        keys = cells.dt.tz_localize(None).dt.to_period("M") if is_date else cells
        codes, distinct = pd.factorize(keys, sort=True)
        if len(distinct) > MOST_PARTS:
            raise DtexpError(
                f"'{cells.name}' would divide the rows into {len(distinct):,} parts; the limit is "
                f"{MOST_PARTS:,}. Name a column of dates, or of fewer values."
            )
        names = [*map(level_text, distinct.tolist()), *[NO_PART] * bool((codes < 0).any())]
        is_own = cells.name in model.schema.columns and not is_date
        return cls(names, codes % len(names), str(cells.name) if is_own else None)


@dataclass(frozen=True)
class Subject:
    """What has a distribution: a column, the score, the prediction, the leaf or the rule."""

    kind: str
    name: str
    distribution: Distribution
    sums: (
        Array  # [part, amount, bin]: all weight, that with an outcome, its actual and expected sum
    )


class Tallies(NamedTuple):
    subjects: list[Subject]
    scores: Array  # of each row
    predicted: Array  # each row's class
    expected: Array  # [part, class]: sums of the estimates, over the rows with an outcome


def tally(model: Model, profile: Profile, batch: Batch, parts: Parts) -> Tallies:
    n_rows, n_parts = len(batch.table), len(parts.names)
    listed = [("column", *pair) for pair in zip(model.schema.columns, profile.columns, strict=True)]
    listed += [(name, name, own) for name, own in profile.answers.items()]
    subjects = [Subject(*each, np.zeros((n_parts, 4, each[2].n_bins))) for each in listed]
    expected = np.zeros((n_parts, len(model.schema.classes or [0])))
    found = Tallies(subjects, np.empty(n_rows), np.zeros(n_rows, np.int16), expected)
    for rows in slices(phrase("Checking"), n_rows, model.rows_at_a_time):
        table, own_parts = batch.table.iloc[rows], parts.of_rows[rows]
        values = model.schema.encode(table) if batch.is_read else model.encode(table)
        estimates = model.estimate(values, -1)
        answers = answer_cells(model, estimates, values)
        found.scores[rows], found.predicted[rows] = answers["score"], answers.get("prediction", 0)
        amounts = list(
            _amounts(model, batch.cases.weights[rows], batch.targets[rows], answers["score"])
        )
        if len(amounts) > 1:
            np.add.at(expected, own_parts, amounts[1][:, None] * estimates)
        for at, subject in enumerate(subjects):
            if subject.kind == "column":
                cells = column_cells(model, at, table.iloc[:, at], batch.is_read)
            else:
                cells = answers[subject.name]
            n_bins = subject.distribution.n_bins
            places = own_parts * n_bins + subject.distribution.bins_of(cells)
            for kind, amount in enumerate(amounts):
                subject.sums[:, kind] += np.bincount(places, amount, n_parts * n_bins).reshape(
                    n_parts, -1
                )
    return found


def _amounts(model: Model, weights: Array, targets: Array, scores: Array) -> Iterator[Array]:
    yield weights
    if (is_known := ~np.isnan(targets)).any():
        yield (known := weights * is_known)
        if model.watched is not None:
            yield known * (
                np.nan_to_num(targets) if model.schema.is_regression else targets == model.watched
            )
            yield known * scores
