"""The rows of a CSV file, read by Arrow. Columns of plain numbers are never all held as text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from dtexp.data.numbers import plain_numbers
from dtexp.data.sheet import MOST_ROWS
from dtexp.errors import DtexpError
from dtexp.jit import Array

BLOCK_BYTES = 1 << 21


@dataclass
class Body:
    """Columns go by position. Those in `numeric` become float64 if all their cells allow it."""

    path: Path
    encoding: str
    separator: str
    header_line: int
    width: int
    skipped: set[int] = field(default_factory=set)
    ragged: Any = None

    def read_if_tidy(self, numeric: set[int], fractional: set[int]) -> list[pa.ChunkedArray] | None:
        """All at once and on every core; None at the first surprise, which `read` then explains."""
        if self.path.stat().st_size > MOST_ROWS * self.width:  # `read` stops at the limit
            return None
        try:
            columns = csv.read_csv(
                self.path, *self._options(is_tidy=True, floats=fractional)
            ).columns
        except pa.ArrowInvalid:
            return None
        self._check_size(len(columns[0]))
        if any(pc.any(pc.is_inf(columns[at])).as_py() for at in fractional):
            return None
        for at in numeric - fractional:
            parts = [plain_numbers(chunk) for chunk in columns[at].chunks]
            if all(part is not None for part in parts):
                columns[at] = pa.chunked_array(parts, pa.float64())
        return columns

    def read(self, numeric: set[int]) -> list[pa.ChunkedArray]:
        """Block by block. A column that turns out to be text is read again, for its spelling."""
        chunks: list[list[pa.Array]] = [[] for _ in range(self.width)]
        numeric, turned_to_text, n_rows = set(numeric), [], 0
        for block in self._blocks():
            n_rows += len(block)
            self._check_size(n_rows)
            for at, cells in enumerate(block.columns):
                numbers = plain_numbers(cells) if at in numeric else None
                if numbers is None and at in numeric:
                    numeric.remove(at)
                    turned_to_text += [at] if chunks[at] else []
                if at not in turned_to_text:
                    chunks[at].append(cells if numbers is None else numbers)
        again = list(self._blocks(turned_to_text)) if turned_to_text else []
        for position, at in enumerate(turned_to_text):
            chunks[at] = [block.column(position) for block in again]
        return [pa.chunked_array(parts or [pa.array([], pa.string())]) for parts in chunks]

    def row_numbers(self, n_rows: int) -> Array:
        numbers = np.arange(n_rows + len(self.skipped)) + self.header_line + 1
        return numbers[~np.isin(numbers, list(self.skipped))][:n_rows]

    def _check_size(self, n_rows: int) -> None:
        if n_rows > MOST_ROWS:
            raise DtexpError(f"{self.path.name} has more rows than the limit of {MOST_ROWS:,}.")

    def _options(
        self, is_tidy: bool, floats: set[int], only: list[int] | None = None
    ) -> tuple[Any, ...]:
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
                newlines_in_values=not is_tidy,  # Arrow refuses one that a block would cut
                ignore_empty_lines=False,
                invalid_row_handler=None if is_tidy else self._on_ragged_row,
            ),
            csv.ConvertOptions(
                column_types=types,
                null_values=[""],
                strings_can_be_null=True,
                include_columns=list(map(str, only or ())),
            ),
        )

    def _blocks(self, only: list[int] | None = None) -> Iterator[pa.RecordBatch]:
        try:
            yield from csv.open_csv(self.path, *self._options(False, set(), only))
        except pa.ArrowInvalid:
            if self.ragged is None:
                raise
            row = self.ragged
            raise DtexpError(
                f"{self.path.name}, row {row.number} has {row.actual_columns} cells where the "
                f"table has {self.width}: {row.text[:60]!r}. Correct or remove that row; a cell "
                f"with {self.separator!r} in it needs quotes around it."
            ) from None

    def _on_ragged_row(self, row: Any) -> str:
        if re.fullmatch(rf'[\s"\x1a{re.escape(self.separator)}]*|#.*', row.text):
            self.skipped.add(row.number)
            return "skip"
        self.ragged = row
        return "error"
