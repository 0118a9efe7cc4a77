"""A model's own figures: its size, its pruning sequence, and what each column contributes."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from dtexp.errors import abridge
from dtexp.jit import Array
from dtexp.language import tr
from dtexp.model.model import Model
from dtexp.wording import plural


def measures(model: Model) -> dict[str, float]:
    """By MLflow's names."""
    depth = max(tree.uncached().depth for tree in model.trees)
    found: dict[str, float] = {
        "tree/leaves": model.n_leaves,
        "tree/nodes": model.n_nodes,
        "tree/depth": depth,
    }
    found |= {f"chosen/{name}": value for name, value in model.chosen.items()}
    if (pruned := model.pruning) is None:
        return found | {"tree/count": len(model.trees)}
    if "estimated_error" in pruned.columns:
        found["tree/estimated_error"] = pruned.columns["estimated_error"][pruned.chosen]
    if (accuracies := validation_accuracies(model)) is not None:
        found["tree/validation_accuracy_unpruned"] = accuracies[0]
        found["tree/validation_accuracy"] = accuracies[pruned.chosen]
    return found | {
        "tree/leaves_unpruned": pruned.n_leaves_unpruned,
        "tree/pruning_step": pruned.chosen,
    }


def pruning_method(model: Model) -> dict[str, Any]:
    """Its name and its settings; nothing for a model that has none."""
    method = model.origin.params.get("prune") or {}
    return method if isinstance(method, dict) else {"name": method}


def validation_accuracies(model: Model) -> Array | None:
    """By step, of a tree for classes whose pruner held rows back and counted its mistakes."""
    method, errors = pruning_method(model), model.pruned.columns.get("estimated_error")
    counts_mistakes = method.get("name") in ("none", "rep", "pre_validation") or (
        method.get("name") == "ccp" and method.get("select") == "validation"
    )
    if errors is None or not counts_mistakes or model.schema.is_regression:
        return None
    return 1 - errors


def size_text(model: Model) -> str:
    n_trees, n_leaves = len(model.trees), model.n_leaves
    if model.combination.kind == "first":
        return f"{plural(n_trees - 1, 'rule')}, {plural(n_leaves - 1, 'condition')}"
    if model.combination.kind == "points":
        n_lines, n_columns = (n_leaves, n_trees) if n_leaves > 1 else (0, 0)
        return tr(
            "{lines} of points for {columns}",
            lines=plural(n_lines, "line"),
            columns=plural(n_columns, "column"),
        )
    return f"{plural(n_trees, 'tree')}, {plural(n_leaves, 'leaf', 'leaves')}"


def pruning_sequence(model: Model) -> pd.DataFrame:
    """One row a step. Errors are per case: of the model's decision, or the mean squared error."""
    pruned, nodes = model.pruned, model.pruned.steps.nodes
    errors = nodes.errors
    if model.decision.merits is not None:
        errors = nodes.mistakes(model.with_tree(nodes).node_labels)
    step = np.arange(pruned.steps.count)
    table = {
        "step": step,
        "leaves": pruned.steps.n_leaves,
        "train_error": np.maximum(pruned.steps.total(errors), 0) / nodes.weight[0],
        "estimated_error": np.nan,
        "alpha": np.nan,
    }
    return pd.DataFrame(table | pruned.columns | {"chosen": step == pruned.chosen})


def series(model: Model) -> dict[str, Array]:
    """Figures by step or by round, by MLflow's names."""
    if model.pruning is None:
        return model.curves
    steps = pruning_sequence(model)[["leaves", "train_error", "estimated_error", "alpha"]]
    # MLflow's tables show a series' last step, which must not pass for the chosen tree's figure.
    return {f"tree_by_step/{name}": steps[name].to_numpy() for name in steps.dropna(axis=1)}


def importances(model: Model) -> Array:
    """Each column's share of the fall in impurity, or in loss, over all trees."""
    falls = np.sum([tree.uncached().importances() for tree in model.trees], axis=0)
    return np.divide(falls, falls.sum() or 1)


def scoring_notices(
    model: Model, unseen: Mapping[str, int], new_gaps: Mapping[str, int], rows: str
) -> list[str]:
    ignored = {feature.name for feature in model.schema.features if feature.is_ignored}
    found = {
        tr("a level that training never saw"): unseen,
        tr("a gap in a column that had next to none in training"): new_gaps,
    }
    counts = {
        what: abridge(
            (
                tr("{count:,} in '{name}'", count=count, name=name)
                for name, count in own.items()
                if name not in ignored
            ),
            8,
        )
        for what, own in found.items()
    }
    return [
        tr("{rows} with {what}: {listed}.", rows=rows, what=what, listed=listed)
        for what, listed in counts.items()
        if listed
    ]
