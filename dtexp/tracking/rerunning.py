"""A stored run's job again, on its data."""

import math
import warnings
from collections.abc import Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from dtexp.config.parsing import Config, parse
from dtexp.errors import DtexpError, DtexpNotice
from dtexp.experiment.job import Job, prepare_job
from dtexp.language import tr
from dtexp.settings.run import Tracking
from dtexp.settings.versions import FORMAT_VERSION
from dtexp.tracking.record import LIBRARY_TAG, SWEEP_TAG, VERSION_TAG, versions
from dtexp.tracking.stored import StoredRun, is_path

if TYPE_CHECKING:
    from dtexp.tracking.reading import Run


def sweep_named(reference: str, tracking: Tracking) -> "Run | None":
    if is_path(reference):
        return None
    from dtexp.tracking.reading import find_run
    from dtexp.tracking.store import open_store

    run = find_run(open_store(tracking, create=False), reference)
    return run if SWEEP_TAG in run.data.tags else None


def mismatch(earlier: "Run", metrics: dict[str, float]) -> str | None:
    """In words, the first figure that is not as it was, and the versions that have changed."""
    before, tags = (
        earlier.data.metrics,
        {f"{LIBRARY_TAG}dtexp": earlier.data.tags[VERSION_TAG]} | earlier.data.tags,
    )
    for name in sorted(key for key in before if key.startswith(("test/", "train/", "tree/"))):
        if not math.isclose(
            before[name], now := metrics.get(name, math.nan), rel_tol=1e-9, abs_tol=1e-12
        ):
            changes = [
                tr("{library} {old} is now {new}", library=library, old=old, new=new)
                for library, new in versions().items()
                if (old := tags.get(LIBRARY_TAG + library, new)) != new
            ]
            figures = tr(
                "{name} was {before:.6g} and is {now:.6g}", name=name, before=before[name], now=now
            )
            return f"{earlier.info.run_name}: {'; '.join([figures, *changes])}."
    return None


def job_of(
    stored: StoredRun, trust: bool, folders: Sequence[str] = (), data_path: str | None = None
) -> Job:
    """The run's job on its data. No module that it names is imported without `trust`."""
    plain = deepcopy(stored.plain_config)
    if plain is None:
        raise DtexpError(
            "This needs the run's config.yaml beside its model.json, to find the data."
        )
    digest = plain.pop("data_digest")
    algo = plain.get("algo")
    modules = plain.get("plugins") or (algo.get("estimator") if isinstance(algo, dict) else None)
    if modules and not trust:
        raise DtexpError(
            f"The run imports {modules}, which runs their code. If you trust them, add --trust."
        )
    version, sources = plain.pop("format_version", 1), plain.pop("sources", None)
    if version > FORMAT_VERSION:
        raise DtexpError(f"The run has format version {version}. Upgrade dtexp.")
    config: Config = replace(
        parse(plain | {"tracking": {}, "resume": False, "lang": None}, folders),
        tracking=stored.tracking,
    )
    if data_path:
        config.dataset.settings["path"] = data_path
    elif (
        config.dataset.name == "file" and not Path(path := config.dataset.settings["path"]).exists()
    ):
        raise DtexpError(f"The run's data is no longer in '{path}'. Name its file with --data.")
    job = _as_version_1_read_it(stored, config, digest) if version == 1 else prepare_job(config)
    if job.data.digest != digest:
        cause = ", or is no longer misread as it was then (see CHANGELOG.md)" * (version == 1)
        raise DtexpError(
            f"The data has changed since the run{cause}: its digest was {digest} and is now "
            f"{job.data.digest}. Give the original file with --data, or start a new run."
        )
    if sources is not None and sources != job.sources:
        warnings.warn(
            tr("A plug-in's source has changed since the run."), DtexpNotice, stacklevel=1
        )
    return job


def _as_version_1_read_it(stored: StoredRun, config: Config, digest: str) -> Job:
    """Some of its levels would now be dates or be refused, and some features row numbers."""
    if config.dataset.name != "file" or not stored.file("columns.csv").exists():
        return prepare_job(config)
    columns = pd.read_csv(stored.file("columns.csv"), dtype=str, keep_default_na=False)
    features = columns["column"][columns["role"] == "feature"].tolist()
    settings = config.dataset.settings
    as_text = columns["column"][columns["read_as"] == "categorical"].tolist()
    for key, value in (
        ("features", settings["features"] or features),
        ("categorical", as_text),
    ):
        with suppress(DtexpError):
            job = prepare_job(config)
            if job.data.digest == digest and len(job.data.feature_names) == len(features):
                return job
        settings[key] = value
    return prepare_job(config)
