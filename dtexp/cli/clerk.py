"""A run on two cores: another process imports MLflow, which is half of a short run, and logs."""

import gc
import multiprocessing
import signal
import sys
import traceback
import warnings
from contextlib import AbstractContextManager, closing, nullcontext, suppress
from functools import partial
from typing import TYPE_CHECKING, Any, cast

from dtexp.cli import STOPS
from dtexp.cli.deferring import defer_imports
from dtexp.errors import DtexpNotice, TrackingError
from dtexp.language import language, speaking
from dtexp.parallel import count_threads

if TYPE_CHECKING:
    from dtexp.tracking.logbook import Logbook

PATIENCE = 5  # seconds


def logbook_for(threads: int) -> AbstractContextManager["Logbook"]:
    if count_threads(threads) > 1 and "mlflow" not in sys.modules:
        with suppress(OSError):  # where no more processes are allowed
            return closing(cast(Any, Clerk()))
    return nullcontext(_new_logbook())


def _new_logbook() -> "Logbook":
    from dtexp.tracking.logbook import Logbook

    return Logbook()


class Clerk:
    """Passes each call to a logbook in a process of its own, and waits for the answer."""

    def __init__(self) -> None:
        processes = multiprocessing.get_context("spawn")
        self._line, far_end = processes.Pipe()
        self._process = processes.Process(target=_serve, args=(far_end, language()))
        self._n_awaited, self._has_answered = 0, False
        heard = signal.signal(signal.SIGINT, signal.SIG_IGN)  # so that it is deaf from its start
        try:
            self._process.start()
        finally:
            signal.signal(signal.SIGINT, heard)
            far_end.close()

    def __getattr__(self, method: str) -> Any:
        return partial(self._call, method)

    def _call(self, method: str, *arguments: Any) -> Any:
        try:
            self._line.send((method, arguments))
            self._n_awaited += 1
            while self._n_awaited:  # Ctrl-C may have cut short the wait for an earlier answer
                answer, notices = self._line.recv()
                self._n_awaited -= 1
        except (EOFError, OSError):
            raise TrackingError("The process that logs this run has ended early.") from None
        self._has_answered = True
        for notice in notices:
            warnings.warn(notice, DtexpNotice, stacklevel=1)
        if isinstance(answer, Exception):
            raise answer
        return answer

    def close(self) -> None:
        self._line.close()
        self._process.join(PATIENCE * self._has_answered)  # before that, it has nothing to tidy
        self._process.kill()
        self._process.join()


def _serve(line: Any, lang: str) -> None:
    """Until the run's process hangs up or dies. A stopped run still needs its status logged."""
    for stop in (signal.SIGINT, *STOPS):
        signal.signal(stop, signal.SIG_IGN)
    gc.disable()
    defer_imports()
    logbook = _new_logbook()
    with speaking(lang), suppress(EOFError, OSError):
        while True:
            method, arguments = line.recv()
            with warnings.catch_warnings(record=True) as caught:
                try:
                    answer = getattr(logbook, method)(*arguments)
                except Exception as problem:
                    problem.add_note(traceback.format_exc())
                    answer = problem
            notices = [str(each.message) for each in caught if each.category is DtexpNotice]
            line.send((answer, notices))
    gc.freeze()  # so that it ends sooner
