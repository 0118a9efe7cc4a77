"""What a model knows of its columns and classes, and how a table becomes numbers."""

import re
import weakref
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from dtexp.errors import DtexpError, abridge
from dtexp.jit import Array
from dtexp.settings.checking import Task
from dtexp.tree.splits import UNSEEN

Label = str | int | float | bool
MOST_LEVELS = 1_000_000
_RETYPED = re.compile(r"true|false|0\d{1,14}|-?\d{1,9}\.\d{0,5}0", re.IGNORECASE | re.ASCII)
_LEVELS_BY_DTYPE: dict[int, list[str]] = {}
NUMBER_KINDS = {"integer", "floating", "mixed-integer-float", "decimal", "empty"}


def level_text(value: object) -> str:
    """The text of a level. 2, 2.0 and "2" are one level, since gaps turn integers into floats."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return str(value)


def _declared_levels(dtype: pd.CategoricalDtype) -> list[str]:
    """Kept while the dtype lives, as each fold and each prediction asks again.

    By identity, because dtypes with the same levels in another order are equal.
    """
    if id(dtype) not in _LEVELS_BY_DTYPE:
        _LEVELS_BY_DTYPE[id(dtype)] = list(map(level_text, dtype.categories.tolist()))
        weakref.finalize(dtype, _LEVELS_BY_DTYPE.pop, id(dtype), None)
    return _LEVELS_BY_DTYPE[id(dtype)]


@dataclass(frozen=True)
class Feature:
    """A column of numbers, of dates or, if it has levels, of categories.

    Ties follow the levels' order. A date is held as whole seconds since 1970, in UTC.
    """

    name: str
    levels: tuple[str, ...] | None = None
    is_date: bool = False
    had_gaps: bool = False  # in training

    def __post_init__(self) -> None:
        if len(self.levels or ()) > MOST_LEVELS:
            raise DtexpError(
                f"Column '{self.name}' has {len(self.levels or ()):,} levels; the limit is "
                f"{MOST_LEVELS:,}. Leave it out, or group its levels."
            )

    @classmethod
    def declared(cls, name: str, dtype: pd.CategoricalDtype) -> "Feature":
        return cls(name, tuple(dict.fromkeys(_declared_levels(dtype))))

    @classmethod
    def infer(cls, name: str, column: "pd.Series[Any]") -> "Feature":
        """Take a Categorical's declared levels, and the sorted values of text or booleans."""
        if isinstance(column.dtype, pd.CategoricalDtype):
            return cls.declared(name, column.dtype)
        kind = pd.api.types.infer_dtype(column)
        if kind in NUMBER_KINDS:
            return cls(name)
        if kind in ("datetime64", "datetime", "date"):
            return cls(name, is_date=True)
        if kind not in ("string", "boolean"):
            raise _unusable(name, column, kind)
        return cls(name, tuple(sorted(map(level_text, column.dropna().unique().tolist()))))

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {
            text: position
            for position, level in enumerate(self.levels or ())
            for text in self.spellings(level)
        }

    def spellings(self, level: str) -> tuple[str, ...]:
        """The level, and what another reader makes of it: True of TRUE, or 7 of 007."""
        return (level, self._aliases[level]) if level in self._aliases else (level,)

    @cached_property
    def _aliases(self) -> dict[str, str]:
        """Only those that no other level could mean."""
        retyped = {
            level: level.capitalize() if level.isalpha() else level_text(float(level))
            for level in filter(_RETYPED.fullmatch, self.levels or ())
        }
        meanings = Counter([*retyped.values(), *self.levels]) if retyped and self.levels else {}
        return {level: alias for level, alias in retyped.items() if meanings[alias] == 1}

    def encode(self, column: "pd.Series[Any]") -> Array:
        """Numbers as they are, levels by position or as UNSEEN, and gaps as NaN."""
        if self.levels is None:
            return self._seconds(column) if self.is_date else self._numbers(column)
        cells = column.array
        if isinstance(cells, pd.Categorical):
            codes, found = cells.codes, _declared_levels(cells.dtype)
        else:
            codes, distinct = cells.factorize()
            found = list(map(level_text, distinct.tolist()))
        positions = [self._positions.get(level, UNSEEN) for level in found]
        return np.array([*positions, np.nan]).take(codes)  # a gap's code is -1

    def _seconds(self, column: "pd.Series[Any]") -> Array:
        if column.dtype.kind in "fiub":  # 20240701 may be a date, a timestamp or a sheet's serial
            self._refuse_unread("dates", column, column.notna())
            return np.full(len(column), np.nan)
        dates = pd.to_datetime(column, errors="coerce", format="ISO8601", utc=True)
        self._refuse_unread("dates", column, dates.isna())
        seconds = dates.dt.tz_localize(None).to_numpy().astype("datetime64[s]").astype(np.float64)
        return np.where(dates.isna(), np.nan, seconds)

    def _refuse_unread(self, kind: str, cells: "pd.Series[Any]", unread: "pd.Series[bool]") -> None:
        for row in np.flatnonzero(unread & cells.notna())[:1]:
            raise DtexpError(
                f"Column '{self.name}' holds {kind}, but row {row + 1} has "
                f"'{cells.iloc[row]}'. Correct that cell or leave it empty."
            )

    def _numbers(self, column: "pd.Series[Any]") -> Array:
        if column.dtype.kind in "mMc":
            raise _unusable(self.name, column, str(column.dtype))
        if column.dtype.kind not in "fiub":
            cells, column = column, pd.to_numeric(column.astype(object), errors="coerce")
            self._refuse_unread("numbers", cells, column.isna())
        if isinstance(column.dtype, np.dtype):
            return column.to_numpy()
        return column.to_numpy(np.float64, na_value=np.nan)


