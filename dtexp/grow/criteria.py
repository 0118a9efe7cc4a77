"""Impurities, and the tallies they are computed from.

A tally is a vector [total weight, class weights…], or [total weight, sum of targets].
For a plug-in's regression, the sum of their squares comes before the last.
A side's cost is its weight times its impurity, so a split's gain is a difference of costs.
"""

from typing import Any, NamedTuple

import numpy as np

from dtexp.errors import DtexpError
from dtexp.instructions import call_impurity
from dtexp.jit import Array, Record, compile_impurity, kernel, record, uint32
from dtexp.registry import CRITERIA
from dtexp.settings.checking import Task, check
from dtexp.tree import Tree

# Forms of impurity. Gini and squared error share one: both costs are -Σ sum² / weight,
# up to a term that cancels in every gain.
QUADRATIC, ENTROPY, ERROR, CUSTOM = range(4)

# A row as the search sees it; the target is a class's position, or a centred number.
CASE = record(weight=np.float64, target=np.float64)

NOTHING = 1e-12  # a weight this small is rounding left by subtraction


class Criterion(NamedTuple):
    form: int
    by_ratio: bool = False  # rank by gain over split information
    regression: bool = False
    address: int = 0  # of a compiled CUSTOM impurity
    centre: float = 0.0  # that a node's targets are measured from


INFO_GAIN = Criterion(ENTROPY)
GAIN_RATIO = Criterion(ENTROPY, by_ratio=True)
GINI = Criterion(QUADRATIC)
MISCLASSIFICATION = Criterion(ERROR)
SQUARED_ERROR = Criterion(QUADRATIC, regression=True)


def build_criterion(named: str | dict[str, Any], task: Task) -> Criterion:
    given = {"name": named} if isinstance(named, str) else dict(named)
    entry = CRITERIA.get(given.pop("name", ""), task)
    found, settings = entry.load(task), check(entry.settings, given, "criterion.")
    if isinstance(found, Criterion):
        return found
    if (regression := task == "regression") and entry.targets.get("classification") is found:
        raise DtexpError(
            f"criterion={entry.name} takes class counts, so it cannot serve regression."
        )
    address = compile_impurity(found, regression, *settings.values()).address
    return Criterion(CUSTOM, bool(entry.traits.get("ratio")), regression, address)


def class_impurities(criterion: Criterion, tree: Tree) -> Array:
    """Each node's impurity, by any criterion."""

    def of(nodes: Array) -> Array:
        counts, impurities = tree.value_at(nodes), np.zeros(len(nodes))
        fill_impurities(criterion, np.column_stack([counts.sum(axis=1), counts]), impurities)
        return impurities

    return tree.by_blocks(of)


def log_table(total_weight: float) -> Array:
    """n·log₂n for each whole weight that a node can hold."""
    weights = np.arange(min(int(total_weight), 1 << 22) + 2, dtype=np.float64)
    return weights * np.log2(np.maximum(weights, 1))


@kernel(inline=True)
def n_log_n(weight: float, logs: Array) -> float:
    """`logs` is a log_table where all weights are whole, and empty otherwise."""
    if len(logs):
        return logs[uint32(weight)]
    return weight * np.log2(weight) if weight > NOTHING else 0.0


@kernel(inline=True)
def n_log_n_of_two(part: float, whole: float, logs: Array) -> float:
    """The sum over a part of a weight and the rest of it."""
    return n_log_n(part, logs) + n_log_n(whole - part, logs)


@kernel(inline=True)
def add_case(criterion: Criterion, tally: Array, case: Record) -> None:
    tally[0] += case.weight
    if criterion.regression and criterion.form == CUSTOM:
        tally[1] += case.weight * case.target * case.target
        tally[2] += case.weight * case.target
    elif criterion.regression:
        tally[1] += case.weight * case.target
    else:
        tally[uint32(case.target + 1)] += case.weight


@kernel(inline=True)
def combine(tally: Array, first: Array, sign: float, second: Array) -> None:
    """tally = first + sign * second."""
    for at in range(len(tally)):
        tally[at] = first[at] + sign * second[at]


@kernel(inner=True)
def cost(criterion: Criterion, tally: Array, logs: Array) -> float:
    total, result = tally[0], 0.0
    if total <= NOTHING:
        return 0.0
    if criterion.form == QUADRATIC:
        for at in range(1, len(tally)):
            result -= tally[at] * tally[at]
        return result / total
    if criterion.form == ENTROPY:
        for at in range(1, len(tally)):
            result += n_log_n(tally[at], logs)
        return n_log_n(total, logs) - result
    for at in range(1, 1 if criterion.regression else len(tally)):
        tally[at] = max(tally[at], 0.0)  # subtraction can leave -1e-17, which has no root or log
        result = max(result, tally[at])
    if criterion.form == ERROR:
        return total - result
    return total * call_impurity(criterion.address, tally[1:], total, criterion.centre)


@kernel(inline=True)
def class_impurity(criterion: Criterion, tally: Array, logs: Array) -> float:
    if tally[0] <= NOTHING:
        return 0.0
    return max(cost(criterion, tally, logs) / tally[0] + (criterion.form == QUADRATIC), 0.0)


@kernel
def fill_impurities(criterion: Criterion, tallies: Array, impurities: Array) -> None:
    for node in range(len(tallies)):
        impurities[node] = class_impurity(criterion, tallies[node], impurities[:0])
