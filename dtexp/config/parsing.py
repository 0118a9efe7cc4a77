"""A run's configuration, checked before anything heavy is imported."""

import importlib
import math
import sys
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from dtexp.config.overrides import read_mapping
from dtexp.errors import DtexpError, unknown
from dtexp.passwords import redact
from dtexp.registry import ALGORITHMS, CRITERIA, DATASETS, PRUNERS
from dtexp.settings.checking import check, parameters
from dtexp.settings.datasets import DatasetSettings
from dtexp.settings.run import (
    EVALUATIONS,
    METRICS,
    Cutoff,
    RunSettings,
    Tracking,
    Tuning,
    check_language,
)

_PACKAGE = Path(__file__).resolve().parents[1]
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"
GROUPS = ("dataset", "algo", "criterion", "prune", "eval")
TUNED_GROUPS, MOST_CANDIDATES = ("algo", "criterion", "prune"), 10_000


@dataclass(frozen=True)
class Choice:
    """One group's YAML file (`option`), the registered thing it names, and its settings."""

    option: str
    name: str
    settings: dict[str, Any]


@dataclass(frozen=True)
class Config:
    dataset: Choice
    algo: Choice
    criterion: Choice
    prune: Choice
    eval: Choice
    run: RunSettings
    tracking: Tracking
    cutoff: Cutoff
    tune: Tuning

    @property
    def choices(self) -> dict[str, Choice]:
        return {group: getattr(self, group) for group in GROUPS}

    def params(self) -> dict[str, Any]:
        """The options, and by dotted key every setting that can change a result."""
        flat: dict[str, Any] = {group: choice.option for group, choice in self.choices.items()}
        for group, choice in self.choices.items():
            flat |= {f"{group}.{key}": value for key, value in choice.settings.items()}
        return (
            flat
            | self.tune.given
            | self.cutoff.given
            | {"seed": self.run.seed, "metric": self.run.metric}
        )

    def as_plain(self) -> dict[str, Any]:
        """What config.yaml holds, and `parse` reads back."""
        tracking = vars(self.tracking) | {
            "uri": redact(self.tracking.uri or "") or None,
            "sweep": None,
        }
        groups = {
            g: {"option": c.option, "name": c.name, **c.settings} for g, c in self.choices.items()
        }
        tune = {"folds": self.tune.folds} | self.tune.grid
        return (
            groups
            | vars(self.run)
            | {"cutoff": vars(self.cutoff), "tune": tune, "tracking": tracking}
        )

    def with_settings(self, given: Mapping[str, Any]) -> "Config":
        """With those values for dotted keys, and nothing left to tune."""
        changed: dict[str, Any] = self.choices
        for key, value in given.items():
            group, name, *inner = key.split(".", 2)
            if inner:  # one entry of a mapping, such as algo.params
                others = changed[group].settings.get(name)
                value = (others if isinstance(others, dict) else {}) | {inner[0]: value}
            changed[group] = replace(
                changed[group], settings=changed[group].settings | {name: value}
            )
        return replace(self, **changed, tune=Tuning(grid={}))


def parse(
    plain: Mapping[str, Any], folders: Sequence[str] = (), optional: Collection[str] = ()
) -> Config:
    """Check a composed configuration. Its plugins are imported, from `folders` too.

    An `optional` key is left out if the chosen option has no such setting.
    """
    sections = (*GROUPS, "cutoff", "tune", "tracking")
    rest = {key: value for key, value in plain.items() if key not in sections}
    for key in rest.keys() - parameters(RunSettings).keys():
        raise unknown("setting", key, [*sections, "experiment", *parameters(RunSettings)])
    run = RunSettings(**check(RunSettings, rest))
    if run.metric is not None and run.metric not in METRICS:
        raise unknown("metric", run.metric, METRICS)
    if run.threads == 0:
        raise DtexpError("threads=0 is not valid. Give 1 or more, or -1 for every core.")
    check_language(run.lang)
    import_plugins(run.plugins or (), folders)
    choices = {group: _choice(group, plain.get(group), optional) for group in GROUPS}
    trains_on_all_rows = choices["eval"].name in ("none", "file")
    if choices["prune"].settings.get("validation_rows") and not trains_on_all_rows:
        raise DtexpError(
            "prune.validation_rows names rows of the whole data set, so it needs eval=none."
        )
    tracking, cutoff = parse_tracking(plain.get("tracking")), _cutoff(plain.get("cutoff", {}))
    config = Config(**choices, run=run, tracking=tracking, cutoff=cutoff, tune=Tuning(grid={}))
    return replace(config, tune=_tuning(plain.get("tune", {}), config, optional))


