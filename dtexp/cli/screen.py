"""Writing to the terminal. Results go to standard output; progress and notices do not."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from threading import Event

from rich.cells import set_cell_size
from rich.console import Console
from rich.progress import (
    BarColumn,
    MofNCompleteColumn,
    Progress,
    TextColumn,
    TimeElapsedColumn,
    TimeRemainingColumn,
)
from rich.text import Text

from dtexp.errors import printable
from dtexp.language import tr

HEADING_WIDTH = 8


def section(heading: str, lines: Iterable[str], style: str = "bold cyan") -> None:
    """Lines under a heading in the margin. They are never read as markup."""
    console = Console(highlight=False, soft_wrap=True)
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


@contextmanager
def progress(label: str, is_shown: bool = True) -> Iterator[Callable[[int, int | None], None]]:
    """A bar that vanishes at the end, and a notice if kernels must be compiled first."""
    from dtexp.jit import cache_folder, on_compilation

    console, notified = Console(stderr=True), Event()

    def notify() -> None:
        if not notified.is_set():
            notified.set()
            kept = tr("They are kept for later runs.")
            if cache_folder() is None:
                kept = tr("To keep them, set NUMBA_CACHE_DIR to a folder that you can write to.")
            console.print(tr("Compiling parts of the engine. {kept}", kept=kept), style="dim")

    columns = (
        TextColumn(label),
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        TimeRemainingColumn(),
    )
    bar = Progress(
        *columns, console=console, transient=True, redirect_stdout=False, refresh_per_second=4
    )
    with bar if console.is_terminal and is_shown else nullcontext(), on_compilation(notify):
        task = bar.add_task("", total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
