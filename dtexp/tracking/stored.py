"""A run that was logged earlier: its model and its configuration."""

import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml

from dtexp.config.overrides import read_setting
from dtexp.errors import DtexpError, DtexpNotice
from dtexp.language import tr
from dtexp.model import Model
from dtexp.registry import ALGORITHMS
from dtexp.settings.checking import check
from dtexp.settings.datasets import Reading
from dtexp.settings.run import USUAL_FOLDS, Tracking
from dtexp.settings.versions import VERSION_1_ALGO, VERSION_1_FOREST, VERSION_1_PEP
from dtexp.tracking.place import data_files

if TYPE_CHECKING:
    from dtexp.tracking.reading import Run
    from dtexp.tracking.store import Store


def is_path(reference: str) -> bool:
    return Path(reference).suffix == ".json" or Path(reference).expanduser().is_file()


@dataclass(frozen=True)
class StoredRun:
    file: Callable[[str], Path]
    tracking: Tracking
    name: str | None = None  # unless it was given by its path, as also the next
    run: "Run | None" = None

    @classmethod
    def find(cls, reference: str, tracking: Tracking) -> "StoredRun":
        """`reference` is a run id, a unique start of one, `last`, or the path of a model.json."""
        path = Path(reference).expanduser()
        if is_path(reference):
            return cls(
                lambda name: path if name == "model.json" else path.with_name(name), tracking
            )
        # MLflow takes seconds to import, and a path needs none of it.
        from dtexp.tracking.choosing import choose_run
        from dtexp.tracking.store import open_store

        store = open_store(tracking, create=False)
        run, name = choose_run(store, reference)
        return cls.of(store, run, tracking, name)

    @classmethod
    def of(
        cls, store: "Store", run: "Run", tracking: Tracking, name: str | None = None
    ) -> "StoredRun":
        from dtexp.tracking.reading import artifact

        return cls(partial(artifact, store, run), tracking, name, run)

    @property
    def title(self) -> str:
        """For what is exported, so it has no path of this machine."""
        if self.run:
            from dtexp.tracking.reading import named

            return tr("run {run}", run=named(self.run))
        path = self.file("model.json").absolute()
        ids = [f"run {part}, " for part in path.parts if re.fullmatch("[0-9a-f]{32}", part)]
        return (
            f"{''.join(ids[-1:])}{path.name} (SHA-256 {sha256(path.read_bytes()).hexdigest()[:12]})"
        )

    def model(self) -> Model:
        plain = self.plain_config
        try:
            model = Model.load(self.file("model.json"))
        except DtexpError as problem:
            if self.name and plain and plain["algo"]["name"] in ALGORITHMS.having("is_baseline"):
                reason = "Another library's learner is only scored, and leaves no model."
                raise DtexpError(f"{problem} {reason}") from None
            raise
        is_old = plain and plain.get("format_version", 1) == 1
        return _with_version_1_settings(model, plain["dataset"]) if plain and is_old else model

    @cached_property
    def plain_config(self) -> dict[str, Any] | None:
        """None for a model that has no run's config.yaml beside it."""
        path = self.file("config.yaml")
        if not path.exists():
            return None
        try:
            plain = yaml.safe_load(path.read_bytes())
        except yaml.YAMLError:
            return None
        if not isinstance(plain, dict) or "data_digest" not in plain:
            return None
        return _from_version_1(plain) if plain.get("format_version", 1) == 1 else plain

    @property
    def target_name(self) -> str:
        """As it was typed, if it was."""
        return str(((self.plain_config or {}).get("dataset") or {}).get("target") or "")

    def inputs(self) -> list[Path]:
        """The model's file, its data, and the data of every other run in the store."""
        plain = self.plain_config or {}
        own = [plain[group].get("path") for group in ("dataset", "eval") if group in plain]
        others = data_files(self.tracking, asks_server=self.name is not None)
        return [self.file("model.json"), *map(Path, filter(None, [*own, *others]))]

    def reading(self, given: dict[str, str]) -> Reading:
        """How to open a new file: as the run did its own. The model knows how to read the cells."""
        dataset = (self.plain_config or {}).get("dataset")
        run = vars(Reading.among(dataset if isinstance(dataset, dict) else {}))
        inherited = {key: run[key] for key in ("encoding", "header_row")}
        typed = {key: read_setting(f"dataset.{key}", text) for key, text in given.items()}
        if run["missing"] and "missing" in typed:
            replaced = tr(
                "dataset.missing replaces the run's own markers, {markers}.", markers=run["missing"]
            )
            warnings.warn(replaced, DtexpNotice, stacklevel=1)
        return Reading(**check(Reading, inherited | typed, "dataset."))


def _with_version_1_settings(model: Model, dataset: dict[str, Any]) -> Model:
    """Its model.json lacks what its config.yaml says of the cells, and the positive class."""
    reading, names = (
        Reading(**check(Reading, vars(Reading.among(dataset)), "dataset.")),
        model.schema.columns,
    )
    notations = {
        each.name: each.notation.under(reading, each.name, names) for each in model.columns
    }
    return model.knowing(notations, dataset.get("positive"))


def _from_version_1(plain: dict[str, Any]) -> dict[str, Any]:
    """Settings that are new take the values that give the run's result again."""
    groups = {
        group: dict(plain[group]) if isinstance(plain.get(group), dict) else {}
        for group in ("dataset", "algo", "prune", "eval")
    }
    weighted = groups["dataset"].get("weight") is not None
    groups["dataset"] |= {"copies": "apart", "weight_kind": "count" if weighted else None}
    if markers := groups["dataset"].get("missing"):
        # Its model learnt -999.0 as a number. Of a mapping, only the keys were markers.
        groups["dataset"] |= {"missing": list(markers), "missing_by": "spelling"}
    if groups["algo"].get("name") in ("id3", "c45", "cart", "forest", "gbdt"):
        groups["algo"] |= VERSION_1_ALGO
    if groups["algo"].get("name") == "forest":
        groups["algo"] |= VERSION_1_FOREST
    if groups["prune"].get("name") == "pep":
        groups["prune"] |= VERSION_1_PEP
    if groups["eval"].get("folds") == USUAL_FOLDS:  # which never meant leave-one-out
        groups["eval"]["folds"] = None
    return plain | groups
