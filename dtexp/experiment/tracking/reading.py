"""Finding runs that were logged, and their files."""

import tempfile
from functools import cache
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

from mlflow.entities import Run as Run

from dtexp.errors import DtexpError, abridge
from dtexp.experiment.record import JOB_TAG
from dtexp.experiment.tracking.store import Store, reaching

FINISHED = "attributes.status = 'FINISHED'"


def find_run(store: Store, reference: str) -> Run:
    """The run with that id or start of an id; `last` is the latest finished job."""
    if reference == "last":
        found = store.search(f"{FINISHED} AND tags.`{JOB_TAG}` != ''", limit=1)
        if not found:
            raise DtexpError(f"No run has finished yet in {store.place}.")
        return found[0]
    exact = (
        f"attributes.run_id = '{reference}'" if len(reference) == 32 and reference.isalnum() else ""
    )
    found = [run for run in store.search(exact) if run.info.run_id.startswith(reference.lower())]
    if not found or not reference:
        raise DtexpError(
            f"No run in {store.place} has an id that starts with '{reference}'. RUN is an id, "
            "the start of one, `last`, or the path of a model.json."
        )
    if len(found) > 1:
        raise DtexpError(
            f"'{reference}' starts several ids: {abridge((run.info.run_id for run in found), 5)}."
        )
    return found[0]


def find_finished(store: Store, identity: str) -> Run | None:
    return next(
        iter(store.search(f"{FINISHED} AND tags.`{JOB_TAG}` = '{identity}'", limit=1)), None
    )


def artifact(store: Store, run: Run, name: str) -> Path:
    """A path on this machine for one of the run's files."""
    location = urlparse(run.info.artifact_uri)
    if location.scheme == "file" and (path := Path(url2pathname(location.path), name)).exists():
        return path
    with reaching(store.uri):
        if name not in {each.path for each in store.client.list_artifacts(run.info.run_id)}:
            raise DtexpError(
                f"Run {run.info.run_id[:8]} ({run.info.run_name}, {run.info.status}) has no {name}."
            )
        folder = Path(_downloads().name, run.info.run_id)
        folder.mkdir(exist_ok=True)
        return Path(store.client.download_artifacts(run.info.run_id, name, str(folder)))


@cache
def _downloads() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="dtexp-")
