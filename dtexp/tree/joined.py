"""Several trees stored as one, so that a single call routes rows through them all."""

from collections.abc import Sequence

import numpy as np

from dtexp.tree import Tree
from dtexp.tree.routing import Router
from dtexp.tree.splits import SUBSET, Pools, concatenate_splits


def join(trees: Sequence[Tree]) -> Router:
    sizes = np.array([[tree.n_nodes, *map(len, tree.pools)] for tree in trees])
    roots, levels, edges, first_surrogates = (np.cumsum(sizes, axis=0) - sizes).T
    splits = concatenate_splits([tree.splits for tree in trees])
    surrogates = concatenate_splits([tree.pools.surrogates for tree in trees])
    splits["first_child"] += np.repeat(roots, sizes[:, 0]).astype(np.int32)
    if sizes[:, 1:].any():
        splits["first_surrogate"] += np.repeat(first_surrogates, sizes[:, 0]).astype(np.int32)
        for tests, counts in ((splits, sizes[:, 0]), (surrogates, sizes[:, 3])):
            offsets = np.where(
                tests["kind"] == SUBSET, np.repeat(levels, counts), np.repeat(edges, counts)
            )
            tests["start"] += offsets.astype(np.int32)
            tests["stop"] += offsets.astype(np.int32)
    pools = Pools(
        np.concatenate([tree.pools.levels for tree in trees]),
        np.concatenate([tree.pools.edges for tree in trees]),
        surrogates,
    )
    return Router(
        splits, pools, np.concatenate([tree.branch_weight for tree in trees]), roots.copy()
    )