def _tuning(given: Any, config: Config, optional: Collection[str]) -> Tuning:
    flat, grid = dict(_dotted(given)), {}
    folds = {"folds": flat.pop("folds")} if "folds" in flat else {}
    for key, values in sorted(flat.items()):
        group, name, *inner = *key.split(".", 2), *[""] * ("." not in key)
        if group not in TUNED_GROUPS or not name or not (isinstance(values, list) and values):
            raise DtexpError(
                f"tune{'.' * bool(key)}{key} cannot be tuned like that. Give a list for a "
                'setting of algo, criterion or prune, such as "tune.algo.max_depth=[2,4,8]".'
            )
        if name == "cost_matrix":
            raise DtexpError("algo.cost_matrix sets what a score means, so it cannot be tuned.")
        if name in config.choices[group].settings or f"tune.{key}" not in optional:
            tried = [config.with_settings({key: each}).choices[group] for each in values]
            checked = [_choice(group, own.settings | {"name": own.name}) for own in tried]
            grid[key] = values if inner else [own.settings[name] for own in checked]
    if (count := math.prod(map(len, grid.values()))) > MOST_CANDIDATES:
        raise DtexpError(f"tune has {count:,} combinations; the limit is {MOST_CANDIDATES:,}.")
    return Tuning(**check(Tuning, folds | {"grid": grid}, "tune."))


def _dotted(tree: Any, *path: str) -> Iterator[tuple[str, Any]]:
    if not isinstance(tree, Mapping):
        yield ".".join(path), tree
        return
    for key, own in tree.items():
        yield from _dotted(own, *path, str(key))


def _cutoff(given: Any) -> Cutoff:
    if not isinstance(given, Mapping):
        raise DtexpError(f"cutoff={given} is unclear. Set cutoff.probability or cutoff.share.")
    cutoff = Cutoff(**check(Cutoff, given, "cutoff."))
    if len(cutoff.given) > 1:
        raise DtexpError(
            "Set cutoff.probability or cutoff.share, not both: each decides the other."
        )
    return cutoff


def parse_tracking(given: Any) -> Tracking:
    if not isinstance(given, Mapping):
        raise DtexpError("tracking takes tracking.dir, tracking.uri and tracking.experiment.")
    return Tracking(**check(Tracking, given, "tracking."))


def import_plugins(modules: Sequence[str], folders: Sequence[str]) -> None:
    for module in modules:
        sys.path += [folder for folder in (str(Path.cwd()), *folders) if folder not in sys.path]
        try:
            importlib.import_module(module.removesuffix(".py"))
        except ImportError as problem:
            raise DtexpError(
                f"plugins: '{module}' cannot be imported ({problem}). Put it in the working "
                "folder or in --config-dir, or install it."
            ) from None


def _choice(group: str, given: Any, optional: Collection[str] = ()) -> Choice:
    if not isinstance(given, Mapping) or "name" not in given:
        raise DtexpError(f"No {group} is chosen. Add {group}=NAME; `dtexp --help` lists the names.")
    prefix = f"{group}."
    settings = {key: read_mapping(f"{prefix}{key}", value) for key, value in given.items()}
    name = settings.pop("name")
    option = settings.pop("option", None) or name
    owner, supplied = _owner(group, name)
    common = parameters(DatasetSettings) if group == "dataset" else {}
    known = {*parameters(owner), *common} - set(supplied)
    settings = {
        key: own for key, own in settings.items() if key in known or prefix + key not in optional
    }
    shared = {key: settings.pop(key) for key in common if key in settings}
    checked = check(owner, settings, prefix, supplied)
    return Choice(
        option, name, checked | (check(DatasetSettings, shared, prefix) if common else {})
    )


def _owner(group: str, name: str) -> tuple[Callable[..., Any], Collection[str]]:
    """What declares an option's settings, and those of them that a run supplies itself."""
    if group == "eval":
        if name not in EVALUATIONS:
            raise unknown("eval", name, EVALUATIONS)
        return EVALUATIONS[name], ()
    if (group, name) == ("criterion", "auto"):
        return lambda: None, ()
    registries = {each.group: each for each in (ALGORITHMS, CRITERIA, DATASETS, PRUNERS)}
    entry = registries[group].get(name)
    return entry.settings, entry.supplied if group == "algo" else ()
