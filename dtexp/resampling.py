"""Seeded folds and held-out parts, for evaluation and for pruning alike."""

import heapq
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Positions = NDArray[np.intp]
Split = tuple[Positions, Positions]  # rows to learn from, rows held out


@dataclass(frozen=True)
class Splitter:
    """Divides rows 0…n-1. Time order comes first, then whole groups, then class proportions."""

    n_rows: int
    strata: NDArray[Any] | None = None
    groups: NDArray[Any] | None = None
    times: NDArray[Any] | None = None

    def of(self, rows: NDArray[Any]) -> "Splitter":
        """The splitter for some of the rows."""
        parts = (self.strata, self.groups, self.times)
        return Splitter(len(rows), *(None if part is None else part[rows] for part in parts))

    @property
    def most_folds(self) -> int:
        if self.times is not None:
            return len(np.unique(self.times)) - 1
        return self.n_rows if self.groups is None else len(np.unique(self.groups))

    def folds(self, n_folds: int, rng: np.random.Generator) -> list[Split]:
        """Up to `n_folds` splits. In time order, each holds out the block after those it learns."""
        n_folds = min(n_folds, self.most_folds)
        if self.times is not None:
            starts = np.unique([self._time_after((k + 1) / (n_folds + 1)) for k in range(n_folds)])
            block = np.searchsorted(starts, self.times, "right")
            return [
                (np.flatnonzero(block < k), np.flatnonzero(block == k))
                for k in range(1, len(starts) + 1)
            ]
        if n_folds < 2:
            return []
        fold = np.empty(self.n_rows, np.intp)
        if self.groups is None:
            fold[self._deal_order(rng)] = np.arange(self.n_rows) % n_folds
        else:
            fold = self._deal_groups(n_folds, rng)
        return [_apart(fold == k) for k in range(n_folds)]

    def hold_out(self, fraction: float, rng: np.random.Generator) -> Split:
        """Hold out about that share: the latest rows, whole groups, or some of each class."""
        held = np.zeros(self.n_rows, bool)
        if self.times is not None:
            return _apart(self.times >= self._time_after(1 - fraction) if self.most_folds else held)
        n_held = min(max(round(fraction * self.n_rows), 1), self.n_rows - 1)
        if self.groups is not None:
            _, group, sizes = np.unique(self.groups, return_inverse=True, return_counts=True)
            order = rng.permutation(len(sizes))
            n_groups = 1 + np.argmin(np.abs(np.cumsum(sizes[order]) - n_held))
            return _apart(np.isin(group, order[: min(n_groups, len(sizes) - 1)]))
        evenly = ((np.arange(n_held) + 0.5) * self.n_rows / max(n_held, 1)).astype(np.intp)
        held[self._deal_order(rng)[evenly]] = True
        return _apart(held)

    def _deal_order(self, rng: np.random.Generator) -> Positions:
        """The rows shuffled, then sorted by class, so that dealing them out keeps proportions."""
        shuffled = rng.permutation(self.n_rows)
        if self.strata is None:
            return shuffled
        return shuffled[np.argsort(self.strata[shuffled].astype(np.int16), kind="stable")]

    def _deal_groups(self, n_folds: int, rng: np.random.Generator) -> Positions:
        """Class by class, give each group to the fold that has the fewest rows so far."""
        assert self.groups is not None
        _, group, sizes = np.unique(self.groups, return_inverse=True, return_counts=True)
        order = rng.permutation(len(sizes))
        if self.strata is not None:
            usual_class = np.round(np.bincount(group, self.strata) / sizes)
            order = order[np.argsort(usual_class[order], kind="stable")]
        loads, fold_of_group = [(0, fold) for fold in range(n_folds)], np.empty(len(sizes), np.intp)
        for each, size in zip(order.tolist(), sizes[order].tolist(), strict=True):
            load, fold_of_group[each] = loads[0]
            heapq.heapreplace(loads, (load + size, loads[0][1]))
        return fold_of_group[group]

    def _time_after(self, share: float) -> Any:
        """The time, never the earliest, that has closest to that share of the rows before it."""
        assert self.times is not None
        times, counts = np.unique(self.times, return_counts=True)
        return times[1 + np.argmin(np.abs(np.cumsum(counts)[:-1] - share * self.n_rows))]


def _apart(held: NDArray[np.bool_]) -> Split:
    return np.flatnonzero(~held), np.flatnonzero(held)
