"""What a model knows of its columns and classes, and how a table becomes numbers."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from dtexp.errors import DtexpError, abridge
from dtexp.jit import Array
from dtexp.settings.checking import Task
from dtexp.tree.feature import Feature, Reader, is_single
from dtexp.tree.splits import UNSEEN

Label = str | int | float | bool
Table = pd.DataFrame | Array
MOST_CLASSES = 1000


def has_names(table: Any) -> bool:
    return any(isinstance(name, str) for name in getattr(table, "columns", ()))


def may_have_gaps(values: Array) -> bool:
    """Or infinity. A sum tells that sooner than a look at each cell."""
    cells = values.ravel("K")
    with np.errstate(all="ignore"):
        return not np.isfinite(np.einsum("i->", cells))


@dataclass(frozen=True)
class Schema:
    """The features in order, and the classes in the order that settles ties.

    There is a feature for each column, then one for each further order of a column's levels, or
    further placing of its special codes.
    """

    features: tuple[Feature, ...]
    classes: tuple[Label, ...] | None = None
    is_weighted: bool = False  # whether the nodes' counts are sums of weights, not of rows

    @classmethod
    def infer(cls, table: Table, classes: Sequence[Label] | None) -> "Schema":
        """Read the features off a frame, or off a matrix of numbers (x0, x1, …)."""
        if isinstance(table, pd.DataFrame):
            repeated = [name for name, n in Counter(map(str, table.columns)).items() if n > 1]
            if repeated:
                raise DtexpError(f"Several columns share a name: {abridge(repeated)}. Rename them.")
            features = [
                Feature(str(name), is_single=is_single(dtype))
                if dtype.kind in "fiu"
                else Feature.declared(str(name), dtype)
                if isinstance(dtype, pd.CategoricalDtype) and not dtype.ordered
                else Feature.infer(str(name), table.iloc[:, at])
                for at, (name, dtype) in enumerate(table.dtypes.items())
            ]
        else:
            single = is_single(table.dtype)
            features = [Feature(f"x{at}", is_single=single) for at in range(table.shape[1])]
        return cls(tuple(features), None if classes is None else tuple(classes))

    @property
    def is_regression(self) -> bool:
        return self.classes is None

    @property
    def task(self) -> Task:
        return "regression" if self.is_regression else "classification"

    @cached_property
    def names(self) -> list[str]:
        return [feature.name for feature in self.features]

    @cached_property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(self.names))

    @cached_property
    def sources(self) -> Array:
        """Each feature's place among the columns."""
        places = {name: at for at, name in enumerate(self.columns)}
        return np.array([places[name] for name in self.names])

    @cached_property
    def is_category(self) -> Array:
        return np.array([feature.is_category for feature in self.features])

    @cached_property
    def knows_gaps(self) -> Array:
        return np.array([feature.knows_gaps for feature in self.features])

    @cached_property
    def has_codes(self) -> Array:
        return np.array([bool(feature.special) for feature in self.features])

    @cached_property
    def is_date(self) -> Array:
        return np.array([feature.is_date for feature in self.features])

    @cached_property
    def _all_numbers(self) -> bool:
        return not any(
            f.levels is not None or f.is_date or f.is_time or f.special for f in self.features
        )

    def number_types(self, table: Table) -> set[Any] | None:
        """The table's dtypes, if it and the features are all plain numbers."""
        if not self._all_numbers:
            return None
        dtypes = {table.dtype} if isinstance(table, np.ndarray) else set(table.dtypes.tolist())
        return (
            dtypes
            if all(isinstance(each, np.dtype) and each.kind in "fiub" for each in dtypes)
            else None
        )

    def encode(self, table: Table, readers: Sequence[Reader] | None = None) -> Array:
        """The table, whose columns are in order, as a float64 matrix of the features."""
        if not readers and self.number_types(table):
            values = np.asarray(table, np.float64)
        else:
            values = np.empty((len(table), len(self.features)), order="F")
            frame = table if isinstance(table, pd.DataFrame) else pd.DataFrame(table, copy=False)
            columns = [column for _, column in frame.items()]
            for at, source in enumerate(self.sources.tolist()):
                reader = readers[source] if readers else None
                values[:, at] = self.features[at].encode(columns[source], reader)
        return self.finite(values)

    def finite(self, values: Array) -> Array:
        if may_have_gaps(values) and (infinite := np.isinf(values)).any():
            row, at = np.argwhere(infinite)[0]
            raise DtexpError(
                f"Column '{self.names[at]}' has infinity in row {row + 1}. "
                "Replace it with a number or a gap."
            )
        return values

    def count_unseen(self, table: Table) -> dict[str, int]:
        """For each column that has unseen levels, how many rows have one."""
        frame = pd.DataFrame(table, copy=False)
        counts = {
            feature.name: int((feature.positions(frame.iloc[:, at]) == UNSEEN).sum())
            for at, (feature, dtype) in enumerate(zip(self.features, frame.dtypes, strict=False))
            if feature.levels is not None and not feature.knows_all_of(dtype)
        }
        return {name: count for name, count in counts.items() if count}

    def count_new_gaps(self, table: Table) -> dict[str, int]:
        """For each column that has gaps, and had next to none in training, how many."""
        counts = zip(self.features, np.asarray(pd.isna(table)).sum(axis=0).tolist(), strict=False)
        return {each.name: count for each, count in counts if count and not each.knows_gaps}
