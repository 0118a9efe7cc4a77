"""Two facts about a sheet that calamine does not tell. Rows and columns count from 0."""

import re
import zipfile
from pathlib import Path
from xml.etree import ElementTree

from dtexp.data.layout import Ranges

_FORMULA_CELL = re.compile(
    rb'<(?:\w+:)?c r="([A-Z]+)(\d+)"([^>]*)>\s*<(?:\w+:)?f\b[^>]*?(?:/>|>[^<]*</(?:\w+:)?f>)\s*'
    rb"(<(?:\w+:)?v\b[^>]*>([^<]*))?"
)
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def uncomputed_formulas(path: Path, sheet: str) -> list[tuple[int, int]]:
    """Programs that write formulas store no result, or 0 with a request to calculate."""
    if path.suffix.lower() not in (".xlsx", ".xlsm"):
        return []
    with zipfile.ZipFile(path) as archive:
        book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
        content = archive.read(_part_of(archive, book, sheet))
    has_formulas = re.search(rb"[<:]f[ >]", content)
    formulas = _FORMULA_CELL.findall(content) if has_formulas else []
    are_stand_ins = all(value == b"0" for *_, value in formulas) and any(
        each.get("fullCalcOnLoad") in ("1", "true") for each in book.iterfind("{*}calcPr")
    )
    return [
        (int(row) - 1, sum((letter - 64) * 26**at for at, letter in enumerate(letters[::-1])) - 1)
        for letters, row, attributes, result, value in formulas
        if are_stand_ins or not (value.strip() or (result and b't="str"' in attributes))
    ]


def _part_of(archive: zipfile.ZipFile, book: ElementTree.Element, sheet: str) -> str:
    entry = next(each for each in book.iterfind(".//{*}sheet") if each.get("name") == sheet)
    wanted = next(value for key, value in entry.items() if key.endswith("}id"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(link.attrib["Target"] for link in links if link.get("Id") == wanted)
    return target[1:] if target.startswith("/") else f"xl/{target}"


def merged_in_ods(path: Path, sheet: str) -> Ranges:
    with zipfile.ZipFile(path) as archive:
        content = archive.read("content.xml")
    if b"-spanned=" not in content:
        return []
    tables = ElementTree.fromstring(content).iter(f"{_TABLE}table")
    table = next(each for each in tables if each.get(f"{_TABLE}name") == sheet)

    def number(element: ElementTree.Element, of: str) -> int:
        return int(element.get(f"{_TABLE}number-{of}", 1))

    ranges, top = [], 0
    for row in table.iter(f"{_TABLE}table-row"):
        left = 0
        for cell in row:
            height, width = number(cell, "rows-spanned"), number(cell, "columns-spanned")
            if height * width > 1:
                ranges.append(((top, left), (top + height - 1, left + width - 1)))
            left += number(cell, "columns-repeated")
        top += number(row, "rows-repeated")
    return ranges
