"""What forests and boosting share."""

from typing import Any

from dtexp.estimators.base import Estimator, tell_constant
from dtexp.grow.training import Training
from dtexp.jit import Array
from dtexp.language import tr
from dtexp.tree import Tree


class Ensemble(Estimator):
    @property
    def trees_(self) -> list[Tree]:
        return list(self.model_.trees)

    @property
    def curves_(self) -> dict[str, Array]:
        return self.model_.curves

    def _tell_if_constant(self, training: Training, settings: dict[str, Any]) -> None:
        if any(tree.n_nodes > 1 for tree in self.trees_):
            return
        cases = training.weights.sum() * settings.get("subsample", 1)
        least, reason = settings["min_samples_leaf"], tr("no split passed the algorithm's rules")
        if cases < 4 * training.least_cases(least):
            reason = tr(
                "algo.min_samples_leaf={least} leaves too few cases to split. Lower it", least=least
            )
        elif cases < settings.get("min_samples_split", 0):
            reason = tr("algo.min_samples_split is more than the cases there are. Lower it")
        tell_constant(reason)
