"""Each way through a tree, as one gate for each feature on it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from dtexp.export.conditions import Condition, Gaps, branch_condition
from dtexp.jit import Array
from dtexp.tree import Feature, Tree
from dtexp.tree.splits import MULTIWAY, SPREAD, STOP, SUBSET


@dataclass(frozen=True, eq=False)
class Gate:
    """The fraction of a row that gets through, for each value that its feature can have.

    A number passes whole if low < x ≤ high. `levels` has an entry for each level, and a last
    one for unseen levels.
    """

    feature: Feature
    gap: float
    low: float = -math.inf
    high: float = math.inf
    levels: Array | None = None
    has_surrogates: bool = False

    def then(self, other: "Gate") -> "Gate":
        levels = None if self.levels is None or other.levels is None else self.levels * other.levels
        low, high = max(self.low, other.low), min(self.high, other.high)
        return Gate(
            self.feature,
            self.gap * other.gap,
            low,
            high,
            levels,
            self.has_surrogates or other.has_surrogates,
        )

    @property
    def is_shut(self) -> bool:
        return not self.gap and (
            self.low >= self.high if self.levels is None else not self.levels.any()
        )

    @property
    def divides_rows(self) -> bool:
        return 0 < self.gap < 1 or (self.levels is not None and bool((self.levels % 1).any()))

    def condition(self) -> Condition:
        gaps: Gaps = (
            "by surrogate"
            if self.has_surrogates
            else "yes"
            if self.gap == 1
            else "in part"
            if self.gap
            else "no"
        )
        if self.levels is None:
            return Condition(self.feature, gaps, self.low, self.high)
        names, shares = self.feature.levels or (), self.levels[:-1]
        return Condition(
            self.feature, gaps, levels=tuple(names[at] for at in np.flatnonzero(shares == 1))
        )


class Path(NamedTuple):
    """The way to a leaf, or to a node at which some rows stop."""

    node: int
    gates: dict[int, Gate]
    by_surrogates: tuple[tuple[int, int], ...]  # nodes and branches that no gate stands for


def paths(tree: Tree, exact: bool = True) -> Iterator[Path]:
    """Depth first. Unless `exact`, only to leaves, with primary tests standing for surrogates."""
    pending = [Path(0, {}, ())]
    while pending:
        path = pending.pop()
        if tree.is_leaf[path.node]:
            yield path
            continue
        split, children = tree.splits[path.node], tree.children(path.node)
        for branch in [*reversed(range(len(children))), *[STOP] * exact]:
            node = path.node if branch == STOP else children[branch]
            if exact and split.n_surrogates:
                onward = Path(node, path.gates, (*path.by_surrogates, (path.node, branch)))
                is_shut = branch == STOP != split.gap_branch
            else:
                gate, feature = _gate(tree, path.node, branch), int(split.feature)
                gate = path.gates[feature].then(gate) if feature in path.gates else gate
                onward = Path(node, path.gates | {feature: gate}, path.by_surrogates)
                is_shut = exact and gate.is_shut
            if is_shut:
                continue
            if branch == STOP:
                yield onward
            else:
                pending.append(onward)


def _gate(tree: Tree, node: int, branch: int) -> Gate:
    split = tree.splits[node]
    feature, gap = tree.schema.features[split.feature], float(split.gap_branch == branch)
    if split.gap_branch == SPREAD:
        weights = tree.weight[split.first_child :][: split.n_children]
        total = weights.sum()
        gap = float(total == 0 if branch == STOP else weights[branch] / (total or 1))
    gate = Gate(feature, gap, has_surrogates=bool(split.n_surrogates))
    if split.kind == MULTIWAY:
        return replace(
            gate, levels=np.eye(1, split.n_children + 1, branch % (split.n_children + 1))[0]
        )
    if split.kind == SUBSET:
        levels = np.full(len(feature.levels or ()) + 1, gap)
        listed = tree.pools.levels[split.start : split.stop]
        levels[listed >> 1] = listed & 1 == branch
        return replace(gate, levels=levels)
    if branch == STOP:
        return replace(gate, low=math.inf)
    condition = branch_condition(tree.schema, split, tree.pools, branch)
    return replace(gate, low=condition.low, high=condition.high)
