"""Random forests."""

import math
from dataclasses import replace
from typing import Any, Self

import numpy as np

from dtexp.errors import DtexpError
from dtexp.estimators.base import Classifier, Regressor
from dtexp.estimators.ensemble import Ensemble
from dtexp.estimators.growers import build_grower
from dtexp.grow.discretise import FINE_ENDS, discretise
from dtexp.grow.grower import Grower
from dtexp.grow.replay import Replay, replay
from dtexp.grow.training import Training
from dtexp.jit import Array
from dtexp.learners.bagging import Bagging, OutOfBag
from dtexp.model.combination import Combination
from dtexp.registry import Unsuited
from dtexp.settings.algorithms import ForestSettings, RegressionForestSettings
from dtexp.tree import Schema

LEAST_BINNED_ROWS, USUAL_BINS = 20_000, 255


class Forest(Ensemble):
    """After `fit`: `trees_`, `oob_score_`, `curves_`, `feature_importances_`."""

    combinations = ("mean", "vote")
    bootstrap: bool
    max_features: Any
    max_bins: Any

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Ranking a column of many levels keeps each of `groups` together."""
        settings = self._checked_settings()
        seed = settings["random_state"]
        training = self._read_training(X, y, sample_weight, groups, None, seed)
        bagging = _bagging(settings, training)
        trees, out_of_bag = bagging.grow(_grower(settings, training), settings["oob_score"])
        curves = _curves(out_of_bag, training) if out_of_bag.is_scored.any() else {}
        self._keep(X, seed, training.schema, trees, bagging.combination, curves=curves)
        self._tell_if_constant(training, settings)
        return self

    @property
    def oob_score_(self) -> float:
        """Accuracy, or R², of each row's votes from the trees that left it out."""
        if not self.curves_:
            raise AttributeError("An out-of-bag score needs bootstrap=True and oob_score=True.")
        name = "forest/oob_r2" if self.task == "regression" else "forest/oob_accuracy"
        return float(self.curves_[name][-1])

    def permutation_importances(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None
    ) -> Array:
        """The rise in out-of-bag error when each column is shuffled. Pass what `fit` had."""
        schema, seed = self.model_.schema, self.model_.origin.seed
        if not self.bootstrap:
            raise DtexpError(
                "Permutation importances use out-of-bag rows, so they need bootstrap=True."
            )
        training = self._read_training(X, y, sample_weight, groups, None, seed)
        if (training.schema.names, training.schema.classes) != (schema.names, schema.classes):
            raise DtexpError("These are not the columns and classes that the forest was fitted on.")
        settings = self._checked_settings() | {"random_state": seed}
        return _bagging(settings, training).permutation_importances(self.trees_)

    def replay(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        groups: Any = None,
        times: Any = None,
        member: int = 0,
        wanted: Array | None = None,
    ) -> Replay:
        """Draw and grow one of `trees_` again, on the data that `fit` had."""
        settings = self._checked_settings() | {"random_state": self.model_.origin.seed}
        training = self._read_training(X, y, sample_weight, groups, None, settings["random_state"])
        cases, _ = _bagging(settings, training).cases(member)
        return replay(_grower(settings, training), cases, self.trees_[member], wanted)

    def check_settings(self, schema: Schema) -> None:
        super().check_settings(schema)
        n_columns = len(schema.columns)
        if isinstance(self.max_features, int | np.integer) and self.max_features > n_columns:
            raise Unsuited(
                f"algo.max_features={self.max_features} is more than the "
                f"{n_columns} columns there are."
            )


def _grower(settings: dict[str, Any], training: Training) -> Grower:
    n_drawn = _count_columns(settings["max_features"], training)
    grower = build_grower(settings | {"max_features": n_drawn}, training)
    n_bins, columns = count_bins(settings["max_bins"], len(training.rows)), training.columns
    if n_bins is None or (columns.is_category | (columns.n_codes <= n_bins)).all():
        return grower
    return replace(grower, coarse=discretise(training, training.rows, FINE_ENDS, n_bins, False))


def count_bins(wanted: Any, n_rows: int) -> int | None:
    if wanted != "auto":
        return wanted
    return USUAL_BINS if n_rows >= LEAST_BINNED_ROWS else None


def _bagging(settings: dict[str, Any], training: Training) -> Bagging:
    combination = Combination("vote" if settings["voting"] == "hard" else "mean")
    sizes = settings["n_estimators"], settings["bootstrap"]
    return Bagging(training, *sizes, combination, settings["random_state"], settings["n_jobs"])


def _curves(out_of_bag: OutOfBag, training: Training) -> dict[str, Array]:
    loss, is_scored = out_of_bag
    if not training.schema.is_regression:
        return {"forest/oob_accuracy": 1 - loss}
    targets, weights = training.targets[is_scored], training.weights[is_scored]
    variance = np.average((targets - np.average(targets, weights=weights)) ** 2, weights=weights)
    return {"forest/oob_mse": loss, "forest/oob_r2": 1 - loss / (variance or 1)}


def _count_columns(wanted: Any, training: Training) -> int:
    n_columns = sum(not feature.is_ignored for feature in training.schema.features)
    if isinstance(wanted, int):
        return wanted
    counts = {None: n_columns, "sqrt": math.sqrt(n_columns), "log2": math.log2(n_columns or 1)}
    counts["auto"] = n_columns / 3 if training.schema.is_regression else counts["sqrt"]
    return max(int(wanted * n_columns if isinstance(wanted, float) else counts[wanted]), 1)


class ForestClassifier(Classifier, Forest, ForestSettings):
    """Breiman's random forest for classes."""


class ForestRegressor(Regressor, Forest, RegressionForestSettings):
    """Breiman's random forest for numbers."""
