"""A readable model as a table. A tree has a rule for each leaf."""

import heapq
from collections.abc import Container, Iterable

import numpy as np
import pandas as pd

from dtexp.errors import printable
from dtexp.export.paths import Gate, rule_text, ways_to_leaves
from dtexp.export.points import points_table
from dtexp.export.rates import Rates, Sample
from dtexp.export.rule_list import rule_list_table
from dtexp.language import tr
from dtexp.model import Model
from dtexp.tree import Tree

MOST_RULES, MOST_CHARACTERS = 50_000, 50_000_000


def rules_table(
    model: Model, samples: dict[str, Sample], whole: Container[str] = ()
) -> pd.DataFrame:
    """Figures follow the samples' weights and no class's; a row with a gap may count in parts.

    A rate is of the positive class or, without one, of the class that the rule predicts.
    """
    model.require_readable("A table of rules")
    if not model.is_one_tree:
        table = points_table if model.combination.kind == "points" else rule_list_table
        return table(model, {**samples} or {"train": None}, whole)
    tree, positive = model.tree, model.decision.positive
    rows = _largest_rules(tree, whole)
    leaves = np.array([row[0] for row in rows], np.intp)
    columns = {"leaf": leaves, "rule": [row[1] for row in rows], "gaps": [row[2] for row in rows]}
    if tree.schema.classes is None:
        columns["prediction"], counted = tree.estimate[leaves, 0], None
    else:
        labels = model.node_labels
        counted = labels if positive is None else np.full(tree.n_nodes, positive)
        columns["prediction"] = [tree.schema.classes[label] for label in labels[leaves]]
        name = "probability" if positive is None else f"p_{tree.schema.classes[positive]}"
        columns[name] = tree.estimates_of(counted)[leaves]
    for part, sample in samples.items():
        rate = "mean" if counted is None else "precision" if positive is None else "positive_rate"
        figures = Rates.on(sample, tree, counted).figures(
            rate, tree.value[:, 0] if counted is None else 0.0
        )
        columns |= {f"{part}_{name}": each[leaves] for name, each in figures.items()}
    return pd.DataFrame(columns)


def reworded(table: pd.DataFrame, model: Model, whole: Container[str] = ()) -> pd.DataFrame:
    """The model's table of rules with its words anew, in the present language."""
    fresh = rules_table(model, {}, whole)
    words = ["rule", "gaps"] if model.is_one_tree else ["column", "range", "conditions"]
    words.append("prediction")
    if model.is_one_tree:
        fresh = fresh.set_index("leaf").reindex(table["leaf"]).set_axis(table.index)
    return table.assign(**{name: fresh[name] for name in words if name in fresh})


def left_out_notice(model: Model, n_rules: int) -> list[str]:
    n_others = (model.n_leaves - n_rules) * model.is_one_tree
    return [
        tr(
            "The rules are the {shown:,} largest; {others:,} are left out.",
            shown=n_rules,
            others=n_others,
        )
    ] * (n_others > 0)


def _largest_rules(tree: Tree, whole: Container[str]) -> list[tuple[int, str, str]]:
    """Leaves with their rule and their route of gaps, depth first, as many as the limits allow."""
    kept: list[tuple[float, int, tuple[int, str, str]]] = []  # a heap, the next to go on top
    n_characters, bar = 0, -1.0
    for order, path in enumerate(ways_to_leaves(tree)):
        if tree.weight[path.node] <= bar:
            continue
        rule = (
            path.node,
            rule_text(path.gates.values(), None, whole),
            _gaps_text(path.gates.values()),
        )
        heapq.heappush(kept, (tree.weight[path.node], -order, rule))
        n_characters += len(rule[1]) + len(rule[2])
        while len(kept) > MOST_RULES or (n_characters > MOST_CHARACTERS and len(kept) > 1):
            bar, _, dropped = heapq.heappop(kept)
            n_characters -= len(dropped[1]) + len(dropped[2])
    return [rule for *_, rule in sorted(kept, key=lambda entry: -entry[1])]


def _gaps_text(gates: Iterable[Gate]) -> str:
    def route(gate: Gate) -> str:
        if gate.has_surrogates:
            return tr("by surrogate")
        return (
            tr("here")
            if gate.gap == 1
            else tr("{share:.3g} of the row comes here", share=gate.gap)
            if gate.gap
            else tr("elsewhere")
        )

    by_column: dict[str, Gate] = {}
    for gate in gates:
        earlier = by_column.get(gate.feature.name)
        by_column[gate.feature.name] = earlier.then(gate) if earlier else gate
    return printable("; ".join(f"{name}: {route(gate)}" for name, gate in by_column.items()))
