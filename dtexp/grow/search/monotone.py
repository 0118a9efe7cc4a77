"""Keeping a tree monotone as it grows.

A cut on a monotone column must go its way, and no node below it may cross the middle of its two
means. Splits that would are passed over, so the estimates stay the nodes' true means.
"""

import numpy as np

from dtexp.grow.search.workspace import NodeFacts
from dtexp.jit import Array, Record, kernel


@kernel(inline=True)
def is_bounded(node: NodeFacts) -> bool:
    return node.fall < np.inf or node.rise < np.inf


@kernel(inline=True)
def direction_of(demand: Record, low: int, high: int) -> int:
    """Of a cut between two codes. One that only parts off gaps or special codes has none."""
    return demand.direction * (low >= demand.first and high <= demand.last)


@kernel(inline=True)
def stays_within(weight: float, target_sum: float, scored: Array, node: NodeFacts) -> bool:
    """Of one branch. Gaps that are not scored join it in proportion, and dilute its change."""
    change = target_sum * scored[0] / weight - scored[-1]
    return -node.fall <= change <= node.rise


@kernel(inline=True)
def may_part(
    weight: float, target_sum: float, scored: Array, direction: int, node: NodeFacts
) -> bool:
    """Whether those cases may go left, and the other scored ones right."""
    if direction * (target_sum * scored[0] - scored[-1] * weight) > 0:
        return False
    return not is_bounded(node) or (
        stays_within(weight, target_sum, scored, node)
        and stays_within(scored[0] - weight, scored[-1] - target_sum, scored, node)
    )
