"""What all of dtexp's estimators share: reading training tables, and holding a Model."""

import warnings
from dataclasses import replace
from os import PathLike
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags, check_random_state

from dtexp.errors import DtexpNotice
from dtexp.estimators.conflicts import refuse_conflicts
from dtexp.estimators.inputs import as_table, notations_of, prepare, sortable
from dtexp.grow.constraints import Constraints, positive_of
from dtexp.grow.many_levels import for_subsets
from dtexp.grow.training import Training
from dtexp.jit import Array
from dtexp.language import tr
from dtexp.model import Model
from dtexp.model.combination import Combination
from dtexp.model.decision import Decision
from dtexp.model.figures import importances
from dtexp.model.model import Origin
from dtexp.settings.algorithms import guards_levels
from dtexp.settings.checking import Task, check, parameters
from dtexp.settings.pruners import Pruner
from dtexp.tree import Schema, Tree
from dtexp.tree.feature import level_text
from dtexp.tree.schema import has_names


class Estimator(BaseEstimator):
    """Takes frames with text, categories and gaps as they are. `fit` leaves `model_`."""

    combinations: tuple[str, ...]  # the kinds that its models have
    n_jobs: int | None
    positive: Any

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    @property
    def task(self) -> Task:
        return "regression" if is_regressor(self) else "classification"

    @property
    def model_(self) -> Model:
        if "_model" not in vars(self):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        return self._model

    @property
    def feature_importances_(self) -> Array:
        """Each feature's share of the fall in impurity, or in loss."""
        return importances(self.model_)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the fitted model as JSON, for `dtexp.load`."""
        self.model_.save(path)

    def predict(self, X: Any) -> Array:
        """The number or the likeliest class; with a `cost_matrix` the cheapest.

        A tie goes to the first declared class, or else the first sorted.
        """
        return self.model_.predict(as_table(X), self.n_jobs)

    def shap_values(self, X: Any) -> Array:
        """Exact Shapley values: rows × columns for `classes_[1]` or the target, else × classes."""
        return self.model_.shap_values(as_table(X), self.n_jobs)

    @property
    def expected_value_(self) -> float | Array:
        """What a row's Shapley values add to: log odds for boosting and scorecards."""
        return self.model_.expected_value

    def check_settings(self, schema: Schema) -> None:
        """Refuse settings that no fit on such a table could use. `fit` calls this too."""
        refuse_conflicts(vars(self), schema)

    def _checked_settings(self) -> dict[str, Any]:
        """The settings typed and in range, with `random_state` as a whole number."""
        settings = check(type(self), self.get_params(deep=False))
        seed = settings["random_state"]
        if not isinstance(seed, int | np.integer) or seed < 0:
            seed = check_random_state(seed).randint(2**31)
        return settings | {"random_state": int(seed)}

    def _read_training(
        self, X: Any, y: Any, sample_weight: Any, groups: Any, times: Any, seed: int = 0
    ) -> Training:
        settings, table = vars(self), as_table(X)
        if isinstance(table, pd.DataFrame) and not hasattr(X, "columns"):
            table = table.add_prefix("x")
        regression = self.task == "regression"
        training = prepare(table, y, sample_weight, settings.get("class_weight"), regression)
        self.check_settings(training.schema)
        n_rows = len(training.targets)
        training = Constraints.of(settings, training.schema).imposed_on(training)
        training = replace(
            training,
            groups=sortable(groups, n_rows, "groups"),
            times=sortable(times, n_rows, "times"),
            n_jobs=settings.get("n_jobs"),
        )
        if settings.get("categorical") == "multiway":
            return training
        return for_subsets(training, guards_levels(settings), "sum" in self.combinations, seed)

    def _keep(
        self, X: Any, seed: int, schema: Schema, trees: list[Tree], how: Combination, **parts: Any
    ) -> Self:
        """End a fit. A subclass is noted as what it extends, so loading needs no foreign code."""
        own = next(cls for cls in type(self).__mro__ if cls.__module__.startswith(__package__))
        params = {
            name: _plain(getattr(self, name, each.default))
            for name, each in parameters(own).items()
        }
        decision = Decision.by_costs(getattr(self, "cost_matrix", None), schema.classes)
        if self.positive is not None or how.kind in ("points", "first"):
            decision = replace(decision, positive=positive_of(schema, self.positive))
        origin = Origin(own.__name__, params, seed)
        model = Model(
            schema,
            tuple(trees),
            how,
            decision,
            origin,
            has_names(X),
            notations_of(X, schema),
            **parts,
        )
        return self._hold(model)

    def _hold(self, model: Model) -> Self:
        """Set the fitted attributes that scikit-learn expects."""
        self._model: Model = model
        self.n_features_in_ = len(model.schema.columns)
        self.__dict__.pop("feature_names_in_", None)
        if model.is_named:
            self.feature_names_in_ = np.array(model.schema.columns, dtype=object)
        if not model.schema.is_regression:
            self.classes_ = model.classes
        return self


def tell_constant(reason: str) -> None:
    """From a helper of `fit`."""
    warnings.warn(
        tr("The model is a constant: {reason}.", reason=reason), DtexpNotice, stacklevel=4
    )


def _plain(value: Any) -> Any:
    if isinstance(value, Pruner):
        value = {"name": value.name, **value.get_params()}
    if isinstance(value, dict):
        return {level_text(key): _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, np.random.RandomState):
        return None
    return value.tolist() if hasattr(value, "tolist") else value


class Classifier(ClassifierMixin, Estimator):
    def predict_proba(self, X: Any) -> Array:
        """Probabilities in the order of `classes_`."""
        return self.model_.predict_proba(as_table(X), self.n_jobs)


class Regressor(RegressorMixin, Estimator):
    pass
