"""What a run asks of its learner, which may be another library's estimator."""

from typing import Any

from dtexp.estimators.base import Estimator
from dtexp.estimators.forest import Forest, count_bins
from dtexp.estimators.storage import estimator_of
from dtexp.estimators.trees import TreeEstimator
from dtexp.jit import Array
from dtexp.model import Model
from dtexp.pruning.sharing import Shared
from dtexp.tree import Schema


def model_of(learner: Any) -> Model | None:
    return learner.model_ if isinstance(learner, Estimator) else None


def check_settings(learner: Any, X: Any, classes: list[Any]) -> None:
    if isinstance(learner, Estimator):
        learner.check_settings(Schema.infer(X, classes or None))


def fit(learner: Any, X: Any, y: Any, extras: dict[str, Any], shared: Shared) -> None:
    if type(learner).fit is TreeEstimator.fit:
        data = X, y, extras.get("sample_weight"), extras.get("groups"), extras.get("times")
        learner.fit_sharing(data, shared)
    else:
        learner.fit(X, y, **extras)


def settled_for(learner: Any, n_final_rows: int) -> Any:
    """So that the folds, which have fewer rows, test the kind of model that is kept."""
    if isinstance(learner, Forest):
        learner.set_params(max_bins=count_bins(learner.max_bins, n_final_rows))
    return learner


def skip_self_testing(learner: Any, chosen: dict[str, float]) -> None:
    """For a fold, which has its own test rows, and may take the settings that another fit chose."""
    if chosen:
        learner.set_params(**chosen)
    if isinstance(learner, Forest):
        learner.set_params(oob_score=False)


def permutation_importances(learner: Any, X: Any, y: Any, **extras: Any) -> Array | None:
    if not (isinstance(learner, Forest) and learner.bootstrap):
        return None
    return learner.permutation_importances(X, y, extras.get("sample_weight"), extras.get("groups"))


def replay_of(model: Model, X: Any, y: Any, **arguments: Any) -> Any:
    """Fit a tree, a forest's member or boosting's rounds again on its data, keeping the working."""
    return estimator_of(model).replay(X, y, **arguments)
