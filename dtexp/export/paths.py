"""Each way through a tree, as one gate for each feature on it."""

import math
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from dtexp.errors import printable
from dtexp.export.conditions import Condition, Gaps
from dtexp.language import tr
from dtexp.tree import Feature, Tree
from dtexp.tree.forks import Fork
from dtexp.tree.splits import ANY_VALUE, STOP

_BRANCH = Feature("branch")


@dataclass(frozen=True, eq=False)
class Gate:
    """The fraction of a row that gets through, for each value that its feature can have.

    A number or a rank passes whole if low < x ≤ high. A level passes by its entry in `levels`,
    and without one by `other`.
    """

    feature: Feature
    gap: float
    low: float = -math.inf
    high: float = math.inf
    levels: dict[int, float] | None = None
    other: float = 0.0
    unseen: float = 0.0
    has_surrogates: bool = False

    def then(self, later: "Gate") -> "Gate":
        levels, other = None, self.other * later.other
        if self.levels is not None and later.levels is not None:
            both = {
                level: self.levels.get(level, self.other) * later.levels.get(level, later.other)
                for level in self.levels.keys() | later.levels.keys()
            }
            levels = {level: share for level, share in both.items() if share != other}
        return Gate(
            self.feature,
            self.gap * later.gap,
            max(self.low, later.low),
            min(self.high, later.high),
            levels,
            other,
            self.unseen * later.unseen,
            self.has_surrogates or later.has_surrogates,
        )

    @property
    def shares(self) -> set[float]:
        """The fractions that get through, for one value or another."""
        if self.levels is None:
            return {self.gap, float(self.low < min(self.high, ANY_VALUE))} - {0}
        return {self.gap, self.other, self.unseen, *self.levels.values()} - {0}

    def levels_by(self, shares: Container[float]) -> list[int]:
        """The levels of which one of those fractions gets through."""
        own = self.levels or {}
        places = range(len(self.feature.levels or ())) if self.other in shares else sorted(own)
        return [at for at in places if own.get(at, self.other) in shares]

    def condition(self) -> Condition:
        ways: dict[float, Gaps] = {0: "no", 1: "yes"}
        gaps = "by surrogate" if self.has_surrogates else ways.get(self.gap, "in part")
        if self.levels is None:
            return Condition(self.feature, gaps, self.low, self.high)
        names = self.feature.levels or ()
        return Condition(self.feature, gaps, levels=tuple(names[at] for at in self.levels_by({1})))


class Way(NamedTuple):
    """To a node, through a gate on each subject: a feature, or ~node for a node's surrogates."""

    node: int
    gates: dict[int, Gate]
    stops: bool = False  # whether it is the way of rows that go no further than the node

    def then(self, step: "Way") -> "Way":
        merged = {
            subject: self.gates[subject].then(gate) if subject in self.gates else gate
            for subject, gate in step.gates.items()
        }
        return step._replace(gates=self.gates | merged)

    @property
    def is_open(self) -> bool:
        return all(gate.shares for gate in self.gates.values())


def conditions_of(gates: Iterable[Gate]) -> list[Condition]:
    """One for each column."""
    by_column: dict[str, Condition] = {}
    for gate in gates:
        condition, earlier = gate.condition(), by_column.get(gate.feature.name)
        by_column[gate.feature.name] = earlier.also(condition) if earlier else condition
    return list(by_column.values())


def rule_text(
    gates: Iterable[Gate], most_levels: int | None = None, whole: Container[str] = ()
) -> str:
    ways = [each.alternatives(most_levels, whole) for each in conditions_of(gates)]
    parts = [
        f"({tr(' or ').join(own)})" if len(ways) > 1 < len(own) else tr(" or ").join(own)
        for own in ways
    ]
    return printable(tr(" and ").join(parts)) or tr("all rows")


def ways_to_leaves(tree: Tree) -> Iterator[Way]:
    """Depth first."""
    pending = [Way(0, {})]
    while pending:
        way = pending.pop()
        if tree.is_leaf[way.node]:
            yield way
        else:
            pending += reversed(ways_onward(tree, way))


def ways_onward(tree: Tree, way: Way) -> list[Way]:
    """To each child. As in a rule, a node's own question stands for its surrogates too."""
    fork = tree.fork(way.node)
    return [
        way.then(Way(child, {fork.question.feature: _gate(tree, fork, branch)}))
        for branch, child in enumerate(fork.children)
    ]


def firing_way(rule: Tree) -> Way:
    assert rule.marks is not None
    return next(way for way in ways_to_leaves(rule) if rule.marks[way.node])


def steps_from(tree: Tree, node: int) -> list[Way]:
    """Every way that a row can go from an internal node: to a child, or no further."""
    fork, steps = tree.fork(node), []
    for branch, child in [*enumerate(fork.children), (STOP, node)]:
        if fork.has_surrogates:  # the subject is then the branch that the questions give
            high, gap = math.inf if branch == STOP else branch, fork.gap_shares.get(branch, 0.0)
            gates = {~node: Gate(_BRANCH, gap, high - 1, high)}
        else:
            gates = {fork.question.feature: _gate(tree, fork, branch)}
        steps.append(Way(child, gates, stops=branch == STOP))
    return [step for step in steps if step.is_open]


def _gate(tree: Tree, fork: Fork, branch: int) -> Gate:
    question, gap = fork.question, fork.gap_shares.get(branch, 0.0)
    gate = Gate(tree.schema.features[question.feature], gap, has_surrogates=fork.has_surrogates)
    if question.kind == "multiway":
        stops = branch == STOP
        return replace(gate, levels={} if stops else {branch: 1.0}, unseen=float(stops))
    if question.sides is not None:
        other = gap if question.usual is None else float(question.usual == branch)
        levels = {level: float(side == branch) for level, side in question.sides.items()}
        return replace(gate, levels=levels, other=other, unseen=gap)
    low, high = (math.inf, math.inf) if branch == STOP else question.bounds(branch)
    return replace(gate, low=low, high=high)
