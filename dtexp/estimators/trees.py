"""ID3, C4.5 and CART: presets of one grower."""

import copy
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd

from dtexp.estimators.base import Classifier, Estimator, Regressor, has_names
from dtexp.estimators.growers import build_grower
from dtexp.grow.replay import Replay, replay
from dtexp.jit import Array
from dtexp.pruning import Context, Pruned
from dtexp.pruning.apply import context_for, grow_and_prune, resolve
from dtexp.settings.algorithms import C45Settings, ID3Settings, RegressionTreeSettings, TreeSettings
from dtexp.settings.pruners import Pruner
from dtexp.tree import Tree


class TreeEstimator(Estimator):
    """One tree, grown and then pruned.

    After `fit`: `tree_`, `pruning_sequence_`, `pruning_decisions_`, `feature_importances_`.
    """

    tree_: Tree
    pruned_: Pruned
    prune: Any

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, times: Any = None
    ) -> Self:
        """A pruner's inner splits keep each of `groups` together, and the order of `times`."""
        settings = self._checked_settings()
        context, method = self._plan(settings, (X, y, sample_weight, groups, times))
        self._adopt_tree(grow_and_prune(context, method), has_names(X))
        self.seed_ = settings["random_state"]
        return self

    def set_params(self, **params: Any) -> Self:
        """`prune__alpha` and its like reach a pruner that was given by name too."""
        prune = params.get("prune", self.prune)
        keys = [key for key in params if key.startswith("prune__")]
        if keys and not isinstance(prune, Pruner):
            given = {key.removeprefix("prune__"): params.pop(key) for key in keys}
            params["prune"] = resolve(resolve(prune, self.task) | given, self.task)
        return super().set_params(**params)

    def at_step(self, step: int) -> Self:
        """A fitted model with the tree of one row of `pruning_sequence_`. Nothing is refitted."""
        self._check_fitted()
        model = copy.copy(self)
        model.tree_ = self.pruned_.steps.tree(step)
        model.pruned_ = replace(self.pruned_, chosen=step % self.pruned_.steps.count)
        return model

    def apply(self, X: Any) -> Array:
        """The node at which each row ends, or from which it takes several branches."""
        return self.tree_.router.last_nodes(self.encode(X))

    @property
    def pruning_sequence_(self) -> pd.DataFrame:
        self._check_fitted()
        return self.pruned_.sequence

    @property
    def pruning_decisions_(self) -> pd.DataFrame:
        self._check_fitted()
        return self.pruned_.decisions

    @property
    def feature_importances_(self) -> Array:
        """Each feature's share of the tree's fall in impurity."""
        self._check_fitted()
        falls = self.tree_.importances()
        return np.divide(falls, falls.sum() or 1)

    def measures(self) -> dict[str, float]:
        estimates = self.pruned_.columns.get("estimated_error")
        own = {} if estimates is None else {"tree/estimated_error": estimates[self.pruned_.chosen]}
        return own | {
            "tree/leaves": self.tree_.n_leaves,
            "tree/nodes": self.tree_.n_nodes,
            "tree/depth": self.tree_.depth,
            "tree/leaves_unpruned": self.pruned_.n_leaves_unpruned,
            "tree/pruning_step": self.pruned_.chosen,
        }

    def series(self) -> dict[str, Array]:
        steps = self.pruning_sequence_[["leaves", "train_error", "estimated_error", "alpha"]]
        return {f"pruning/{name}": steps[name].to_numpy() for name in steps.dropna(axis=1)}

    def replay(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        groups: Any = None,
        times: Any = None,
        max_depth: int | None = None,
    ) -> Replay:
        """Search each node again on the data that `fit` had, keeping every candidate."""
        self._check_fitted()
        settings = self._checked_settings() | {"random_state": self.seed_}
        context, _ = self._plan(settings, (X, y, sample_weight, groups, times))
        return replay(context.grower, context.rows, self.pruned_.steps.nodes, max_depth)

    def _estimate(self, values: Array) -> Array:
        return self.tree_.predict(values)

    def _choose(self, values: Array) -> Array:
        return self.tree_.classify(values) if self.costs_ is None else super()._choose(values)

    def _adopt_tree(self, pruned: Pruned, named: bool) -> None:
        self.pruned_, self.tree_ = pruned, pruned.tree
        self._adopt(self.tree_.schema, named)

    def _plan(
        self, settings: dict[str, Any], data: tuple[Any, Any, Any, Any, Any]
    ) -> tuple[Context, dict[str, Any]]:
        """The context to grow and prune in, and the pruner with its settings."""
        method = resolve(settings["prune"], self.task)
        grower = build_grower(settings, self._read_training(*data, seed=settings["random_state"]))
        return context_for(grower, method, settings["random_state"], settings["n_jobs"]), method


class ID3Classifier(Classifier, TreeEstimator, ID3Settings):
    """Quinlan's ID3: information gain, one branch a level, numbers cut into bins first."""


class C45Classifier(Classifier, TreeEstimator, C45Settings):
    """Quinlan's C4.5 as Weka's J48 has it: gain ratio, fractional cases, error-based pruning."""


class CARTClassifier(Classifier, TreeEstimator, TreeSettings):
    """Breiman's CART for classes: Gini, binary splits, cost-complexity pruning."""


class CARTRegressor(Regressor, TreeEstimator, RegressionTreeSettings):
    """Breiman's CART for numbers: squared error, binary splits, cost-complexity pruning."""
