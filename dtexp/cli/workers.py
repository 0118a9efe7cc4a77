"""Running a sweep's jobs on this machine: alike ones together, and small ones side by side.

A small job is mostly Python, so threads do not help it. Forked workers do, and they start with the
imports, the data and the kernels that the first job left.
"""

import math
import multiprocessing
import os
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain

import psutil
from hydra.core.utils import JobReturn, JobStatus

from dtexp.cli.screen import notice
from dtexp.experiment.job import Job
from dtexp.experiment.sharing import is_of_pruner
from dtexp.language import phrase, tr
from dtexp.parallel import FORKING, count_threads
from dtexp.registry import ALGORITHMS
from dtexp.tracking.store import close_connections

MOST_CELLS = 250_000  # a larger table keeps threads busy, and is held once
MOST_WORKERS = 8  # more would queue for the store
WORKER_BYTES = 1 << 30
_KILLED = phrase(
    "The process of [{job}] was killed, as happens when memory runs out. threads=1 needs less."
)


@dataclass
class Allowance:
    """What the jobs that this process has run say about forking it."""

    n_workers: int = 1
    is_safe: bool = sys.platform == "linux"  # macOS's own libraries do not survive a fork

    def note(self, job: Job) -> None:
        run = job.config.run
        # Nor does OpenMP, once it has started, and others' code may use it.
        self.is_safe &= not (
            run.plugins or job.config.algo.name in ALGORITHMS.having("may_use_openmp")
        )
        room = psutil.virtual_memory().available // WORKER_BYTES
        is_small = job.data.features.size <= MOST_CELLS
        self.n_workers = min(count_threads(run.threads), MOST_WORKERS, room) if is_small else 1


ALLOWANCE = Allowance()


def run_jobs(jobs: Sequence[Sequence[str]], run: Callable[[int], JobReturn]) -> list[JobReturn]:
    """`jobs` are lists of overrides, and `run` takes a place among them."""
    scores = [math.nan] * len(jobs)
    for on_one_table in _grouped(range(len(jobs)), jobs, _is_of_data):
        # Jobs that differ in their pruner alone follow each other, and so share their trees.
        waiting = list(chain(*_grouped(on_one_table, jobs, lambda key: not is_of_pruner(key))))
        ALLOWANCE.n_workers = 1
        while waiting and not (ALLOWANCE.is_safe and min(ALLOWANCE.n_workers, len(waiting)) > 1):
            at = waiting.pop(0)
            scores[at] = run(at).return_value
        if waiting:
            for at, score in zip(waiting, _side_by_side(waiting, run), strict=True):
                scores[at] = score
                if math.isnan(score):
                    notice(tr(_KILLED, job=label_of(jobs[at])))
    return [
        JobReturn(overrides, status=JobStatus.COMPLETED, _return_value=score)
        for overrides, score in zip(jobs, scores, strict=True)
    ]


def label_of(overrides: Sequence[str]) -> str:
    own = (each for each in overrides if not each.startswith(("tracking.", "lang=")))
    return " ".join(each.lstrip("+") for each in own)


def _is_of_data(key: str) -> bool:
    return key.partition(".")[0] == "dataset"


def _grouped(
    places: Iterable[int], jobs: Sequence[Sequence[str]], counts: Callable[[str], bool]
) -> Iterable[list[int]]:
    """By their overrides of the keys that count, in order of appearance."""
    groups = defaultdict(list)
    for at in places:
        own = (each for each in jobs[at] if counts(each.lstrip("+~").partition("=")[0]))
        groups[tuple(own)].append(at)
    return groups.values()


def _side_by_side(places: list[int], run: Callable[[int], JobReturn]) -> list[float]:
    """This process works too. The score of a job whose worker was killed is NaN."""
    forks, leader = multiprocessing.get_context("fork"), os.getpid()
    scores, n_taken = forks.RawArray("d", [math.nan] * len(places)), forks.Value("q", 0)

    def work() -> None:
        while leader in (os.getpid(), os.getppid()):
            with n_taken.get_lock():
                turn, n_taken.value = n_taken.value, n_taken.value + 1
            if turn >= len(places):
                return
            scores[turn] = run(places[turn]).return_value

    def work_quietly() -> None:
        with suppress(KeyboardInterrupt):
            work()

    n_others = min(ALLOWANCE.n_workers, len(places)) - 1
    others = [forks.Process(target=work_quietly) for _ in range(n_others)]
    try:
        with FORKING, suppress(OSError):  # where no more processes are allowed, fewer will do
            close_connections()
            for worker in others:
                worker.start()
        work()
        for worker in filter(forks.Process.is_alive, others):
            worker.join()
    finally:
        for worker in filter(forks.Process.is_alive, others):
            worker.terminate()
            worker.join()
    return list(scores)
