import time
from concurrent.futures import CancelledError, ThreadPoolExecutor
from threading import Event, get_ident

import pytest

from dtexp.parallel import map_threads, stop_if_cancelled, thread_pool


def test_leaving_a_pool_stops_the_pools_that_its_threads_started():
    started = Event()

    def long_loop(_):
        started.set()
        for _ in range(2000):
            stop_if_cancelled()
            time.sleep(0.01)

    with thread_pool(2) as pool:
        outer = pool.submit(lambda: list(map_threads(long_loop, range(2), 2)))
        started.wait()

    with pytest.raises(CancelledError):
        outer.result()


def test_the_thread_that_hears_ctrl_c_does_not_queue_the_items(monkeypatch):
    callers, submit = [], ThreadPoolExecutor.submit
    monkeypatch.setattr(
        ThreadPoolExecutor, "submit", lambda *given: callers.append(get_ident()) or submit(*given)
    )

    assert list(map_threads(abs, range(-50, 0), 2)) == list(range(50, 0, -1))
    assert callers.count(get_ident()) == 1
