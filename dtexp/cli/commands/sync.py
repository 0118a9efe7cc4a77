"""`dtexp sync`: logging the results that were kept while the store was away."""

from argparse import ArgumentParser
from dataclasses import replace
from typing import Any

from dtexp.errors import TrackingError
from dtexp.language import tr


def declare(parser: ArgumentParser) -> None:
    pass


def perform(options: Any) -> None:
    from dtexp.tracking.kept import kept_results, log_kept_results
    from dtexp.tracking.store import open_store
    from dtexp.tracking.writing import close_abandoned

    given, refusals = options.tracking, []
    by_place = kept_results(given, may_redirect=True) or {(given.uri, given.experiment): {}}
    for (uri, experiment), kept in by_place.items():
        try:
            store = open_store(replace(given, uri=uri, experiment=experiment))
            log_kept_results(store, kept)
            print(tr("Results logged to {place}: {count}.", place=store.place, count=len(kept)))
            close_abandoned(store)
        except TrackingError as refusal:  # one store that is away holds up no other
            refusals.append(refusal)
    if refusals:
        raise refusals[0]