def _unusable(name: str, column: "pd.Series[Any]", kind: str) -> Exception:
    cells = column.dropna().tolist()
    for cell in cells:
        if isinstance(cell, dict | list | set):
            return TypeError(f"Column '{name}': each argument must be a string or a number.")
    texts = [cell for cell in cells if isinstance(cell, str)]
    if texts and any(isinstance(cell, Real) for cell in cells):
        return DtexpError(
            f"Column '{name}' mixes numbers with text such as {texts[0]!r}. Correct those "
            "cells, or make the column a pandas Categorical."
        )
    return DtexpError(f"Column '{name}' holds {kind} values. Convert it to numbers or text.")


@dataclass(frozen=True)
class Schema:
    """The features in order, and the classes in the order that settles ties."""

    features: tuple[Feature, ...]
    classes: tuple[Label, ...] | None = None

    @classmethod
    def infer(cls, table: pd.DataFrame | Array, classes: Sequence[Label] | None) -> "Schema":
        """Read the features off a frame, or off a matrix of numbers (x0, x1, …)."""
        if isinstance(table, pd.DataFrame):
            repeated = [name for name, n in Counter(map(str, table.columns)).items() if n > 1]
            if repeated:
                raise DtexpError(f"Several columns share a name: {abridge(repeated)}. Rename them.")
            features = [
                Feature(str(name))
                if dtype.kind in "fiu"
                else Feature.declared(str(name), dtype)
                if isinstance(dtype, pd.CategoricalDtype)
                else Feature.infer(str(name), table.iloc[:, at])
                for at, (name, dtype) in enumerate(table.dtypes.items())
            ]
        else:
            features = [Feature(f"x{at}") for at in range(table.shape[1])]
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
    def is_category(self) -> Array:
        return np.array([feature.levels is not None for feature in self.features])

    @cached_property
    def is_date(self) -> Array:
        return np.array([feature.is_date for feature in self.features])

    @cached_property
    def _all_numbers(self) -> bool:
        return not (self.is_category | self.is_date).any()

    def encode(self, table: pd.DataFrame | Array) -> Array:
        """The table, whose columns are the features in order, as a float64 matrix."""
        plain = self._all_numbers and (
            isinstance(table, np.ndarray)
            or all(isinstance(dtype, np.dtype) and dtype.kind in "fiu" for dtype in table.dtypes)
        )
        if plain:
            values = np.asarray(table, np.float64)
        else:
            values = np.empty(table.shape, order="F")
            for at, (_, column) in enumerate(pd.DataFrame(table, copy=False).items()):
                values[:, at] = self.features[at].encode(column)
        infinite = np.isinf(values)
        if infinite.any():
            row, at = np.argwhere(infinite)[0]
            raise DtexpError(
                f"Column '{self.names[at]}' has infinity in row {row + 1}. "
                "Replace it with a number or a gap."
            )
        return values

    def count_unseen(self, values: Array) -> dict[str, int]:
        """For each column of an encoded matrix that has unseen levels, how many rows have one."""
        columns = np.flatnonzero(self.is_category)
        counts = {self.names[at]: int((values[:, at] == UNSEEN).sum()) for at in columns}
        return {name: count for name, count in counts.items() if count}
