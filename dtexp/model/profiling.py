"""From rows to the cells that a profile counts, and to the profile."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from dtexp.jit import Array
from dtexp.model.model import Model
from dtexp.model.profile import UNMET, Cases, Distribution, Outcomes, Profile
from dtexp.tree.splits import UNSEEN

MOST_LEVELS, FEWEST_OF_LEVEL, MOST_LEAVES = 30, 9, 200  # that have their own bins
BY_CHANCE = 5  # rows beyond the bounds, among as many as training had
SCORE_DIGITS = 12  # so that equal sums in another order are equal


class Scored(NamedTuple):
    """Rows with a model's estimates. Targets are numbers or the schema's classes, or NaN."""

    estimates: Array
    targets: Array
    cases: Cases


def column_cells(model: Model, at: int, cells: "pd.Series", is_read: bool = True) -> Array:
    """Numbers as they are, special codes too, and levels by their position."""
    column = model.columns[at]
    plain = replace(column.feature, special=(), ranks=None)
    return np.asarray(plain.encode(cells, None if is_read else column), np.float64)


def count_outside(model: Model, table: pd.DataFrame) -> dict[str, int]:
    """By tested column of numbers, the rows beyond training's bounds. The table is already read."""
    found = {}
    for at in np.unique(model.schema.sources[model.tested_features]).tolist():
        if model.profile and (known := model.profile.columns[at]).bounds:
            bins = known.bins_of(column_cells(model, at, table.iloc[:, at]))
            count = int((bins == known.n_bins + UNMET).sum())
            if count > BY_CHANCE * len(table) / known.size:
                found[model.schema.columns[at]] = count
    return found


def scores_of(model: Model, estimates: Array) -> Array:
    """One number a row: the target, or the probability of the watched or the likeliest class."""
    label = model.watched
    return (estimates.max(axis=1) if label is None else estimates[:, label]).round(SCORE_DIGITS)


def answer_cells(model: Model, estimates: Array, values: Array | None) -> dict[str, Array]:
    """A leaf or a rule needs the `values`."""
    cells = {"score": scores_of(model, estimates)}
    if not model.schema.is_regression:
        cells["prediction"] = model.decision.choose(estimates)
    if values is not None and model.combination.tag in ("leaf", "rule"):
        cells[model.combination.tag] = model.tags(values)
    return cells


def profile_of(
    model: Model, table: pd.DataFrame, cases: Cases, scored: Scored, is_read: bool = True
) -> Profile:
    """`scored` has the table's rows or, for an ensemble, rows that stand for new ones."""
    columns, whole = [], []
    for at, column in enumerate(model.columns):
        cells = column_cells(model, at, table.iloc[:, at], is_read)
        whole += [column.name] * (column.kind == "numbers" and not (np.floor(cells) < cells).any())
        columns.append(_of_column(model, at, cells, cases))
    values = None
    if model.is_readable:
        values = model.schema.encode(table) if is_read else model.encode(table)
    answers = {
        name: _of_answer(model, name, cells, scored.cases)
        for name, cells in answer_cells(model, scored.estimates, values).items()
    }
    return Profile(
        tuple(columns),
        answers,
        _outcomes(model, scored),
        are_counts=cases.are_counts,
        whole=tuple(whole),
    )


def _of_answer(model: Model, name: str, cells: Array, cases: Cases) -> Distribution:
    if name == "score":
        return Distribution.of_numbers(cells, cases, is_bounded=False)
    # A large tree's small leaves were fitted to their few rows, so they are judged together.
    pools = name == "leaf" and model.n_leaves > MOST_LEVELS
    return Distribution.of_levels(cells, cases, MOST_LEAVES, FEWEST_OF_LEVEL * pools)


def _of_column(model: Model, at: int, cells: Array, cases: Cases) -> Distribution:
    feature = model.columns[at].feature
    if feature.levels is None:
        return Distribution.of_numbers(
            cells, cases, tuple(feature.held([c for c, _ in feature.special]))
        )
    # New rows have unseen levels about as often as these have a level of their own (Good 1953).
    known = np.flatnonzero(cells >= 0)
    levels = cells[known].astype(np.intp)
    counts = np.bincount(levels, cases.weights[known] if cases.are_counts else None)
    cells[known[counts[levels] <= 1]] = UNSEEN
    return Distribution.of_levels(cells, cases, MOST_LEVELS, FEWEST_OF_LEVEL)


def _outcomes(model: Model, scored: Scored) -> Outcomes | None:
    known = ~np.isnan(scored.targets)
    cases, targets = scored.cases.of(known), scored.targets[known]
    if not cases.size:
        return None
    shares = cases.weights / cases.weights.sum()
    if model.schema.is_regression:
        actual = np.array([shares @ targets])
    else:
        actual = np.bincount(targets.astype(np.intp), shares, scored.estimates.shape[1])
    expected = np.where(known, scored.cases.weights, 0) @ scored.estimates / cases.weights.sum()
    return Outcomes(tuple(actual.tolist()), tuple(expected.tolist()), cases.size)
