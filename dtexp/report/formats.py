"""A table of text with its title and its notes, for the terminal, a page, Markdown or LaTeX."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, Self

from dtexp.errors import printable
from dtexp.language import tr
from dtexp.report.text import aligned

_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "–": "--",
    "±": r"$\pm$",
    "×": r"$\times$",
    "↑": r"$\uparrow$",
    "↓": r"$\downarrow$",
}
_SPECIAL = re.compile(f"[{re.escape(''.join(_LATEX))}&%$#_{{}}]")


class Bar(str):
    """A cell that a page also draws: as a bar from -1 to 1, or as a shade."""

    share: float

    def __new__(cls, text: str, share: float) -> Self:
        made = super().__new__(cls, text)
        made.share = round(float(share), 3) if share == share else 0.0
        return made


class Link(str):
    href: str

    def __new__(cls, text: str, href: str) -> Self:
        made = super().__new__(cls, text)
        made.href = href
        return made


def with_bars(
    rows: list[list[str]], column: int, values: Iterable[float], largest: Any = None
) -> list[list[str]]:
    """A full one stands for the `largest`, by default of those values."""
    values = list(values)
    largest = largest or max((abs(each) for each in values if each == each), default=0) or 1
    for row, value in zip(rows[1:], values, strict=True):
        row[column] = Bar(row[column], value / largest)
    return rows


class Exhibit(NamedTuple):
    title: str
    rows: list[list[str]]  # the header first
    texts: Collection[int] = (0,)  # the columns that are no figures
    notes: Sequence[str] = ()

    def as_text(self, most_rows: int | None = None) -> Iterator[str]:
        yield from aligned(self.rows[: most_rows and most_rows + 1], self.texts)
        if most_rows and (n_more := len(self.rows) - 1 - most_rows) > 0:
            yield tr("… and {count:,} more; `dtexp compare` lists them all", count=n_more)

    def as_markdown(self) -> Iterator[str]:
        def literal(text: str) -> str:
            return re.sub(r"([\\`*\[\]<>&|~$]|\b_|_\b)", r"\\\1", printable(text))

        header, *rows = [[literal(cell) for cell in row] for row in self.rows]
        rule = ["---" if at in self.texts else "---:" for at in range(len(header))]
        yield from (f"**{literal(self.title)}**", "")
        yield from (f"| {' | '.join(row)} |" for row in (header, rule, *rows))
        yield from ("", " ".join(map(literal, self.notes)))

    def as_latex(self) -> Iterator[str]:
        """It needs no package."""

        def literal(text: str) -> str:
            return _SPECIAL.sub(
                lambda found: _LATEX.get(found[0], "\\" + found[0]), printable(text)
            )

        header, *rows = [" & ".join(map(literal, row)) + r" \\" for row in self.rows]
        caption = literal(" ".join([f"{self.title}.", *self.notes]))
        yield from (r"\begin{table}", r"\centering", rf"\caption{{{caption}}}")
        sides = "".join("l" if at in self.texts else "r" for at in range(len(self.rows[0])))
        yield rf"\begin{{tabular}}{{{sides}}}"
        yield from (
            r"\hline",
            header,
            r"\hline",
            *rows,
            r"\hline",
            r"\end{tabular}",
            r"\end{table}",
        )
