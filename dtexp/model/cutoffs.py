"""Cut-offs on the positive class's probability: which ones differ, and what they flag."""

from typing import NamedTuple

import numpy as np

from dtexp.jit import Array
from dtexp.tree.tree import CLASS_TIE

APART = 4 * CLASS_TIE  # probabilities that every scorer can part
NONE = 2.0  # a cut-off that no probability reaches


class Ladder(NamedTuple):
    """Rows from the highest probability down, in rungs that no cut-off can part."""

    lowest: Array  # each rung's least probability
    below: Array  # the next rung's greatest
    shares: Array  # of the weight, down to and with each rung

    @classmethod
    def of(cls, probabilities: Array, weights: Array) -> "Ladder":
        counted = weights > 0
        negated, places = np.unique(-probabilities[counted], return_inverse=True)
        so_far, below = (
            np.cumsum(np.bincount(places, weights[counted])),
            np.append(-negated[1:], -1),
        )
        ends = -negated - below > APART
        return cls(-negated[ends], below[ends], so_far[ends] / so_far[-1])

    def cutoffs(self, rungs: Array) -> Array:
        """For each rung, the shortest decimal that flags the rows down to it."""
        lowest, below = self.lowest[rungs], self.below[rungs]
        found = lowest
        for digits in range(12, 0, -1):
            short = np.floor(lowest * 10**digits) / 10**digits
            found = np.where((below + APART / 2 < short) & (short <= lowest), short, found)
        return found

    def cutoff_for(self, share: float) -> float:
        """The one that flags the nearest share; of two as near, the smaller."""
        n_rungs = int(np.argmin(np.abs(np.append(0, self.shares) - share).round(12)))
        return float(self.cutoffs(np.array([n_rungs - 1]))[0]) if n_rungs else NONE


def flagged_totals(probabilities: Array, amounts: Array, cutoffs: Array) -> Array:
    """totals[kind, cutoff] of amounts[kind, row], over the rows that a `Decision` would flag."""
    order = np.argsort(-probabilities, kind="stable")
    n_flagged = np.searchsorted(-probabilities[order], CLASS_TIE - cutoffs, "right")
    return np.array([np.append(0, np.cumsum(each[order]))[n_flagged] for each in amounts])
