"""What all of dtexp's estimators share: reading tables, and predicting from a schema."""

from abc import ABC, abstractmethod
from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags, check_random_state

from dtexp.errors import DtexpError, abridge
from dtexp.estimators.inputs import Table, as_table, cost_table, prepare, sortable
from dtexp.grow.many_levels import for_subsets
from dtexp.grow.training import Training
from dtexp.jit import Array
from dtexp.registry import Unsuited
from dtexp.settings.checking import Task, check
from dtexp.tree import Schema
from dtexp.tree.tree import decide


class Estimator(BaseEstimator, ABC):
    """Takes frames with text, categories and gaps as they are."""

    boosts = False
    schema_: Schema
    seed_: int
    costs_: Array | None  # of predicting each class (column) for each actual class (row)

    @abstractmethod
    def _estimate(self, values: Array) -> Array:
        """For each encoded row, a number or the probabilities in the schema's class order."""

    def _choose(self, values: Array) -> Array:
        """For each encoded row, the position of its class in the schema."""
        return decide(self._estimate(values), self.costs_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    @property
    def task(self) -> Task:
        return "regression" if is_regressor(self) else "classification"

    def save(self, path: str | PathLike[str]) -> None:
        """Write the fitted model as JSON, for `dtexp.load`."""
        from dtexp.estimators.storage import save  # which imports every estimator

        self._check_fitted()
        save(self, path)

    def estimate(self, X: Any) -> Array:
        """For each row, a number or the probabilities in the order of `schema_.classes`."""
        return self._estimate(self.encode(X))

    @abstractmethod
    def measures(self) -> dict[str, float]:
        """The model's size and the like, by MLflow's names."""

    @abstractmethod
    def series(self) -> dict[str, Array]:
        """Figures by step or by round, by MLflow's names."""

    def count_unseen(self, X: Any) -> dict[str, int]:
        """For each column with levels that training never saw, how many rows have one."""
        return self.schema_.count_unseen(self._own_columns(X))

    def count_new_gaps(self, X: Any) -> dict[str, int]:
        """For each column that had next to no gaps in training, how many rows have one."""
        return self.schema_.count_new_gaps(self._own_columns(X))

    def check_settings(self, n_columns: int) -> None:
        """Refuse settings that no fit on that many columns could use. `fit` calls this too."""
        neutrals = {"class_weight": None, "cost_matrix": None, "max_purity": 1, "voting": "soft"}
        for key, neutral in neutrals.items():
            if self.task == "regression" and getattr(self, key, neutral) != neutral:
                raise Unsuited(f"algo.{key} needs classes, and this target's task is regression.")
        if self.task == "regression" and getattr(self, "discretise", None) == "mdl":
            raise Unsuited("algo.discretise=mdl needs classes. For regression use quantile.")
        if getattr(self, "many_levels", None) == "guarded" and not self.guards_levels:
            raise Unsuited("algo.many_levels=guarded needs algo.categorical=subset.")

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
        self.check_settings(table.shape[1])
        regression = self.task == "regression"
        training = prepare(table, y, sample_weight, settings.get("class_weight"), regression)
        n_rows = len(training.targets)
        training = replace(
            training,
            groups=sortable(groups, n_rows, "groups"),
            times=sortable(times, n_rows, "times"),
            n_jobs=settings.get("n_jobs"),
        )
        if settings.get("categorical") == "multiway":
            return training
        return for_subsets(training, self.guards_levels, self.boosts, seed)

    @property
    def guards_levels(self) -> bool:
        """Unless told to, not with surrogates, so that rpart's settings give rpart's tree."""
        settings = vars(self)
        if settings.get("categorical") == "multiway" or settings.get("many_levels") == "plain":
            return False
        return settings.get("many_levels") == "guarded" or settings.get("missing") != "surrogate"

    def _adopt(self, schema: Schema, named: bool) -> None:
        """Set the fitted attributes that scikit-learn expects."""
        self.schema_, self.n_features_in_, self.costs_ = schema, len(schema.columns), None
        if named:
            self.feature_names_in_ = np.array(schema.columns, dtype=object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_
        if schema.classes is not None:
            text = isinstance(schema.classes[0], str)
            labels = np.array(schema.classes, dtype=object if text else None)
            self._sorted_classes = np.argsort(labels)
            self.classes_ = labels[self._sorted_classes]
            costs = getattr(self, "cost_matrix", None)
            self.costs_ = None if costs is None else cost_table(costs, schema.classes)

    def _check_fitted(self) -> None:
        if not hasattr(self, "schema_"):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")

    def encode(self, X: Any) -> Array:
        """The table as the engine's matrix."""
        table = self._own_columns(X)
        return self.schema_.encode(table)

    def _own_columns(self, X: Any) -> Table:
        """Columns go by name if training had names."""
        self._check_fitted()
        table, names = as_table(X), self.schema_.columns
        if isinstance(table, pd.DataFrame) and has_names(X) and hasattr(self, "feature_names_in_"):
            found = table.columns.tolist()
            if found != names:
                absent = set(names) - set(found)
                if absent:
                    lacking = abridge(name for name in names if name in absent)
                    raise DtexpError(f"The model needs columns that the table lacks: {lacking}.")
                table = table[names]
        if table.shape[1] != len(names):
            raise DtexpError(
                f"X has {table.shape[1]} features, but {type(self).__name__} is expecting "
                f"{len(names)} features as input."
            )
        return table


def has_names(X: Any) -> bool:
    return any(isinstance(name, str) for name in getattr(X, "columns", ()))


class Classifier(ClassifierMixin, Estimator):
    def predict_proba(self, X: Any) -> Array:
        """Probabilities in the order of `classes_`."""
        estimates = self.estimate(X)
        in_order = (self._sorted_classes[:-1] < self._sorted_classes[1:]).all()
        return estimates if in_order else estimates[:, self._sorted_classes]

    def predict(self, X: Any) -> Array:
        """The likeliest class, or with a `cost_matrix` the cheapest.

        A tie goes to the first declared class, or else the first sorted.
        """
        return self._named(self._choose(self.encode(X)))

    def decide(self, estimates: Array) -> Array:
        """The classes for probabilities in the schema's order."""
        return self._named(decide(estimates, self.costs_))

    def _named(self, positions: Array) -> Array:
        return self.classes_[np.argsort(self._sorted_classes)].take(positions)


class Regressor(RegressorMixin, Estimator):
    def predict(self, X: Any) -> Array:
        return self.estimate(X)[:, 0]
