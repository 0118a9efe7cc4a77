"""Reading CSV and its relatives."""

import re
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow as pa
import webencodings

from dtexp.cells.numbers import guess_decimal
from dtexp.cells.sheet import Sheet, column_name
from dtexp.data import layout
from dtexp.data.csv_body import Body
from dtexp.data.furniture import ABOVE_HEADER
from dtexp.errors import DtexpError, unknown
from dtexp.language import phrase, tr
from dtexp.settings.datasets import Reading

HEAD_BYTES = 1 << 20
SEPARATOR_NAMES = {
    ",": phrase("commas"),
    ";": phrase("semicolons"),
    "\t": phrase("tabs"),
    "|": phrase("bars"),
}
_FRACTION = re.compile(r"-?\d*\.\d+(e[+-]?\d+)?", re.IGNORECASE)


def read_delimited(path: Path, reading: Reading, as_text: Callable[[str], bool]) -> Sheet:
    """Find the table from the start of the file, then read its rows."""
    if webencodings.lookup(reading.encoding) is None:
        raise unknown(
            "dataset.encoding",
            reading.encoding,
            ["utf-8", "gbk", "gb18030", "big5", "windows-1252"],
        )
    try:
        return _read(path, reading, as_text)
    except (UnicodeError, pa.ArrowInvalid) as problem:
        if isinstance(problem, UnicodeError) or "UTF8" in str(problem):
            raise misencoded(path, reading) from None
        raise DtexpError(f"{path.name} cannot be read as CSV: {problem}") from None


def misencoded(path: Path, reading: Reading) -> DtexpError:
    others = (each for each in ("utf-8", "gbk", "big5", "windows-1252") if each != reading.encoding)
    return DtexpError(
        f"{path.name} is not {reading.encoding} text. Name its encoding, such as "
        f"dataset.encoding={', '.join(others)}."
    )


def _read(path: Path, reading: Reading, as_text: Callable[[str], bool]) -> Sheet:
    head, encoding = _decode_head(path, reading.encoding)
    separator = layout.find_separator(head)
    rows, ends = layout.sample_rows(head, separator)
    width = layout.usual_width(rows)[0]
    if ends != list(range(1, len(rows) + 1)):  # a stray quote here would hide the header
        Body(path, encoding, separator, 0, width).check_quotes()
    header = layout.find_header(rows, path.name, reading.header_row)
    below = rows[header.last + 1 :]
    if not any(map(any, below)):
        raise DtexpError(f"{path.name} has a header but no rows.")
    names = _a_name_a_column(header.names, below, path.name)
    proven = reading.decimal or guess_decimal(below)
    decimal = proven or ("point" if separator == "," else None)

    points = decimal == "point" or (decimal is None and separator != ";")
    points &= not (reading.missing and reading.missing_by == "spelling")
    numeric = {column for column, name in enumerate(names) if points and not as_text(name)}
    fractional = {
        column
        for row in below[:20]
        for column, cell in enumerate(row)
        if column in numeric and _FRACTION.fullmatch(cell)
    }
    body = Body(path, encoding, separator, ends[header.last], len(names))
    columns = body.read(numeric, fractional)
    sheet = Sheet.named(path.name, names, columns, body.row_numbers(len(columns[0])))
    skipped = {ABOVE_HEADER: list(range(1, header.first + 1))} | body.skipped
    sheet.left_out = {reason: np.array(numbers) for reason, numbers in skipped.items()}
    sheet.decimal, sheet.proves_decimal = decimal, proven is not None
    sheet.parsed = {column_name(names[at], at) for at in fractional}
    sheet.form = tr(
        "{encoding} text parted by {separator}, {header}",
        encoding=encoding,
        separator=tr(SEPARATOR_NAMES[separator]),
        header=header.place,
    )
    return sheet


def _decode_head(path: Path, label: str) -> tuple[str, str]:
    """The start of the file, and Python's name for its encoding."""
    with pa.input_stream(path) as stream:
        start = stream.read(HEAD_BYTES)
    decoder = webencodings.IncrementalDecoder(label, errors="strict")
    head = decoder.decode(start, final=len(start) < HEAD_BYTES)
    if "\0" in head:
        raise DtexpError(
            f"{path.name} has NUL characters. If it is UTF-16 text, set dataset.encoding=utf-16le."
        )
    return head, decoder.encoding.codec_info.name


def _a_name_a_column(names: list[str], below: layout.Rows, source: str) -> list[str]:
    """Separators that trail the header, or the rows, make no difference."""
    width = layout.usual_width(below)[0]
    width = max(width, max((at + 1 for at, name in enumerate(names) if name), default=1))
    if any(any(row[len(names) :]) for row in below if len(row) == width):
        raise DtexpError(
            f"The header of {source} has {len(names)} names, and its rows have {width} cells. "
            "Add the missing name: at the front if the rows start with their own names, as "
            "R's write.table leaves them."
        )
    return (names + [""] * width)[:width]
