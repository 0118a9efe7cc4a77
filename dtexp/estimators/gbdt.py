"""Gradient-boosted trees."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np

from dtexp.estimators.base import Classifier, Regressor
from dtexp.estimators.ensemble import Ensemble
from dtexp.estimators.inputs import as_table
from dtexp.jit import Array
from dtexp.learners.boosting.choosing import choose
from dtexp.learners.boosting.losses import REGRESSION_LOSSES, loss_for
from dtexp.learners.boosting.replay import Rounds, replay_rounds
from dtexp.learners.boosting.rounds import boost
from dtexp.model.combination import Combination
from dtexp.registry import Unsuited
from dtexp.settings.algorithms import BoostingSettings
from dtexp.tree import Schema


class Boosting(Ensemble):
    """After `fit`: `trees_`, `n_estimators_`, `chosen_`, `curves_`, `feature_importances_`."""

    combinations = ("sum",)
    loss: Any

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, times: Any = None
    ) -> Self:
        """Held-out rows keep each of `groups` together, and the order of `times`."""
        settings = self._checked_settings()
        seed = settings["random_state"]
        training = self._read_training(X, y, sample_weight, groups, times, seed)
        loss = loss_for(training.schema, settings["loss"])
        recipe, chosen, _ = choose(training, loss, settings)
        start, trees, curves = boost(training, loss, recipe)
        total = Combination("sum", tuple(start.tolist()))
        self._keep(X, seed, training.schema, trees, total, curves=curves, chosen=chosen)
        self._tell_if_constant(training, recipe._asdict())
        return self

    def replay(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, times: Any = None
    ) -> Rounds:
        """Its rounds again, on the data that `fit` had."""
        model = self.model_
        settings = self._checked_settings()
        settings |= model.chosen | {"random_state": model.origin.seed}
        training = self._read_training(X, y, sample_weight, groups, times, model.origin.seed)
        loss = loss_for(training.schema, settings["loss"])
        return replay_rounds(training, loss, choose(training, loss, settings).recipe, model.trees)

    @property
    def chosen_(self) -> dict[str, float]:
        """The settings that were left open. Giving these fits the same model with no search."""
        return self.model_.chosen

    @property
    def n_estimators_(self) -> int:
        """The rounds kept, which early stopping may have cut short."""
        return len(self.trees_) // len(self.model_.combination.start)

    def staged_estimates(self, X: Any) -> Iterator[Array]:
        """After each round, the numbers or the probabilities in the schema's class order."""
        model, n_scores = self.model_, len(self.model_.combination.start)
        values, n_classes = model.encode(as_table(X)), len(model.schema.classes or ())
        totals = np.zeros((len(values), n_scores))
        for at, tree in enumerate(model.trees):
            totals[:, at % n_scores] += tree.router.blend(values, tree.value)[:, 0]
            if (at + 1) % n_scores == 0:
                yield model.combination.finish(totals.copy(), at + 1, n_classes)

    def check_settings(self, schema: Schema) -> None:
        super().check_settings(schema)
        suited = ("log_loss",) if self.task == "classification" else tuple(REGRESSION_LOSSES)
        if self.loss not in ("auto", *suited):
            raise Unsuited(
                f"algo.loss={self.loss} does not suit {self.task}. Choices: "
                f"auto, {', '.join(suited)}."
            )


class GBDTClassifier(Classifier, Boosting, BoostingSettings):
    """Gradient boosting with log loss, for two classes or more."""


class GBDTRegressor(Regressor, Boosting, BoostingSettings):
    """Gradient boosting with squared, absolute or Huber loss."""
