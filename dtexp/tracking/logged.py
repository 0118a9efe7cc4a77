"""Running a job as an MLflow run whose status tells the truth."""

import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from dtexp.errors import TrackingError
from dtexp.experiment.job import Job
from dtexp.experiment.result import Result
from dtexp.experiment.runner import run_job
from dtexp.experiment.sharing import is_of_pruner, sharing_for
from dtexp.files import draft_in
from dtexp.language import tr
from dtexp.passwords import redact
from dtexp.settings.run import Tracking
from dtexp.tracking.artifacts import write_artifacts
from dtexp.tracking.place import address_of, unlogged_folder
from dtexp.tracking.record import ERROR_TAG, NUMBER_TAG, PARENT_TAG, RunRecord
from dtexp.tracking.recording import completed, opening_record, signature_of

if TYPE_CHECKING:
    from dtexp.tracking.logbook import Logbook


class Member(NamedTuple):
    """A job's place in its sweep."""

    parent_id: str
    swept: Sequence[str]
    number: int


def run_logged(job: Job, logbook: "Logbook", member: Member | None = None) -> Result:
    """Run and log a job. If the store is away, the result is kept for `dtexp sync`."""
    swept = member.swept if member else ()
    record, reason = opening_record(job, swept), ""
    if member:
        record.tags |= {PARENT_TAG: member.parent_id, NUMBER_TAG: str(member.number)}
    try:
        record.run_id = logbook.start(record)
    except TrackingError as problem:
        reason = problem.reason
    with _ended_on_failure(logbook, record), _scratch_folder(job.config.tracking) as folder:
        result = run_job(job, None, sharing_for(job) if any(map(is_of_pruner, swept)) else None)
        (artifacts := folder / "artifacts").mkdir()
        write_artifacts(result, artifacts, record.run_id)
        if result.model:
            logbook.add_model(signature_of(result.model), artifacts)
        record = completed(record, result, sorted(each.name for each in artifacts.iterdir()))
        try:
            if record.run_id:
                logbook.finish(record, artifacts)
                result.run_id = record.run_id
        except TrackingError as problem:
            reason = problem.reason
        if result.run_id is None:
            record.meant_for = address_of(job.config.tracking), job.config.tracking.experiment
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


@contextmanager
def _scratch_folder(tracking: Tracking) -> Iterator[Path]:
    Path(tracking.dir).expanduser().mkdir(parents=True, exist_ok=True)
    with draft_in(Path(tracking.dir).expanduser()) as folder:
        folder.mkdir()
        yield folder


@contextmanager
def _ended_on_failure(logbook: "Logbook", record: RunRecord) -> Iterator[None]:
    try:
        yield
    except BaseException as problem:
        if record.run_id:
            record.tags[ERROR_TAG] = redact(f"{type(problem).__name__}: {problem}")
            with suppress(TrackingError):
                logbook.abort(record, "FAILED" if isinstance(problem, Exception) else "KILLED")
        raise
