"""Reading a sheet of an Excel or OpenDocument workbook."""

import datetime
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook

from dtexp.cells.names import find
from dtexp.cells.sheet import Sheet, column_name
from dtexp.data import layout, workbook_xml
from dtexp.data.furniture import ABOVE_HEADER
from dtexp.errors import DtexpError, abridge
from dtexp.language import tr
from dtexp.settings.datasets import Reading
from dtexp.tree.feature import level_text

_TYPES = {
    int: pa.float64(),
    float: pa.float64(),
    datetime.date: pa.timestamp("us"),
    datetime.datetime: pa.timestamp("us"),
    datetime.time: pa.time64("us"),
    datetime.timedelta: pa.duration("us"),
}


def read_workbook(path: Path, reading: Reading) -> Sheet:
    try:
        title, cells, merged = _chosen_sheet(path, reading)
    except CalamineError as problem:
        raise DtexpError(f"{path.name} cannot be read as a workbook: {problem}") from None
    sample = [[level_text(cell).strip() for cell in row] for row in cells[: layout.SAMPLE_ROWS]]
    header = layout.find_header(sample, path.name, reading.header_row, merged)
    first = header.last + 1
    for (top, left), (bottom, _) in merged:
        for row in cells[top + 1 : bottom + 1] if top >= first else ():
            row[left : left + 1] = cells[top][left : left + 1]
    columns = list(zip(*cells[first:], strict=True)) or [()] * len(header.names)
    texts = [pa.chunked_array([list(map(level_text, each))], pa.string()) for each in columns]
    sheet = Sheet.named(path.name, header.names, texts, np.arange(first, len(cells)) + 1)
    names = [column_name(name, at) for at, name in enumerate(header.names)]
    for name, column in zip(names, columns, strict=True):
        if (typed := _typed_cells(column)) is not None:
            sheet.typed[name] = typed
    for line, at in workbook_xml.uncomputed_formulas(path, title):
        if line >= first and at < len(names):
            sheet.flaws.setdefault(
                names[at],
                f"{path.name}, row {line + 1}, column '{names[at]}' has a formula that was "
                "never calculated. Open the workbook in a spreadsheet, and save it again.",
            )
    sheet.left_out[ABOVE_HEADER] = np.arange(header.first) + 1
    sheet.decimal, sheet.form = (
        reading.decimal or "point",
        tr("sheet '{title}', {header}", title=title, header=header.place),
    )
    return sheet


def _chosen_sheet(path: Path, reading: Reading) -> tuple[str, list[list[Any]], layout.Ranges]:
    """Its name, its rows and its merged ranges."""
    is_ods = path.suffix.lower() == ".ods"
    with CalamineWorkbook.from_path(path) as book:
        names = book.sheet_names
        if reading.sheet is not None:
            names = [find(reading.sheet, names, "dataset.sheet", "sheet")]
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=not is_ods) for name in names
        }
        tables = [name for name, sheet in sheets.items() if sheet.height > 1 and sheet.width > 1]
        if len(tables) > 1:
            raise DtexpError(
                f"{path.name} has tables on several sheets: {abridge(tables)}. Choose "
                "one with dataset.sheet."
            )
        name = (tables or names)[0]
        merged = (
            workbook_xml.merged_in_ods(path, name) if is_ods else sheets[name].merged_cell_ranges
        )
        return name, sheets[name].to_python(skip_empty_area=False), merged


def _typed_cells(cells: tuple[Any, ...]) -> pa.ChunkedArray | None:
    """The cells of the column's commonest type other than text, and null for the rest."""
    types = [_TYPES.get(type(cell)) for cell in cells]
    for commonest, _ in Counter(filter(None, types)).most_common(1):
        values = [
            _as_moment(cell) if kind is not None and kind == commonest else None
            for cell, kind in zip(cells, types, strict=True)
        ]
        return pa.chunked_array([values], commonest)
    return None


def _as_moment(cell: Any) -> Any:
    is_day = type(cell) is datetime.date
    return datetime.datetime.combine(cell, datetime.time()) if is_day else cell
