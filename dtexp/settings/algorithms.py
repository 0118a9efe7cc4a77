"""Settings of the algorithms. ID3, C4.5 and CART differ in their defaults alone."""

from typing import Annotated, Any, Literal

from msgspec import Meta

from dtexp.settings.checking import Count, NonNegative, Threads, settings

Categorical = Literal["multiway", "subset"]
Missing = Literal["fractional", "side", "surrogate"]
Discretise = Literal["none", "quantile", "mdl"]

# Constructor arguments that a run fills from other parts of its configuration.
SUPPLIED_BY_RUN = ("criterion", "prune", "random_state", "n_jobs")


@settings
class TreeSettings:
    """What every single tree takes. Sizes are in cases: a row of weight 5 counts five times."""

    criterion: str = "gini"
    prune: Any = "ccp_shrink"
    max_depth: Count | None = None
    min_samples_split: Count = 2
    min_samples_leaf: Count = 1
    min_gain: NonNegative = 0.0
    max_purity: Annotated[float, Meta(gt=0, le=1)] = 1.0
    categorical: Categorical = "subset"
    missing: Missing = "side"
    max_surrogates: Annotated[int, Meta(ge=0, le=100)] = 5
    discretise: Discretise = "none"
    n_bins: Annotated[int, Meta(ge=2, le=10_000)] = 4
    class_weight: Any = None
    cost_matrix: Any = None
    random_state: Any = 0
    n_jobs: Threads | None = None


@settings
class RegressionTreeSettings(TreeSettings):
    criterion: str = "squared_error"


@settings
class ID3Settings(TreeSettings):
    criterion: str = "info_gain"
    prune: Any = "none"
    # ID3 has no size rule, and the textbooks follow fractions of a row into branches.
    min_samples_split: Count = 1
    min_samples_leaf: Count = 0
    categorical: Categorical = "multiway"
    missing: Missing = "fractional"
    discretise: Discretise = "quantile"


@settings
class C45Settings(TreeSettings):
    """Each of J48's refinements is a setting; docs/algorithms.md explains them."""

    criterion: str = "gain_ratio"
    prune: Any = "ebp"
    min_samples_leaf: Count = 2
    categorical: Categorical = "multiway"
    missing: Missing = "fractional"
    small_branches: bool = True
    scale_min_leaf: bool = True
    cut_by_gain: bool = True
    mdl_correction: bool = True
    average_gain_filter: bool = True
    gaps_in_split_info: bool = True
    snap_thresholds: bool = True
    collapse: bool = True
    tolerance: Annotated[float, Meta(ge=0, le=0.1)] = 1e-6
    min_gap: NonNegative = 0.0
