"""How far long work has come. Work only counts here; the command line draws it."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from time import monotonic
from typing import TypeVar

Item = TypeVar("Item")


class Task:
    """`label` is a `phrase`."""

    def __init__(self, label: str, total: float | None) -> None:
        self.label, self.total, self.done = label, total, 0.0
        self._started = monotonic()
        self._first = self._last = (self._started, 0.0)  # times, with what was done by then

    def advance(self, amount: float = 1) -> None:
        if amount > 0:
            self.done += amount
            self._last = monotonic(), self.done
            self._first = self._first if self._first[1] else self._last

    @property
    def seconds(self) -> float:
        return monotonic() - self._started

    @property
    def seconds_left(self) -> float | None:
        """At the pace after the first step, which may have compiled. None once that is overdue."""
        (since, before), (last, done) = self._first, self._last
        if not (self.total and 0 < done < self.total):
            return None
        pace = (last - since) / (done - before) if done > before else (last - self._started) / done
        left = pace * (self.total - done) - (monotonic() - last)
        return left if left > 0 else None


RUNNING: list[Task] = []  # of all threads, the outermost first


@contextmanager
def task(label: str, total: float | None = None) -> Iterator[Task]:
    RUNNING.append(own := Task(label, total))
    try:
        yield own
    finally:
        RUNNING.remove(own)


def counted(label: str, items: Iterable[Item], total: int | None = None) -> Iterator[Item]:
    """An item is done once the next is asked for."""
    with task(label, len(items) if isinstance(items, Collection) else total) as own:
        for item in items:
            yield item
            own.advance()


def slices(label: str, n_rows: int, size: int) -> Iterator[slice]:
    with task(label, n_rows) as own:
        for start in range(0, n_rows, size):
            yield slice(start, start + size)
            own.advance(size)
