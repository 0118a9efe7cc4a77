"""Composing a sweep's jobs quickly. Hydra reads and merges every file again for each, twice."""

import copy
from functools import cache, lru_cache
from typing import Any

from hydra._internal.config_loader_impl import get_overrides_dirname
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from omegaconf import DictConfig, OmegaConf


class JobLoader:
    """Stands in for Hydra's loader. Jobs that choose the same files are composed once."""

    def __init__(self, loader: Any) -> None:
        self._loader = loader
        self._parse = cache(OverridesParser.create().parse_override)
        self._options_of = cache(loader.get_group_options)
        self._composed: dict[tuple[str, ...], DictConfig] = {}

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def load_sweep_config(
        self, master_config: DictConfig, sweep_overrides: list[str]
    ) -> DictConfig:
        parsed = list(map(self._parse, sweep_overrides))
        values = [each for each in parsed if not self._options_of(each.key_or_group)]
        if not all(map(_only_replaces, values)):
            return self._loader.load_sweep_config(master_config, sweep_overrides)
        shape = tuple(
            text if self._options_of(each.key_or_group) else each.get_key_element()
            for text, each in zip(sweep_overrides, parsed, strict=True)
        )
        if shape not in self._composed:
            self._composed[shape] = self._loader.load_sweep_config(master_config, sweep_overrides)
        config = copy.deepcopy(self._composed[shape])
        OmegaConf.copy_cache(master_config, config)  # so that all jobs have one `now`
        for each in values:
            OmegaConf.update(config, each.key_or_group, each.value())
        config.hydra.overrides.task = sweep_overrides
        naming = config.hydra.job.config.override_dirname
        config.hydra.job.override_dirname = get_overrides_dirname(
            parsed, naming.exclude_keys, naming.item_sep, naming.kv_sep
        )
        return config


@lru_cache(maxsize=1)
def job_loader(loader: Any) -> Any:
    """One for a sweep, so that what its check composed serves its jobs."""
    return JobLoader(loader)


def _only_replaces(override: Override) -> bool:
    """A mapping is merged with the value before it, and so would keep another job's keys."""
    is_plain = not (override.is_delete() or override.is_hydra_override())
    return is_plain and not isinstance(override.value(), dict)
