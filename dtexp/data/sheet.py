"""A file's cells under their column names, before the columns are given types."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dtexp.errors import DtexpError, abridge
from dtexp.jit import Array

MOST_ROWS = 100_000_000
_TOTAL = re.compile(
    r"((grand |sub)?totals?|sum|summe|gesamt|[合总總小][计計]|汇总|总和)\s*[:：]?", re.IGNORECASE
)
_INVISIBLE = " \t\r\n\u00a0\u200b\u202f\u3000\ufeff"


@dataclass
class Sheet:
    """Text columns are trimmed, with null for an empty cell. Others are typed already."""

    source: str
    columns: dict[str, pa.ChunkedArray]
    lines: Array  # each row's number in the file
    decimal: str | None = "point"  # what settles a cell such as 1,234
    notices: tuple[str, ...] = ()

    def cell(self, name: str, row: int) -> str:
        """Words that point a person to one cell."""
        value = self.columns[name][int(row)].as_py()
        return f"{self.source}, row {self.lines[row]}, column '{name}' has '{value}'"


def is_text(cells: pa.ChunkedArray) -> bool:
    return bool(pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type))


def trimmed(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    cells = pc.utf8_trim(cells, _INVISIBLE)
    return pc.if_else(pc.equal(cells, ""), pa.scalar(None, cells.type), cells)


def assemble(
    source: str, header: list[str], cells: list[pa.ChunkedArray], lines: Array, decimal: str | None
) -> Sheet:
    """Name the columns, and drop what is not data: empty rows and columns, headers, totals."""
    names, columns = [], []
    for at, (name, column) in enumerate(zip(header, cells, strict=True)):
        name, column = name.strip(_INVISIBLE), trimmed(column) if is_text(column) else column
        if name or column.null_count < len(column):
            names.append(name or f"column {at + 1}")
            columns.append(column)
    repeated = [name for name, count in Counter(names).items() if count > 1]
    if repeated:
        raise DtexpError(f"{source} has several columns named {abridge(repeated)}. Rename them.")
    keep = np.ones(len(lines), bool)
    if all(column.null_count for column in columns):
        keep = np.logical_or.reduce([column.is_valid().to_numpy() for column in columns])
    if all(map(is_text, columns)) and len(columns) > 1:
        pairs = zip(names, columns, strict=True)
        keep &= ~np.logical_and.reduce(
            [pc.equal(c, name).fill_null(False).to_numpy() for name, c in pairs]
        )
    for first in np.flatnonzero(keep)[:1]:  # a rule under the header, or a row of empty units
        keep[first] = any(
            str(column[first].as_py() or 0).strip("-–—=_")
            for column in columns
            if column[first].is_valid
        )
    notices = []
    for last in np.flatnonzero(keep)[-1:]:
        if _is_total(columns, int(last)):
            keep[last] = False
            notices.append(f"Row {lines[last]} of {source} holds totals, and is left out.")
    if not keep.any():
        raise DtexpError(f"{source} has a header but no rows.")
    if not keep.all():
        columns, lines = [column.filter(keep) for column in columns], lines[keep]
    return Sheet(source, dict(zip(names, columns, strict=True)), lines, decimal, tuple(notices))


def _is_total(columns: list[pa.ChunkedArray], row: int) -> bool:
    """Whether the row's first text is a word for a total that its column holds nowhere else."""
    for column in filter(is_text, columns):
        label = column[row].as_py()
        if label and not re.match(r"[\d+-]", label):
            return bool(_TOTAL.fullmatch(label)) and pc.sum(pc.equal(column, label)).as_py() == 1
    return False
