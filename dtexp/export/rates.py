"""How the rules or lines of a model fare on real rows."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtrit

from dtexp.jit import Array
from dtexp.tree import Tree

CONFIDENCE = 0.975  # of each end of a 95 % interval


class Sample(NamedTuple):
    """Encoded rows, with targets as numbers or as positions in the schema's classes."""

    values: Array
    targets: Array
    weights: Array | None = None
    are_counts: bool = True  # else they are relative, and the rows are all the evidence there is

    def of(self, rows: Array) -> "Sample":
        weights = None if self.weights is None else self.weights[rows]
        return Sample(self.values[rows], self.targets[rows], weights, self.are_counts)


@dataclass(frozen=True)
class Rates:
    """sums[figure, node]: rows, their weight, its square, and weighted hits and their square."""

    sums: Array
    total_weight: float
    overall: Array | float | None  # the rate of hits among all rows; None for numbers
    is_weighted: bool
    are_counts: bool = True
    knows_rows: bool = True  # a weighted tree has kept only their weight

    @classmethod
    def on(cls, sample: Sample, tree: Tree, counted: Array | None) -> "Rates":
        """A hit is a row of each node's `counted` class, or else its target less the node's."""
        weights = np.ones(len(sample.targets)) if sample.weights is None else sample.weights
        sums, overall = np.zeros((5, tree.n_nodes)), None
        for rows, nodes, shares in tree.router.arrivals(sample.values):
            targets, cases = sample.targets[rows], shares * weights[rows]
            hits = targets - tree.value[nodes, 0] if counted is None else targets == counted[nodes]
            amounts = shares, cases, cases * weights[rows], cases * hits, cases * hits**2
            sums += [np.bincount(nodes, amount, tree.n_nodes) for amount in amounts]
        if counted is not None:
            by_class = np.bincount(sample.targets + 1, weights, tree.width + 1)[1:]
            overall = by_class[counted] / (weights.sum() or 1)
        return cls(sums, weights.sum(), overall, sample.weights is not None, sample.are_counts)

    @classmethod
    def of_positives(cls, sample: Sample | None, tree: Tree, positive: int) -> "Rates":
        """Without a sample, by the tree's own counts of training cases."""
        if sample is not None:
            found = cls.on(sample, tree, np.full(tree.n_nodes, positive))
            return replace(found, overall=found.sums[3].sum() / (found.total_weight or 1))
        weight, hits, is_weighted = tree.weight, tree.value[:, positive], tree.schema.is_weighted
        sums = np.array([weight, weight, weight, hits, hits])
        return cls(sums, weight[0], hits[0] / weight[0], is_weighted, knows_rows=not is_weighted)

    def figures(self, rate_name: str, centres: Array | float = 0.0) -> dict[str, Array]:
        count, weight, squared_weights, hit_sum, hit_squares = self.sums
        with np.errstate(invalid="ignore", divide="ignore"):
            evidence = weight if self.are_counts else weight**2 / squared_weights  # Kish's size
            rate, extra = hit_sum / weight, {}
            if (overall := self.overall) is None:
                spread = np.sqrt(np.maximum(hit_squares / weight - rate**2, 0) / (evidence - 1))
                rate = rate + centres
                margin = stdtrit(evidence - 1, CONFIDENCE) * spread
                low, high = rate - margin, rate + margin
            else:
                low, high = wilson_interval(rate, evidence)
                extra = {
                    "lift": rate / overall,
                    "lift_low": low / overall,
                    "lift_high": high / overall,
                }
        return {
            **({"rows": count} if self.knows_rows else {}),
            **({"weight": weight} if self.is_weighted else {}),
            "coverage": weight / self.total_weight,
            rate_name: rate,
            f"{rate_name}_low": low,
            f"{rate_name}_high": high,
        } | extra


def wilson_interval(rate: Array, count: Array) -> tuple[Array, Array]:
    pull = ndtri(CONFIDENCE) ** 2 / count
    middle, margin = rate + pull / 2, np.sqrt(pull * rate * (1 - rate) + pull**2 / 4)
    return np.clip((middle - margin) / (1 + pull), 0, 1), np.clip(
        (middle + margin) / (1 + pull), 0, 1
    )
