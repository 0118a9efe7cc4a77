"""Opening a file of any supported format as a Sheet."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import webencodings

from dtexp.data import layout
from dtexp.data.delimited import read_delimited
from dtexp.data.names import find
from dtexp.data.sheet import Sheet, assemble
from dtexp.errors import DtexpError, abridge
from dtexp.settings.datasets import Reading
from dtexp.tree.schema import level_text

WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
_AFTER_TYPE = r"(?im)^([ \t]*@attribute\s.*(?:\s(?:integer|real|numeric)|}))[ \t]*[\[(%][^{}\n]*$"


def open_sheet(path: str | Path, reading: Reading, as_text: Callable[[str], bool]) -> Sheet:
    """`as_text` says, by name, which columns must keep their spelling."""
    path = Path(path).expanduser()
    if not path.is_file():
        raise DtexpError(f"There is no file '{path}' (the working folder is {Path.cwd()}).")
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    try:
        if suffix in WORKBOOKS:
            return _read_workbook(path, reading)
        if suffix in (".parquet", ".pq"):
            return _read_parquet(path)
        if suffix == ".arff":
            return _read_arff(path, reading)
        return read_delimited(path, reading, as_text)
    except (OSError, pa.ArrowException) as problem:
        raise DtexpError(f"{path.name} cannot be read: {problem}") from None


def _read_workbook(path: Path, reading: Reading) -> Sheet:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_path(path) as book:
            names = book.sheet_names
            if reading.sheet is not None:
                names = [find(reading.sheet, names, "dataset.sheet", "sheet")]
            sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in names}
            tables = [
                name for name, sheet in sheets.items() if sheet.height > 1 and sheet.width > 1
            ]
            if len(tables) > 1:
                raise DtexpError(
                    f"{path.name} has tables on several sheets: {abridge(tables)}. Choose "
                    "one with dataset.sheet."
                )
            cells = sheets[(tables or names)[0]].to_python(skip_empty_area=False)
    except CalamineError as problem:
        raise DtexpError(f"{path.name} cannot be read as a workbook: {problem}") from None
    rows = [[level_text(cell).strip() for cell in row] for row in cells]
    at = layout.find_header(rows[: layout.SAMPLE_ROWS], path.name)
    columns = [
        pa.chunked_array([column[1:]], pa.string()) for column in zip(*rows[at:], strict=True)
    ]
    lines = np.arange(at + 2, len(rows) + 1)
    return assemble(path.name, rows[at], columns, lines, reading.decimal or "point")


def _read_parquet(path: Path) -> Sheet:
    from pyarrow import parquet

    table = parquet.read_table(path)
    table = table.drop_columns(
        [name for name in table.column_names if name.startswith("__index_level_")]
    )
    return assemble(
        path.name, table.column_names, table.columns, np.arange(1, len(table) + 1), "point"
    )


def _read_arff(path: Path, reading: Reading) -> Sheet:
    import arff

    try:
        with pa.input_stream(path) as stream:
            text = webencodings.decode(stream.read(), reading.encoding, errors="strict")[0]
        # Weka allows a range or a comment after a type, and any white space after a keyword.
        text = re.sub(_AFTER_TYPE, r"\1", text)
        content = arff.loads(re.sub(r"(?im)^[ \t]*(@\w+)[ \t]+", r"\1 ", text))
    except (arff.ArffException, ValueError, LookupError) as problem:
        raise DtexpError(
            f"{path.name} cannot be read as ARFF in {reading.encoding}: {problem}"
        ) from None
    names, kinds = zip(*content["attributes"], strict=True)
    cells = list(zip(*content["data"], strict=True)) or [()] * len(names)
    columns = [pa.chunked_array([_arff_column(*pair)]) for pair in zip(kinds, cells, strict=True)]
    return assemble(path.name, list(names), columns, np.arange(1, len(cells[0]) + 1), "point")


def _arff_column(kind: str | list[str], cells: tuple[Any, ...]) -> pa.Array:
    if isinstance(kind, str):
        return pa.array(cells, pa.string() if kind == "STRING" else pa.float64())
    positions = {level: at for at, level in enumerate(kind)}
    return pa.DictionaryArray.from_arrays(pa.array(map(positions.get, cells), pa.int32()), kind)
