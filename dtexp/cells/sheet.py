"""A file's cells under their column names, before the columns are given types."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dtexp.errors import DtexpError, abridge
from dtexp.jit import Array
from dtexp.language import tr, tr_plural

MOST_ROWS = 100_000_000
INVISIBLE = " \t\r\n\u00a0\u200b\u202f\u3000\ufeff"


@dataclass
class Sheet:
    """Text columns are trimmed, with null for an empty cell. Others are typed already.

    Each row of the file is the header, is in `lines`, or is in `left_out`.
    """

    source: str
    columns: dict[str, pa.ChunkedArray]
    lines: Array  # each row's number in the file
    decimal: Any = "point"  # the mark that settles a text such as 1,234, if any
    proves_decimal: bool = False  # else that mark is only the usual one for such a file
    parsed: set[str] = field(default_factory=set)  # columns whose numbers were text, with points
    form: str = ""  # how the table was found in the file, in words
    left_out: dict[str, Array] = field(default_factory=dict)  # row numbers, by what they are
    # A workbook types each cell. Its columns are text, and here are the cells that are not.
    typed: dict[str, pa.ChunkedArray] = field(default_factory=dict)
    flaws: dict[str, str] = field(default_factory=dict)  # why a column's values cannot be known
    nested: set[str] = field(default_factory=set)  # columns of lists or bytes, held as their text
    is_file: bool = True  # and so written one way, unlike the records of a request
    weight: str | None = None  # the column of the format's own row weights

    @classmethod
    def named(
        cls, source: str, header: list[str], cells: list[pa.ChunkedArray], lines: Array
    ) -> "Sheet":
        """Columns with neither a name nor a cell are not columns."""
        names, columns = [], []
        for at, (name, column) in enumerate(zip(header, cells, strict=True)):
            column = trimmed(column) if is_text(column) else column
            if name.strip(INVISIBLE) or column.null_count < len(column):
                names.append(column_name(name, at))
                columns.append(column)
        repeated = [name for name, count in Counter(names).items() if count > 1]
        if repeated:
            raise DtexpError(
                f"{source} has several columns named {abridge(repeated)}. Rename them."
            )
        return cls(source, dict(zip(names, columns, strict=True)), lines)

    def leave_out(self, marked: Array, reason: str) -> None:
        if marked.any():
            self.left_out[reason] = np.union1d(self.left_out.get(reason, []), self.lines[marked])
            self.lines = self.lines[~marked]
            for table in (self.columns, self.typed):
                table.update({name: cells.filter(~marked) for name, cells in table.items()})

    @property
    def notices(self) -> list[str]:
        counts = "; ".join(
            tr_plural(
                "{count:,} {reason} (row {rows})",
                "{count:,} {reason} (rows {rows})",
                len(lines) == 1,
                count=len(lines),
                reason=tr(reason),
                rows=abridge(map(int, lines), 5),
            )
            for reason, lines in self.left_out.items()
            if len(lines)
        )
        if not counts:
            return []
        return [tr("Rows of {file} left out: {counts}.", file=self.source, counts=counts)]

    def cell(self, name: str, row: int) -> str:
        """Words that point a person to one cell."""
        value = self.columns[name][int(row)].as_py()
        return f"{self.source}, row {self.lines[row]}, column '{name}' has '{value}'"


def column_name(header_cell: str, position: int) -> str:
    return header_cell.strip(INVISIBLE) or f"column {position + 1}"


def is_text(cells: pa.ChunkedArray) -> bool:
    return bool(pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type))


def trimmed(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    cells = pc.utf8_trim(cells, INVISIBLE)
    return pc.if_else(pc.equal(cells, ""), pa.scalar(None, cells.type), cells)
