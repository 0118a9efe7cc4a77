"""Names to things: criteria, pruners, algorithms and data sets.

Built-in entries are import paths, so that looking one up loads no heavy library.
"""

import pkgutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, TypeVar

from dtexp.errors import DtexpError, unknown
from dtexp.settings import algorithms, datasets, pruners
from dtexp.settings.checking import Task

Target = TypeVar("Target", bound=Callable[..., Any])
TASKS: tuple[Task, ...] = ("classification", "regression")


@dataclass(frozen=True)
class Entry:
    """One named thing. `targets` has a callable, or its import path, for each task it suits."""

    name: str
    targets: dict[Task, Any]
    declared_settings: type | None = None
    traits: dict[str, Any] = field(default_factory=dict)

    def load(self, task: Task | None = None) -> Any:
        target = self.targets[task] if task else next(iter(self.targets.values()))
        return pkgutil.resolve_name(target) if isinstance(target, str) else target

    @property
    def supplied(self) -> tuple[str, ...]:
        """An algorithm's arguments that a run fills. Elsewhere `positive` has other meanings."""
        is_own = self.declared_settings and issubclass(
            self.declared_settings, algorithms.CommonSettings
        )
        return (*algorithms.SUPPLIED_BY_RUN, *["positive"] * bool(is_own))

    @property
    def settings(self) -> Any:
        """The class or function whose signature lists this entry's settings."""
        return self.declared_settings or self.load()


class Registry:
    def __init__(self, group: str) -> None:
        self.group = group
        self._entries: dict[str, Entry] = {}

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def add(
        self,
        name: str,
        target: Any,
        task: Task | None = None,
        settings: type | None = None,
        **traits: Any,
    ) -> None:
        """Add a target for one task, or for both. A name may have one target a task."""
        entry = self._entries.setdefault(name, Entry(name, {}, settings, traits))
        tasks = (task,) if task else TASKS
        if any(each in entry.targets for each in tasks):
            raise DtexpError(f"{self.group} '{name}' is registered already. Choose another name.")
        entry.targets.update(dict.fromkeys(tasks, target))

    def register(
        self, name: str, task: Task | None = None, **traits: Any
    ) -> Callable[[Target], Target]:
        """Decorate a function or class; its keyword arguments become its settings."""
        if task not in (None, *TASKS):
            raise unknown("task", task, TASKS)

        def decorate(target: Target) -> Target:
            self.add(name, target, task, **traits)
            return target

        return decorate

    def having(self, trait: str) -> list[str]:
        return [name for name, entry in self._entries.items() if entry.traits.get(trait)]

    def get(self, name: str, task: Task | None = None) -> Entry:
        if not isinstance(name, str) or name not in self._entries:
            raise unknown(self.group, name, self)
        entry = self._entries[name]
        if task and task not in entry.targets:
            suited = (other.name for other in self._entries.values() if task in other.targets)
            raise Unsuited(
                f"{self.group}={name} does not suit {task}, which is this target's task.\n"
                f"For {task}, {self.group} can be: {', '.join(suited)}."
            )
        return entry


class Unsuited(DtexpError):
    """Two choices, each valid alone, make no sense together."""


CRITERIA = Registry("criterion")
PRUNERS = Registry("prune")
ALGORITHMS = Registry("algo")
DATASETS = Registry("dataset")

_CLASSES: Task = "classification"
_NONE = algorithms.NoSettings

CRITERIA.add("info_gain", "dtexp.grow.criteria:INFO_GAIN", _CLASSES, _NONE)
CRITERIA.add("gain_ratio", "dtexp.grow.criteria:GAIN_RATIO", _CLASSES, _NONE)
CRITERIA.add("gini", "dtexp.grow.criteria:GINI", _CLASSES, _NONE)
CRITERIA.add("error", "dtexp.grow.criteria:MISCLASSIFICATION", _CLASSES, _NONE)
CRITERIA.add("squared_error", "dtexp.grow.criteria:SQUARED_ERROR", "regression", _NONE)


