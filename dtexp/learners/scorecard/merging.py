"""Merging each column's parts into lines, and sharing a budget of lines among the columns."""

from typing import NamedTuple

import numpy as np

from dtexp.grow.search.workspace import WEIGHT_TIE
from dtexp.jit import Array, kernel


class Mergers(NamedTuple):
    """lines[k] gives each part one of k lines, at costs[k]: the squared change of its effect."""

    lines: Array
    costs: Array  # infinite where a line would have too few cases

    @classmethod
    def of(
        cls, effects: Array, curvatures: Array, cases: Array, n_ordered: int, least: float
    ) -> "Mergers":
        """The cheapest pair merges first (Ward 1963), once no line is too small."""
        count = len(effects)
        found = cls(np.zeros((count + 1, count), np.int64), np.full(count + 1, np.inf))
        sums = np.array([effects, curvatures + 1e-12, cases])
        _merge(sums, n_ordered, least - WEIGHT_TIE, found.lines, found.costs)
        return found


def share_out(columns: list[Mergers], budget: int, price: float) -> list[Array]:
    """Each column's lines, for the least cost if a line costs `price`. One line is none."""
    best, picks = np.zeros(budget + 1), []
    for costs in (each.costs[: budget + 1] for each in columns):
        sizes = np.arange(1, len(costs))
        spent = sizes * (sizes > 1)
        before = np.arange(budget + 1)[:, None] - spent
        totals = np.where(before >= 0, best[before] + costs[1:] + price * spent, np.inf)
        best = totals.min(axis=1)
        picks.append(sizes[totals.argmin(axis=1)])
    chosen = []
    for column, sizes in zip(reversed(columns), reversed(picks), strict=True):
        size = int(sizes[budget])
        chosen.append(np.unique(column.lines[size], return_inverse=True)[1])
        budget -= size * (size > 1)
    return chosen[::-1]


@kernel
def _merge(sums: Array, n_ordered: int, least: float, lines: Array, costs: Array) -> None:
    """A line goes by its first part, which holds its effect, curvature and cases."""
    effects, curvatures, cases, cost = sums[0], sums[1], sums[2], 0.0
    for part in range(len(effects)):
        lines[-1, part] = part
    for size in range(len(effects), 0, -1):
        own, smallest = lines[size], 0
        for line in range(len(own)):
            smallest = line if own[line] == line and cases[line] < cases[smallest] else smallest
        must_grow = cases[smallest] < least and size > 1
        costs[size] = np.inf if must_grow else cost
        first, second, cheapest = 0, 0, np.inf
        for one in range(len(own)):
            other, is_next = one + 1, True
            while own[one] == one and other < len(own):
                if own[other] == other:
                    joint = 1 / (1 / curvatures[one] + 1 / curvatures[other])
                    rise = joint * (effects[one] - effects[other]) ** 2 / 2
                    is_due = not must_grow or smallest in (one, other)
                    if is_due and (is_next or other >= n_ordered) and rise < cheapest:
                        first, second, cheapest = one, other, rise
                    other, is_next = max(other, n_ordered - 1), False
                other += 1
        if size == 1:
            return
        share = curvatures[second] / (curvatures[first] + curvatures[second])
        effects[first] += share * (effects[second] - effects[first])
        curvatures[first] += curvatures[second]
        cases[first] += cases[second]
        cost += cheapest
        for part in range(len(own)):
            lines[size - 1, part] = first if own[part] == second else own[part]
