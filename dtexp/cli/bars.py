"""Bars for long work, with the time left. They go to a terminal only, and vanish at the end."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from threading import Event, Thread
from typing import Any

from rich.console import Console

from dtexp.jit import cache_folder, on_compilation
from dtexp.language import tr
from dtexp.parallel import FORKING
from dtexp.progress import RUNNING, Task

PATIENCE, PAUSE = 1.0, 0.25  # seconds before a task gets a bar, and between two drawings
MOST_BARS = 3


@contextmanager
def showing_progress(
    is_shown: bool = True, poll: Callable[[], None] | None = None
) -> Iterator[None]:
    """Also tells if kernels must be compiled first. `poll` is called before each drawing."""
    console, notified, leader = Console(stderr=True), Event(), os.getpid()

    def notify() -> None:
        if not notified.is_set() and os.getpid() == leader:
            notified.set()
            kept = tr("They are kept for later runs.")
            if cache_folder() is None:
                kept = tr("To keep them, set NUMBA_CACHE_DIR to a folder that you can write to.")
            console.print(tr("Compiling parts of the engine. {kept}", kept=kept), style="dim")

    with ExitStack() as stack:
        stack.enter_context(on_compilation(notify))
        if is_shown and console.is_terminal and sys.stderr.isatty():
            stack.enter_context(_drawing(console, poll))
        yield


@contextmanager
def _drawing(console: Console, poll: Callable[[], None] | None) -> Iterator[None]:
    from rich.live import Live

    ended = Event()

    def draw() -> None:
        while not ended.wait(PAUSE):
            with FORKING:
                if poll:
                    poll()
                live.update(bars_of(list(RUNNING)), refresh=True)

    with Live(console=console, auto_refresh=False, transient=True, redirect_stdout=False) as live:
        (drawer := Thread(target=draw, daemon=True)).start()
        try:
            yield
        finally:
            ended.set()
            drawer.join(2 * PAUSE)  # a poll may be waiting for a server


def bars_of(tasks: list[Task]) -> Any:
    """Of tasks that run side by side, as folds' trees do, the oldest stands for all."""
    from rich.progress_bar import ProgressBar
    from rich.table import Table

    oldest: dict[str, Task] = {}
    for each in tasks:
        if each.seconds >= PATIENCE and (each.total != 1 or len(tasks) == 1):
            oldest.setdefault(each.label, each)
    table = Table.grid(padding=(0, 1))
    for each in list(oldest.values())[:MOST_BARS]:
        done = f"{each.done:,.0f}" + (f"/{each.total:,.0f}" if each.total else "")
        left = each.seconds_left
        table.add_row(
            tr(each.label),
            ProgressBar(each.total, each.done, width=24),
            done if each.total or each.done else "",
            _clock(each.seconds),
            "" if left is None else tr("{time} left", time=_clock(left)),
        )
    return table


def _clock(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds))).removeprefix("0:")
