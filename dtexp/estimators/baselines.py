"""Learners from scikit-learn to measure trees against. They are scored, and no model is stored."""

import pkgutil
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone, is_classifier, is_regressor
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import has_fit_parameter

from dtexp.errors import DtexpError
from dtexp.grow.constraints import Constraints
from dtexp.jit import Array
from dtexp.model.combination import softmax
from dtexp.registry import Unsuited
from dtexp.settings.datasets import Codes
from dtexp.tree import Schema

MOST_DUMMY_COLUMNS = 100  # for one categorical column; its rarer levels share one


def majority_class() -> Any:
    from sklearn.dummy import DummyClassifier

    return DummyClassifier(strategy="prior")


def mean_target() -> Any:
    from sklearn.dummy import DummyRegressor

    return DummyRegressor()


def neural_network(
    *,
    task: str,
    hidden_layer_sizes: list[int],
    alpha: float,
    learning_rate_init: float,
    max_iter: int,
    random_state: int,
    special: Codes | None,
) -> Any:
    from sklearn.neural_network import MLPClassifier, MLPRegressor

    network = (MLPRegressor if task == "regression" else MLPClassifier)(
        hidden_layer_sizes=tuple(hidden_layer_sizes),
        alpha=alpha,
        learning_rate_init=learning_rate_init,
        max_iter=max_iter,
        random_state=random_state,
    )
    return Prepared(network, task == "regression", special)


def any_estimator(
    *,
    task: str,
    estimator: str,
    params: dict[str, Any] | None,
    prepare: bool,
    random_state: int,
    special: Codes | None,
) -> Any:
    try:
        found = pkgutil.resolve_name(estimator)
    except (ImportError, AttributeError, ValueError) as problem:
        raise DtexpError(f"algo.estimator={estimator} cannot be imported: {problem}.") from None
    if not (isinstance(found, type) and issubclass(found, BaseEstimator)):
        raise DtexpError(f"algo.estimator={estimator} is not a scikit-learn estimator class.")
    try:
        model = found(**params or {})
        if hasattr(model, "_parameter_constraints"):  # else it would complain only when fitted
            model._validate_params()
    except (TypeError, ValueError) as problem:
        raise DtexpError(f"algo.params: {str(problem).rstrip('.')}.") from None
    if not (is_regressor if task == "regression" else is_classifier)(model):
        raise Unsuited(
            f"algo.estimator={estimator} does not suit {task}, which is this target's task."
        )
    if model.get_params().get("random_state", 0) is None:
        model.set_params(random_state=random_state)
    if special and not prepare:
        raise Unsuited("dataset.special needs algo.prepare=true, or its codes would be amounts.")
    return Prepared(model, special=special) if prepare else model


class Prepared(BaseEstimator):
    """An estimator behind dummy coding, imputing and scaling, all fitted on its training rows.

    A special code becomes a gap, and a dummy column of its own.
    """

    def __init__(
        self, estimator: Any, scale_target: bool = False, special: Codes | None = None
    ) -> None:
        self.estimator, self.scale_target, self.special = estimator, scale_target, special

    def _encode(self, X: pd.DataFrame) -> Any:
        values, dummies = np.array(self.schema_.encode(X)), []
        for name, codes in self.codes_.items():
            cells = values[:, self.schema_.columns.index(name)]
            dummies += [cells == code for code in codes]
            cells[np.isin(cells, codes)] = np.nan
        return np.column_stack([values, *dummies])

    def fit(self, X: pd.DataFrame, y: Any, sample_weight: Any = None) -> "Prepared":
        from sklearn.compose import TransformedTargetRegressor, make_column_transformer
        from sklearn.impute import SimpleImputer
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import OneHotEncoder, StandardScaler

        if sample_weight is not None and not has_fit_parameter(self.estimator, "sample_weight"):
            raise DtexpError(
                f"{type(self.estimator).__name__} takes no weights. Leave out dataset.weight."
            )
        self.schema_ = Schema.infer(X, None)
        self.codes_ = Constraints.of({"special": self.special}, self.schema_).codes
        is_category = np.pad(self.schema_.is_category, (0, sum(map(len, self.codes_.values()))))
        imputer = SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True)
        dummies = OneHotEncoder(
            handle_unknown="ignore", max_categories=MOST_DUMMY_COLUMNS, sparse_output=False
        )
        self.preparation_ = make_column_transformer(
            (make_pipeline(imputer, StandardScaler()), ~is_category),
            (dummies, is_category),
        )
        model = clone(self.estimator)
        self.fitted_ = (
            TransformedTargetRegressor(model, transformer=StandardScaler())
            if self.scale_target
            else model
        )
        weights = {} if sample_weight is None else {"sample_weight": sample_weight}
        self.fitted_.fit(self.preparation_.fit_transform(self._encode(X)), np.asarray(y), **weights)
        self.classes_ = getattr(self.fitted_, "classes_", None)
        return self

    def predict(self, X: pd.DataFrame) -> Any:
        return self.fitted_.predict(self.preparation_.transform(self._encode(X)))

    @available_if(lambda self: hasattr(self.estimator, "predict_proba"))
    def predict_proba(self, X: pd.DataFrame) -> Any:
        return self.fitted_.predict_proba(self.preparation_.transform(self._encode(X)))

    @available_if(lambda self: hasattr(self.estimator, "decision_function"))
    def decision_function(self, X: pd.DataFrame) -> Any:
        return self.fitted_.decision_function(self.preparation_.transform(self._encode(X)))


def probabilities_of(learner: Any, X: pd.DataFrame) -> Array:
    """In the order of `classes_`. Margins are squashed, which keeps the order of the rows."""
    if hasattr(learner, "predict_proba"):
        return learner.predict_proba(X)
    if hasattr(learner, "decision_function"):
        margins = np.array(learner.decision_function(X), np.float64)
        margins = margins if margins.ndim > 1 else np.column_stack([0 * margins, margins])
        if margins.shape[1] == len(learner.classes_):  # and not one for each pair
            return softmax(margins)
    return 1.0 * (np.asarray(learner.predict(X))[:, None] == learner.classes_)
