"""How alike the trees of a run's folds are."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from dtexp.jit import Array
from dtexp.model import Model

MOST_COMPARED = 200


class Shape(NamedTuple):
    root: int | None  # the column of the first split
    columns: Array

    @classmethod
    def of(cls, model: Model) -> "Shape":
        sources, tree = model.schema.sources, model.tree
        root = None if tree.is_leaf[0] else int(sources[tree.fork(0).question.feature])
        return cls(root, np.isin(range(len(model.columns)), sources[model.tested_features]))


def stability(shapes: list[Shape]) -> dict[str, float]:
    """The commonest root's share, and the mean Jaccard index of two trees' columns."""
    used = np.array([each.columns for each in shapes[:MOST_COMPARED]], float)
    first, second = np.triu_indices(len(used), 1)
    both = (used @ used.T)[first, second]
    either = used.sum(axis=1)[first] + used.sum(axis=1)[second] - both
    return {
        "test/same_root": max(Counter(each.root for each in shapes).values()) / len(shapes),
        "test/same_columns": float(np.where(either > 0, both / either.clip(1), 1).mean()),
    }
