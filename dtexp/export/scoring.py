"""A model's answers for a table, as the columns that `predict` and the served model give."""

from typing import Any

import numpy as np
import pandas as pd

from dtexp.estimators.trees import TreeEstimator
from dtexp.jit import Array
from dtexp.tree import Tree


def answers(model: Any, features: pd.DataFrame) -> pd.DataFrame:
    columns = {"prediction": model.predict(features)}
    if model.task == "classification":
        probabilities = model.predict_proba(features)
        columns |= {
            f"p_{label}": probabilities[:, at] for at, label in enumerate(model.classes_.tolist())
        }
    if isinstance(model, TreeEstimator):
        columns["leaf"] = _main_nodes(model.tree_.naming, model.encode(features))
    return pd.DataFrame(columns, copy=False)


def _main_nodes(tree: Tree, values: Array) -> Array:
    """Where each row ends or, if it is divided, where its largest part does."""
    nodes = np.zeros(len(values), np.int64)
    for rows, ends, shares in tree.router.arrivals(values, np.arange(len(values), dtype=np.uint32)):
        order = np.lexsort((ends, -shares, rows))
        first = order[np.diff(rows[order].astype(np.int64), prepend=-1) > 0]
        nodes[rows[first]] = ends[first]
    return nodes
