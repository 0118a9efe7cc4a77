"""A stray quote makes one cell of all the lines up to the next. This tells it from a long cell."""

import csv
import io
import re
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa

from dtexp.errors import DtexpError

LINES_BEYOND_CHANCE = 5  # of one cell, each with just as many separators as a row


def check_quotes(path: Path, encoding: str, separator: str, width: int) -> None:
    """Refuse a row of several lines that is not well quoted, or whose lines are rows themselves."""
    suspects, has_long_cells = [], False
    for number, lines in _rows_of_several_lines(path, encoding, separator):
        are_rows = all(line.count(separator) == width - 1 for line in lines)
        if not _is_well_quoted(lines, separator) or (
            are_rows and len(lines) >= LINES_BEYOND_CHANCE
        ):
            raise _stray_quote(path, number, lines)
        if are_rows and width + len(lines) > 4:  # two lines of two cells prove nothing
            suspects.append((number, lines))
        else:
            has_long_cells = True
    if suspects and not has_long_cells:
        raise _stray_quote(path, *suspects[0])


def _rows_of_several_lines(
    path: Path, encoding: str, separator: str
) -> Iterator[tuple[int, list[str]]]:
    lines: list[str] = []

    def remembered(text: io.TextIOWrapper) -> Iterator[str]:
        for line in text:
            lines.append(line)
            yield line

    with io.TextIOWrapper(pa.input_stream(path), encoding, newline="") as text:
        rows, number = csv.reader(remembered(text), delimiter=separator), 1
        while True:
            try:
                if next(rows, None) is None:
                    return
            except csv.Error:  # a cell past the module's limit; the reader goes on at the next line
                pass
            if len(lines) > 1:
                yield number, lines.copy()
            number += 1
            lines.clear()


def _is_well_quoted(lines: list[str], separator: str) -> bool:
    plain = re.escape(separator)
    cell = rf'(?:"(?:[^"]|"")*+" *|(?!")[^{plain}\r\n]*+)'
    return bool(re.fullmatch(rf"\ufeff?{cell}(?:{plain}{cell})*+[\r\n]*", "".join(lines)))


def _stray_quote(path: Path, number: int, lines: list[str]) -> DtexpError:
    return DtexpError(
        f"{path.name}, row {number} opens a quote that takes in the rows below it: "
        f'{lines[0].strip()[-60:]!r}. Remove the quote, or write the cell as """like this".'
    )
