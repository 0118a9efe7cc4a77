"""Seeded folds and held-out parts, for evaluation and for pruning alike."""

import heapq
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Positions = NDArray[np.intp]
Split = tuple[Positions, Positions]  # rows to learn from, rows held out

MOST_DRAWS, FAIR_ENOUGH = 100, 0.25  # a class may be this much over or under its part


@dataclass(frozen=True)
class Splitter:
    """Divides rows 0…n-1. Time order comes first, then whole groups, then the classes' shares."""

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
            return [self.with_new_groups(split) for split in self.periods(starts)]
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
            held = self.times >= self._time_after(1 - fraction) if self.most_folds else held
            return self.with_new_groups(_apart(held))
        n_held = min(max(round(fraction * self.n_rows), 1), self.n_rows - 1)
        if self.groups is not None:
            return _apart(self._draw_groups(n_held, rng))
        evenly = ((np.arange(n_held) + 0.5) * self.n_rows / max(n_held, 1)).astype(np.intp)
        held[self._deal_order(rng)[evenly]] = True
        return _apart(held)

    def periods(self, starts: NDArray[Any]) -> list[Split]:
        """For each start, the rows before it, and those from it up to the next."""
        assert self.times is not None
        block = np.searchsorted(starts, self.times, "right")
        return [
            (np.flatnonzero(block < k), np.flatnonzero(block == k))
            for k in range(1, len(starts) + 1)
        ]

    def with_new_groups(self, split: Split) -> Split:
        """Without the held-out rows of groups that are learned from, unless that is all of them."""
        if self.groups is None:
            return split
        is_new = ~np.isin(self.groups[split[1]], self.groups[split[0]])
        return (split[0], split[1][is_new]) if is_new.any() else split

    def _deal_order(self, rng: np.random.Generator) -> Positions:
        """The rows shuffled, then sorted by class, so that dealing them out keeps proportions."""
        shuffled = rng.permutation(self.n_rows)
        if self.strata is None:
            return shuffled
        return shuffled[np.argsort(self.strata[shuffled].astype(np.int16), kind="stable")]

    def _draw_groups(self, n_held: int, rng: np.random.Generator) -> NDArray[np.bool_]:
        """The first draw of whole groups that holds a fair part of each class, or the fairest."""
        assert self.groups is not None
        _, group, sizes = np.unique(self.groups, return_inverse=True, return_counts=True)
        classes, fairest, least = self._classes, np.zeros(self.n_rows, bool), np.inf
        for _ in range(MOST_DRAWS):
            order = rng.permutation(len(sizes))
            n_groups = 1 + np.argmin(np.abs(np.cumsum(sizes[order]) - n_held))
            held = np.isin(group, order[: min(n_groups, len(sizes) - 1)])
            fair = np.bincount(classes) * held.mean()
            unfairness = np.abs(np.bincount(classes, held) - fair) / np.maximum(fair, 1)
            if unfairness.max() <= FAIR_ENOUGH:
                return held
            if unfairness.sum() < least:
                fairest, least = held, unfairness.sum()
        return fairest

    @property
    def _classes(self) -> Positions:
        return (
            np.zeros(self.n_rows, np.intp) if self.strata is None else self.strata.astype(np.intp)
        )

    def _deal_groups(self, n_folds: int, rng: np.random.Generator) -> Positions:
        """Rarest class first, give each group that has it to the fold with the least of it."""
        assert self.groups is not None
        _, group, sizes = np.unique(self.groups, return_inverse=True, return_counts=True)
        classes, order = self._classes, rng.permutation(len(sizes))
        fold_of, totals = np.full(len(sizes), n_folds), np.zeros(n_folds, np.intp)
        for label in np.argsort(np.bincount(classes), kind="stable"):
            own = np.bincount(group[classes == label], minlength=len(sizes))
            dealt = np.bincount(fold_of, own, n_folds + 1)
            loads = sorted(zip(dealt.tolist(), totals.tolist(), range(n_folds), strict=False))
            waiting = order[(own[order] > 0) & (fold_of[order] == n_folds)]
            for each, count, size in np.column_stack(
                [waiting, own[waiting], sizes[waiting]]
            ).tolist():
                load, total, fold = loads[0]
                fold_of[each], totals[fold] = fold, total + size
                heapq.heapreplace(loads, (load + count, total + size, fold))
        return fold_of[group]

    def _time_after(self, share: float) -> Any:
        """The time, never the earliest, that has closest to that share of the rows before it."""
        assert self.times is not None
        times, counts = np.unique(self.times, return_counts=True)
        return times[1 + np.argmin(np.abs(np.cumsum(counts)[:-1] - share * self.n_rows))]


def _apart(held: NDArray[np.bool_]) -> Split:
    return np.flatnonzero(~held), np.flatnonzero(held)


def enough_of(folds: list[Split], n_held: int) -> list[Split]:
    """The first that hold out so many rows between them, or all."""
    return folds[: 1 + np.searchsorted(np.cumsum([len(held) for _, held in folds]), n_held)]
