"""Reading CSV and its relatives."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import webencodings
from pyarrow import csv

from dtexp.data import layout
from dtexp.data.numbers import guess_decimal, plain_numbers
from dtexp.data.sheet import MOST_ROWS, Sheet, assemble
from dtexp.errors import DtexpError, unknown
from dtexp.settings.datasets import Reading

HEAD_BYTES = 1 << 21


def read_delimited(path: Path, reading: Reading, as_text: Callable[[str], bool]) -> Sheet:
    """Columns of plain numbers are converted block by block, so their text is never all held."""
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
    blocks = _Blocks(path, decoder.encoding.codec_info.name, separator, lines[at], width)

    points = (decimal == "point" or (decimal is None and separator != ";")) and not reading.missing
    numeric = {column for column, name in enumerate(header) if points and not as_text(name)}
    chunks: list[list[pa.Array]] = [[] for _ in header]
    turned_to_text, n_rows = [], 0
    for block in blocks.read() if any(map(any, rows[at + 1 :])) else ():
        n_rows += len(block)
        if n_rows > MOST_ROWS:
            raise DtexpError(f"{path.name} has more rows than the limit of {MOST_ROWS:,}.")
        for column, cells in enumerate(block.columns):
            numbers = plain_numbers(cells) if column in numeric else None
            if numbers is None and column in numeric:
                numeric.remove(column)
                turned_to_text += [column] if chunks[column] else []
            if column not in turned_to_text:
                chunks[column].append(cells if numbers is None else numbers)
    if turned_to_text:
        again = list(blocks.read(turned_to_text))
        for position, column in enumerate(turned_to_text):
            chunks[column] = [block.column(position) for block in again]
    columns = [pa.chunked_array(parts or [pa.array([], pa.string())]) for parts in chunks]
    numbers_of_rows = np.arange(n_rows + len(blocks.skipped)) + lines[at] + 1
    return assemble(
        path.name,
        header,
        columns,
        numbers_of_rows[~np.isin(numbers_of_rows, list(blocks.skipped))][:n_rows],
        decimal,
    )


@dataclass
class _Blocks:
    path: Path
    encoding: str
    separator: str
    header_line: int
    width: int
    skipped: set[int] = field(default_factory=set)
    ragged: Any = None

    def read(self, only: list[int] | None = None) -> Iterator[pa.RecordBatch]:
        names = list(map(str, range(self.width)))
        try:
            yield from csv.open_csv(
                self.path,
                csv.ReadOptions(
                    use_threads=False,  # which keeps row numbers known
                    block_size=max(HEAD_BYTES, 1000 * self.width),
                    skip_rows=self.header_line,
                    column_names=names,
                    encoding=self.encoding,
                ),
                csv.ParseOptions(
                    delimiter=self.separator,
                    newlines_in_values=True,
                    ignore_empty_lines=False,
                    invalid_row_handler=self._on_ragged_row,
                ),
                csv.ConvertOptions(
                    column_types=dict.fromkeys(names, pa.string()),
                    null_values=[""],
                    strings_can_be_null=True,
                    include_columns=[names[at] for at in only or ()],
                ),
            )
        except pa.ArrowInvalid:
            if self.ragged is None:
                raise
            raise DtexpError(
                f"{self.path.name}, row {self.ragged.number} has "
                f"{self.ragged.actual_columns} cells "
                f"where the table has {self.width}: {self.ragged.text[:60]!r}. Correct or remove "
                f"that row; a cell with {self.separator!r} in it needs quotes around it."
            ) from None

    def _on_ragged_row(self, row: Any) -> str:
        if re.fullmatch(rf'[\s"\x1a{re.escape(self.separator)}]*|#.*', row.text):
            self.skipped.add(row.number)
            return "skip"
        self.ragged = row
        return "error"
