"""A configuration joined with its data: every choice settled, and known to make sense."""

import hashlib
import pkgutil
import sys
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import sklearn

from dtexp.cells.names import find
from dtexp.config.parsing import Choice, Config
from dtexp.data import Dataset
from dtexp.data.loading import load_dataset
from dtexp.estimators.inputs import class_weights
from dtexp.estimators.runs import check_settings, settled_for
from dtexp.experiment.evaluation import Plan, plan_evaluation, steering_columns
from dtexp.experiment.scores import Predictions, score
from dtexp.experiment.sources import own_digest, source_digest
from dtexp.experiment.spoiling import spoiled
from dtexp.jit import Array
from dtexp.model import Model
from dtexp.model.decision import Decision
from dtexp.registry import ALGORITHMS, CRITERIA, PRUNERS, Unsuited
from dtexp.settings.checking import parameters
from dtexp.tree.feature import level_text


@dataclass(frozen=True)
class Job:
    config: Config
    plan: Plan

    @property
    def data(self) -> Dataset:
        return self.plan.data

    @property
    def name(self) -> str:
        return f"{self.data.name}-{self.config.algo.option}-{self.config.prune.option}"

    @property
    def metric(self) -> str:
        return self.config.run.metric or ""

    @property
    def positive(self) -> int | None:
        return None if self.data.positive is None else self.data.classes.index(self.data.positive)

    @cached_property
    def decision(self) -> Decision:
        """Over all the data's classes, of which a fold's model may lack some."""
        by_costs = Decision.by_costs(
            self.config.algo.settings.get("cost_matrix"), self.data.classes
        )
        return replace(by_costs, positive=self.positive, cutoff=self.config.cutoff.probability)

    @cached_property
    def special_codes(self) -> dict[str, list[Any]] | None:
        """Of the features. Another column's are of no account."""
        given, columns = self.config.dataset.settings["special"] or {}, self.data.table.columns
        found = {find(name, columns, "dataset.special"): own for name, own in given.items()}
        return {name: found[name] for name in self.data.feature_names if name in found} or None

    @cached_property
    def sources(self) -> dict[str, str]:
        """By group, a digest of each chosen method's code, unless that is dtexp's own."""
        chosen = {}
        for registry in (ALGORITHMS, CRITERIA, PRUNERS):
            name = self.config.choices[registry.group].name
            target = name != "auto" and registry.get(name).targets[self.data.task]
            if target and not (isinstance(target, str) and target.startswith("dtexp.")):
                chosen[registry.group] = registry.get(name).load(self.data.task)
        if self.config.algo.name == "sklearn":
            chosen["algo"] = pkgutil.resolve_name(self.config.algo.settings["estimator"])
        return {group: source_digest(thing) for group, thing in chosen.items()}

    @property
    def params(self) -> dict[str, Any]:
        """All that tells this job from another on the same data."""
        return self.config.params() | {
            f"{group}.source": own for group, own in self.sources.items()
        }

    @cached_property
    def identity(self) -> str:
        """Equal for two jobs that must give the same result."""
        config = self.config
        names = [choice.name for choice in config.choices.values()]
        plugins = [sys.modules[name.removesuffix(".py")] for name in config.run.plugins or ()]
        code = own_digest(), *map(source_digest, plugins), np.__version__, sklearn.__version__
        facts = sorted(self.params.items()), names, self.data.name, self.data.digest, code
        return hashlib.sha256(repr(facts).encode()).hexdigest()[:32]

    def with_settings(self, given: dict[str, Any]) -> "Job":
        config = self.config.with_settings(given)
        return replace(
            self, config=replace(config, algo=_with_known_classes(config.algo, self.data))
        )

    @cached_property
    def learning(self) -> "Job":
        """As a learner sees it: with any label noise."""
        if self.plan.noisy is None:
            return self
        return replace(self, plan=replace(self.plan, data=self.plan.noisy, noisy=None))

    def score_in(self, metrics: dict[str, float]) -> float:
        return metrics.get(f"{'test' if self.plan.splits else 'train'}/{self.metric}", np.nan)

    def training_part(self, rows: Array) -> tuple[Any, Any, dict[str, Array]]:
        """The arguments of `fit` for some rows: features, target, and those that go by name."""
        data, splitter = self.learning.data, self.plan.splitter
        extras = {"groups": splitter.groups, "times": splitter.times}
        given = {key: values[rows] for key, values in extras.items() if values is not None}
        given |= {"sample_weight": data.weights_of(rows)} if data.weight_name else {}
        return data.training_features(rows), data.target.take(rows), given

    def targets_for(self, model: Model, truth: Array) -> Array:
        """Numbers as they are, and classes as positions in the model's own, or -1."""
        known = list(model.schema.classes or ())
        positions = [known.index(label) if label in known else -1 for label in self.data.classes]
        return np.array(positions)[truth] if known else truth

    def new_learner(self, n_jobs: int) -> Any:
        config, entry = self.config, ALGORITHMS.get(self.config.algo.name)
        factory = entry.load(self.data.task)
        criterion = config.criterion
        supplied = {
            "task": self.data.task,
            "criterion": {"name": criterion.name, **criterion.settings}
            if criterion.settings
            else criterion.name,
            "prune": {"name": config.prune.name, **config.prune.settings},
            "random_state": config.run.seed,
            "n_jobs": n_jobs,
            "positive": self.data.positive,
            "special": self.special_codes,
        }
        taken = {key: supplied[key] for key in entry.supplied if key in parameters(factory)}
        return settled_for(factory(**config.algo.settings, **taken), len(self.plan.final_rows))


