"""A table of text with its title and its notes, for the terminal, Markdown or LaTeX."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from dtexp.errors import printable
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


class Exhibit(NamedTuple):
    title: str
    rows: list[list[str]]  # the header first
    n_texts: int  # columns on the left that are no figures
    notes: list[str]

    def as_text(self, most_rows: int | None = None) -> Iterator[str]:
        yield from aligned(self.rows[: most_rows and most_rows + 1], range(self.n_texts))
        if most_rows and (n_more := len(self.rows) - 1 - most_rows) > 0:
            yield f"… and {n_more:,} more; `dtexp compare` lists them all"

    def as_markdown(self) -> Iterator[str]:
        def literal(text: str) -> str:
            return re.sub(r"([\\`*\[\]<>&|~$]|\b_|_\b)", r"\\\1", printable(text))

        header, *rows = [[literal(cell) for cell in row] for row in self.rows]
        rule = ["---" if at < self.n_texts else "---:" for at in range(len(header))]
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
        yield rf"\begin{{tabular}}{{{('l' * self.n_texts).ljust(len(self.rows[0]), 'r')}}}"
        yield from (
            r"\hline",
            header,
            r"\hline",
            *rows,
            r"\hline",
            r"\end{tabular}",
            r"\end{table}",
        )
