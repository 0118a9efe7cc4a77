"""ID3, C4.5 and CART: presets of one grower."""

from dataclasses import replace
from typing import Any, Self

import pandas as pd

from dtexp.estimators.base import Classifier, Regressor
from dtexp.estimators.growers import build_grower
from dtexp.estimators.single_tree import FitData, SingleTree
from dtexp.grow.grower import Grower
from dtexp.jit import Array
from dtexp.model.combination import Combination
from dtexp.pruning.apply import context_for, grow, prune, resolve
from dtexp.pruning.sharing import Shared
from dtexp.settings.algorithms import C45Settings, ID3Settings, RegressionTreeSettings, TreeSettings
from dtexp.settings.pruners import Pruner

AFTER_GROWING = "prune", "leaf_estimates", "shrinkage", "n_jobs"


class TreeEstimator(SingleTree):
    """One tree, grown and then pruned. After `fit`, also `pruning_decisions_`."""

    prune: Any

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, times: Any = None
    ) -> Self:
        """A pruner's inner splits keep each of `groups` together, and the order of `times`."""
        return self.fit_sharing((X, y, sample_weight, groups, times), Shared())

    def fit_sharing(self, data: FitData, shared: Shared) -> Self:
        """Fits on the same data that differ only in their pruner read it once and grow one tree."""
        settings = self._checked_settings()
        method, seed = resolve(settings["prune"], self.task), settings["random_state"]
        shared.expect((type(self), settings | dict.fromkeys(AFTER_GROWING)))
        grower = shared.get("grower", lambda: self._grower(settings, data), _bytes_of)
        context = replace(context_for(grower, method, seed, settings["n_jobs"]), shared=shared)
        pruned = prune(
            grow(context), context, method, settings["leaf_estimates"], settings["shrinkage"]
        )
        return self._keep(
            data[0], seed, pruned.tree.schema, [pruned.tree], Combination(), pruning=pruned
        )

    def set_params(self, **params: Any) -> Self:
        """`prune__alpha` and its like reach a pruner that was given by name too."""
        prune = params.get("prune", self.prune)
        keys = [key for key in params if key.startswith("prune__")]
        if keys and not isinstance(prune, Pruner):
            given = {key.removeprefix("prune__"): params.pop(key) for key in keys}
            params["prune"] = resolve(resolve(prune, self.task) | given, self.task)
        return super().set_params(**params)

    @property
    def pruning_decisions_(self) -> pd.DataFrame:
        return self.model_.pruned.decisions

    def _growing(self, settings: dict[str, Any], data: FitData) -> tuple[Grower, Array]:
        method = resolve(settings["prune"], self.task)
        context = context_for(
            self._grower(settings, data), method, settings["random_state"], settings["n_jobs"]
        )
        return context.grower, context.rows

    def _grower(self, settings: dict[str, Any], data: FitData) -> Grower:
        return build_grower(settings, self._read_training(*data, seed=settings["random_state"]))


def _bytes_of(grower: Grower) -> int:
    return 2 * grower.training.values.nbytes  # with its codes


class ID3Classifier(Classifier, TreeEstimator, ID3Settings):
    """Quinlan's ID3: information gain, one branch a level, numbers cut into bins first."""


class C45Classifier(Classifier, TreeEstimator, C45Settings):
    """Quinlan's C4.5 as Weka's J48 has it: gain ratio, fractional cases, error-based pruning."""


class CARTClassifier(Classifier, TreeEstimator, TreeSettings):
    """Breiman's CART for classes: Gini, binary splits, cost-complexity pruning."""


class CARTRegressor(Regressor, TreeEstimator, RegressionTreeSettings):
    """Breiman's CART for numbers: squared error, binary splits, cost-complexity pruning."""