def prepare_job(config: Config, is_compared: bool = False) -> Job:
    """A job of a sweep `is_compared`, which takes more evidence than a score does."""
    data = load_dataset(config.dataset.name, config.dataset.settings, steering_columns(config))
    takes = parameters(ALGORITHMS.get(config.algo.name, data.task).load(data.task))
    for group, neutral in (("criterion", "auto"), ("prune", "none")):
        if group not in takes and config.choices[group].name != neutral:
            reason = ALGORITHMS.get(config.algo.name).traits.get(f"no_{group}", "it grows no tree")
            raise Unsuited(
                f"{group}={config.choices[group].option} means nothing for "
                f"algo={config.algo.option}: {reason}."
            )
    PRUNERS.get(config.prune.name, data.task)
    for key in config.cutoff.given if data.positive is None else ():
        raise Unsuited(f"{key} needs a target with exactly two classes.")
    criterion = config.criterion
    if criterion.name == "auto":
        own = ("gini" if data.classes else "squared_error") if "criterion" in takes else "auto"
        criterion = Choice(own, own, {})
    else:
        CRITERIA.get(criterion.name, data.task)
    settled = {"task": data.task, "positive": data.positive, "weight_kind": data.weight_kind}
    config = replace(
        config,
        dataset=_with_whole_path(
            replace(config.dataset, settings=config.dataset.settings | settled)
        ),
        eval=_with_whole_path(config.eval),
        algo=_with_known_classes(config.algo, data),
        criterion=criterion,
        run=replace(config.run, metric=config.run.metric or _default_metric(data)),
    )
    plan = spoiled(plan_evaluation(config, data, is_compared), config)
    if config.eval.name == "cv":
        n_folds = config.eval.settings["folds"] or plan.n_parts
        folds = {"folds": n_folds, "repeats": plan.repeats}
        config = replace(config, eval=replace(config.eval, settings=config.eval.settings | folds))
    job = Job(config, plan)
    _check_metric(job)
    if job.special_codes and "special" not in takes and config.algo.name != "majority":
        raise Unsuited(f"algo={config.algo.option} would take dataset.special's codes for amounts.")
    tried = [{key: each} for key, values in config.tune.grid.items() for each in values]
    for variant in (job, *map(job.with_settings, tried)):
        check_settings(variant.new_learner(1), data.features, data.classes)
    if data.classes:  # a weight of the wrong shape is told before there is a run
        class_weights(config.algo.settings.get("class_weight"), data.classes, data.truth, None)
    return job


def _default_metric(data: Dataset) -> str:
    return {0: "rmse", 2: "roc_auc"}.get(len(data.classes), "accuracy")


def _with_whole_path(choice: Choice) -> Choice:
    """So that `explain` and `rerun` find the file from any folder."""
    if not isinstance(choice.settings.get("path"), str) or choice.name != "file":
        return choice
    return replace(
        choice,
        settings=choice.settings
        | {"path": str(Path(choice.settings["path"]).expanduser().absolute())},
    )


def _with_known_classes(algo: Choice, data: Dataset) -> Choice:
    """Refuse a class name that is misspelt."""
    names, settings = [level_text(label) for label in data.classes], dict(algo.settings)
    if not names:
        return algo

    def respelt(by_class: Any, key: str) -> Any:
        if not isinstance(by_class, dict):
            return by_class
        return {
            find(level_text(label), names, f"algo.{key}", "class"): respelt(v, key)
            for label, v in by_class.items()
        }

    for key in settings.keys() & {"class_weight", "cost_matrix"}:
        settings[key] = respelt(settings[key], key)
    return replace(algo, settings=settings)


def _check_metric(job: Job) -> None:
    labels, n_classes = np.arange(2), len(job.data.classes)
    sample = Predictions(labels, labels, np.eye(2, n_classes) if n_classes else None, np.ones(2))
    known = score(sample, job.decision)
    if job.metric not in known:
        hint = " metric=cost needs algo.cost_matrix." if job.metric == "cost" else ""
        raise Unsuited(
            f"metric={job.metric} does not suit this run. Choices: {', '.join(known)}.{hint}"
        )
