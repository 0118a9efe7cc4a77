"""A run's configuration, checked before anything heavy is imported."""

import importlib
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dtexp.config.overrides import read_mapping
from dtexp.errors import DtexpError, unknown
from dtexp.passwords import redact
from dtexp.registry import ALGORITHMS, CRITERIA, DATASETS, PRUNERS
from dtexp.settings.checking import check, parameters
from dtexp.settings.datasets import DatasetSettings
from dtexp.settings.run import EVALUATIONS, METRICS, Cutoff, RunSettings, Tracking

_PACKAGE = Path(__file__).resolve().parents[1]
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"
GROUPS = ("dataset", "algo", "criterion", "prune", "eval")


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

    @property
    def choices(self) -> dict[str, Choice]:
        return {group: getattr(self, group) for group in GROUPS}

    def params(self) -> dict[str, Any]:
        """The options, and by dotted key every setting that can change a result."""
        flat: dict[str, Any] = {group: choice.option for group, choice in self.choices.items()}
        for group, choice in self.choices.items():
            flat |= {f"{group}.{key}": value for key, value in choice.settings.items()}
        return flat | self.cutoff.given | {"seed": self.run.seed, "metric": self.run.metric}

    def as_plain(self) -> dict[str, Any]:
        """What config.yaml holds, and `parse` reads back."""
        tracking = vars(self.tracking) | {
            "uri": redact(self.tracking.uri or "") or None,
            "sweep": None,
        }
        groups = {
            g: {"option": c.option, "name": c.name, **c.settings} for g, c in self.choices.items()
        }
        return groups | vars(self.run) | {"cutoff": vars(self.cutoff), "tracking": tracking}


def parse(plain: Mapping[str, Any], folders: Sequence[str] = ()) -> Config:
    """Check a composed configuration. Its plugins are imported, from `folders` too."""
    sections = (*GROUPS, "cutoff", "tracking")
    rest = {key: value for key, value in plain.items() if key not in sections}
    for key in rest.keys() - parameters(RunSettings).keys():
        raise unknown("setting", key, [*sections, "experiment", *parameters(RunSettings)])
    run = RunSettings(**check(RunSettings, rest))
    if run.metric is not None and run.metric not in METRICS:
        raise unknown("metric", run.metric, METRICS)
    if run.threads == 0:
        raise DtexpError("threads=0 is not valid. Give 1 or more, or -1 for every core.")
    import_plugins(run.plugins or (), folders)
    choices = {group: _choice(group, plain.get(group)) for group in GROUPS}
    trains_on_all_rows = choices["eval"].name in ("none", "file")
    if choices["prune"].settings.get("validation_rows") and not trains_on_all_rows:
        raise DtexpError(
            "prune.validation_rows names rows of the whole data set, so it needs eval=none."
        )
    tracking, cutoff = parse_tracking(plain.get("tracking")), _cutoff(plain.get("cutoff", {}))
    return Config(**choices, run=run, tracking=tracking, cutoff=cutoff)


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


def _choice(group: str, given: Any) -> Choice:
    if not isinstance(given, Mapping) or "name" not in given:
        raise DtexpError(f"No {group} is chosen. Add {group}=NAME; `dtexp --help` lists the names.")
    prefix = f"{group}."
    settings = {key: read_mapping(f"{prefix}{key}", value) for key, value in given.items()}
    name = settings.pop("name")
    option = settings.pop("option", None) or name
    if group == "criterion":
        if name != "auto":
            CRITERIA.get(name)
        return Choice(option, name, check(lambda: None, settings, prefix))
    if group == "eval":
        if name not in EVALUATIONS:
            raise unknown("eval", name, EVALUATIONS)
        return Choice(option, name, check(EVALUATIONS[name], settings, prefix))
    if group == "algo":
        entry = ALGORITHMS.get(name)
        return Choice(option, name, check(entry.settings, settings, prefix, entry.supplied))
    if group == "prune":
        return Choice(option, name, check(PRUNERS.get(name).settings, settings, prefix))
    common = {key: settings.pop(key) for key in parameters(DatasetSettings) if key in settings}
    own = check(DATASETS.get(name).settings, settings, prefix)
    return Choice(option, name, own | check(DatasetSettings, common, prefix))
