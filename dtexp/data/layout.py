"""Finding the table in the first rows of a file: its separator and its header."""

import csv
import io
import re
from collections import Counter
from contextlib import suppress
from itertools import islice

from dtexp.errors import DtexpError

SEPARATORS = "\t;,|"  # of two that fit equally well, the earlier: commas also occur in numbers
SAMPLE_ROWS = 200
MOST_COLUMNS = 100_000
_NUMBER = re.compile(r"[+-]?[\d.,]*\d(e[+-]?\d+)?", re.IGNORECASE)

Rows = list[list[str]]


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


def find_header(rows: Rows, source: str) -> int:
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
            f"'{numbers[0]}'. Add a row of column names."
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
