"""What a model keeps of its training rows, so that new ones can be compared: shares, never rows."""

import math
from dataclasses import dataclass, field, replace
from typing import Annotated

import numpy as np
from msgspec import Meta

from dtexp.cells.notation import PLAIN, Notation
from dtexp.jit import Array
from dtexp.settings.checking import NonNegative
from dtexp.tree.feature import SINGLE_SLACK
from dtexp.tree.splits import UNSEEN

Share = Annotated[float, Meta(ge=0, le=1)]

N_RANGES, FEWEST_IN_RANGE = 10, 25
COMMON_VALUE, FEWEST_EQUAL = 0.1, 5  # the share and the rows from which a number has its own bin
SAME_NUMBER = 4 * SINGLE_SLACK  # so that a float32 is still that number
WATCHED = "roc_auc", "ks", "accuracy", "rmse"  # the scores that new outcomes are held to
GAPS, UNMET = -1, -2  # the places of those bins
MARGIN = 0.1  # of the way from the median to the last number


@dataclass(frozen=True)
class Distribution:
    """Shares by bin, of which the last two are for what training never met, and for gaps.

    Numbers have ranges, low < x ≤ high, and then a bin for each of some `values`; those beyond the
    `bounds` are unmet. Levels have no `edges`: a bin for each value, and one for the rest.
    """

    values: tuple[float, ...]
    edges: tuple[float, ...] | None
    bounds: tuple[float, float] | None = None
    shares: tuple[Share, ...] = ()
    size: NonNegative = 0.0  # the rows that those are worth as evidence

    @classmethod
    def of_numbers(
        cls, cells: Array, cases: "Cases", codes: tuple[float, ...] = (), is_bounded: bool = True
    ) -> "Distribution":
        """Codes, and values that are common or few, stand apart. The ranges describe the rest."""
        known = ~np.isnan(cells) & (cases.weights > 0)
        distinct, places = np.unique(cells[known], return_inverse=True)
        rows = np.bincount(places, cases.weights[known]) * cases.size / cases.weights.sum()
        common = COMMON_VALUE * rows.sum() * (len(distinct) > N_RANGES)
        is_own = (rows >= max(common, FEWEST_EQUAL)) | np.isin(distinct, codes)
        rest, so_far = distinct[~is_own], np.cumsum(rows[~is_own])
        n_ranges = int(min(so_far[-1] // FEWEST_IN_RANGE, N_RANGES)) if len(rest) else 0
        ends = np.unique(
            np.searchsorted(so_far, np.arange(1, n_ranges) * so_far[-1:].sum() / (n_ranges or 1))
        )
        edges = rest[ends[ends < len(rest) - 1]]
        bounds = _bounds(cells[known & ~np.isin(cells, codes)]) if is_bounded else None
        own = tuple(distinct[is_own].tolist())
        return cls(own, tuple(edges.tolist()), bounds).filled(cells, cases)

    @classmethod
    def of_levels(
        cls, cells: Array, cases: "Cases", most: int, fewest: float = 0
    ) -> "Distribution":
        """The `most` commonest have their own bins, if they have the `fewest` rows."""
        known = cells >= 0
        rows = np.bincount(cells[known].astype(np.intp), cases.weights[known])
        commonest = np.argsort(-rows, kind="stable")[:most]
        is_own = rows[commonest] * cases.size > fewest * cases.weights.sum()
        return cls(tuple(np.sort(commonest[is_own]).tolist()), None).filled(cells, cases)

    @property
    def n_bins(self) -> int:
        return len(self.values) + len(self.edges or ()) + 3

    @property
    def order(self) -> Array:
        """The bins, with those of numbers from low to high."""
        if self.edges is None:
            return np.arange(self.n_bins)
        return np.argsort([*self.edges, np.inf, *self.values, np.inf, np.inf], kind="stable")

    def bins_of(self, cells: Array) -> Array:
        if self.edges is None:
            own = np.array([*self.values, np.inf])
            bins = np.searchsorted(own, cells)
            bins = np.where(own.take(bins, mode="clip") == cells, bins, len(self.values))
            bins[cells == UNSEEN] = self.n_bins + UNMET
        else:
            bins = np.searchsorted(self.edges, cells)
            low, high = self.bounds or (-np.inf, np.inf)
            bins[(cells < low) | (cells > high)] = self.n_bins + UNMET
            for at, value in enumerate(self.values, len(self.edges) + 1):
                bins[np.abs(cells - value) <= abs(value) * SAME_NUMBER] = at
        bins[np.isnan(cells)] = self.n_bins + GAPS
        return bins

    def filled(self, cells: Array, cases: "Cases") -> "Distribution":
        weights = np.bincount(self.bins_of(cells), cases.weights, self.n_bins)
        return replace(self, shares=tuple((weights / weights.sum()).tolist()), size=cases.size)


def _bounds(numbers: Array) -> tuple[float, float] | None:
    """Round numbers a little past the least and the greatest, so that they are no row's cells."""
    if len(numbers) < FEWEST_IN_RANGE:
        return None
    least, middle, most = np.quantile(numbers, [0, 0.5, 1]).tolist()
    low, high = MARGIN * (middle - least), MARGIN * (most - middle)
    low = min(low, least / 2) if least > 0 else low  # so that a far smaller unit lies outside

    def past(end: float, margin: float) -> float:
        return round(end + margin, 1 - math.floor(math.log10(abs(margin)))) if margin else end

    return past(least, -low), past(most, high)


@dataclass(frozen=True)
class Cases:
    weights: Array
    are_counts: bool = True

    @property
    def size(self) -> float:
        """Relative weights are worth their effective number of rows (Kish)."""
        total = float(self.weights.sum())
        return (
            total if self.are_counts or not total else total**2 / float(self.weights @ self.weights)
        )

    def of(self, rows: Array | slice) -> "Cases":
        return replace(self, weights=self.weights[rows])


@dataclass(frozen=True)
class Outcomes:
    """By class, or of the target alone: the actual mean, and the model's."""

    actual: tuple[float, ...]
    expected: tuple[float, ...]
    size: NonNegative


@dataclass(frozen=True)
class Tested:
    """Scores on rows that the model did not learn from, and how many those were."""

    scores: dict[str, float] = field(default_factory=dict)
    size: NonNegative = 0.0
    sides: tuple[NonNegative, NonNegative] = (0.0, 0.0)  # the sizes of two classes

    @classmethod
    def of(cls, scores: dict[str, float], targets: Array, cases: Cases) -> "Tested":
        kept = {name: scores[name] for name in WATCHED if scores.get(name, -1) >= 0}
        return cls(kept, cases.size, (cases.of(targets == 0).size, cases.of(targets != 0).size))


@dataclass(frozen=True)
class Profile:
    """`answers` has the score, the prediction and any leaf or rule, unless the tree has changed.

    `tested` is only a record, and the one part of a model that owes anything to test rows.
    """

    columns: tuple[Distribution, ...]
    answers: dict[str, Distribution] = field(default_factory=dict)
    outcomes: Outcomes | None = None
    target: str | None = None
    target_notation: Notation = PLAIN
    weight: str | None = None
    are_counts: bool = True
    tested: Tested = Tested()
    whole: tuple[str, ...] = ()  # the columns whose numbers were all whole
