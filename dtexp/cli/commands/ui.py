"""`dtexp ui`: the MLflow UI, opened on a leaderboard."""

import signal
from argparse import ArgumentParser
from typing import Any


def declare(parser: ArgumentParser) -> None:
    parser.add_argument(
        "run", nargs="?", default="last", metavar="RUN", help="a run or a sweep; default: last"
    )
    parser.add_argument("--port", type=int, help="default: 5000, or any free port")


def perform(options: Any) -> None:
    from dtexp.tracking.reading import find_run
    from dtexp.tracking.store import open_store
    from dtexp.tracking.ui import show
    from dtexp.tracking.views import page_of

    if hasattr(signal, "SIGHUP"):  # closing the terminal stops the server too
        signal.signal(signal.SIGHUP, signal.default_int_handler)
    store = open_store(options.tracking, create=False)
    page = page_of(store, find_run(store, options.run))
    show(store, page, options.port, lambda link: print(f"Leaderboard: {link}", flush=True))
