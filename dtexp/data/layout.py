"""Finding the table in the first rows of a file: its separator and its header."""

import csv
import io
import re
from collections import Counter
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from dtexp.cells.gaps import is_gap_word
from dtexp.errors import DtexpError, as_typed
from dtexp.language import tr

SEPARATORS = "\t;,|"  # of two that fit equally well, the earlier: commas also occur in numbers
SAMPLE_ROWS = 200
MOST_COLUMNS = 100_000
_NUMBER = re.compile(r"[+-]?[\d.,]*\d(e[+-]?\d+)?", re.IGNORECASE)

Rows = list[list[str]]
Ranges = list[tuple[tuple[int, int], tuple[int, int]]]  # first and last (row, column), from 0


class Header(NamedTuple):
    """Its first and last row count from 0."""

    first: int
    last: int
    names: list[str]

    @property
    def place(self) -> str:
        if self.last == self.first:
            return tr("header in row {row}", row=self.last + 1)
        return tr("header in rows {first} to {last}", first=self.first + 1, last=self.last + 1)


def sample_rows(head: str, separator: str) -> tuple[Rows, list[int]]:
    """The first rows, trimmed, and the line on which each ends."""
    reader = csv.reader(
        io.StringIO(head, newline=""), delimiter=separator, skipinitialspace=separator != "\t"
    )
    rows, lines = [], []
    with suppress(csv.Error):  # the wrong separator can make one cell of the whole sample
        for row in islice(reader, SAMPLE_ROWS):
            rows.append([cell.strip() for cell in row])
            lines.append(reader.line_num)
    return rows, lines


def usual_width(rows: Rows) -> tuple[int, int]:
    """The commonest number of cells in rows that have several, and how many rows have it."""
    widths = Counter(len(row) for row in rows if len(row) > 1 and any(row))
    return max(widths.items(), key=lambda pair: pair[::-1], default=(1, 0))


def find_separator(head: str) -> str:
    def fit(separator: str) -> tuple[int, int]:
        rows = sample_rows(head, separator)[0]
        width, n_rows = usual_width(rows)
        return (n_rows, width) if 2 * n_rows >= sum(map(any, rows)) else (0, 0)

    best = max(SEPARATORS, key=fit)
    return best if fit(best)[0] else ","


def find_header(
    rows: Rows, source: str, given: int | list[int] | None, merged: Ranges | None = None
) -> Header:
    """`given` numbers its row, or its rows, from 1."""
    if given is None:
        at = _likeliest_header(rows, source)
        _refuse_two_rows(rows, at, source, merged or [])
        return Header(at, at, rows[at])
    numbers = [given] if isinstance(given, int) else given
    first, last = min(numbers) - 1, max(numbers) - 1
    if last >= len(rows) or not any(rows[last]):
        raise DtexpError(
            f"dataset.header_row: row {last + 1} of {source} is empty, or is not among its "
            f"first {SAMPLE_ROWS}."
        )
    width = max(map(len, rows[: last + 1]))
    cells = [row + [""] * (width - len(row)) for row in rows[: last + 1]]
    for (top, left), (bottom, right) in merged or ():
        for row in cells[top : bottom + 1] if left < width else ():
            row[left : right + 1] = [cells[top][left]] * len(row[left : right + 1])
    stacks = zip(*cells[first:], strict=True)
    return Header(first, last, [" ".join(filter(None, dict.fromkeys(each))) for each in stacks])


def _refuse_two_rows(rows: Rows, at: int, source: str, merged: Ranges) -> None:
    """Cells merged with the row below or across the names, or words above columns of numbers."""
    is_merged = any(
        top <= at <= bottom and (bottom > top or right > left)
        for (top, left), (bottom, right) in merged
    )
    second, *body = rows[at + 1 :] or [[]]
    columns = zip(second, *(row for row in body if len(row) == len(second)), strict=True)
    over_numbers = [word for word, *cells in columns if _are_numbers(cells)]
    words = [
        word
        for word in over_numbers
        if not is_gap_word(word) and re.fullmatch(r"\D*[^\W\d_]\D*", word)
    ]
    is_worded = any(words) and not any(map(_NUMBER.fullmatch, over_numbers))
    if is_merged or (is_worded and (len(over_numbers) > 1 or _looks_like_names(second, body))):
        top = min((top for (top, _), (bottom, _) in merged if top < at == bottom), default=at) + 1
        raise DtexpError(
            f"The header of {source} seems to take two rows, {top} and {top + 1}. Join them with "
            f"{as_typed('dataset.header_row', [top, top + 1])}, or name the one row that holds "
            "the names with dataset.header_row."
        )


def _are_numbers(cells: list[str]) -> bool:
    filled = [cell for cell in cells if not is_gap_word(cell)]
    return len(filled) > 1 and all(map(_NUMBER.fullmatch, filled))


def _likeliest_header(rows: Rows, source: str) -> int:
    """The first row that names most of the columns in use; a title above it names few."""
    filled = [{at for at, cell in enumerate(row) if cell} for row in rows]
    used = set().union(*filled)
    if not used:
        raise DtexpError(f"{source} is empty.")
    if len(used) > MOST_COLUMNS:
        raise DtexpError(f"{source} has {len(used):,} columns; the limit is {MOST_COLUMNS:,}.")
    header = next((at for at, cells in enumerate(filled) if 2 * len(cells) > len(used)), 0)
    if len(used - filled[header] - {min(used)}) or len(used) == 2 > len(filled[header]):
        # Some columns go unnamed, so this may be a line of notes above the real header.
        for at in range(header + 1, min(header + 6, len(rows))):
            if filled[at] == used and _looks_like_names(rows[at], rows[at + 1 :]):
                return at
    names = [cell for cell in rows[header] if cell]
    numbers = [name for name in names if _NUMBER.fullmatch(name)]
    if (
        numbers
        and _recurring(rows[header], rows[header + 1 :])
        and not _has_named_numbers(rows, header)
    ):
        raise DtexpError(
            f"{source} seems to have no header: its first row holds values such as "
            f"'{numbers[0]}'. Add a row of column names, or if those are the names, set "
            f"dataset.header_row={header + 1}."
        )
    return header


def _recurring(row: list[str], below: Rows) -> bool:
    return any(
        cell and cell == other for later in below for cell, other in zip(row, later, strict=False)
    )


def _looks_like_names(row: list[str], below: Rows) -> bool:
    return not any(map(_NUMBER.fullmatch, row)) and not _recurring(row, below)


def _has_named_numbers(rows: Rows, header: int) -> bool:
    """Whether some column has text in the header and a number right under it."""
    pairs = zip(
        rows[header], next((row for row in rows[header + 1 :] if any(row)), []), strict=False
    )
    return any(
        name and not _NUMBER.fullmatch(name) and _NUMBER.fullmatch(cell) for name, cell in pairs
    )
