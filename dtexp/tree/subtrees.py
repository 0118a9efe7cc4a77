"""The best subtree of each size, where a tree costs the sum of its leaves."""

from dataclasses import dataclass

import numpy as np

from dtexp.jit import Array, kernel
from dtexp.tree import Tree


@dataclass(frozen=True)
class Subtrees:
    """costs[node, k] is the least of the node's subtrees of k leaves, and infinite without one."""

    tree: Tree
    costs: Array
    # For each child, the leaves that it takes when it and its elder siblings have k together.
    taken: Array

    @classmethod
    def of(cls, tree: Tree, as_leaf: Array, most_leaves: int) -> "Subtrees":
        """A node that costs infinity as a leaf is none."""
        width = min(most_leaves, tree.n_leaves) + 1
        costs, taken = (
            np.full((tree.n_nodes, width), np.inf),
            np.zeros((tree.n_nodes, width), np.int32),
        )
        sizes = np.minimum(tree.sum_leaves(1).astype(np.int64), width - 1)
        _back_up(tree.splits, np.ascontiguousarray(as_leaf), sizes, costs, taken)
        return cls(tree, costs, taken)

    def smallest_best(self, penalty: float) -> int:
        """The size that costs least, when each leaf costs so much more."""
        return max(int(np.argmin(self.costs[0] + penalty * np.arange(self.costs.shape[1]))), 1)

    def leaves(self, size: int) -> Array:
        """Which nodes end the best subtree of that size."""
        to_leaf, pending = np.zeros(self.tree.n_nodes, bool), [(0, size)]
        for node, count in pending:
            to_leaf[node] = count == 1
            for child in reversed(self.tree.children(node)) if count > 1 else ():
                pending.append((child, int(self.taken[child, count])))
                count -= pending[-1][1]
        return to_leaf


@kernel
def _back_up(splits: Array, as_leaf: Array, sizes: Array, costs: Array, taken: Array) -> None:
    for node in range(len(splits) - 1, -1, -1):
        split, own = splits[node], costs[node]
        own[0], n_so_far = 0.0, 0
        for child in range(split.first_child, split.first_child + split.n_children):
            # Invariant: own[k] is the least cost of k leaves among the elder siblings.
            for total in range(min(n_so_far + sizes[child], sizes[node]), -1, -1):
                least = np.inf
                for count in range(max(total - n_so_far, 1), min(sizes[child], total) + 1):
                    if own[total - count] + costs[child, count] < least:
                        least, taken[child, total] = own[total - count] + costs[child, count], count
                own[total] = least
            n_so_far += sizes[child]
        own[0], own[1] = np.inf, as_leaf[node]
