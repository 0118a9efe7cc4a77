"""Giving a sheet's column its type: numbers, dates, times of day or text."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from dtexp.cells.amounts import checked_amounts
from dtexp.cells.dates import ISO, AmbiguousDates, parse_dates, zone_among
from dtexp.cells.gaps import GAP_WORDS, SHEET_ERRORS, Markers
from dtexp.cells.misfits import Misfit
from dtexp.cells.names import folded, spelling
from dtexp.cells.notation import PLAIN, Notation
from dtexp.cells.numbers import has_codes, parse_numbers
from dtexp.cells.sheet import Sheet, is_text
from dtexp.jit import Array
from dtexp.language import tr
from dtexp.settings.datasets import Reading
from dtexp.tree.clock import times_of_day
from dtexp.tree.feature import level_text

Kind = Literal["numbers", "dates", "times", "text"]

TRUTH_WORDS = {"true", "false", "yes", "no", "y", "n"}
# So many numbers beside so few words are not levels, however often the words occur.
MANY_NUMBERS, FEW_WORDS = 20, 3
_KINDS: dict[str, Kind] = {"M": "dates", "m": "times"}


@dataclass
class Typed:
    values: "pd.Series[Any]"
    notation: Notation
    how: list[str] = field(default_factory=list)  # what reading took for granted or changed
    n_marked: int = 0  # cells that dataset.missing made gaps


def read_column(
    sheet: Sheet, name: str, reading: Reading, kind: Kind | None = None, known: Notation = PLAIN
) -> Typed:
    """The column as `kind`, or as what most cells are. A cell that then misfits is an error.

    What the column's own cells leave open is settled by the `known` notation.
    """
    if name in sheet.flaws:
        raise Misfit(name, sheet.flaws[name])
    cells, known = sheet.columns[name], known.under(reading, name, list(sheet.columns))
    markers, column = Markers.of(known), None
    if not is_text(cells):
        values = typed_values(cells, as_levels=kind == "text")
        own = Notation.of_dtype(values.dtype)
        column = Typed(values, replace(known, precision=own.precision, zone=own.zone))
    elif name in sheet.typed and kind != "text":  # only the cells of text are parsed
        typed = typed_values(sheet.typed[name])
        rest = pc.if_else(typed.notna().to_numpy(), pa.scalar(None, cells.type), cells)
        column = _Texts(sheet, name, reading, rest, known).beside(typed, kind)
    column = column or _Texts(sheet, name, reading, cells, known).read(kind)
    if markers.texts and (markers.by_value or name in sheet.typed or not is_text(cells)):
        marked = markers.among_values(column.values)
        column.values = column.values.mask(marked) if marked.any() else column.values
        column.n_marked += int(marked.sum())
    if kind == "text" and not is_text(cells) and column.values.dtype != "category":
        column.values = column.values.map(level_text, na_action="ignore").astype("str")
    elif column.values.dtype.kind in "fiu":
        column.notation = checked_amounts(sheet, name, column.values, column.notation, known)
    return column


def typed_values(cells: pa.ChunkedArray, as_levels: bool = False) -> "pd.Series[Any]":
    if pa.types.is_decimal(cells.type):  # through text, which rounds to the nearest double
        cells = cells.cast(pa.string()).cast(pa.float64())
    elif pa.types.is_time(cells.type):
        cells = cells.cast(pa.time64("us"), safe=False).cast(pa.int64()).cast(pa.duration("us"))
    elif pa.types.is_duration(cells.type):
        return cells.to_pandas().dt.total_seconds()
    return cells.to_pandas(date_as_object=False, integer_object_nulls=as_levels)


class _Texts:
    """Works on a column's distinct texts, then spreads the result over its rows."""

    def __init__(
        self, sheet: Sheet, name: str, reading: Reading, cells: pa.ChunkedArray, known: Notation
    ) -> None:
        self.sheet, self.name, self.reading, self.n_typed = sheet, name, reading, 0
        self.notation, markers = known, Markers.of(known)
        encoded = cells.cast(pa.large_string()).combine_chunks().dictionary_encode()
        texts, codes = encoded.dictionary, encoded.indices.fill_null(-1).to_numpy()
        counts = np.bincount(codes + 1, minlength=len(texts) + 1)[1:]
        errors = pa.array(SHEET_ERRORS, texts.type)
        is_marked = markers.among_texts(texts)
        kept = ~(is_marked | pc.is_in(texts, errors).to_numpy(zero_copy_only=False))
        if not kept.all():
            codes = np.append(np.where(kept, np.cumsum(kept) - 1, -1), -1)[codes]
        self.texts, self.codes, self.counts = texts.filter(kept), codes, counts[kept]
        self.n_marked, self.how = int(counts[is_marked].sum()), list[str]()

    def read(self, kind: Kind | None) -> Typed:
        for each in (kind,) if kind else ("numbers", "dates", "times"):
            values = self._parse(each, required=kind is not None)
            if values is not None:
                return self._spread(values)
        texts, levels = self.texts.to_pandas(), self._levels(exact=kind == "text")
        self._note(spellings=tuple(texts[texts != levels]))
        return self._spread(levels)

    def beside(self, typed: "pd.Series[Any]", kind: Kind | None) -> Typed | None:
        """The typed cells, and these texts as more of their kind; None if text prevails."""
        own, self.n_typed = _KINDS.get(typed.dtype.kind, "numbers"), int(typed.notna().sum())
        values = self._parse(own, kind is not None) if kind in (None, own) else None
        if values is None:
            return None
        self._note(zone=self.notation.zone and "utc")  # the typed cells have none
        column = self._spread(values)
        column.values = typed.fillna(column.values)
        return column

    def _spread(self, values: "pd.Series[Any]") -> Typed:
        cells = pd.Series(values.array.take(self.codes, allow_fill=True))
        return Typed(cells, self.notation, self.how, self.n_marked)

    def _parse(self, kind: Kind, required: bool) -> "pd.Series[Any] | None":
        if kind == "numbers":
            return self._numbers(required) if required or not self._holds_codes() else None
        if kind == "dates":
            return self._dates(required)
        if kind == "times":
            times = times_of_day(self.texts.to_pandas())
            if self._fits(times.notna().to_numpy(), kind, required):
                self._note(odd_form=self._odd_form(r"[\d:.]+"))
                return times
        return None

    @cached_property
    def _is_value(self) -> Array:
        gap_words = pa.array(GAP_WORDS, self.texts.type)
        return ~pc.is_in(pc.utf8_lower(self.texts), gap_words).to_numpy(zero_copy_only=False)

    def _holds_codes(self) -> bool:
        """Such as 01, which is another level than 1; but among fractions it is just a number."""
        return (
            has_codes(self.texts)
            and not pc.any(pc.match_substring_regex(self.texts, r"\d[.,]\d")).as_py()
        )

    def _fits(self, is_read: Array, kind: Kind, required: bool) -> bool:
        n_read, unread = self.counts[is_read].sum() + self.n_typed, self._is_value & ~is_read
        are_strays = is_read.sum() + self.n_typed > MANY_NUMBERS and unread.sum() <= FEW_WORDS
        prevails = n_read > self.counts[unread].sum() or are_strays or not len(self.texts)
        if not (required or prevails):
            return False
        if unread.any():
            words = self.texts.filter(unread)[: FEW_WORDS + 1].to_pylist()
            finding = f"{self._cell(unread)}, but the column holds {kind}."
            markers = words if len(words) <= FEW_WORDS else []
            raise Misfit(self.name, finding, markers=markers, may_be_text=not required)
        return True

    def _note(self, **found: Any) -> None:
        self.notation = replace(self.notation, **found)

    def _odd_form(self, usual: str) -> str:
        """That of the first text which is not of the usual form."""
        is_usual = pc.match_substring_regex(self.texts, f"^(?:{usual})$")
        odd = self.texts.filter(self._is_value & ~is_usual.to_numpy(zero_copy_only=False))
        return re.sub(r"\d", "#", odd[0].as_py()) if len(odd) else ""

    def _cell(self, marked: Array) -> str:
        return self.sheet.cell(self.name, int(np.argmax(self.codes == np.argmax(marked))))

    def _error(self, marked: Array, problem: str, advice: str) -> Misfit:
        return Misfit(self.name, f"{self._cell(marked)}, {problem}.", f"{advice}.")

    def _numbers(self, required: bool) -> "pd.Series[float] | None":
        parsed = parse_numbers(self.texts)
        point, comma = ~np.isnan(parsed.point), ~np.isnan(parsed.comma)
        if not self._fits(point | comma, "numbers", required):
            return None
        only_point, only_comma = point & ~comma, comma & ~point
        if only_point.any() and only_comma.any():
            odd = min(only_point, only_comma, key=lambda marked: self.counts[marked].sum())
            raise self._error(
                odd, "but other cells of the column use the other decimal mark", "Use one"
            )
        proven = "point" if only_point.any() else "comma" if only_comma.any() else None
        mark = proven or self.notation.decimal or self.sheet.decimal
        differing = point & comma & (parsed.point != parsed.comma)
        if not self.sheet.is_file and self.notation.decimal not in (None, mark) and differing.any():
            raise self._error(
                only_point | only_comma, "with another decimal mark than training's", ""
            )
        if mark is None and differing.any():
            advice = "Set dataset.decimal=point or dataset.decimal=comma"
            raise self._error(differing, "which reads two ways", advice)
        values = parsed.comma if mark == "comma" else parsed.point
        bare = np.isfinite(values) & ~parsed.is_percentage & (values != 0)
        if parsed.is_percentage.any() and bare.any():
            problem = "but other cells of the column are percentages"
            raise self._error(bare, problem, "Write them all one way")
        signs = list(dict.fromkeys(parsed.currency[parsed.currency != ""]))
        if len(signs) > 1:
            problem = f"but other cells of the column are in {signs[0]}"
            raise self._error(parsed.currency == signs[1], problem, "Convert them to one currency")
        if only_comma.any() or differing.any():
            self.how.append(tr("decimal comma") if mark == "comma" else tr("decimal point"))
        self.how += [tr("percentages")] * bool(parsed.is_percentage.any())
        self.how += [tr("amounts in {sign}", sign=sign) for sign in signs]
        self._note(
            decimal=mark if proven or differing.any() else self.notation.decimal,
            unit="%" if parsed.is_percentage.any() else "".join(signs),
            odd_form=self._odd_form(r"[+-]?\d+" if mark == "comma" else r"[+-]?[\d.]+([eE].+)?"),
        )
        return pd.Series(values)

    def _dates(self, required: bool) -> "pd.Series[Any] | None":
        try:
            dates, assumed = parse_dates(self.texts.to_pandas(), self.reading, self.notation)
        except AmbiguousDates as doubt:
            marked = np.arange(len(self.texts)) == doubt.at
            raise self._error(marked, doubt.problem, doubt.advice) from None
        if not self._fits(dates.notna().to_numpy(), "dates", required):
            return None
        self.how += assumed.words
        self._note(
            dayfirst=self.notation.dayfirst if assumed.dayfirst is None else assumed.dayfirst,
            zone=zone_among(self.texts.filter(self._is_value).to_pandas()),
            odd_form=self._odd_form(ISO),
        )
        return dates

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
        self.how.append(tr("spellings of one level merged"))
        if self.reading.letter_case == "ignore" or set(loosely) <= TRUTH_WORDS:
            return merged
        odd = (merged != respelt).to_numpy()
        if exact or not odd.any():
            return respelt
        raise self._error(
            odd,
            f"and other rows have '{merged[odd].iloc[0]}'",
            "Set dataset.letter_case=ignore if they are the same, or dataset.letter_case=keep",
        )
