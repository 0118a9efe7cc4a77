"""From a data set's name and settings to a Dataset, loaded once for all the jobs of a sweep."""

from pathlib import Path
from typing import Any

from dtexp.data.dataset import Dataset, Source, prepare
from dtexp.errors import DtexpError
from dtexp.registry import DATASETS
from dtexp.settings.checking import parameters
from dtexp.settings.datasets import DatasetSettings

_latest: dict[str, Dataset] = {}


def load_dataset(name: str, settings: dict[str, Any], reserved: dict[str, Any]) -> Dataset:
    entry = DATASETS.get(name)
    key = repr(
        (name, settings, reserved, _version_of(Path(str(settings.get("path"))).expanduser()))
    )
    if key not in _latest:
        _latest.clear()
        common = () if entry.traits.get("reads_common_settings") else parameters(DatasetSettings)
        source = entry.load()(
            **{key: value for key, value in settings.items() if key not in common}
        )
        if not isinstance(source, Source):
            raise DtexpError(f"dataset={name} must return a dtexp.data.Source(table, target).")
        _latest[key] = prepare(source, name, settings, reserved)
    return _latest[key]


def _version_of(path: Path) -> list[tuple[int, ...]]:
    """Of a file, or of each part in a folder."""
    files = sorted(path.rglob("*")) if path.suffix and path.is_dir() else [path]
    statuses = (file.stat() for file in files if file.is_file())
    return [(status.st_ino, status.st_mtime_ns, status.st_size) for status in statuses]
