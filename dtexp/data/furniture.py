"""Rows that people put in a table for the eye: empty ones, repeated headers, rules and totals."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from dtexp.cells.numbers import parse_numbers
from dtexp.cells.sheet import Sheet, is_text
from dtexp.jit import Array
from dtexp.language import phrase

EMPTY, ABOVE_HEADER = phrase("empty"), phrase("above the header")
LABEL_COLUMNS = 3  # a total's label stands in one of the first columns of text
_SURELY_TOTAL = r"(?i)(sub-? ?totals?|grand totals?|[合总總小]\pZ*[计計])\s*[:：]?$"
_PERHAPS_TOTAL = (
    r"(?i)((^|\s)(totals?|sum|summe|gesamt)"
    r"|[汇匯彙]\pZ*[总總]|[总總]\pZ*和|[累共]\pZ*[计計])\s*[:：]?$"
)


def clear_furniture(sheet: Sheet) -> None:
    if all(column.null_count for column in sheet.columns.values()):
        sheet.leave_out(_count_filled(sheet) == 0, EMPTY)
    sheet.leave_out(_repeats_header(sheet), phrase("repeating the header"))
    sheet.leave_out(_is_rule(sheet), phrase("of dashes under the header"))
    totals = _totals(sheet)
    if totals.any():
        footer = slice(np.flatnonzero(totals)[-1] + 1, None)
        is_note = np.zeros(len(totals), bool)
        is_note[footer] = (2 * _count_filled(sheet)[footer] <= len(sheet.columns)).all()
        sheet.leave_out(totals, phrase("of totals"))
        sheet.leave_out(is_note[~totals], phrase("of notes under the totals"))


def _count_filled(sheet: Sheet) -> Array:
    counts = np.zeros(len(sheet.lines), np.int32)
    for column in sheet.columns.values():
        counts += column.is_valid().to_numpy()
    return counts


def _repeats_header(sheet: Sheet) -> Array:
    named = {name: cells for name, cells in sheet.columns.items() if not is_unnamed(name)}
    repeats = np.full(len(sheet.lines), len(named) > 1 and all(map(is_text, named.values())))
    for name, cells in named.items():
        if repeats.any():
            repeats &= pc.equal(cells, name).fill_null(False).to_numpy()
    return repeats


def is_unnamed(name: str) -> bool:
    return bool(re.fullmatch(r"column \d+|Unnamed: \d+(\.\d+)?", name))


def _is_rule(sheet: Sheet) -> Array:
    marked = np.zeros(len(sheet.lines), bool)
    if len(marked):
        first = (column[0] for column in sheet.columns.values())
        marked[0] = not any(str(cell).strip("-–—=_") for cell in first if cell.is_valid)
    return marked


def _totals(sheet: Sheet) -> Array:
    """Total may be a level too, as against Partial, so the word alone does not decide."""
    totals = np.zeros(len(sheet.lines), bool)
    for labels in [cells for cells in sheet.columns.values() if is_text(cells)][:LABEL_COLUMNS]:
        distinct = labels.unique()
        words = distinct.filter(
            pc.match_substring_regex(distinct, f"{_SURELY_TOTAL}|{_PERHAPS_TOTAL}")
        )
        if not len(words):
            continue
        marked = pc.is_in(labels, words).to_numpy()
        is_sure = pc.all(pc.match_substring_regex(words, _SURELY_TOTAL)).as_py()
        if (is_sure and 3 * marked.sum() <= len(marked)) or _look_like_totals(sheet, marked):
            totals |= marked
    return totals


def _look_like_totals(sheet: Sheet, marked: Array) -> bool:
    """They are the last row alone, lack what all other rows have, or add up the rows above."""
    rows = np.flatnonzero(marked)
    if rows[0] == len(marked) - 1:
        return True
    if rows[0] < 2:
        return False
    for cells in sheet.columns.values():
        is_filled = cells.is_valid().to_numpy()
        if not is_filled[rows].any() and is_filled[: rows[-1]][~marked[: rows[-1]]].all():
            return True
        above, total = np.split(_as_numbers(cells[: rows[0] + 1]), [-1])
        if np.count_nonzero(np.nan_to_num(above)) > 2 and np.isclose(np.nansum(above), total[0]):
            return True
    return False


def _as_numbers(cells: pa.ChunkedArray) -> Array:
    if is_text(cells):
        return parse_numbers(cells.fill_null("").combine_chunks()).by_either_mark
    values: pd.Series[float] = cells.to_pandas()
    return values.to_numpy(float) if values.dtype.kind in "fiu" else np.full(len(cells), np.nan)
