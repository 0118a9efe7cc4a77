"""Writing the sheets of a workbook, from the top down."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from rich.cells import cell_len

from dtexp.export.tables import CELL_CHARACTERS, write_text
from dtexp.report.terms import Kind, Term

WIDEST, NARROWEST, LINE = 70, 11, 16  # characters; points
DEEPEST_GROUP, DEEPEST_INDENT, TALLEST = 7, 15, 409  # Excel's limits
FACT_COLUMNS, COLUMNS_A_PAGE = 7, 12
_NUMBER_FORMATS = {"count": "#,##0", "percent": "0.0%", "score": "0.000", "ratio": "0.00"}


class Sheet:
    def __init__(self, book: Any, name: str) -> None:
        self.book, self.page, self.row = book, book.add_worksheet(name), 0
        self._formats: dict[str, Any] = {}
        self._widths: dict[int, float] = {}
        self.page.set_landscape()

    def _format(self, **style: Any) -> Any:
        if (key := repr(style)) not in self._formats:
            self._formats[key] = self.book.add_format({"valign": "vcenter"} | style)
        return self._formats[key]

    def heading(self, text: str) -> None:
        self.row += bool(self.row)
        self.line(text, bold=True, font_size=13)

    def line(self, text: str, **style: Any) -> None:
        write_text(self.page, self.row, 0, text[:CELL_CHARACTERS], self._format(**style))
        self.row += 1

    def fact(self, name: str, words: str) -> None:
        """The words run across the columns to the right."""
        wrapped = self._format(text_wrap=True)
        write_text(self.page, self.row, 0, name, self._format(bold=True))
        self.page.merge_range(self.row, 1, self.row, FACT_COLUMNS, "", wrapped)
        write_text(self.page, self.row, 1, words[:CELL_CHARACTERS], wrapped)
        self.page.set_row(self.row, LINE * (1 + cell_len(words) // (FACT_COLUMNS * NARROWEST)))
        self._widen(0, cell_len(name))
        self.row += 1

    def table(
        self, terms: Sequence[Term], rows: Iterable[Sequence[Any]], is_main: bool = False
    ) -> None:
        """The header of a sheet's main table stays in view, and filters it."""
        first, style = (
            self.row,
            {"bold": True, "text_wrap": True, "bg_color": "#e8eef4", "bottom": 1},
        )
        for at, (name, kind, _) in enumerate(terms):
            write_text(
                self.page,
                first,
                at,
                name,
                self._format(
                    **style,
                    align="left" if kind == "text" else "right",
                    indent=int(kind == "text" and at > 0),
                ),
            )
            self._widen(at, min(cell_len(name), NARROWEST + 5))
        self.page.set_row(
            first, LINE * (1 + max(cell_len(own.name) for own in terms) // (NARROWEST + 3))
        )
        self.row += 1
        for cells in rows:
            self.cells([own.kind for own in terms], cells)
        if len(terms) <= COLUMNS_A_PAGE:
            self.page.fit_to_pages(1, 0)
        if is_main:
            self.page.freeze_panes(first + 1, 0)
            self.page.repeat_rows(first)
            self.page.repeat_columns(0)
            self.page.autofilter(first, 0, self.row - 1, len(terms) - 1)

    def cells(self, kinds: Iterable[Kind], values: Iterable[Any], depth: int = 0) -> None:
        """A row that lies at some `depth` is indented, and folds into the one above it."""
        n_lines, indent = 1, min(depth, DEEPEST_INDENT)
        for at, (kind, value) in enumerate(zip(kinds, values, strict=True)):
            if isinstance(value, bool | np.bool_):
                value = "✓" * bool(value)
            if isinstance(value, str):
                text = (
                    value if len(value) <= CELL_CHARACTERS else value[: CELL_CHARACTERS - 1] + "…"
                )
                write_text(
                    self.page,
                    self.row,
                    at,
                    text,
                    self._format(text_wrap=True, align="left", indent=1 if at else indent),
                )
                self._widen(at, width := cell_len(text) + 2 * indent * (at == 0))
                n_lines = max(n_lines, math.ceil(width / (0.8 * WIDEST)))
            elif value is not None and math.isfinite(value):
                self.page.write_number(
                    self.row, at, value, self._format(num_format=_number_format(kind, value))
                )
                self._widen(at, len(f"{value:,.0f}") + 3)
        height, level = min(LINE * n_lines + 2, TALLEST), min(depth, DEEPEST_GROUP)
        self.page.set_row(self.row, height, None, {"level": level})
        self.row += 1

    def total(self, name: str, column: int, value: float) -> None:
        self.page.write_number(self.row, column, value, self._format(bold=True, num_format="0.000"))
        self.line(name, bold=True)

    def _widen(self, at: int, width: float) -> None:
        if (width := min(max(width + 2, NARROWEST), WIDEST)) > self._widths.get(at, 0):
            self._widths[at] = width
            self.page.set_column(at, at, width)


def _number_format(kind: Kind, value: float) -> str:
    if kind == "amount" and abs(value) >= 1000:
        return "#,##0"
    if kind == "amount" and abs(value) >= 0.01:
        return "0.000"
    return "#,##0.00" if kind == "count" and value % 1 else _NUMBER_FORMATS.get(kind, "General")
