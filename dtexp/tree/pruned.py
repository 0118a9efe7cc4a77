"""What every pruner returns: a sequence of ever smaller trees, and which one it chose."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from dtexp.errors import DtexpError
from dtexp.jit import Array, kernel
from dtexp.tree import Tree
from dtexp.tree.splits import concatenate_splits

NEVER = 2**31 - 1  # the step of a change that does not happen


@dataclass(frozen=True, eq=False)
class Steps:
    """Every tree of a sequence in one set of nodes.

    At step cut_at[node] a node becomes a leaf or, where stand_in[node] is another node, gives
    way to that one. Stand-ins are raised subtrees, stored after the grown tree's nodes.
    """

    nodes: Tree
    cut_at: Array
    stand_in: Array

    @classmethod
    def of_cuts(cls, tree: Tree, cut_at: Array) -> "Steps":
        return cls(tree, cut_at.astype(np.int64), np.arange(tree.n_nodes))

    @classmethod
    def of_subtrees(cls, tree: Tree, ends: Sequence[Array]) -> "Steps":
        """Each of `ends` marks a subtree's leaves. One that its forerunner lacks is stored anew."""
        kept, splits, cut_at, roots = list[Array](), list[Array](), list[Array](), list[int]()
        is_split = np.zeros(tree.n_nodes, bool)
        for step, to_leaf in enumerate(ends):
            was_split, is_split = is_split, ~(to_leaf | tree.is_leaf | tree.below(to_leaf))
            if step and not (is_split & ~was_split).any():
                cut_at[-1][(to_leaf & was_split)[kept[-1]]] = step
                continue
            if step:
                cut_at[-1][0] = step
            roots.append(sum(map(len, kept)))
            kept.append(tree.remaining(to_leaf))
            splits.append(tree.collapse(to_leaf).splits)
            splits[-1]["first_child"] += roots[-1] * (splits[-1]["n_children"] > 0)
            cut_at.append(np.full(len(kept[-1]), NEVER))
        nodes = tree.of_nodes(np.concatenate(kept), concatenate_splits(splits))
        stand_in = np.arange(nodes.n_nodes)
        stand_in[roots[:-1]] = roots[1:]
        return cls(nodes, np.concatenate(cut_at), stand_in)

    @cached_property
    def count(self) -> int:
        return int(self.cut_at.max(initial=0, where=self.cut_at != NEVER)) + 1

    @cached_property
    def n_leaves(self) -> Array:
        return np.rint(self.total(np.ones(self.nodes.n_nodes))).astype(np.int64)

    def tree(self, step: int) -> Tree:
        return self.nodes.collapse(*self._changes(step))

    def nodes_at(self, step: int) -> Array:
        """For each node of that step's tree, its place among `nodes`."""
        return self.nodes.remaining(*self._changes(step))

    def _changes(self, step: int) -> tuple[Array, Array]:
        if not -self.count <= step < self.count:
            raise DtexpError(
                f"There is no step {step}: the sequence runs from 0 to {self.count - 1}."
            )
        changed, own = self.cut_at <= step % self.count, np.arange(self.nodes.n_nodes)
        stand_in = np.where(changed, self.stand_in, own)
        return changed & (stand_in == own), stand_in

    def total(self, at_leaf: Array, at_split: Array | None = None) -> Array:
        """For each step, the sum of an amount over its leaves, and of another over its splits.

        An amount may be a number or an array for each node.
        """
        born, leaf_from, gone = self._lifetimes
        changes = np.zeros((self.count, *at_leaf.shape[1:]))
        for amount, start, stop in ((at_leaf, leaf_from, gone), (at_split, born, leaf_from)):
            if amount is not None:
                by_node = np.ascontiguousarray(amount, np.float64).reshape(len(born), -1)
                _note_changes(by_node, start, stop, changes.reshape(self.count, -1))
        return np.cumsum(changes, axis=0)

    @cached_property
    def _lifetimes(self) -> Array:
        lifetimes = np.zeros((3, self.nodes.n_nodes), np.int64)
        lifetimes[2, 0] = NEVER
        _trace_lifetimes(self.nodes.splits, self.cut_at, self.stand_in, lifetimes)
        return lifetimes


