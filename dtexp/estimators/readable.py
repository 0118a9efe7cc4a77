"""The models that a person can read: a taught tree, a scorecard and a rule list."""

from typing import Any, Self

from sklearn.utils import Tags

from dtexp.estimators.base import Classifier, Estimator, Regressor, tell_constant
from dtexp.estimators.growers import first_split_of
from dtexp.estimators.inputs import as_table
from dtexp.estimators.single_tree import FitData, SingleTree
from dtexp.grow.constraints import positive_of
from dtexp.grow.grower import Grower
from dtexp.jit import Array
from dtexp.language import tr
from dtexp.learners.distilling import distil, grower_for
from dtexp.learners.rule_list import mine_rules
from dtexp.learners.scorecard import fit_scorecard
from dtexp.learners.teaching import Lesson, teach
from dtexp.model.combination import Combination
from dtexp.registry import Unsuited
from dtexp.settings.algorithms import DistilledSettings, RuleListSettings, ScorecardSettings
from dtexp.tree import Schema


class Distilled(SingleTree):
    """One small tree, taught by an ensemble."""

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, times: Any = None
    ) -> Self:
        """The teacher's held-out rows keep each of `groups` together, and the order of `times`."""
        settings = self._checked_settings()
        lesson, grower = self._taught(settings, (X, y, sample_weight, groups, times))
        pruned, seed = distil(lesson, grower, settings), settings["random_state"]
        if pruned.tree.n_leaves == 1 < settings["max_leaves"] and settings["max_depth"] != 0:
            _tell_constant(lesson.beats_chance, settings)
        return self._keep(X, seed, pruned.tree.schema, [pruned.tree], Combination(), pruning=pruned)

    def _taught(self, settings: dict[str, Any], data: FitData) -> tuple[Lesson, Grower]:
        lesson = teach(self._read_training(*data, seed=settings["random_state"]), settings)
        return lesson, grower_for(lesson, settings, first_split_of(settings, lesson.real.schema))

    def _growing(self, settings: dict[str, Any], data: FitData) -> tuple[Grower, Array]:
        _, grower = self._taught(settings, data)
        return grower, grower.training.rows


class DistilledClassifier(Classifier, Distilled, DistilledSettings):
    """A tree of at most `max_leaves` for classes, taught by an ensemble."""


class DistilledRegressor(Regressor, Distilled, DistilledSettings):
    """A tree of at most `max_leaves` for numbers, taught by an ensemble."""


class TwoClasses(Estimator):
    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def check_settings(self, schema: Schema) -> None:
        if len(schema.classes or ()) > 2:
            raise Unsuited(
                "Only binary classification is supported by a scorecard or a rule list, and the "
                f"target has {len(schema.classes or ()):,} classes. Try algo=distilled."
            )
        super().check_settings(schema)

    def _tags(self, X: Any) -> Array:
        return self.model_.tags(self.model_.encode(as_table(X)))


class ScorecardClassifier(TwoClasses, Classifier, ScorecardSettings):
    """Points for a few ranges of each useful column. `dtexp.rules` gives its table."""

    combinations = ("points",)

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, times: Any = None
    ) -> Self:
        settings = self._checked_settings()
        seed = settings["random_state"]
        training = self._read_training(X, y, sample_weight, groups, times, seed)
        card = fit_scorecard(training, positive_of(training.schema, self.positive), settings)
        if card.trees[0].n_leaves == 1:
            _tell_constant(card.beats_chance, settings)
        return self._keep(X, seed, card.trees[0].schema, card.trees, card.combination)

    def points(self, X: Any) -> Array:
        """Each row's score. The higher it is, the less likely the positive class."""
        return self._tags(X)


class RuleListClassifier(TwoClasses, Classifier, RuleListSettings):
    """Ordered rules for the positive class, of which the first that fires decides."""

    combinations = ("first",)

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, times: Any = None
    ) -> Self:
        settings = self._checked_settings()
        seed = settings["random_state"]
        lesson = teach(self._read_training(X, y, sample_weight, groups, times, seed), settings)
        trees = mine_rules(lesson, positive_of(lesson.real.schema, self.positive), settings)
        if len(trees) == 1:
            _tell_constant(lesson.beats_chance, settings)
        return self._keep(X, seed, lesson.real.schema, trees, Combination("first"))

    def apply(self, X: Any) -> Array:
        """The number of the rule that decides each row, from 1; the last is for all others."""
        return self._tags(X)


def _tell_constant(beats_chance: bool, settings: dict[str, Any]) -> None:
    reason = tr("the columns foretell held-out rows no better than chance")
    reason += tr(", in the directions of algo.monotone") * bool(settings["monotone"])
    if beats_chance:
        reason = tr("no split is worth making within algo.min_samples_leaf and the other limits")
    tell_constant(reason)
