"""Boosting's settings, once all are settled."""

from typing import NamedTuple


class Recipe(NamedTuple):
    """The defaults are those of settings that are left open where nothing is searched."""

    n_estimators: int
    learning_rate: float
    max_depth: int | None
    min_samples_leaf: float = 20  # in cases
    l2_regularization: float = 0.0
    subsample: float = 1.0
    colsample: float = 1.0
    max_bins: int = 255
    random_cuts: bool = False
    early_stopping: int | None = None
    validation_fraction: float = 0.1
    new_gaps: str = "shared"
    random_state: int = 0
    n_jobs: int | None = None
