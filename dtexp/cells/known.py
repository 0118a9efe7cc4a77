"""Reading cells as the columns that a model already has. Every scorer's input comes this way."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from dtexp.cells.amounts import NO_PERCENTAGE, largest_bare
from dtexp.cells.gaps import Markers
from dtexp.cells.levels import Levels
from dtexp.cells.misfits import Misfit
from dtexp.cells.notation import PLAIN, Notation, precision_of
from dtexp.cells.parsing import Kind, read_column, typed_values
from dtexp.cells.sheet import Sheet, trimmed
from dtexp.errors import DtexpError
from dtexp.settings.datasets import Reading
from dtexp.tree import Feature
from dtexp.tree.feature import SINGLE_SLACK, level_text
from dtexp.tree.splits import ANY_VALUE


@dataclass
class Column:
    """A schema's `Reader`, which also reads a sheet."""

    feature: Feature
    notation: Notation = PLAIN

    @property
    def name(self) -> str:
        return self.feature.name

    @cached_property
    def kind(self) -> Kind:
        if self.feature.levels is not None:
            return "text"
        return "dates" if self.feature.is_date else "times" if self.feature.is_time else "numbers"

    @cached_property
    def levels(self) -> Levels:
        return Levels(self.feature.levels or (), self.notation)

    @cached_property
    def markers(self) -> Markers:
        return Markers.of(self.notation)

    @cached_property
    def largest(self) -> float:
        """Of a number that has no sign of a unit."""
        return largest_bare(self.notation)

    def respell(self, texts: list[str]) -> list[str | None]:
        return self.levels.respell(texts)

    def read(self, sheet: Sheet, name: str, reading: Reading) -> "pd.Series[Any]":
        """That column of the sheet, with the model's own levels, or typed."""
        if self.kind != "text":
            typed = read_column(sheet, name, reading, self.kind, self.notation)
            is_zoned = typed.notation.zone and (name not in sheet.typed)
            return self._checked(typed.values, bool(is_zoned))
        if name in sheet.flaws:
            raise Misfit(name, sheet.flaws[name])
        codes, distinct = pd.factorize(typed_values(sheet.columns[name], as_levels=True))
        notation = self.notation.under(reading, name, list(sheet.columns))
        texts = list(map(level_text, distinct.tolist()))
        levels = pd.array(Levels(self.feature.levels or (), notation).respell(texts), "str")
        return pd.Series(levels.take(codes, allow_fill=True))

    def read_series(self, cells: "pd.Series[Any]") -> "pd.Series[Any]":
        """As in a file, a cell that has a type keeps it, and only text is parsed."""
        if cells.dtype.kind not in "OUT":
            return self._typed(cells)
        cells = cells.reset_index(drop=True).astype(object)
        is_text = np.array([isinstance(cell, str) for cell in cells], bool)
        parts = [self._parsed(cells[is_text])] if is_text.any() else []
        others = cells[~is_text].dropna()
        parts += [self._typed(others.infer_objects())] if len(others) or not parts else []
        return pd.concat(parts).reindex(cells.index)

    def _typed(self, cells: "pd.Series[Any]") -> "pd.Series[Any]":
        if self.notation.markers:
            cells = cells.mask(self.markers.among_values(cells))
        if self.largest < ANY_VALUE and cells.dtype.kind in "fiu":
            for cell in cells[cells.abs() > self.largest].head(1):
                raise DtexpError(f"Column '{self.name}' has {cell}, {NO_PERCENTAGE}.")
        return self._checked(cells, cells.dtype.kind != "M" or hasattr(cells.dtype, "tz"))

    def _parsed(self, texts: "pd.Series[Any]") -> "pd.Series[Any]":
        cells = trimmed(pa.chunked_array([texts.tolist()], pa.string()))
        sheet = Sheet("The table", {self.name: cells}, texts.index.to_numpy() + 1, is_file=False)
        try:
            read = self.read(sheet, self.name, Reading(dayfirst=self.notation.dayfirst))
        except Misfit as misfit:
            raise DtexpError(f"{misfit.finding} Correct that cell or leave it empty.") from None
        return read.set_axis(texts.index)

    def _checked(self, cells: "pd.Series[Any]", is_zoned: bool) -> "pd.Series[Any]":
        if self.notation.zone == "offset" and not is_zoned and cells.notna().any():
            raise DtexpError(
                f"Column '{self.name}' had a zone in training, and has none here, so its times "
                "may be local or in UTC. Add the zone, such as +08:00 or Z."
            )
        if self.kind != "numbers" or cells.dtype.kind not in "fiu":
            return cells
        if self.notation.precision in (None, precision_of(cells.dtype)):
            return cells
        wide = cells.astype(np.float64)
        if self.notation.precision == "double":
            return wide - wide.abs().replace(np.inf, 0) * SINGLE_SLACK
        with np.errstate(over="ignore"):
            return wide.astype(np.float32).where(lambda narrow: ~np.isinf(narrow), wide)