@kernel
def _note_changes(amounts: Array, start: Array, stop: Array, changes: Array) -> None:
    """A node's amounts count from its `start` step up to, but not at, its `stop`."""
    for node in range(len(amounts)):
        for column in range(amounts.shape[1] if start[node] < stop[node] else 0):
            changes[start[node], column] += amounts[node, column]
            if stop[node] < len(changes):
                changes[stop[node], column] -= amounts[node, column]


@kernel
def _trace_lifetimes(splits: Array, cut_at: Array, stand_in: Array, lifetimes: Array) -> None:
    """For each node, the steps at which it enters the tree, turns into a leaf, and leaves."""
    born, leaf_from, gone = lifetimes[0], lifetimes[1], lifetimes[2]
    for node in range(len(splits)):
        split = splits[node]
        leaf_from[node] = min(cut_at[node], gone[node]) if split.n_children else born[node]
        if stand_in[node] != node:
            born[stand_in[node]], gone[stand_in[node]] = cut_at[node], gone[node]
            gone[node] = leaf_from[node]
        for child in range(split.first_child, split.first_child + split.n_children):
            born[child], gone[child] = born[node], leaf_from[node]


@dataclass(frozen=True, eq=False)
class Pruned:
    """`columns` has the method's own figures by step, `working` its figures by decision."""

    steps: Steps
    chosen: int
    columns: dict[str, Array] = field(default_factory=dict)
    working: dict[str, Array] = field(default_factory=dict)

    @classmethod
    def by_cuts(
        cls,
        tree: Tree,
        cut: Array,
        *,
        top_down: bool = False,
        estimated_errors: Array | None = None,
        stranded_errors: Array | None = None,
        total_weight: float | None = None,
        **figures: Array,
    ) -> "Pruned":
        """The sequence that makes the marked nodes leaves, one a step, and ends in the result.

        `estimated_errors` is what each node would cost as a leaf, and `stranded_errors` what
        the rows that stop at it cost otherwise; both are shown per `total_weight` cases.
        Each of `figures` has a number for every node, for the worked solution.
        """
        examined = np.flatnonzero(~tree.is_leaf & ~(top_down & tree.below(cut)))
        examined = examined if top_down else examined[::-1]
        order = examined[cut[examined]]
        cut_at = np.full(tree.n_nodes, NEVER)
        cut_at[order] = np.arange(1, len(order) + 1)
        steps = Steps.of_cuts(tree, cut_at)
        columns = {"node": np.append(-1, order)}
        if estimated_errors is not None:
            totals = steps.total(estimated_errors, stranded_errors)
            columns["estimated_error"] = np.maximum(totals, 0) / (total_weight or tree.weight[0])
        working = {"node": examined, **{name: figure[examined] for name, figure in figures.items()}}
        working["verdict"] = np.where(cut[examined], "prune", "keep")
        return cls(steps, len(order), columns, working)

    def keeping_root(self) -> "Pruned":
        """The step that made the root a leaf makes leaves of its children instead."""
        cut_at, step = self.steps.cut_at.copy(), self.steps.cut_at[0]
        if step == NEVER:
            return self
        children = self.steps.nodes.children(0)
        cut_at[0], cut_at[children] = NEVER, np.minimum(cut_at[children], step)
        steps, working = replace(self.steps, cut_at=cut_at), dict(self.working)
        # The step is gone if the children were leaves already, and its estimates were the root's.
        columns = {name: figures[: steps.count] for name, figures in self.columns.items()}
        for name in columns.keys() & {"estimated_error", "standard_error"}:
            columns[name] = np.where(np.arange(steps.count) < step, columns[name], np.nan)
        if {"node", "verdict"} <= working.keys():
            is_root = working["node"] == 0
            working["verdict"] = np.where(is_root, "keep, as first_split", working["verdict"])
        return Pruned(steps, min(self.chosen, steps.count - 1), columns, working)

    def with_nodes(self, nodes: Tree) -> "Pruned":
        """The same sequence, over nodes that carry other figures."""
        return replace(self, steps=replace(self.steps, nodes=nodes))

    @cached_property
    def tree(self) -> Tree:
        return self.steps.tree(self.chosen)

    @property
    def n_leaves_unpruned(self) -> int:
        nodes = self.steps.nodes
        return int(nodes.is_leaf[nodes.remaining(np.zeros(nodes.n_nodes, bool))].sum())

    @property
    def decisions(self) -> pd.DataFrame:
        """One row for each decision, in the order taken: the node, its numbers, the verdict."""
        return pd.DataFrame(self.working)
