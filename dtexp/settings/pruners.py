"""Settings of the pruners. An instance is what an estimator takes as `prune`."""

from typing import Annotated, Any, ClassVar, Literal, Self

from msgspec import Meta

from dtexp.errors import unknown
from dtexp.settings.checking import Folds, Fraction, NonNegative, PositiveCount, settings

Rule = Literal["min", "1se"]
Rows = Annotated[list[PositiveCount], Meta(min_length=1)]


@settings
class Pruner:
    """A pruning method with its settings, which grid searches reach as `prune__alpha`."""

    name: ClassVar[str]

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return dict(vars(self))

    def set_params(self, **params: Any) -> Self:
        for key in params.keys() - vars(self).keys():
            raise unknown(f"setting of {self.name}", key, vars(self))
        vars(self).update(params)
        return self

    def __repr__(self) -> str:
        changed = (f"{k}={v!r}" for k, v in vars(self).items() if v is not getattr(type(self), k))
        return f"{type(self).__name__}({', '.join(changed)})"


@settings
class NoPruning(Pruner):
    """Keep the tree as grown. Any `validation_rows` are held back, only to score it."""

    name: ClassVar[str] = "none"
    validation_rows: Rows | None = None


@settings
class ValidationPart(Pruner):
    """Which training rows are held back: a share of them, or rows named by number from 1."""

    validation_fraction: Fraction = 0.33
    validation_rows: Rows | None = None


@settings
class REP(ValidationPart):
    """Reduced-error pruning. `ties` says what happens when a leaf does just as well."""

    name: ClassVar[str] = "rep"
    ties: Literal["prune", "keep"] = "prune"


@settings
class PreValidation(ValidationPart):
    """Split only where the validation score improves."""

    name: ClassVar[str] = "pre_validation"


@settings
class PEP(Pruner):
    """Pessimistic error pruning, with a margin of `z` standard errors."""

    name: ClassVar[str] = "pep"
    z: Annotated[float, Meta(ge=-10, le=10)] = 1.0
    count_empty: bool = False  # charge each leaf ½, however few cases it has


@settings
class EBP(Pruner):
    """C4.5's error-based pruning. A lower `confidence` prunes more."""

    name: ClassVar[str] = "ebp"
    confidence: Annotated[float, Meta(gt=0, le=0.5)] = 0.25
    raising: bool = True


@settings
class MEP(Pruner):
    """Minimum-error pruning: Laplace's estimate, or the m-estimate when `m` is given."""

    name: ClassVar[str] = "mep"
    m: NonNegative | None = None
    priors: dict[Any, NonNegative] | None = None


@settings
class EntropyCost(Pruner):
    """Minimise the leaves' total entropy, in bits, plus `alpha` for each leaf."""

    name: ClassVar[str] = "entropy_cost"
    alpha: NonNegative = 2.0


@settings
class WeakestLink(ValidationPart):
    """How one tree of the cost-complexity sequence is chosen. `alpha` is per row."""

    alpha: NonNegative | None = None
    select: Literal["cv", "validation"] = "cv"
    folds: Folds = 10
    rule: Rule = "min"


@settings
class CCP(WeakestLink):
    """Breiman's cost-complexity pruning."""

    name: ClassVar[str] = "ccp"
    risk: Literal["error", "impurity"] = "error"


@settings
class CCPShrink(WeakestLink):
    """Cost-complexity pruning for probabilities, with estimates shrunk toward the root."""

    name: ClassVar[str] = "ccp_shrink"
    shrinkage: NonNegative | None = None  # chosen along with alpha
