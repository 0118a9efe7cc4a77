"""One column as the engine knows it, and how its cells become numbers."""

import weakref
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress, repeat
from numbers import Real
from typing import Any, Literal, Protocol

import numpy as np
import pandas as pd

from dtexp.errors import DtexpError
from dtexp.jit import Array
from dtexp.tree.clock import times_of_day
from dtexp.tree.splits import CODE, UNSEEN

MOST_LEVELS = 1_000_000
# A float32 stands for any double that rounds to it, and 5.3 rounds up. So it counts as less by
# this share of itself, half a step or a little more, and then passes a threshold of 5.3.
SINGLE_SLACK = 2.0**-24
_LEVELS_BY_DTYPE: dict[int, list[str]] = {}
NUMBER_KINDS = {"integer", "floating", "mixed-integer-float", "decimal", "empty"}


class Reader(Protocol):
    """Cleans the cells of one column as they are encoded."""

    def respell(self, texts: list[str]) -> list[str | None]:
        """Texts that are no level, as levels where they mean one, and gaps as None."""

    def read_series(self, cells: "pd.Series[Any]") -> "pd.Series[Any]":
        """Numbers, dates or times."""


def level_text(value: object) -> str:
    """The text of a level. 2, 2.0 and "2" are one level, since gaps turn integers into floats."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return str(value)


def is_single(dtype: Any) -> bool:
    return dtype.kind == "f" and getattr(dtype, "itemsize", 0) == 4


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
    """A column of numbers, of dates, of times of day or, if it has levels, of categories.

    Ties follow the levels' order. A date is held as whole seconds since 1970, in UTC, and a time
    as seconds since midnight. Levels with `ranks` are held as those numbers, so that a threshold
    parts them into two sets. Each `special` code is held below all amounts (-1), above them (1)
    or, if training never met it, as a gap (0).
    """

    name: str
    levels: tuple[str, ...] | None = None
    is_date: bool = False
    had_gaps: bool = False  # in training
    knows_gaps: bool = False  # it had enough of them to learn from
    is_time: bool = False
    ranks: tuple[float, ...] | None = None
    unseen_rank: float | None = None  # of any other level; without one, that is a gap
    special: tuple[tuple[float, Literal[-1, 0, 1]], ...] = ()
    is_single: bool = False  # float32, so a number that a person wrote is held as the nearest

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
    def ordered(cls, name: str, column: "pd.Series[Any]") -> "Feature":
        """A level that no row has ranks just above the one before it, and moves no other."""
        feature = cls.declared(name, column.dtype)  # type: ignore[arg-type]
        is_used = np.isin(np.arange(len(feature.levels or ())), feature.positions(column))
        return replace(feature, ranks=tuple((np.cumsum(is_used) + ~is_used / 4).tolist()))

    @classmethod
    def infer(cls, name: str, column: "pd.Series[Any]") -> "Feature":
        """Take a Categorical's declared levels, and the sorted values of text or booleans."""
        if isinstance(column.dtype, pd.CategoricalDtype):
            is_ordered = column.dtype.ordered
            return cls.ordered(name, column) if is_ordered else cls.declared(name, column.dtype)
        kind = pd.api.types.infer_dtype(column)
        if kind in NUMBER_KINDS:
            return cls(name)
        if kind in ("datetime64", "datetime", "date"):
            return cls(name, is_date=True)
        if kind in ("timedelta64", "time"):
            return cls(name, is_time=True)
        if kind not in ("string", "boolean"):
            raise _unusable(name, column, kind)
        return cls(name, tuple(sorted(map(level_text, column.dropna().unique().tolist()))))

    @property
    def is_category(self) -> bool:
        """Whether splits test its levels one by one, rather than by a threshold."""
        return self.levels is not None and self.ranks is None

    @property
    def is_ignored(self) -> bool:
        """Whether its many levels were found to tell nothing, and so share one rank."""
        return self.unseen_rank is not None and not any(self.ranks or ())

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {level: position for position, level in enumerate(self.levels or ())}

    def encode(self, column: "pd.Series[Any]", reader: Reader | None = None) -> Array:
        """Numbers as they are, levels by rank or else by position, and gaps as NaN."""
        if self.levels is None:
            column = reader.read_series(column) if reader else column
            if self.is_time:
                return self._seconds_of_day(column)
            return self._seconds(column) if self.is_date else self.placed(self._numbers(column))
        positions = self.positions(column, reader)
        return positions if self.ranks is None else self.ranked(positions)

    @cached_property
    def stand_ins(self) -> dict[float, float]:
        """What each special code is held as, also as a float32 cell is read."""
        held = {code: side * CODE if side else np.nan for code, side in self.special}
        with np.errstate(over="ignore"):
            singles = {float(np.float32(code)): value for code, value in held.items()}
        slackened = {code - abs(code) * SINGLE_SLACK: value for code, value in singles.items()}
        return {code: value for code, value in (slackened | held).items() if np.isfinite(code)}

    def held(self, written: Any) -> Array:
        """Numbers in the column's precision."""
        with np.errstate(over="ignore"):
            return np.asarray(written, np.float32 if self.is_single else np.float64).astype(
                np.float64
            )

    def written(self, held: Any) -> Array:
        """The shortest decimals that are held as those numbers."""
        numbers = np.asarray(held, np.float64)
        if not self.is_single:
            return numbers
        with np.errstate(over="ignore"):
            short = numbers.astype(np.float32).astype(str).astype(np.float64)
        return np.where(self.held(numbers) == numbers, short, numbers)

    def placed(self, numbers: Array) -> Array:
        """With each special code's stand-in."""
        for code, value in self.stand_ins.items():
            numbers = np.where(numbers == np.float64(code), np.float64(value), numbers)
        return numbers

    def knows_all_of(self, dtype: Any) -> bool:
        is_declared = isinstance(dtype, pd.CategoricalDtype)
        return is_declared and self._positions.keys() >= set(_declared_levels(dtype))

    def ranked(self, positions: Array) -> Array:
        return self._ranks.take(np.nan_to_num(positions, nan=-2).astype(np.intp))

    def levels_ranked(self, low: float, high: float) -> tuple[str, ...]:
        """Those with low < rank ≤ high."""
        ranks = self._ranks[:-2]
        return tuple(compress(self.levels or (), ((low < ranks) & (ranks <= high)).tolist()))

    @cached_property
    def _ranks(self) -> Array:
        """By position, then a gap's, then UNSEEN's."""
        return np.array([*(self.ranks or ()), None, self.unseen_rank], np.float64)

    def positions(self, column: "pd.Series[Any]", reader: Reader | None = None) -> Array:
        """Each cell's place in `levels`, UNSEEN, or NaN for a gap."""
        cells = column.array
        if isinstance(cells, pd.Categorical):
            codes, found = cells.codes, _declared_levels(cells.dtype)
        else:
            codes, distinct = cells.factorize()
            found = list(map(level_text, distinct.tolist()))
        positions = list(map(self._positions.get, found, repeat(UNSEEN)))
        if reader and UNSEEN in positions:
            # A Categorical may declare levels that no cell has.
            is_used = np.bincount(codes.astype(np.intp) + 1, minlength=len(found) + 1)[1:] > 0
            odd = [at for at, place in enumerate(positions) if place == UNSEEN and is_used[at]]
            meant = reader.respell([found[at] for at in odd]) if odd else []
            for at, level in zip(odd, meant, strict=True):
                positions[at] = np.nan if level is None else self._positions.get(level, UNSEEN)
        return np.array([*positions, np.nan]).take(codes)  # a gap's code is -1

    def _seconds(self, column: "pd.Series[Any]") -> Array:
        if column.dtype.kind in "fiub":  # 20240701 may be a date, a timestamp or a sheet's serial
            self._refuse_unread("dates", column, column.notna())
            return np.full(len(column), np.nan)
        dates = pd.to_datetime(column, errors="coerce", format="ISO8601", utc=True)
        self._refuse_unread("dates", column, dates.isna())
        seconds = dates.dt.tz_localize(None).to_numpy().astype("datetime64[s]").astype(np.float64)
        return np.where(dates.isna(), np.nan, seconds)

    def _seconds_of_day(self, column: "pd.Series[Any]") -> Array:
        times = times_of_day(column.reset_index(drop=True))
        self._refuse_unread("times of day", column.reset_index(drop=True), times.isna())
        return np.floor(times.dt.total_seconds().to_numpy())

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
