"""How much of the difference between a node's levels is more than chance would give.

Chance parts k levels in proportion to k, so their best subset can beat any real split.
"""

import numpy as np

from dtexp.grow.search.workspace import SCORED, NodeFacts, Workspace
from dtexp.grow.training import Training
from dtexp.jit import Array, kernel

DEVIATIONS = 2.0  # above chance's mean, from which credit is given
LEAST_EXPECTED = 5.0  # cases a level outside the commonest class, for χ² to hold


@kernel(inline=True)
def credit(chi_square: float, degrees: float) -> float:
    """The share of a χ² statistic that lies beyond chance."""
    by_chance = degrees + DEVIATIONS * np.sqrt(2 * degrees)
    return 1 - by_chance / chi_square if chi_square > by_chance else 0.0


@kernel(inner=True)
def credit_of_levels(n_levels: int, dispersion: float, node: NodeFacts, work: Workspace) -> float:
    """By Pearson's χ² of the tallied levels and the classes, or by their analysis of variance."""
    scored, chi_square, commonest = work.tallies[SCORED], 0.0, 0.0
    first = node.width - 1 if node.criterion.regression else 1
    for slot in range(first, node.width):
        mean = scored[slot] / scored[0]
        commonest = max(commonest, scored[0] / 2 if node.criterion.regression else scored[slot])
        variance = node.variance if node.criterion.regression else mean
        for level in range(n_levels if variance > 0 else 0):
            tally = work.level_tallies[level]
            chi_square += (tally[slot] - mean * tally[0]) ** 2 / (variance * tally[0])
    if scored[0] - commonest < LEAST_EXPECTED * dispersion * n_levels:
        return 0.0
    return credit(chi_square / dispersion, (n_levels - 1) * max(node.width - 2, 1))


def dispersion(training: Training, rows: Array, weights: Array) -> float:
    """A row that is drawn twice, or whose class weighs more, is no more evidence than before."""
    targets = training.targets[rows]
    if training.schema.is_regression:
        squares = (targets - np.average(targets, weights=weights)) ** 2
    else:
        labels = targets.astype(np.intp)
        squares = (1 - np.bincount(labels, weights)[labels] / weights.sum()) ** 2
    per_case = weights if training.counts is None else weights / training.counts[rows]
    return float(np.average(per_case, weights=weights * squares + 1e-300))
