"""Logging the results that were kept while the store was away."""

import shutil
from pathlib import Path

import msgspec

from dtexp.errors import TrackingError
from dtexp.files import STORE
from dtexp.settings.run import Tracking
from dtexp.tracking import writing
from dtexp.tracking.logbook import Logbook
from dtexp.tracking.place import address_of, sqlite_uri, unlogged_folder, whole_path
from dtexp.tracking.record import PARENT_TAG, RunRecord
from dtexp.tracking.store import Store

Kept = dict[Path, RunRecord]
Destination = tuple[str | None, str]  # tracking.uri and tracking.experiment


def kept_results(tracking: Tracking, may_redirect: bool = False) -> dict[Destination, Kept]:
    """By where they were meant to go, or if it `may_redirect`, by what `tracking` sets instead."""
    found: dict[Destination, Kept] = {}
    for path in sorted(unlogged_folder(tracking).glob("*/record.json")):
        record = msgspec.json.decode(path.read_bytes(), type=RunRecord)
        address, experiment = record.meant_for or (address_of(tracking), tracking.experiment)
        uri: str | None = address or sqlite_uri(whole_path(tracking.dir) / STORE)
        if address == address_of(tracking) or (may_redirect and tracking.uri):
            uri = tracking.uri
        if may_redirect and tracking.experiment != Tracking.experiment:
            experiment = tracking.experiment
        found.setdefault((uri, experiment), {})[path] = record
    return found


def log_kept_results(store: Store, kept: Kept, parent_id: str | None = None) -> None:
    """One that is refused holds up no other, and is an error unless it is not that parent's."""
    refusals = []
    for path, record in kept.items():
        try:
            _log_kept(store, record, path)
        except TrackingError as refusal:
            refusals += [refusal] * (parent_id in (None, record.tags.get(PARENT_TAG)))
            store.search(limit=1)  # raises if the store is away altogether
    if refusals:
        raise refusals[0]


def _log_kept(store: Store, record: RunRecord, path: Path) -> None:
    if record.run_id is None or not store.search(f"attributes.run_id = '{record.run_id}'", limit=1):
        record.run_id = writing.start_run(store, record.name, record.tags)
        path.write_bytes(msgspec.json.encode(record))  # so a second try starts no second run
    Logbook(store).finish(record, path.with_name("artifacts"))
    shutil.rmtree(path.parent)
