"""Settings of the algorithms. ID3, C4.5 and CART differ in their defaults alone."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from msgspec import Meta

from dtexp.settings.checking import Count, Fraction, NonNegative, PositiveCount, Threads, settings
from dtexp.settings.datasets import Codes, Name

Auto = Literal["auto"]
Categorical = Literal["multiway", "subset"]
Missing = Literal["fractional", "side", "surrogate"]
Discretise = Literal["none", "quantile", "mdl"]
Share = Annotated[float, Meta(gt=0, le=1)]
LeafSize = Count | Fraction  # in cases, or as a share of them all
Named = str | dict[str, Any]  # a name alone, or with its settings
Step = Annotated[float, Meta(gt=0, le=1e18)]
TreeCount = Annotated[int, Meta(ge=1, le=100_000)]

# Constructor arguments that a run fills from other parts of its configuration.
SUPPLIED_BY_RUN = ("task", "criterion", "prune", "random_state", "n_jobs", "special")


@settings
class CommonSettings:
    """`positive` is the class that `monotone` speaks of; by default the second in sorted order."""

    cost_matrix: Any = None
    random_state: Any = 0
    n_jobs: Threads | None = None
    positive: Any = None
    monotone: dict[Name, Literal[-1, 0, 1]] | None = None
    round: dict[Name, Step] | None = None
    special: Codes | None = None


@settings
class LearnerSettings(CommonSettings):
    class_weight: Any = None
    many_levels: Literal["auto", "guarded", "plain"] = "auto"
    new_gaps: Literal["shared", "heaviest"] = "shared"


@settings
class GrowerSettings(LearnerSettings):
    """Sizes are in cases: a row of weight 5 counts five times."""

    criterion: Named = "gini"
    max_depth: Count | None = None
    min_samples_split: Count = 2
    min_samples_leaf: LeafSize = 1
    max_leaves: PositiveCount | None = None
    first_split: Name | None = None
    min_gain: NonNegative = 0.0
    max_purity: Share = 1.0
    categorical: Categorical = "subset"
    missing: Missing = "side"
    max_surrogates: Annotated[int, Meta(ge=0, le=100)] = 5


@settings
class TreeSettings(GrowerSettings):
    prune: Any = "ccp_shrink"
    discretise: Discretise = "none"
    n_bins: Annotated[int, Meta(ge=2, le=10_000)] = 4
    leaf_estimates: Literal["auto", "raw", "laplace", "shrunk"] = "auto"
    shrinkage: NonNegative = 10.0


@settings
class RegressionTreeSettings(TreeSettings):
    criterion: Named = "squared_error"


@settings
class ID3Settings(TreeSettings):
    criterion: Named = "info_gain"
    prune: Any = "none"
    # ID3 has no size rule, and the textbooks follow fractions of a row into branches.
    min_samples_split: Count = 1
    min_samples_leaf: LeafSize = 0
    categorical: Categorical = "multiway"
    missing: Missing = "fractional"
    discretise: Discretise = "quantile"


@settings
class C45Settings(TreeSettings):
    """Each of J48's refinements is a setting; docs/algorithms.md explains them."""

    criterion: Named = "gain_ratio"
    prune: Any = "ebp"
    min_samples_leaf: LeafSize = 2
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


@settings
class ForestSettings(GrowerSettings):
    """`max_features="auto"` is the root of the columns for classes, and a third for numbers."""

    n_estimators: TreeCount = 100
    max_features: Literal["auto", "sqrt", "log2"] | PositiveCount | Share | None = "auto"
    top_k: PositiveCount = 1
    bootstrap: bool = True
    voting: Literal["soft", "hard"] = "soft"
    oob_score: bool = True
    max_bins: Auto | Annotated[int, Meta(ge=2)] | None = "auto"


@settings
class RegressionForestSettings(ForestSettings):
    criterion: Named = "squared_error"


@settings
class BoostingSettings(LearnerSettings):
    """What is "auto" is chosen from the training rows, unless depth, rounds and rate are given."""

    n_estimators: Auto | TreeCount = "auto"
    learning_rate: Auto | Share = "auto"
    loss: Literal["auto", "log_loss", "squared_error", "absolute_error", "huber"] = "auto"
    max_depth: Auto | PositiveCount | None = "auto"
    min_samples_leaf: Auto | PositiveCount | Fraction = "auto"
    l2_regularization: Auto | Annotated[float, Meta(ge=0, le=1e12)] = "auto"
    subsample: Auto | Share = "auto"
    colsample: Auto | Share = "auto"
    max_bins: Auto | Annotated[int, Meta(ge=2, le=255)] = "auto"
    random_cuts: Auto | bool = "auto"
    early_stopping: PositiveCount | None = None
    validation_fraction: Fraction = 0.1


@settings
class DistilledSettings(LearnerSettings):
    max_leaves: Annotated[int, Meta(ge=1, le=256)] = 16
    max_depth: Count | None = None
    min_samples_leaf: PositiveCount | Fraction = 1
    first_split: Name | None = None


@settings
class ScorecardSettings(CommonSettings):
    """A row whose odds against the positive class are `base_odds` to 1 scores `base_score`."""

    max_lines: Annotated[int, Meta(ge=2, le=1000)] = 60
    min_samples_leaf: PositiveCount | Fraction = 0.01
    base_score: Annotated[float, Meta(ge=-1e6, le=1e6)] = 600.0
    base_odds: Annotated[float, Meta(ge=1e-6, le=1e6)] = 50.0
    points_to_double: Annotated[float, Meta(ge=1, le=1e5)] = 20.0


@settings
class RuleListSettings(CommonSettings):
    max_rules: Annotated[int, Meta(ge=1, le=50)] = 8
    max_conditions: Annotated[int, Meta(ge=1, le=8)] = 3
    min_samples_leaf: PositiveCount | Fraction = 10


@settings
class NoSettings:
    pass


@settings
class NetworkSettings:
    hidden_layer_sizes: Annotated[tuple[PositiveCount, ...], Meta(min_length=1)] = (100,)
    alpha: NonNegative = 0.0001
    learning_rate_init: Share = 0.001
    max_iter: PositiveCount = 200


@settings
class AnyEstimatorSettings:
    estimator: str
    params: dict[str, Any] | None = None
    prepare: bool = True


def guards_levels(given: Mapping[str, Any]) -> bool:
    """Unless told to, not with surrogates, so that rpart's settings give rpart's tree."""
    if given.get("categorical") == "multiway" or given.get("many_levels") == "plain":
        return False
    return given.get("many_levels") == "guarded" or given.get("missing") != "surrogate"
