"""A node's totals, and its cases laid out for the search."""

import numpy as np

from dtexp.grow.criteria import CUSTOM, Criterion, class_impurity, cost
from dtexp.grow.growth import Growth
from dtexp.grow.search.workspace import NODE, SCORE_TIE, NodeFacts, Workspace
from dtexp.jit import Array, Record, int32, kernel, uint32


@kernel(inline=True)
def describe_node(
    pending: Record,
    rows: Array,
    weights: Array,
    targets: Array,
    criterion: Criterion,
    tolerance: float,
    work: Workspace,
    growth: Growth,
) -> NodeFacts:
    """Record its weight, value and impurity; fill the cases, their slots and the NODE tally."""
    cases, tally, node = work.ordering.cases[: len(rows)], work.tallies[NODE], pending.node
    total, first_class, second_class, whole = 0.0, 0.0, 0.0, True
    for at in range(len(rows)):
        weight, target = weights[at], targets[rows[at]]
        cases[at].weight, cases[at].target = weight, target
        total += weight
        first_class = first_class + weight * (1 - target)
        second_class = second_class + weight * target
        whole &= weight == np.floor(weight)
    growth.weight[node] = tally[0] = total
    logs = work.logs if whole and total < len(work.logs) else work.logs[:0]
    value, slots = growth.value[min(node, len(growth.value) - 1)], work.ordering.slots

    if criterion.regression:
        value[0], squares = _centre_targets(cases, slots, tally)
        growth.impurity[node] = variance = squares / total
        room = (value[0] - pending.low) * total, (pending.high - value[0]) * total
        width, scale = 2, variance
        if criterion.form == CUSTOM:
            criterion = Criterion(CUSTOM, criterion.by_ratio, True, criterion.address, value[0])
            tally[1], tally[2] = squares, tally[1]
            width, scale = 3, abs(cost(criterion, tally[:3], logs)) / total
        return NodeFacts(criterion, width, max(SCORE_TIE * scale, tolerance), logs, variance, *room)

    if len(value) == 2:
        value[0], value[1] = first_class, second_class
    else:
        value[:] = 0.0
        for at in range(len(rows)):
            value[uint32(cases[at].target)] += weights[at]
    width = 1 + _number_classes(
        value, criterion.form == CUSTOM, cases, slots, tally, work.class_slots
    )
    growth.impurity[node] = class_impurity(criterion, tally[:width], logs)
    room = second_class - pending.low * total, pending.high * total - second_class
    return NodeFacts(criterion, width, max(SCORE_TIE, tolerance), logs, 0.0, *room)


@kernel(inline=True)
def _centre_targets(cases: Array, slots: Array, tally: Array) -> tuple[float, float]:
    """Take their mean from the targets; return it and their squares. tally[1] gets their sum."""
    # Measured from one of the node's own targets, so that equal targets have no variance.
    origin, offset, centred_sum, squares = cases[0].target, 0.0, 0.0, 0.0
    for at in range(len(cases)):
        offset += cases[at].weight * (cases[at].target - origin)
    offset /= tally[0]
    for at in range(len(cases)):
        weight, centred = cases[at].weight, cases[at].target - origin - offset
        cases[at].target, slots[at] = centred, centred > 0
        centred_sum += weight * centred
        squares += weight * centred * centred
    tally[1] = centred_sum
    return origin + offset, squares


@kernel(inline=True)
def _number_classes(
    counts: Array, keeps_all: bool, cases: Array, slots: Array, tally: Array, class_slots: Array
) -> int:
    """Tally the classes that are present, and return how many. Deep nodes so get two classes."""
    n_present = 0
    for label in range(len(counts)):
        class_slots[label], tally[n_present + 1] = n_present, counts[label]
        n_present += (counts[label] > 0) | keeps_all
    if n_present == len(counts):
        for at in range(len(cases)):
            slots[at] = int32(cases[at].target)
    elif n_present > 1:
        for at in range(len(cases)):
            cases[at].target = slots[at] = class_slots[uint32(cases[at].target)]
    return n_present
