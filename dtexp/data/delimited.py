"""Reading CSV and its relatives."""

import re
from collections.abc import Callable
from pathlib import Path

import pyarrow as pa
import webencodings

from dtexp.data import layout
from dtexp.data.csv_body import Body
from dtexp.data.numbers import guess_decimal
from dtexp.data.sheet import Sheet, assemble
from dtexp.errors import DtexpError, unknown
from dtexp.settings.datasets import Reading

HEAD_BYTES = 1 << 20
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
            raise DtexpError(
                f"{path.name} is not {reading.encoding} text. Name its encoding, such as "
                "dataset.encoding=gbk, big5 or windows-1252, or save it as UTF-8."
            ) from None
        raise DtexpError(f"{path.name} cannot be read as CSV: {problem}") from None


def _read(path: Path, reading: Reading, as_text: Callable[[str], bool]) -> Sheet:
    with pa.input_stream(path) as stream:
        start = stream.read(HEAD_BYTES)
    decoder = webencodings.IncrementalDecoder(reading.encoding, errors="strict")
    head = decoder.decode(start, final=len(start) < HEAD_BYTES)
    if "\0" in head:
        raise DtexpError(
            f"{path.name} has NUL characters. If it is UTF-16 text, set dataset.encoding=utf-16le."
        )
    separator = layout.find_separator(head)
    rows, lines = layout.sample_rows(head, separator)
    at = layout.find_header(rows, path.name)
    width = layout.usual_width(rows[at + 1 :] or rows[at:])[0] if len(rows[at]) > 1 else 1
    width = max(width, len("\0".join(rows[at]).rstrip("\0").split("\0")))
    header = (rows[at] + [""] * width)[:width]
    decimal = (
        reading.decimal or guess_decimal(rows[at + 1 :]) or ("point" if separator == "," else None)
    )
    body = Body(path, decoder.encoding.codec_info.name, separator, lines[at], width)
    if not any(map(any, rows[at + 1 :])):
        raise DtexpError(f"{path.name} has a header but no rows.")

    points = (decimal == "point" or (decimal is None and separator != ";")) and not reading.missing
    numeric = {column for column, name in enumerate(header) if points and not as_text(name)}
    fractional = {
        column
        for row in rows[at + 1 : at + 20]
        for column, cell in enumerate(row)
        if column in numeric and _FRACTION.fullmatch(cell)
    }
    columns = body.read_if_tidy(numeric, fractional) or body.read(numeric)
    return assemble(path.name, header, columns, body.row_numbers(len(columns[0])), decimal)
