"""The real rows that reach each node of a pruning sequence, counted as rules.csv counts them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from dtexp.export.rates import Rates, Sample
from dtexp.jit import Array
from dtexp.model import Model
from dtexp.tree import Tree
from dtexp.tree.counts import ClassCounts
from dtexp.tree.routing import Arrivals
from dtexp.tree.splits import CODE_EDGE

N_BARS, TAIL = 24, 0.005  # of a histogram; the share of rows that each end bar may gather
NODES_A_BLOCK = 500


class Histogram(NamedTuple):
    """A bar holds low < x ≤ high, and the first cut is an edge."""

    edges: Array
    cuts: list[float]
    weights: Array  # [class, bar], or one row for a regression
    means: Array | None  # of a regression's target
    n_without: float  # cases with a gap or a special code


@dataclass(frozen=True)
class Traffic:
    """Of one sample. Nodes are those of `model.pruned.steps.nodes`."""

    model: Model
    sample: Sample

    @cached_property
    def _arrivals(self) -> Arrivals:
        steps, rows = self.model.pruned.steps, np.arange(len(self.sample.targets), dtype=np.uint32)
        return steps.nodes.router.arrivals_with_stand_ins(self.sample.values, rows, steps.stand_in)

    @cached_property
    def _weights(self) -> Array:
        weights = self.sample.weights
        return (
            np.ones(len(self._arrivals.rows)) if weights is None else weights[self._arrivals.rows]
        )

    @cached_property
    def _cases(self) -> Array:
        return self._weights * self._arrivals.shares

    @cached_property
    def _targets(self) -> Array:
        return self.sample.targets[self._arrivals.rows]

    def _counts(self, amounts: Array, labels: Array | int = 0) -> ClassCounts:
        splits = self.model.pruned.steps.nodes.splits
        return ClassCounts.of(splits, self._arrivals.nodes, labels, amounts)

    def class_weights(self, nodes: Array, groups: Array) -> Array:
        """weights[node, group], where `groups` has each class's."""
        counts = self._counts(self._cases * (self._targets >= 0), groups[self._targets])
        return counts.rows(nodes, int(groups.max()) + 1)

    def figures(self, nodes: Array, counted: Array | None) -> dict[str, Array]:
        """As a rule's, with a "rate": of each node's `counted` class, or else the mean target."""
        sample, cases, centre = self.sample, self._cases, self.model.tree.value[0, 0]
        weights = np.ones(len(sample.targets)) if sample.weights is None else sample.weights
        sizes = [self._counts(self._arrivals.shares).totals()[nodes]] * 3
        if sample.weights is not None:
            sizes[1:] = (
                self._counts(own).totals()[nodes] for own in (cases, cases * self._weights)
            )
        if counted is None:
            errors, overall = self._targets - centre, None
            hits = [self._counts(cases * errors**power).totals()[nodes] for power in (1, 2)]
        else:
            width, centre = self.model.tree.width + 1, 0.0
            by_class = self._counts(cases, self._targets % width)  # an unknown class comes last
            blocks = np.array_split(np.arange(len(nodes)), 1 + len(nodes) // NODES_A_BLOCK)
            found = [
                by_class.rows(nodes[own], width)[np.arange(len(own)), counted[own]]
                for own in blocks
            ]
            hits = [np.concatenate(found)] * 2
            overall = np.bincount(sample.targets % width, weights, width)[counted] / (
                weights.sum() or 1
            )
        is_weighted = sample.weights is not None
        rates = Rates(
            np.array([*sizes, *hits]), weights.sum(), overall, is_weighted, sample.are_counts
        )
        return rates.figures("rate", centre)

    def histogram(
        self, node: int, feature: int, cuts: Sequence[float], groups: Array | None
    ) -> Histogram | None:
        """Of a column of numbers among the node's rows, unless few of those have one."""
        nodes = self.model.pruned.steps.nodes
        is_here = nodes.within(node)[self._arrivals.nodes]
        cells = self.sample.values[self._arrivals.rows[is_here], feature]
        is_known = np.abs(cells) < CODE_EDGE
        if is_known.sum() < 2 or not abs(cuts[0]) < CODE_EDGE:
            return None
        cases, targets = self._cases[is_here], self._targets[is_here][is_known]
        cells, n_without, cases = cells[is_known], cases[~is_known].sum(), cases[is_known]
        is_whole = not (cells % 1).any()
        cuts = [math.floor(cut) + 0.5 if is_whole else cut for cut in cuts]
        edges = _edges(cells, cuts[0], is_whole)
        cuts = [cut for cut in cuts if edges[0] <= cut <= edges[-1]]
        bars, n_bars = np.searchsorted(edges[1:-1], cells), len(edges) - 1
        if groups is not None:
            n_groups = int(groups.max()) + 1
            weights = np.bincount(groups[targets] * n_bars + bars, cases, n_groups * n_bars)
            return Histogram(edges, cuts, weights.reshape(n_groups, n_bars), None, n_without)
        weights = np.bincount(bars, cases, n_bars)
        means = np.bincount(bars, cases * targets, n_bars) / np.where(weights > 0, weights, np.nan)
        return Histogram(edges, cuts, weights[None], means, n_without)


def _edges(cells: Array, cut: float, is_whole: bool) -> Array:
    """Evenly apart. Whole numbers get the same number of values in each bar."""
    ordered = np.sort(cells)
    tail = int(TAIL * len(cells))
    low, high = min(ordered[tail], cut), max(ordered[-1 - tail], cut)
    width = (high - low) / N_BARS or 1.0
    width = math.ceil(width) if is_whole else width
    n_below, n_above = math.floor((cut - low) / width) + 1, math.ceil((high - cut) / width)
    return cut + width * np.arange(-max(n_below, 1), max(n_above, 1) + 1)


def node_sums(tree: Tree, rules: pd.DataFrame) -> dict[str, Array]:
    """The rows and rates of every node, from a table of all its leaves' rules."""
    figures: dict[str, Array] = {}

    def summed(amounts: "pd.Series") -> Array:
        return tree.sum_subtrees(np.bincount(rules["leaf"], amounts.fillna(0), tree.n_nodes))

    for part in ("train", "test") if len(rules) == tree.n_leaves else ():
        sizes = [key for key in (f"{part}_rows", f"{part}_weight") if key in rules]
        figures |= {key: summed(rules[key]) for key in sizes}
        for key in {f"{part}_positive_rate", f"{part}_mean"} & set(rules):
            cases = figures[sizes[-1]]
            figures[key] = summed(rules[key] * rules[sizes[-1]]) / np.where(
                cases > 0, cases, np.nan
            )
    return figures
