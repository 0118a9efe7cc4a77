"""`dtexp sync`: logging the results that were kept while the store was away."""

from argparse import ArgumentParser
from typing import Any

from dtexp.language import tr


def declare(parser: ArgumentParser) -> None:
    pass


def perform(options: Any) -> None:
    from dtexp.tracking.kept import log_kept_results
    from dtexp.tracking.store import open_store
    from dtexp.tracking.writing import close_abandoned

    store = open_store(options.tracking)
    print(
        tr(
            "Results logged to {place}: {count}.",
            place=store.place,
            count=log_kept_results(store, options.tracking),
        )
    )
    close_abandoned(store)
