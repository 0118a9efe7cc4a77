import time
from concurrent.futures import CancelledError
from threading import Event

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
