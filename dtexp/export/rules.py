"""A tree as rules, one a leaf, with how each fares on real rows."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from dtexp.errors import printable
from dtexp.export.paths import Gate, paths
from dtexp.jit import Array
from dtexp.tree import Tree
from dtexp.tree.tree import decide

CONFIDENCE = 0.975  # of each end of a 95 % interval
MOST_RULES = 50_000


class Sample(NamedTuple):
    """Encoded rows, with targets as numbers or as positions in the schema's classes."""

    values: Array
    targets: Array


def rules_table(
    tree: Tree, costs: Array | None, positive: int | None, samples: dict[str, Sample]
) -> pd.DataFrame:
    """Counts are of rows, whatever they weighed in training; a row with a gap may count in parts.

    A rate is of the positive class or, without one, of the class that the rule predicts.
    """
    leaves = np.flatnonzero(tree.is_leaf)
    least = np.sort(tree.weight[leaves])[-MOST_RULES - 1] if len(leaves) > MOST_RULES else -1
    rows = [
        (path.node, rule_text(path.gates.values()), _gaps_text(path.gates.values()))
        for path in paths(tree, exact=False)
        if tree.weight[path.node] > least
    ]
    leaves = np.array([row[0] for row in rows], np.intp)
    columns = {"leaf": leaves, "rule": [row[1] for row in rows], "gaps": [row[2] for row in rows]}
    if tree.schema.classes is None:
        columns["prediction"], counted = tree.estimate[leaves, 0], None
    else:
        labels = decide(tree.estimate, costs)
        counted = labels if positive is None else np.full(tree.n_nodes, positive)
        columns["prediction"] = [tree.schema.classes[label] for label in labels[leaves]]
        name = "probability" if positive is None else f"p_{tree.schema.classes[positive]}"
        columns[name] = tree.estimate[leaves, counted[leaves]]
    for part, sample in samples.items():
        rate = "mean" if counted is None else "precision" if positive is None else "positive_rate"
        columns |= {
            f"{part}_{name}": each[leaves]
            for name, each in _figures(tree, sample, counted, rate).items()
        }
    return pd.DataFrame(columns)


def rule_text(gates: Iterable[Gate]) -> str:
    parts = [gate.condition().text() for gate in gates]
    return (
        " and ".join(
            f"({part})" if part.endswith(" or missing") and len(parts) > 1 else part
            for part in parts
        )
        or "all rows"
    )


def _gaps_text(gates: Iterable[Gate]) -> str:
    def route(gate: Gate) -> str:
        if gate.has_surrogates:
            return "by surrogate"
        return (
            "here"
            if gate.gap == 1
            else f"{gate.gap:.3g} of the row comes here"
            if gate.gap
            else "elsewhere"
        )

    return printable("; ".join(f"{gate.feature.name}: {route(gate)}" for gate in gates))


def _figures(tree: Tree, sample: Sample, counted: Array | None, rate_name: str) -> dict[str, Array]:
    sums, n_rows = np.zeros((3, tree.n_nodes)), len(sample.targets)
    for rows, nodes, shares in tree.router.arrivals(
        sample.values, np.arange(n_rows, dtype=np.uint32)
    ):
        targets = sample.targets[rows]
        hits = targets - tree.value[nodes, 0] if counted is None else targets == counted[nodes]
        sums += [np.bincount(nodes, shares * hits**power, tree.n_nodes) for power in range(3)]
    count = sums[0]
    with np.errstate(invalid="ignore", divide="ignore"):
        rate, extra = sums[1] / count, {}
        if counted is None:
            spread = np.sqrt(np.maximum(sums[2] / count - rate**2, 0) / (count - 1))
            rate = middle = rate + tree.value[:, 0]
            margin = stdtrit(count - 1, CONFIDENCE) * spread
            low, high = middle - margin, middle + margin
        else:
            low, high = wilson_interval(rate, count)
            overall = (
                np.bincount(sample.targets + 1, minlength=tree.value.shape[1] + 1)[1:] / n_rows
            )[counted]
            extra = {"lift": rate / overall, "lift_low": low / overall, "lift_high": high / overall}
    return {
        "rows": count,
        "coverage": count / n_rows,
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
