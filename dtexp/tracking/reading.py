"""Finding runs that were logged, and their files."""

import tempfile
from functools import cache
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

from mlflow.entities import Run as Run

from dtexp.errors import DtexpError, abridge
from dtexp.tracking.record import FILES_TAG, JOB_TAG, PARENT_TAG, PROCESS_TAG, RESUMED_TAG
from dtexp.tracking.store import Store, reaching

FINISHED = "attributes.status = 'FINISHED'"


class MissingArtifact(DtexpError):
    """The run never had that file, or it was deleted."""


def named(run: Run) -> str:
    return f"{run.info.run_id[:8]} ({run.info.run_name})"


def _last(store: Store) -> Run:
    """What the latest command ran, however that ended: a run, or a whole sweep."""
    for run in store.search(f"tags.`{PROCESS_TAG}` != ''", limit=1):
        for resumed in store.search(f"tags.`{RESUMED_TAG}` != ''", 1, f"tags.`{RESUMED_TAG}` DESC"):
            if int(resumed.data.tags[RESUMED_TAG]) > run.info.start_time:
                return resumed
        parent = run.data.tags.get(PARENT_TAG)
        return next(iter(store.search(f"attributes.run_id = '{parent}'") if parent else ()), run)
    raise DtexpError(f"No run has finished yet in {store.place}.")


def find_run(store: Store, reference: str) -> Run:
    """The run or sweep with that id or start of an id, or the `last`."""
    if reference == "last":
        return _last(store)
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
    """A run of that job which still has its files."""
    for run in store.search(f"{FINISHED} AND tags.`{JOB_TAG}` = '{identity}'"):
        with reaching(store.uri):
            files = {each.path for each in store.client.list_artifacts(run.info.run_id)}
        if files >= set(run.data.tags[FILES_TAG].split()):
            return run
    return None


def local_path(run: Run, name: str) -> Path | None:
    location = urlparse(run.info.artifact_uri)
    return Path(url2pathname(location.path), name) if location.scheme == "file" else None


def artifact(store: Store, run: Run, name: str) -> Path:
    """A path on this machine for one of the run's files."""
    if (path := local_path(run, name)) and path.exists():
        return path
    with reaching(store.uri):
        if name not in {each.path for each in store.client.list_artifacts(run.info.run_id)}:
            raise MissingArtifact(f"Run {named(run)} has no {name}.")
        folder = Path(_downloads().name, run.info.run_id)
        folder.mkdir(exist_ok=True)
        return Path(store.client.download_artifacts(run.info.run_id, name, str(folder)))


@cache
def _downloads() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="dtexp-")
