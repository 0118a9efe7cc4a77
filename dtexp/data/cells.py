"""Giving a sheet's column its type: numbers, dates or text."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from dtexp.data.dates import AmbiguousDates, parse_dates
from dtexp.data.names import folded, spelling
from dtexp.data.numbers import has_codes, parse_numbers
from dtexp.data.sheet import Sheet, is_text
from dtexp.errors import DtexpError
from dtexp.jit import Array
from dtexp.settings.datasets import Reading
from dtexp.tree.schema import level_text

Kind = Literal["numbers", "dates", "text"]

# Gaps among numbers and dates. Among text they are levels: NA may be North America.
GAP_WORDS = [
    "na",
    "n/a",
    "n.a.",
    "#n/a",
    "#na",
    "<na>",
    "nan",
    "nat",
    "null",
    "none",
    "nil",
    "missing",
]
GAP_WORDS += ["?", "-", "--", "–", "—", ".", "/", "\\n", "空", "缺失", "未知"]
TRUTH_WORDS = {"true", "false", "yes", "no", "y", "n"}


def read_column(
    sheet: Sheet, name: str, reading: Reading, kind: Kind | None = None
) -> "pd.Series[Any]":
    """The column as `kind`, or as what most cells are. A cell that then misfits is an error."""
    cells, markers = sheet.columns[name], [str(marker) for marker in reading.missing or ()]
    if is_text(cells):
        return _TextColumn(sheet, name, reading).read(kind)
    if pa.types.is_decimal(cells.type):
        cells = pc.cast(pc.cast(cells, pa.string()), pa.float64())
    column: pd.Series[Any] = cells.to_pandas(date_as_object=False)
    if markers:
        column = column.mask(column.map(level_text, na_action="ignore").isin(markers))
    if kind == "text" and not isinstance(column.dtype, pd.CategoricalDtype):
        return column.map(level_text, na_action="ignore").astype("str")
    return column


@dataclass
class _TextColumn:
    """Works on the column's distinct texts, then spreads the result over its rows."""

    sheet: Sheet
    name: str
    reading: Reading

    def __post_init__(self) -> None:
        cells = self.sheet.columns[self.name].cast(pa.large_string()).combine_chunks()
        markers = pa.array(map(str, self.reading.missing or ()), cells.type)
        encoded = pc.if_else(
            pc.is_in(cells, markers), pa.scalar(None, cells.type), cells
        ).dictionary_encode()
        self.texts, self.codes = encoded.dictionary, encoded.indices.fill_null(-1).to_numpy()
        self.counts = np.bincount(self.codes + 1, minlength=len(self.texts) + 1)[1:]

    @cached_property
    def is_value(self) -> Array:
        gap_words = pa.array(GAP_WORDS, self.texts.type)
        return ~pc.is_in(pc.utf8_lower(self.texts), gap_words).to_numpy(zero_copy_only=False)

    def read(self, kind: Kind | None) -> "pd.Series[Any]":
        values: pd.Series[Any] | None = None
        if kind == "numbers" or (kind is None and not self._holds_codes()):
            values = self._numbers(required=kind is not None)
        if values is None and kind != "text":
            values = self._dates(required=kind is not None)
        if values is None:
            values = self._levels(exact=kind == "text")
        return pd.Series(values.array.take(self.codes, allow_fill=True))

    def _holds_codes(self) -> bool:
        """Such as 01, which is another level than 1; but among fractions it is just a number."""
        return (
            has_codes(self.texts)
            and not pc.any(pc.match_substring_regex(self.texts, r"\d[.,]\d")).as_py()
        )

    def _fits(self, is_read: Array, kind: Kind, required: bool) -> bool:
        n_read, unread = self.counts[is_read].sum(), self.is_value & ~is_read
        if not required and len(self.texts) and n_read <= self.counts[unread].sum():
            return False
        if unread.any():
            as_text = (
                ""
                if required
                else f", or read the column as text with dataset.categorical=[{self.name}]"
            )
            raise self._error(
                unread,
                f"but the column holds {kind}. Correct the cell, or name it as a gap with "
                f"dataset.missing=[…]{as_text}",
            )
        return True

    def _error(self, marked: Array, problem: str) -> DtexpError:
        row = int(np.argmax(self.codes == np.argmax(marked)))
        return DtexpError(f"{self.sheet.cell(self.name, row)}, {problem}.")

    def _numbers(self, required: bool) -> "pd.Series[float] | None":
        parsed = parse_numbers(self.texts)
        point, comma = np.isfinite(parsed.point), np.isfinite(parsed.comma)
        if not self._fits(point | comma, "numbers", required):
            return None
        only_point, only_comma = point & ~comma, comma & ~point
        if only_point.any() and only_comma.any():
            odd = min(only_point, only_comma, key=lambda marked: self.counts[marked].sum())
            raise self._error(
                odd, "but other cells of the column use the other decimal mark. Use one"
            )
        mark = "point" if only_point.any() else "comma" if only_comma.any() else self.sheet.decimal
        differing = point & comma & (parsed.point != parsed.comma)
        if mark is None and differing.any():
            raise self._error(
                differing,
                "which reads two ways. Set dataset.decimal=point or dataset.decimal=comma",
            )
        values = parsed.comma if mark == "comma" else parsed.point
        bare = (point | comma) & ~parsed.is_percentage & (values != 0)
        if parsed.is_percentage.any() and bare.any():
            raise self._error(
                bare, "but other cells of the column are percentages. Write them all one way"
            )
        return pd.Series(values)

    def _dates(self, required: bool) -> "pd.Series[Any] | None":
        try:
            dates = parse_dates(self.texts.to_pandas(), self.reading.dayfirst)
        except AmbiguousDates as problem:
            advice = "which may be day first or month first. Set dataset.dayfirst=true or false"
            raise self._error(np.arange(len(self.texts)) == problem.at, advice) from None
        return dates if self._fits(dates.notna().to_numpy(), "dates", required) else None

    def _levels(self, exact: bool) -> "pd.Series[str]":
        """Spellings of one level become its commonest, unless the difference may mean something."""
        levels: pd.Series[str] = self.texts.to_pandas()
        are_keys = 2 * len(levels) > self.counts.sum() > 100
        if self.reading.letter_case == "keep" or are_keys:
            return levels
        by_count, loosely = levels.iloc[np.argsort(-self.counts, kind="stable")], levels.map(folded)
        if not loosely.duplicated().any():
            return levels
        respelt, merged = (
            by_count.groupby(keys).transform("first").sort_index()
            for keys in (levels.map(spelling), loosely)
        )
        if self.reading.letter_case == "ignore" or set(loosely) <= TRUTH_WORDS:
            return merged
        odd = (merged != respelt).to_numpy()
        if exact or not odd.any():
            return respelt
        raise self._error(
            odd,
            f"and other rows have '{merged[odd].iloc[0]}'. Set dataset.letter_case=ignore if they "
            "are the same, or dataset.letter_case=keep",
        )
