"""Running a job as an MLflow run whose status tells the truth."""

import shutil
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from dtexp.experiment.job import Job
from dtexp.experiment.result import Result
from dtexp.experiment.runner import run_job
from dtexp.experiment.sharing import is_of_pruner, sharing_for
from dtexp.files import draft_in
from dtexp.language import tr
from dtexp.passwords import redact
from dtexp.settings.run import Tracking
from dtexp.tracking import writing
from dtexp.tracking.artifacts import write_artifacts
from dtexp.tracking.record import NUMBER_TAG, RunRecord, completed, opening_record
from dtexp.tracking.store import Store, TrackingError


class Member(NamedTuple):
    """A job's place in its sweep."""

    parent_id: str
    swept: Sequence[str]
    number: int


def run_logged(job: Job, store: Store | None, member: Member | None = None) -> Result:
    """Run and log a job. If the store is away, the result is kept for `dtexp sync`."""
    swept = member.swept if member else ()
    record, reason = opening_record(job, swept), "The tracking store does not answer."
    if member:
        record.tags |= {writing.PARENT_TAG: member.parent_id, NUMBER_TAG: str(member.number)}
    try:
        record.run_id = writing.start_run(store, record.name, record.tags) if store else None
    except TrackingError as problem:
        reason = problem.reason
    with _ended_on_failure(store, record), _scratch_folder(job.config.tracking) as folder:
        result = run_job(job, None, sharing_for(job) if any(map(is_of_pruner, swept)) else None)
        (folder / "artifacts").mkdir()
        write_artifacts(result, folder / "artifacts", record.run_id)
        record = completed(
            record, result, sorted(each.name for each in (folder / "artifacts").iterdir())
        )
        try:
            if store and record.run_id:
                _finish(store, record.run_id, record, folder)
                result.run_id = record.run_id
        except TrackingError as problem:
            reason = problem.reason
        if result.run_id is None:
            (folder / "record.json").write_bytes(msgspec.json.encode(record))
            kept = unlogged_folder(job.config.tracking)
            kept.mkdir(exist_ok=True)
            folder.rename(kept / uuid.uuid4().hex)
            result.why_unlogged = tr(
                "{reason}\nThe result is kept in {kept}; log it later with `dtexp sync`.",
                reason=reason,
                kept=kept,
            )
    return result


def unlogged_folder(tracking: Tracking) -> Path:
    return Path(tracking.dir).expanduser() / "unlogged"


def log_kept_results(store: Store, tracking: Tracking, parent_id: str | None = None) -> int:
    """Log the results that were kept while the store was away, and return their number.

    One that is refused holds up no other, and is an error unless it is not that parent's.
    """
    n_logged, refusals = 0, []
    for path in sorted(unlogged_folder(tracking).glob("*/record.json")):
        record = msgspec.json.decode(path.read_bytes(), type=RunRecord)
        try:
            _log_kept(store, record, path)
            n_logged += 1
        except TrackingError as refusal:
            refusals += [refusal] * (parent_id in (None, record.tags.get(writing.PARENT_TAG)))
            store.search(limit=1)  # raises if the store is away altogether
    if refusals:
        raise refusals[0]
    return n_logged


def _log_kept(store: Store, record: RunRecord, path: Path) -> None:
    if record.run_id is None or not store.search(f"attributes.run_id = '{record.run_id}'", limit=1):
        record.run_id = writing.start_run(store, record.name, record.tags)
        path.write_bytes(msgspec.json.encode(record))  # so a second try starts no second run
    _finish(store, record.run_id, record, path.parent)
    shutil.rmtree(path.parent)


def _finish(store: Store, run_id: str, record: RunRecord, folder: Path) -> None:
    writing.write(store, run_id, record, folder / "artifacts")
    writing.end_run(store, run_id, "FINISHED")


@contextmanager
def _scratch_folder(tracking: Tracking) -> Iterator[Path]:
    Path(tracking.dir).expanduser().mkdir(parents=True, exist_ok=True)
    with draft_in(Path(tracking.dir).expanduser()) as folder:
        folder.mkdir()
        yield folder


@contextmanager
def _ended_on_failure(store: Store | None, record: RunRecord) -> Iterator[None]:
    try:
        yield
    except BaseException as problem:
        if store and record.run_id:
            with suppress(TrackingError):
                writing.end_run(
                    store, record.run_id, "FAILED" if isinstance(problem, Exception) else "KILLED"
                )
                record.tags[writing.ERROR_TAG] = redact(f"{type(problem).__name__}: {problem}")
                writing.write(store, record.run_id, record)
        raise
