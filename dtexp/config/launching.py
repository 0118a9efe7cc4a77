"""What dtexp must know of Hydra's launchers and sweepers."""

import math
import os
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from omegaconf import DictConfig, open_dict

from dtexp.config.composing import from_hydra, optional_keys
from dtexp.config.job_loader import job_loader
from dtexp.config.parsing import GROUPS, Config
from dtexp.errors import DtexpError, unknown
from dtexp.parallel import count_threads
from dtexp.settings.run import LOWER_IS_BETTER, Tracking

MOST_VALUES_CHECKED = 4  # of a longer list only the ends are, since each check takes 50 ms


def _overrides(config: DictConfig) -> list[Override]:
    """A saved study's overrides, then the command line's, which win."""
    saved = [f"{key}={value}" for key, value in (config.hydra.sweeper.get("params") or {}).items()]
    parser = OverridesParser.create(GlobalHydra.instance().config_loader())
    parsed = parser.parse_overrides([*saved, *config.hydra.overrides.task])
    return list({override.key_or_group: override for override in parsed}.values())


def _is_optimising(about: Any) -> bool:
    return "direction" in about.sweeper


def is_maximising(about: Any) -> bool:
    return _is_optimising(about) and "maximize" in str(about.sweeper.direction)


def count_jobs(config: DictConfig) -> int | None:
    if _is_optimising(config.hydra):
        return config.hydra.sweeper.get("n_trials")
    swept = [override for override in _overrides(config) if override.is_sweep_override()]
    if not all(override.is_discrete_sweep() for override in swept):
        return None
    return math.prod(len(list(override.sweep_string_iterator())) for override in swept)


def swept_keys(config: DictConfig) -> list[str]:
    swept = (each.key_or_group for each in _overrides(config) if each.is_sweep_override())
    return [key if key == "tune.folds" else key.removeprefix("tune.") for key in swept]


def check_sweep(config: DictConfig, metric_of: Callable[[Config], str]) -> Config:
    """Refuse a wrong setting before any run exists: each swept value, beside the others' first.

    Returns the first job's configuration.
    """
    overrides = _overrides(config)
    values = [
        [f"{each.get_key_element()}={value}" for value in each.sweep_string_iterator()]
        if each.is_sweep_override()
        else [each.input_line or ""]
        for each in overrides
        if each.is_discrete_sweep() or not each.is_sweep_override()
    ]
    first = [options[0] for options in values]
    optional, known = optional_keys(first), set[str]()
    trials = [first] + [
        [*first[:at], option, *first[at + 1 :]]
        for at, options in enumerate(values)
        for option in options[1 if len(options) <= MOST_VALUES_CHECKED or optional else -1 :]
    ]
    loader, checked = job_loader(GlobalHydra.instance().config_loader()), []
    for trial in trials:
        composed = loader.load_sweep_config(config, trial)
        checked.append(from_hydra(composed, composed.hydra, optional))
        known |= checked[-1].params().keys()
    for key in optional - known - {f"tune.{each}" for each in known}:
        group = key.removeprefix("tune.").partition(".")[0]
        if group in GROUPS:
            own = (each for each in sorted(known) if each.startswith(f"{group}."))
            raise unknown("setting", key.removeprefix("tune."), own)
    if _is_optimising(config.hydra):
        # The sweeper is built from this config next, so its direction can still be set.
        metric = checked[-1].run.metric or metric_of(checked[-1])
        config.hydra.sweeper.direction = "minimize" if metric in LOWER_IS_BETTER else "maximize"
    return checked[0]


def prepare_launcher(config: DictConfig, tracking: Tracking) -> None:
    """Refuse a store that the launcher's jobs cannot share, and fit Ray's settings to its use."""
    launcher = config.hydra.launcher
    target = str(launcher.get("_target_"))
    spans_machines = "Slurm" in target or "RayAWS" in target
    if "RayLauncher" in target:
        os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
        address = launcher.ray.init.get("address") or os.environ.get("RAY_ADDRESS", "local")
        if spans_machines := address != "local":
            # Unless it is set, the launcher sets it, and a running cluster then refuses to connect.
            with open_dict(launcher):
                launcher.ray.init.object_store_memory = None
    uri = tracking.uri or os.environ.get("MLFLOW_TRACKING_URI") or "sqlite:"
    if spans_machines and uri.startswith("sqlite:"):
        raise DtexpError(
            "This launcher runs jobs on other machines, and SQLite cannot be shared safely over "
            "a network. Start `mlflow server` and set tracking.uri to it."
        )
    if spans_machines and not tracking.uri:
        raise DtexpError("Jobs on other machines do not see MLFLOW_TRACKING_URI. Set tracking.uri.")


def with_thread_budget(config: Config, about: Any) -> Config:
    """Unless `threads` is set, parallel jobs share the cores rather than each taking them all."""
    launcher, n_cores = about.launcher, count_threads(-1)
    if config.run.threads != -1 or launcher._target_.endswith(("BasicLauncher", "LocalLauncher")):
        return config
    n_workers = launcher.get("n_jobs", n_cores)
    n_threads = launcher.get("cpus_per_task") or n_cores // (
        n_workers if n_workers > 0 else n_cores
    )
    return replace(config, run=replace(config.run, threads=max(n_threads, 1)))
