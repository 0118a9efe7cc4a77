"""Writing to the terminal. Results go to standard output; progress and notices do not."""

import sys
from collections.abc import Iterable
from contextlib import suppress

from rich.cells import set_cell_size
from rich.console import Console
from rich.text import Text

from dtexp.errors import printable

HEADING_WIDTH = 8


class _Screen(Console):
    def on_broken_pipe(self) -> None:
        """As after `| head`. The rest is dropped, and the work ends as it would have."""
        with suppress(SystemExit):
            super().on_broken_pipe()


def section(heading: str, lines: Iterable[str], style: str = "bold cyan") -> None:
    """Lines under a heading in the margin. They are never read as markup."""
    console = _Screen(highlight=False, soft_wrap=True)
    for at, line in enumerate(lines):
        console.print(
            Text.assemble((set_cell_size("" if at else heading, HEADING_WIDTH), style), line)
        )


def wrapped(sentences: Iterable[str]) -> list[str]:
    console = Console()
    width = min(console.width, 110) - HEADING_WIDTH if console.is_terminal else sys.maxsize
    texts = [printable(sentence) for sentence in sentences]
    return [
        line.plain
        for text in texts
        for line in Text(text).wrap(console, min(width, 2 * len(text) + 1))
    ]


def notice(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)
