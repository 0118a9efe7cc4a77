"""What estimators of one tree share."""

import copy
from abc import abstractmethod
from typing import Any, Self

import pandas as pd

from dtexp.estimators.base import Estimator
from dtexp.estimators.inputs import as_table
from dtexp.grow.grower import Grower
from dtexp.grow.replay import Draw, Replay, replay
from dtexp.jit import Array
from dtexp.model.figures import pruning_sequence
from dtexp.tree import Tree

FitData = tuple[Any, Any, Any, Any, Any]  # the arguments of `fit`


class SingleTree(Estimator):
    """After `fit`: `tree_`, `pruning_sequence_`, `feature_importances_`."""

    combinations = ("one",)

    def at_step(self, step: int) -> Self:
        """A fitted model with the tree of one row of `pruning_sequence_`. Nothing is refitted."""
        return copy.copy(self)._hold(self.model_.at_step(step))

    def apply(self, X: Any) -> Array:
        """The node at which each row ends, or from which it takes several branches."""
        return self.tree_.router.last_nodes(self.model_.encode(as_table(X)))

    @property
    def tree_(self) -> Tree:
        return self.model_.tree

    @property
    def pruning_sequence_(self) -> pd.DataFrame:
        return pruning_sequence(self.model_)

    def replay(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        groups: Any = None,
        times: Any = None,
        wanted: Array | None = None,
    ) -> Replay:
        """Search the wanted nodes again on the data that `fit` had, keeping every candidate."""
        settings = self._checked_settings() | {"random_state": self.model_.origin.seed}
        grower, rows = self._growing(settings, (X, y, sample_weight, groups, times))
        return replay(grower, Draw(rows), self.model_.pruned.steps.nodes, wanted)

    @abstractmethod
    def _growing(self, settings: dict[str, Any], data: FitData) -> tuple[Grower, Array]:
        """The grower that `fit` uses, and the rows that it grows on."""
