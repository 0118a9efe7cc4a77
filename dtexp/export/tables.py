"""A scored file as CSV, a workbook or Parquet, written a part at a time."""

import datetime
import math
import tempfile
from abc import ABC, abstractmethod
from decimal import Decimal
from pathlib import Path
from typing import Any, BinaryIO, Self

import pyarrow as pa

from dtexp.cells.sheet import Sheet
from dtexp.errors import DtexpError
from dtexp.export.spreadsheet import write_csv
from dtexp.files import ENDINGS
from dtexp.language import tr

SHEET_ROWS, SHEET_COLUMNS, CELL_CHARACTERS = 1_048_576, 16_384, 32_767  # Excel's limits
LARGEST_WHOLE = 10**15  # past which Excel drops digits
_FORMATS = {
    datetime.date: "yyyy-mm-dd",
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.time: "hh:mm:ss",
    datetime.timedelta: "[h]:mm:ss",
}


class TableWriter(ABC):
    """Writes the sheet's own cells, and beside them the answers."""

    content: str  # its key in `files.ENDINGS`

    def __init__(self, file: BinaryIO, sheet: Sheet) -> None:
        self.file, self.sheet = file, sheet

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:  # noqa: B027
        pass

    def add(self, start: int, answers: pa.Table) -> None:
        taken, names = {*answers.column_names, *self.sheet.columns}, []
        for own in self.sheet.columns:
            name = own
            while name in taken and own in answers.column_names:
                name = f"input_{name}"
            names.append(name)
        given = [self._cells(name).slice(start, len(answers)) for name in self.sheet.columns]
        self._write(pa.table([*given, *answers.columns], [*names, *answers.column_names]), start)

    def _cells(self, name: str) -> pa.ChunkedArray:
        """A workbook's column keeps its type, unless it has text among its cells."""
        texts, typed = self.sheet.columns[name], self.sheet.typed.get(name)
        return typed if typed is not None and typed.null_count == texts.null_count else texts

    @abstractmethod
    def _write(self, part: pa.Table, start: int) -> None: ...

    def notices(self) -> list[str]:
        return []


class CsvWriter(TableWriter):
    content, n_guarded = "CSV", 0

    def _cells(self, name: str) -> pa.ChunkedArray:
        return self.sheet.columns[name]

    def _write(self, part: pa.Table, start: int) -> None:
        mark = start == 0 and not self.file.isatty()
        self.n_guarded += write_csv(part, self.file, mark, header=start == 0)

    def notices(self) -> list[str]:
        return [
            tr(
                "Cells given a leading apostrophe, so that Excel does not run them as formulas: "
                "{count:,}. A .xlsx or .parquet output leaves them as they are.",
                count=self.n_guarded,
            )
        ] * (self.n_guarded > 0)


class ParquetWriter(TableWriter):
    content = "Parquet"
    _writer: Any = None

    def _write(self, part: pa.Table, start: int) -> None:
        from pyarrow import parquet

        self._writer = self._writer or parquet.ParquetWriter(self.file, part.schema)
        self._writer.write_table(part)

    def __exit__(self, *_: object) -> None:
        if self._writer:
            self._writer.close()


class WorkbookWriter(TableWriter):
    content = "a workbook"

    def __enter__(self) -> Self:
        import xlsxwriter

        if len(self.sheet.lines) >= SHEET_ROWS:
            raise _too_large(f"{SHEET_ROWS - 1:,} rows")
        self._scratch = tempfile.TemporaryDirectory(prefix="dtexp-")
        options = {"constant_memory": True, "use_zip64": True, "tmpdir": self._scratch.name}
        self._book = xlsxwriter.Workbook(self.file, options)
        self._page = self._book.add_worksheet("scored")
        self._page.freeze_panes(1, 0)
        self._formats = {
            kind: self._book.add_format({"num_format": form}) for kind, form in _FORMATS.items()
        }
        return self

    def __exit__(self, *_: object) -> None:
        with self._scratch:
            self._book.close()

    def _write(self, part: pa.Table, start: int) -> None:
        if part.num_columns > SHEET_COLUMNS:
            raise _too_large(f"{SHEET_COLUMNS:,} columns")
        for at, field in enumerate(part.schema if start == 0 else ()):
            write_text(self._page, 0, at, field.name)
            self._page.set_column(at, at, 20 if pa.types.is_temporal(field.type) else 12)
        columns = [cells.to_pylist() for cells in part.columns]
        for row, cells in enumerate(zip(*columns, strict=True), start + 1):
            for at, cell in enumerate(cells):
                if cell is not None:
                    self._write_cell(row, at, cell)

    def _write_cell(self, row: int, at: int, cell: Any) -> None:
        """What Excel cannot hold in a cell of its own type is written as text."""
        if isinstance(cell, float) and math.isfinite(cell):
            self._page.write_number(row, at, cell)
        elif isinstance(cell, bool):
            self._page.write_boolean(row, at, cell)
        elif isinstance(cell, int | Decimal) and abs(float(cell)) < LARGEST_WHOLE:
            self._page.write_number(row, at, cell)
        elif form := self._clock_format(cell):
            self._page.write_datetime(row, at, cell, form)
        elif cell == cell:  # NaN is a gap
            write_text(self._page, row, at, str(cell))

    def _clock_format(self, cell: Any) -> Any:
        if (
            isinstance(cell, str)
            or getattr(cell, "tzinfo", None)
            or getattr(cell, "year", 1901) <= 1900
        ):
            return None
        if isinstance(cell, datetime.datetime):
            return self._formats[
                datetime.datetime if cell.time() != datetime.time() else datetime.date
            ]
        return next((form for kind, form in self._formats.items() if isinstance(cell, kind)), None)


def write_text(page: Any, row: int, at: int, text: str, *form: Any) -> None:
    """Into a worksheet's cell, where it is never a formula, a link or markup."""
    if len(text) > CELL_CHARACTERS:
        raise _too_large(f"{CELL_CHARACTERS:,} characters in a cell")
    if text.startswith("<r>"):  # which XlsxWriter would take for markup of its own
        page.write_rich_string(row, at, "<", "r", text[2:], *form)
    else:
        page.write_string(row, at, text, *form)


def _too_large(limit: str) -> DtexpError:
    return DtexpError(f"A workbook holds at most {limit}. Write a .csv or .parquet file.")


def writer_for(path: Path) -> type[TableWriter]:
    for writer in (WorkbookWriter, ParquetWriter):
        if path.suffix.lower() in ENDINGS[writer.content].split():
            return writer
    return CsvWriter
