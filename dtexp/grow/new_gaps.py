"""Gaps that training hardly met say nothing about a row, so it is shared among the branches."""

from dtexp.jit import Array, kernel
from dtexp.tree import Tree
from dtexp.tree.splits import ANY_VALUE, SPREAD, SUBSET


def share_new_gaps(tree: Tree) -> None:
    """In place, before the tree routes a row. Levels absent from a node still go whole."""
    _share(tree.splits, tree.pools.levels, tree.schema.knows_gaps)


@kernel
def _share(splits: Array, levels: Array, knows_gaps: Array) -> None:
    for node in range(len(splits)):
        split = splits[node]
        if split.n_children == 0 or knows_gaps[split.feature]:
            continue
        parts_gaps_alone = split.threshold == ANY_VALUE
        if split.kind == SUBSET:
            parts_gaps_alone = True
            for entry in levels[split.start : split.stop]:
                parts_gaps_alone &= entry & 1 != split.gap_branch
        if not parts_gaps_alone:
            split.usual, split.gap_branch = 1 + split.gap_branch, SPREAD
