"""Running independent fits on threads, which the GIL-free kernels keep busy."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Event, Lock
from typing import Self, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

# Of the pool that a thread belongs to, and of those that it was started from.
_cancellations: ContextVar[tuple[Event, ...]] = ContextVar("cancellations", default=())

# A background thread holds this while it works, since a fork would copy its locks as taken.
FORKING = Lock()


def count_threads(n_jobs: int | None) -> int:
    """As in scikit-learn: None is one thread, and -1 is one for each core."""
    if n_jobs != -1:
        return n_jobs or 1
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def stop_if_cancelled() -> None:
    """Long loops call this, because Ctrl-C reaches the main thread only."""
    if any(map(Event.is_set, _cancellations.get())):
        raise CancelledError


@contextmanager
def thread_pool(n_threads: int) -> Iterator[ThreadPoolExecutor]:
    """Leaving the block, by an error or an interruption too, stops the threads."""
    cancelled = Event()
    watched = *_cancellations.get(), cancelled
    pool = ThreadPoolExecutor(n_threads, initializer=_cancellations.set, initargs=(watched,))
    try:
        yield pool
    finally:
        cancelled.set()
        pool.shutdown(cancel_futures=True)


def map_threads(
    function: Callable[[Item], Result], items: Sequence[Item], n_jobs: int | None
) -> Iterator[Result]:
    """Yield the results in order."""
    n_threads = min(count_threads(n_jobs), len(items))
    if n_threads <= 1:
        yield from map(function, items)
        return
    with thread_pool(n_threads) as pool:
        # A worker queues them: Ctrl-C in `submit` can leave a lock taken, and the pool stuck.
        yield from pool.submit(pool.map, function, items).result()


class Team:
    """Threads that do many short steps together. The calling thread is member 0."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._pool = ThreadPoolExecutor(max(size - 1, 1))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown()

    def each(self, step: Callable[[int], Result]) -> list[Result]:
        if self.size == 1:
            return [step(0)]
        others = [self._pool.submit(step, member) for member in range(1, self.size)]
        return [step(0), *(other.result() for other in others)]
