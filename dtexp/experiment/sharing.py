"""Keeping a job's grown trees for the next of its sweep, if that differs only in its pruner."""

from dataclasses import dataclass, field

from dtexp.experiment.job import Job
from dtexp.jit import Array
from dtexp.pruning.sharing import Room, Shared, digest_of

MOST_BYTES = 300_000_000


def is_of_pruner(key: str) -> bool:
    return key.partition(".")[0] == "prune"


@dataclass
class Sharing:
    """What the fits of some jobs share, by the rows that they learn from."""

    room: Room = field(default_factory=Room)
    _by_rows: dict[bytes, Shared] = field(default_factory=dict)

    def on(self, rows: Array) -> Shared:
        return self._by_rows.setdefault(digest_of(rows), Shared(self.room))


_latest: dict[str, Sharing] = {}


def sharing_for(job: Job) -> Sharing:
    """That of the job before it, if the two are alike."""
    params = sorted(item for item in job.params.items() if not is_of_pruner(item[0]))
    key = repr((job.config.tracking.sweep, job.data.digest, params))
    if key not in _latest:
        _latest.clear()
        _latest[key] = Sharing(Room(MOST_BYTES, MOST_BYTES / (2 * len(job.plan.splits) + 2)))
    return _latest[key]
