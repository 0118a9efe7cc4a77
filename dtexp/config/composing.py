"""The boundary with Hydra: composing a configuration, and putting its errors in plain words."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from typing import Any

import hydra
import yaml
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from dtexp.config.overrides import OPTIONAL, prepare
from dtexp.config.parsing import CONF, GROUPS, Config, parse
from dtexp.errors import DtexpError, unknown


def compose(overrides: Sequence[str], config_dir: str | Path | None = None) -> Config:
    """The configuration of one run, outside the command line."""
    prepared = [prepare(override, sweeping=False) for override in overrides]
    if config_dir is not None:
        prepared.append(f"hydra.searchpath=['file://{Path(config_dir).resolve()}']")
    with plain_errors(), hydra.initialize_config_dir(str(CONF), version_base="1.3"):
        composed = hydra.compose("config", prepared, return_hydra_config=True)
        if composed.hydra.sweeper.get("params"):
            raise DtexpError("That study is a sweep. Run it from the command line.")
        return from_hydra(composed, composed.hydra)


def optional_keys(overrides: Sequence[str]) -> set[str]:
    return {
        each[len(OPTIONAL) :].partition("=")[0] for each in overrides if each.startswith(OPTIONAL)
    }


def from_hydra(composed: DictConfig, about: Any, optional: Collection[str] = ()) -> Config:
    """`about` is the configuration's `hydra` node, which knows the files that were chosen."""
    with plain_errors():
        if "hydra" in composed:
            keys = [str(key) for key in composed if key != "hydra"]
            composed = OmegaConf.masked_copy(composed, keys)
        plain: Any = OmegaConf.to_container(composed, resolve=True)
    for group in GROUPS:
        if isinstance(plain.get(group), Mapping):
            plain[group]["option"] = about.runtime.choices.get(group)
    sources = about.runtime.config_sources
    folders = [each.path for each in sources if each.schema == "file" and Path(each.path) != CONF]
    _refuse_hidden_options(about.runtime.choices, folders)
    config = parse(plain, folders, optional)
    for key in config.tune.grid.keys() & {
        each.lstrip("+").partition("=")[0] for each in about.overrides.task
    }:
        raise DtexpError(
            f"{key} is both set and tuned. To compare the two, sweep over lists: "
            f'-m "tune.{key}=[a],[a,b]".'
        )
    return config


def _refuse_hidden_options(choices: Mapping[str, Any], folders: list[str]) -> None:
    """Hydra takes the built-in file where a user's has the same name."""
    for group, folder in product((*GROUPS, "experiment"), folders):
        own, built_in = (Path(root, group, f"{choices.get(group)}.yaml") for root in (folder, CONF))
        if own.is_file() and built_in.is_file() and own.read_bytes() != built_in.read_bytes():
            raise DtexpError(
                f"{own} is named like a built-in {group}, which would run instead. Rename it, "
                f"such as to my_{own.name}, and choose {group}=my_{own.stem}."
            )


@contextmanager
def plain_errors() -> Iterator[None]:
    try:
        yield
    except (HydraException, OmegaConfBaseException, yaml.YAMLError) as problem:
        raise _in_plain_words(problem) from None


def _in_plain_words(problem: Exception) -> DtexpError:
    text = str(problem)
    if isinstance(problem, MissingConfigException) and problem.options and problem.missing_cfg_file:
        group, _, option = problem.missing_cfg_file.rpartition("/")
        return unknown(group, option, problem.options)
    if isinstance(problem, OverrideParseException):
        return DtexpError(
            f"'{problem.override}' cannot be read. Put its value in quotes: \"key='value'\"."
        )
    if found := re.search(r"Could not override '([^']+)'", text):
        return _unknown_key(found[1], problem.__cause__)
    if found := re.search(r"Ambiguous value for argument '(.+)'", text):
        return DtexpError(f"{found[1]} has several values. To sweep over them, add -m.")
    return DtexpError(" ".join(text.split("\n\n")[0].split()))


def _unknown_key(key: str, cause: BaseException | None) -> DtexpError:
    """OmegaConf's error holds the node that lacks the key, and so the keys that it has."""
    node = getattr(cause, "parent_node", None)
    if not isinstance(node, DictConfig):
        return DtexpError(f"Unknown setting '{key}'. `dtexp --help` lists the groups.")
    lacking = str(getattr(cause, "full_key", key))
    prefix = lacking[: lacking.rfind(".") + 1]
    known = [f"{prefix}{name!s}" for name in node if name not in ("name", "hydra", "sweep")]
    owner = f" of {prefix[:-1]}={node['name']}" if "name" in node else ""
    return unknown(f"setting{owner}", key, known)
