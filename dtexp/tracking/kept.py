"""Logging the results that were kept while the store was away."""

import shutil
from pathlib import Path

import msgspec

from dtexp.errors import TrackingError
from dtexp.settings.run import Tracking
from dtexp.tracking import writing
from dtexp.tracking.logbook import Logbook
from dtexp.tracking.place import unlogged_folder
from dtexp.tracking.record import PARENT_TAG, RunRecord
from dtexp.tracking.store import Store


def log_kept_results(store: Store, tracking: Tracking, parent_id: str | None = None) -> int:
    """Returns their number.

    One that is refused holds up no other, and is an error unless it is not that parent's.
    """
    n_logged, refusals = 0, []
    for path in sorted(unlogged_folder(tracking).glob("*/record.json")):
        record = msgspec.json.decode(path.read_bytes(), type=RunRecord)
        try:
            _log_kept(store, record, path)
            n_logged += 1
        except TrackingError as refusal:
            refusals += [refusal] * (parent_id in (None, record.tags.get(PARENT_TAG)))
            store.search(limit=1)  # raises if the store is away altogether
    if refusals:
        raise refusals[0]
    return n_logged


def _log_kept(store: Store, record: RunRecord, path: Path) -> None:
    if record.run_id is None or not store.search(f"attributes.run_id = '{record.run_id}'", limit=1):
        record.run_id = writing.start_run(store, record.name, record.tags)
        path.write_bytes(msgspec.json.encode(record))  # so a second try starts no second run
    Logbook(store).finish(record, path.with_name("artifacts"))
    shutil.rmtree(path.parent)
