"""One job of a sweep, in whichever process or machine the launcher runs it."""

import math
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from dtexp.errors import DtexpError, TrackingError
from dtexp.experiment.job import Job
from dtexp.passwords import redact
from dtexp.registry import Unsuited
from dtexp.settings.run import Tracking
from dtexp.tracking.logbook import Logbook
from dtexp.tracking.logged import Member, run_logged
from dtexp.tracking.reading import find_finished
from dtexp.tracking.store import open_store
from dtexp.tracking.sweeps import Outcome, Parent, parent_of


class Ran(NamedTuple):
    metrics: dict[str, float]
    score: float = math.nan
    outcome: Outcome | None = None


def run_sweep_job(prepare: Callable[[], Job], tracking: Tracking, number: int, label: str) -> Ran:
    """A failure is reported to the parent run, not raised."""
    parent = None
    with suppress(TrackingError):
        parent = parent_of(open_store(tracking), tracking.sweep or "")
    try:
        ran = _run(prepare(), parent, number, label)
    except Unsuited as reason:
        ran = Ran({}, outcome=Outcome("skipped", label, str(reason).partition("\n")[0]))
    except (DtexpError, OSError) as problem:
        ran = Ran({}, outcome=Outcome("failed", label, redact(str(problem))))
    except Exception:
        ran = Ran(
            {}, outcome=Outcome("failed", label, redact(traceback.format_exc(limit=-3).strip()))
        )
    if parent:
        with suppress(TrackingError):
            parent.report(number, ran.outcome)
    return ran


def _run(job: Job, parent: Parent | None, number: int, label: str) -> Ran:
    if parent and job.config.run.resume:
        with suppress(TrackingError):
            if earlier := find_finished(parent.store, job.identity):
                metrics = earlier.data.metrics
                return Ran(
                    metrics, job.score_in(metrics), Outcome("reused", label, earlier.info.run_id)
                )
    member = Member(parent.run_id, parent.swept, number) if parent else None
    result = run_logged(job, Logbook(parent.store if parent else None), member)
    return Ran(result.metrics, result.score)
