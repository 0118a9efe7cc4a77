"""An output as a sum of products, which is the form that Shapley values are worked out from.

Each factor is a branch of a split. Where its column is known, it is the part of the row that takes
the branch; where not, it is the branch's share of the training cases.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dtexp.jit import Array, record
from dtexp.tree import Tree
from dtexp.tree.joined import join
from dtexp.tree.splits import MULTIWAY, STOP, Pools

FACTOR = record(
    depth=np.int32,  # from 1; it multiplies the last factor before it that is one less deep
    node=np.int32,
    branch=np.int32,
    column=np.int32,
    share=np.float64,
    value=np.float64,  # the coefficient of the product that ends here
)


class Terms(NamedTuple):
    """Products with a common start share its factors, which lie in depth-first order."""

    factors: Array
    splits: Array
    pools: Pools
    mean: float  # the sum when no column is known

    @classmethod
    def of_tree(cls, tree: Tree, outputs: Array) -> "Terms":
        """`outputs` has a number for each node. A branch's term is the change that it makes."""
        splits, parents, shares = tree.splits, tree.parents, _shares(tree)
        may_stop = (splits["kind"] == MULTIWAY) | (splits["gap_branch"] == STOP)
        may_stop |= tree.sum_children(shares) == 0
        # Where no row stops, a node may take a leaf's output, and that leaf then needs no term.
        outputs, leaves = outputs.copy(), np.flatnonzero(tree.is_leaf & ~may_stop[parents])
        outputs[parents[leaves]] = outputs[leaves]
        changes, first_children = outputs - outputs[parents], splits["first_child"][parents]
        is_kept = tree.sum_subtrees(changes != 0) > 0
        sizes = tree.sum_subtrees(is_kept)
        before = np.cumsum(sizes) - sizes
        places = tree.sum_paths(1 + before - before[first_children])  # depth first
        nodes = 1 + np.flatnonzero(is_kept[1:])
        nodes = nodes[np.argsort(places[nodes])]
        factors = _factors(tree, nodes, shares)
        factors["value"] = changes[nodes]
        with np.errstate(divide="ignore"):
            reach = np.exp(tree.sum_paths(np.log(shares)))
        return cls(factors, splits, tree.pools, float(outputs[0] + reach @ changes))

    @classmethod
    def of_rules(cls, rules: Sequence[Tree], outputs: Array) -> "Terms":
        """The output of the first rule that fires; the last always does.

        If a rule fires in the part f, the list from it on gives f × its own + (1 − f) × the rest.
        Multiplied out, that has a product for each set of rules.
        """
        router, factors, mean = join(rules), np.zeros(0, FACTOR), outputs[-1]
        for at in reversed(range(len(rules) - 1)):
            rule, following = rules[at], factors.copy()
            assert rule.marks is not None
            own = _factors(rule, np.flatnonzero(rule.sum_subtrees(rule.marks))[1:], _shares(rule))
            own["node"] += router.roots[at]
            own["value"][-1] = outputs[at] - outputs[-1]
            following["depth"] += len(own)
            following["value"] *= -1
            factors = np.concatenate([own, following, factors], dtype=FACTOR)
            mean += own["share"].prod() * (outputs[at] - mean)
        return cls(factors, router.splits, router.pools, float(mean))


def _shares(tree: Tree) -> Array:
    """Each node's share of its parent's cases, as a row with a gap is divided."""
    totals = tree.sum_children(tree.branch_weight)[tree.parents]
    shares = tree.branch_weight / np.where(totals > 0, totals, 1)
    shares[0] = 1
    return shares


def _factors(tree: Tree, nodes: Array, shares: Array) -> Array:
    """Of the branches into those nodes."""
    factors, parents = np.zeros(len(nodes), FACTOR), tree.parents[nodes]
    factors["depth"], factors["node"], factors["share"] = tree.depths[nodes], parents, shares[nodes]
    factors["branch"] = nodes - tree.splits["first_child"][parents]
    factors["column"] = tree.schema.sources[tree.splits["feature"][parents]]
    return factors
