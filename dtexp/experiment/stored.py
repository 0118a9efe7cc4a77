"""A run that was logged earlier: its model, its configuration and its data."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import yaml

from dtexp.errors import DtexpError
from dtexp.estimators.storage import load
from dtexp.experiment.config import Config, parse
from dtexp.experiment.job import Job, prepare_job
from dtexp.settings.checking import check
from dtexp.settings.datasets import Reading
from dtexp.settings.run import Tracking


@dataclass(frozen=True)
class StoredRun:
    file: Callable[[str], Path]
    tracking: Tracking

    @classmethod
    def find(cls, reference: str, tracking: Tracking) -> "StoredRun":
        """`reference` is a run id, a unique start of one, `last`, or the path of a model.json."""
        path = Path(reference).expanduser()
        if path.suffix == ".json" or path.is_file():
            return cls(
                lambda name: path if name == "model.json" else path.with_name(name), tracking
            )
        # MLflow takes seconds to import, and a path needs none of it.
        from dtexp.experiment.tracking.reading import artifact, find_run
        from dtexp.experiment.tracking.store import open_store

        store = open_store(tracking, create=False)
        return cls(partial(artifact, store, find_run(store, reference)), tracking)

    def model(self) -> Any:
        return load(self.file("model.json"))

    def plain_config(self) -> dict[str, Any] | None:
        """None for a model that has no run's config.yaml beside it."""
        path = self.file("config.yaml")
        if not path.exists():
            return None
        try:
            plain = yaml.safe_load(path.read_bytes())
        except yaml.YAMLError:
            return None
        return plain if isinstance(plain, dict) and "data_digest" in plain else None

    def reading(self, given: dict[str, str]) -> Reading:
        """How to read a new file: as the run read its own, but for the sheet and what is given."""
        dataset = (self.plain_config() or {}).get("dataset")
        inherited = vars(Reading.among(dataset if isinstance(dataset, dict) else {})) | {
            "sheet": None
        }
        typed: dict[str, Any] = dict(given)
        if "missing" in given:
            typed["missing"] = [
                item.strip(" '\"") for item in given["missing"].strip("[]").split(",")
            ]
        if "dayfirst" in given:
            typed["dayfirst"] = {"true": True, "false": False}.get(
                given["dayfirst"].lower(), given["dayfirst"]
            )
        return Reading(**check(Reading, inherited | typed, "dataset."))

    def job(self, trust: bool, folders: Sequence[str] = (), data_path: str | None = None) -> Job:
        """The run's job on its data. No module that it names is imported without `trust`."""
        plain = self.plain_config()
        if plain is None:
            raise DtexpError(
                "This needs the run's config.yaml beside its model.json, to find the data."
            )
        digest = plain.pop("data_digest")
        algo = plain.get("algo")
        modules = plain.get("plugins") or (
            algo.get("estimator") if isinstance(algo, dict) else None
        )
        if modules and not trust:
            raise DtexpError(
                f"The run imports {modules}, which runs their code. If you trust them, add --trust."
            )
        config: Config = replace(
            parse(plain | {"tracking": {}, "resume": False}, folders), tracking=self.tracking
        )
        if data_path:
            config.dataset.settings["path"] = data_path
        job = prepare_job(config)
        if job.data.digest != digest:
            raise DtexpError(
                f"The data has changed since the run: its digest was {digest} and is now "
                f"{job.data.digest}. Give the original file with --data, or start a new run."
            )
        return job
