"""The rows of a CSV file, read by Arrow."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv

from dtexp.cells.numbers import plain_numbers
from dtexp.cells.sheet import MOST_ROWS, is_text
from dtexp.data.furniture import EMPTY
from dtexp.data.quotes import check_quotes
from dtexp.errors import DtexpError
from dtexp.jit import Array
from dtexp.language import phrase

BLOCK_BYTES = 1 << 21


@dataclass
class Body:
    """Columns go by position."""

    path: Path
    encoding: str
    separator: str
    header_line: int
    width: int
    skipped: dict[str, list[int]] = field(default_factory=dict)  # row numbers, by what they are
    ragged: Any = None

    def read(self, numeric: set[int], fractional: set[int]) -> list[pa.ChunkedArray]:
        """Columns in `numeric` become float64 if all their cells allow it.

        Those in `fractional` most likely will, and so are never held as text in a tidy file.
        """
        self._check_size()
        try:
            columns = csv.read_csv(self.path, *self._options(fractional, is_tidy=True)).columns
        except pa.ArrowInvalid:
            columns = self._read_untidy()
        for at in numeric:
            parts = list(map(plain_numbers, columns[at].chunks)) if is_text(columns[at]) else [None]
            if all(part is not None for part in parts):
                columns[at] = pa.chunked_array(parts, pa.float64())
        if self._has_quotes and any(map(_has_line_break, filter(is_text, columns))):
            self.check_quotes()
        return columns

    def row_numbers(self, n_rows: int) -> Array:
        skipped = [number for numbers in self.skipped.values() for number in numbers]
        numbers = np.arange(n_rows + len(skipped)) + self.header_line + 1
        return numbers[~np.isin(numbers, skipped)]

    def check_quotes(self) -> None:
        check_quotes(self.path, self.encoding, self.separator, self.width)

    def _blocks(self) -> Iterator[bytes]:
        with pa.input_stream(self.path) as stream:
            yield from iter(lambda: stream.read(BLOCK_BYTES), b"")

    @cached_property
    def _has_quotes(self) -> bool:
        """Below the header, whose names many programs put in quotes."""
        blocks = self._blocks()
        below = re.sub(
            rb"\A(?:[^\r\n]*+(?>\r\n?|\n)){%d}" % self.header_line, b"", next(blocks, b"")
        )
        return any(b'"' in block for block in chain([below], blocks))

    def _check_size(self) -> None:
        if self.path.stat().st_size <= MOST_ROWS * self.width:
            return
        n_lines = accumulate(block.count(b"\n") for block in self._blocks())
        if any(count > MOST_ROWS + self.header_line for count in n_lines):
            raise DtexpError(f"{self.path.name} has more rows than the limit of {MOST_ROWS:,}.")

    def _read_untidy(self) -> list[pa.ChunkedArray]:
        try:
            return csv.read_csv(self.path, *self._options(set(), is_tidy=False)).columns
        except pa.ArrowInvalid:
            self.check_quotes()
            if self.ragged is None:
                raise
        row = self.ragged
        raise DtexpError(
            f"{self.path.name}, row {row.number} has {row.actual_columns} cells where the "
            f"table has {self.width}: {row.text[:60]!r}. Correct or remove that row; a cell "
            f"with {self.separator!r} in it needs quotes around it."
        )

    def _options(self, floats: set[int], is_tidy: bool) -> tuple[Any, ...]:
        types = {str(at): pa.float64() if at in floats else pa.string() for at in range(self.width)}
        return (
            csv.ReadOptions(
                use_threads=is_tidy,  # with threads, a faulty row's number is not known
                block_size=max(BLOCK_BYTES, 1000 * self.width),
                skip_rows=self.header_line,
                column_names=list(types),
                encoding=self.encoding,
            ),
            csv.ParseOptions(
                delimiter=self.separator,
                # Told that there are none, Arrow drops the rest of a block after an open quote.
                newlines_in_values=self._has_quotes,
                ignore_empty_lines=False,
                invalid_row_handler=None if is_tidy else self._on_ragged_row,
            ),
            csv.ConvertOptions(column_types=types, null_values=[""], strings_can_be_null=True),
        )

    def _on_ragged_row(self, row: Any) -> str:
        separator = re.escape(self.separator)
        for reason, pattern in {
            EMPTY: rf'[ \t"\x1a{separator}]*',
            phrase("of comments"): rf"#[^\r\n{separator}]*",  # with more cells, it may be data
        }.items():
            if re.fullmatch(pattern, row.text):
                self.skipped.setdefault(reason, []).append(row.number)
                return "skip"
        self.ragged = row
        return "error"


def _has_line_break(cells: pa.ChunkedArray) -> bool:
    """Searched in the column's bytes, which is many times quicker than cell by cell."""
    texts = (chunk.buffers()[2].to_pybytes() for chunk in cells.chunks if chunk.buffers()[2])
    return any(b"\n" in text or b"\r" in text for text in texts)
