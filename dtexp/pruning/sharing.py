"""What fits on the same rows have in common if they differ in their pruner alone."""

import hashlib
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from dtexp.jit import Array, stopwatch

Work = TypeVar("Work")


@dataclass
class Room:
    """For all that is kept, on any rows. What does not fit is made again."""

    n_bytes: float = 0
    largest: float = float("inf")  # of one thing, so that a few tables crowd out no trees


class Kept(NamedTuple):
    work: Any
    seconds: float
    n_bytes: int


@dataclass
class Shared:
    room: Room = field(default_factory=Room)
    seconds_saved: float = 0.0  # so that a fit can tell the time that it would take alone
    _settings: object = None
    _kept: dict[Hashable, Kept] = field(default_factory=dict)

    def expect(self, settings: object) -> None:
        """Forget what was made with other settings."""
        if settings != self._settings:
            self.room.n_bytes += sum(each.n_bytes for each in self._kept.values())
            self._settings, self._kept = settings, {}

    def get(
        self,
        key: Hashable,
        make: Callable[[], Work],
        size: Callable[[Work], int],
        n_at_once: int = 1,
    ) -> Work:
        """`size` gives its bytes. `n_at_once` such things are made side by side."""
        if kept := self._kept.get(key):
            self.seconds_saved += kept.seconds / n_at_once
            return kept.work
        if self.room.n_bytes <= 0:
            return make()
        with stopwatch() as seconds:
            work = make()
        if (n_bytes := size(work)) <= min(self.room.n_bytes, self.room.largest):
            self.room.n_bytes -= n_bytes
            self._kept[key] = Kept(work, seconds(), n_bytes)
        return work


def digest_of(rows: Array) -> bytes:
    return hashlib.sha256(rows.tobytes()).digest()