def _add_pruner(settings: type[pruners.Pruner], task: Task | None = None, **traits: Any) -> None:
    PRUNERS.add(settings.name, f"dtexp.pruning.{settings.name}:prune", task, settings, **traits)


def _selects_by_validation(options: dict[str, Any]) -> bool:
    return options["select"] == "validation" and options["alpha"] is None


_add_pruner(pruners.NoPruning, needs_validation=lambda options: bool(options["validation_rows"]))
_add_pruner(pruners.REP, needs_validation=True)
_add_pruner(pruners.PEP, _CLASSES)
_add_pruner(pruners.CCP, needs_validation=_selects_by_validation)
_add_pruner(pruners.CCPShrink, needs_validation=_selects_by_validation, risks_entropy=True)
_add_pruner(pruners.EBP, _CLASSES)
_add_pruner(pruners.MEP, _CLASSES)
_add_pruner(pruners.EntropyCost, _CLASSES)
_add_pruner(pruners.PreValidation, needs_validation=True)


def _add_learner(
    name: str, stem: str, settings: type, regresses: bool = True, **traits: Any
) -> None:
    """One that `grows` does so with the one grower."""
    ALGORITHMS.add(name, f"dtexp.estimators:{stem}Classifier", _CLASSES, settings, **traits)
    if regresses:
        ALGORITHMS.add(name, f"dtexp.estimators:{stem}Regressor", "regression")


_add_learner("id3", "ID3", algorithms.ID3Settings, regresses=False, grows=True)
_add_learner("c45", "C45", algorithms.C45Settings, regresses=False, grows=True)
_add_learner("cart", "CART", algorithms.TreeSettings, grows=True)
_add_learner(
    "forest",
    "Forest",
    algorithms.ForestSettings,
    grows=True,
    no_prune="a forest averages unpruned trees; limit them with algo.max_depth",
)
_add_learner(
    "gbdt",
    "GBDT",
    algorithms.BoostingSettings,
    no_prune="boosting is held back by algo.max_depth and algo.early_stopping",
    no_criterion="its splits follow algo.loss",
)
_add_learner(
    "distilled",
    "Distilled",
    algorithms.DistilledSettings,
    grows=True,
    no_prune="it keeps its best subtree of algo.max_leaves",
    no_criterion="it grows by the one that suits the target",
)
_add_learner(
    "scorecard",
    "Scorecard",
    algorithms.ScorecardSettings,
    regresses=False,
    no_prune="its size is set by algo.max_lines",
    no_criterion="its points follow the log loss",
)
_add_learner(
    "rules",
    "RuleList",
    algorithms.RuleListSettings,
    regresses=False,
    grows=True,
    no_prune="its size is set by algo.max_rules and algo.max_conditions",
    no_criterion="its rules are chosen together, by squared error",
)


def _add_baseline(name: str, maker: str, *entry: Any, **traits: Any) -> None:
    """Another library's learner, which leaves no model."""
    ALGORITHMS.add(name, f"dtexp.estimators.baselines:{maker}", *entry, is_baseline=True, **traits)


_add_baseline("majority", "majority_class", _CLASSES, _NONE)
_add_baseline("majority", "mean_target", "regression")
_add_baseline("mlp", "neural_network", None, algorithms.NetworkSettings, may_use_openmp=True)
_add_baseline(
    "sklearn", "any_estimator", None, algorithms.AnyEstimatorSettings, may_use_openmp=True
)

for _name in datasets.SHIPPED:
    DATASETS.add(_name, f"dtexp.data.builtin:{_name}", settings=datasets.DatasetSettings)
for _name in ("led", "waveform", "balance_scale", "monks", "tic_tac_toe"):
    DATASETS.add(_name, f"dtexp.data.generated:{_name}", settings=datasets.DatasetSettings)
DATASETS.add("synthetic", "dtexp.data.builtin:synthetic", settings=datasets.SyntheticSettings)
DATASETS.add(
    "file", "dtexp.data.files:read", settings=datasets.FileSettings, reads_common_settings=True
)
DATASETS.add("openml", "dtexp.data.openml:fetch", settings=datasets.OpenMLSettings)
