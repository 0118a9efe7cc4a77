"""The training table, encoded once for every tree that is grown on some of its rows."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from dtexp.grow.columns import Coded, Columns, encode_columns
from dtexp.jit import Array
from dtexp.resampling import Splitter
from dtexp.tree import Schema


@dataclass(frozen=True, eq=False)
class Training(Coded):
    """`targets` are numbers, or positions in `schema.classes`; they and the weights are float64."""

    schema: Schema
    values: Array
    targets: Array
    weights: Array
    n_declared_classes: int = 1  # C4.5 counts classes that no row has
    groups: Array | None = None  # inner splits keep each group together
    times: Array | None = None  # and hold out later rows only
    n_jobs: int | None = None  # for encoding
    counts: Array | None = None  # of independent cases in each row, if not one
    guarded: tuple[int, ...] = ()  # columns whose subsets of levels must beat chance
    # For columns of ranks, each row's own; `values` has those found without the row.
    own_ranks: dict[int, Array] = field(default_factory=dict)
    # By column, 1 if the mean of `targets` must not fall with it, and -1 if it must not rise.
    monotone: dict[str, int] = field(default_factory=dict)
    snapped: frozenset[str] = frozenset()  # columns raised to the thresholds that they may have

    @cached_property
    def columns(self) -> Columns:  # type: ignore[override]
        return encode_columns(self.schema, self.values, self.n_jobs)

    @cached_property
    def rows(self) -> Array:
        """The rows that count. A weight of zero is the same as leaving the row out."""
        return np.flatnonzero(self.weights > 0).astype(np.uint32)

    @property
    def splitter(self) -> Splitter:
        strata = None if self.schema.is_regression else self.targets
        return Splitter(len(self.targets), strata, self.groups, self.times)

    @property
    def width(self) -> int:
        """The length of a node's value."""
        return 1 if self.schema.classes is None else len(self.schema.classes)

    @property
    def is_guarded(self) -> Array:
        mask = np.zeros(len(self.schema.features), bool)
        mask[list(self.guarded)] = True
        return mask

    @cached_property
    def directions(self) -> Array:
        return np.array([self.monotone.get(name, 0) for name in self.schema.names], np.int64)

    @cached_property
    def is_snapped(self) -> Array:
        return np.array([name in self.snapped for name in self.schema.names])

    def with_independent_counts(self) -> "Training":
        """Counted cases are evidence each only in a table of counts, whose rows differ by class.

        Where a row's cases all have one outcome, as with amounts, they are one piece of evidence.
        """
        if self.counts is None or (self.counts <= 1).all():
            return replace(self, counts=None)
        is_shared = pd.DataFrame(self.values, copy=False).duplicated(keep=False)
        is_copy = pd.DataFrame(self.values).assign(y=self.targets).duplicated(keep=False)
        return self if (is_shared & ~is_copy).mean() > 0.25 else replace(self, counts=None)

    def least_cases(self, min_samples_leaf: float) -> float:
        """A fraction is a share of all the cases."""
        if 0 < min_samples_leaf < 1:
            return float(np.ceil(min_samples_leaf * self.weights.sum() - 1e-9))
        return min_samples_leaf

    @property
    def has_gaps(self) -> bool:
        return any(feature.had_gaps for feature in self.schema.features)

    @cached_property
    def own_values(self) -> Array:
        """The rows as they are scored."""
        values = self.values.copy("K") if self.own_ranks else self.values
        for column, ranks in self.own_ranks.items():
            values[:, column] = ranks
        return values

    @cached_property
    def level_cases(self) -> dict[int, Array]:
        """For each column of levels, the weight of each level."""
        return {
            column: np.bincount(self.columns.codes[column], self.weights, len(feature.levels) + 1)[
                :-1
            ]
            for column, feature in enumerate(self.schema.features)
            if feature.is_category and feature.levels is not None
        }
