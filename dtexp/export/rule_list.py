"""A rule list's table: what each rule decides, and what the list has caught by then."""

from collections.abc import Container, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from dtexp.export.paths import firing_way, rule_text
from dtexp.export.rates import Rates, Sample
from dtexp.jit import Array
from dtexp.language import tr
from dtexp.model import Model
from dtexp.tree import Tree


def rule_words(rule: Tree, most_levels: int | None = None, whole: Container[str] = ()) -> str:
    gates = firing_way(rule).gates
    return rule_text(gates.values(), most_levels, whole) if gates else tr("all other rows")


def rule_list_table(
    model: Model, samples: Mapping[str, Sample | None], whole: Container[str]
) -> pd.DataFrame:
    """A rule's own figures are of the rows that no earlier rule took."""
    classes, positive = model.schema.classes or (), model.decision.positive or 0
    ways = list(map(firing_way, model.trees))
    estimates = np.array([tree.estimate[0] for tree in model.trees])
    columns = {
        "rule": np.arange(1, len(ways) + 1),
        "conditions": [rule_words(tree, None, whole) for tree in model.trees],
        "prediction": [classes[label] for label in model.decision.choose(estimates)],
        f"p_{classes[positive]}": estimates[:, positive],
    }
    for part, sample in samples.items():
        reaching = [sample] * len(ways)
        if sample is not None:
            numbers = model.tags(sample.values)
            reaching = [sample.of(numbers > at) for at in range(len(ways))]
        found = [
            Rates.of_positives(*pair, positive) for pair in zip(reaching, model.trees, strict=True)
        ]
        sums = np.column_stack(
            [each.sums[:, way.node] for each, way in zip(found, ways, strict=True)]
        )
        own = _figures(replace(found[0], sums=sums))
        so_far = _figures(replace(found[0], sums=np.cumsum(sums, axis=1)))
        columns |= {f"{part}_{name}": each for name, each in own.items()}
        for name in ("coverage", "positive_rate", "lift", "positives_caught"):
            columns[f"{part}_cumulative_{name}"] = so_far[name]
    return pd.DataFrame(columns)


def _figures(rates: Rates) -> dict[str, Array]:
    figures = rates.figures("positive_rate")
    caught = np.nan_to_num(figures["coverage"] * figures["lift"])
    return figures | {"positives_caught": caught}
