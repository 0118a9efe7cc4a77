"""Opening the store, local or remote, and one experiment in it."""

import os
import shlex
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from urllib.parse import unquote

import requests
import sqlalchemy
from filelock import FileLock
from mlflow import MlflowClient
from mlflow.entities import Experiment, Run
from mlflow.exceptions import MlflowException

from dtexp.errors import DtexpError
from dtexp.experiment.secrets import redact
from dtexp.experiment.tracking import local
from dtexp.settings.run import Tracking

PROBE_SECONDS = 4


class TrackingError(DtexpError):
    """The store cannot be reached, or refused a request."""


@contextmanager
def reaching(uri: str) -> Iterator[None]:
    try:
        yield
    except (
        MlflowException,
        requests.RequestException,
        sqlalchemy.exc.SQLAlchemyError,
        ImportError,
    ) as problem:
        reason = redact(str(problem)).partition("\n")[0][:300]
        if isinstance(problem, requests.RequestException) or "Max retries" in str(problem):
            reason = "It does not answer"
        raise TrackingError(
            f"The tracking store {redact(uri)} cannot be used. {reason.rstrip('.')}.\n"
            "Check tracking.uri or MLFLOW_TRACKING_URI; with neither, runs are "
            "kept in tracking.dir."
        ) from None


@dataclass(frozen=True, eq=False)
class Store:
    uri: str
    client: MlflowClient
    experiment_id: str
    database: Path | None  # if the store is a SQLite file

    @property
    def place(self) -> str:
        """Where runs go, in words that are safe to show."""
        if self.database is None:
            return redact(self.uri)
        inside = self.database.is_relative_to(Path.cwd())
        return str(self.database.relative_to(Path.cwd()) if inside else self.database)

    def search(self, condition: str = "", limit: int | None = None) -> list[Run]:
        """The experiment's runs that meet an MLflow filter, newest first."""
        found: list[Run] = []
        token = None
        with reaching(self.uri):
            while True:
                page = self.client.search_runs(
                    [self.experiment_id], condition, max_results=limit or 1000, page_token=token
                )
                found += page
                if limit or not (token := page.token):
                    return found


def open_store(tracking: Tracking, create: bool = True) -> Store:
    """Each store is opened once a process. Without `create`, it must have the experiment."""
    uri = tracking.uri or os.environ.get("MLFLOW_TRACKING_URI")
    database = None
    if not uri:
        database = Path(tracking.dir).expanduser().resolve() / "mlflow.db"
    elif uri.startswith("sqlite:///"):
        database = Path(unquote(uri.removeprefix("sqlite:///").partition("?")[0])).resolve()
    if database and not create and not database.exists():
        raise DtexpError(f"There are no runs yet in {database.parent}. Start one with `dtexp`.")
    return _open(
        local.sqlite_uri(database) if database else uri, database, tracking.experiment, create
    )


@cache
def _open(uri: str, database: Path | None, experiment: str, create: bool) -> Store:
    with reaching(uri):
        if database is None:
            _probe(uri)
            client = MlflowClient(uri)
            return Store(
                uri, client, _experiment(client, experiment, None, create).experiment_id, None
            )
        database.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(database.with_name(f".{database.name}.lock")):
            if not database.exists():
                local.create_whole(database)
            client, home = MlflowClient(uri), database.with_name("artifacts").as_uri()
            found = _experiment(client, experiment, home, create)
            if found.tags.get(local.HOME_TAG, home) != home:
                local.follow_move(database, found.tags[local.HOME_TAG], home)
        return Store(uri, client, found.experiment_id, database)


def _probe(uri: str) -> None:
    """MLflow would keep trying for minutes, so ask once and briefly first."""
    if uri.startswith(("http://", "https://")):
        # Any answer will do, so a certificate that only MLflow's settings can check is one too.
        with suppress(requests.exceptions.SSLError):
            requests.get(f"{uri.rstrip('/')}/health", timeout=PROBE_SECONDS)
    elif uri.startswith(("postgresql", "mysql")):
        sqlalchemy.create_engine(
            uri, connect_args={"connect_timeout": PROBE_SECONDS}
        ).connect().close()


def _experiment(client: MlflowClient, name: str, home: str | None, create: bool) -> Experiment:
    found = client.get_experiment_by_name(name)
    if found is None and not create:
        raise DtexpError(
            f"The store has no experiment '{name}'. Name yours with tracking.experiment."
        )
    if found is None:
        try:
            client.create_experiment(name, home, {local.HOME_TAG: home} if home else None)
        except MlflowException as problem:
            if problem.error_code != "RESOURCE_ALREADY_EXISTS":  # another machine was quicker
                raise
        found = client.get_experiment_by_name(name)
    assert found is not None
    if found.lifecycle_stage != "active":
        raise DtexpError(
            f"The experiment '{name}' was deleted, and MLflow keeps its name reserved. Choose "
            f"another with tracking.experiment=NAME, or bring it back with\n  MLFLOW_TRACKING_URI="
            f"{shlex.quote(redact(client.tracking_uri))} mlflow experiments restore "
            f"-x {found.experiment_id}"
        )
    return found
