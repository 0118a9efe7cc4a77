"""Trees of one path: a rule's conditions, or the lines of a scorecard's column."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dtexp.tree import Schema, Tree
from dtexp.tree.splits import SPLIT, SUBSET, THRESHOLD, Pools


class Link(NamedTuple):
    """A split in two, of which the branch `onward` leads to the next."""

    feature: int
    threshold: float
    sides: tuple[int, ...]  # for a subset: 2 × level + branch, ascending
    gap_branch: int
    onward: int


def chain(schema: Schema, links: Sequence[Link]) -> Tree:
    """With no counts. Link k's children are nodes 2k + 1 and 2k + 2, and `end_of` is the last."""
    n_nodes, node, levels = 2 * len(links) + 1, 0, list[int]()
    splits = np.zeros(n_nodes, SPLIT)
    for at, link in enumerate(links):
        kind, ends = (
            (SUBSET, (len(levels), len(levels) + len(link.sides)))
            if link.sides
            else (THRESHOLD, (0, 0))
        )
        splits[node] = (
            link.threshold,
            kind,
            link.feature,
            2 * at + 1,
            2,
            link.gap_branch,
            *ends,
            0,
            0,
            0,
        )
        node, levels = 2 * at + 1 + link.onward, [*levels, *link.sides]
    pools = Pools(np.array(levels, np.int32), np.empty(0), np.empty(0, SPLIT))
    tallies = np.zeros((n_nodes, len(schema.classes or [0])))
    return Tree(schema, splits, pools, np.zeros(n_nodes), tallies, np.zeros(n_nodes))


def end_of(links: Sequence[Link]) -> int:
    return 2 * len(links) - 1 + links[-1].onward if links else 0
