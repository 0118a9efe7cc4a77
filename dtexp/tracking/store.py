"""Opening the store, local or remote, and one experiment in it."""

import os
import re
import shlex
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import requests
import sqlalchemy
from filelock import FileLock
from mlflow import MlflowClient
from mlflow.entities import Experiment, Run
from mlflow.exceptions import MlflowException
from mlflow.version import VERSION

from dtexp.errors import DtexpError, TrackingError
from dtexp.files import STORE
from dtexp.passwords import redact
from dtexp.settings.run import Tracking
from dtexp.tracking import local
from dtexp.tracking.place import locate, sqlite_uri, whole_path

PROBE_SECONDS = 4
_ENGINES: set[sqlalchemy.Engine] = set()


@contextmanager
def reaching(uri: str) -> Iterator[None]:
    try:
        yield
    except (
        MlflowException,
        OSError,  # as those of requests are
        sqlalchemy.exc.SQLAlchemyError,
        sqlite3.Error,
        ImportError,
    ) as problem:
        raise TrackingError(
            f"The tracking store {redact(uri)} cannot be used. {_reason(problem).rstrip('.')}.\n"
            "Check tracking.uri or MLFLOW_TRACKING_URI; with neither, runs are "
            "kept in tracking.dir."
        ) from None


def _reason(problem: Exception) -> str:
    text = " ".join(redact(str(problem)).partition("\n[SQL")[0].split())
    if status := re.search(r"too many (\d+) error responses", text):
        return f"It answers with error {status[1]}; its own log says why"
    if isinstance(problem, requests.ConnectionError | requests.Timeout) or "Max retries" in text:
        return "It does not answer"
    return text[:600]


@dataclass(frozen=True, eq=False)
class Store:
    uri: str
    client: MlflowClient
    experiment_id: str
    database: Path | None  # if the store is a SQLite file

    def __post_init__(self) -> None:
        if engine := getattr(self.client._tracking_client.store, "engine", None):
            _ENGINES.add(engine)

    @property
    def place(self) -> str:
        """Where runs go, in words that are safe to show."""
        if self.database is None:
            return redact(self.uri)
        inside = self.database.is_relative_to(Path.cwd())
        return str(self.database.relative_to(Path.cwd()) if inside else self.database)

    def search(
        self, condition: str = "", limit: int | None = None, order: str | None = None
    ) -> list[Run]:
        """The experiment's runs that meet an MLflow filter, by default newest first."""
        found: list[Run] = []
        token = None
        with reaching(self.uri):
            while True:
                page = self.client.search_runs(
                    [self.experiment_id],
                    condition,
                    max_results=limit or 1000,
                    order_by=[order] if order else None,
                    page_token=token,
                )
                found += page
                if limit or not (token := page.token):
                    return found


def open_store(tracking: Tracking, create: bool = True) -> Store:
    """Each store is opened once a process. Without `create`, it must have the experiment."""
    uri, database = locate(tracking)
    folder = whole_path(tracking.dir)
    if database and not create and not database.exists():
        raise DtexpError(f"There are no runs yet in {database.parent}. Start one with `dtexp`.")
    if database is None:
        return _open_shared(uri, folder / "artifacts", tracking.experiment, create)
    return _open_file(database, database == folder / STORE, tracking.experiment, create)


def close_connections() -> None:
    """No database's may be carried into a fork. They open again on use."""
    for engine in _ENGINES:
        engine.dispose()


@cache
def _open_shared(uri: str, artifacts: Path, experiment: str, create: bool) -> Store:
    with reaching(uri):
        _probe(uri)
        is_database = uri.startswith(("postgresql", "mysql", "mssql"))
        client = _client_if_current(uri) if is_database else MlflowClient(uri)
        if client is None:
            raise _out_of_date(uri)
        # A server keeps artifacts itself; for a database MLflow would choose ./mlruns.
        found = _experiment(client, experiment, artifacts.as_uri() if is_database else None, create)
        return Store(uri, client, found.experiment_id, None)


@cache
def _open_file(database: Path, is_own: bool, experiment: str, create: bool) -> Store:
    opened, home = database, database.with_name("artifacts").as_uri()
    lock = database.with_name(f".{database.name}.lock")
    if not all(
        os.access(each, os.W_OK) for each in (database, database.parent, lock) if each.exists()
    ):
        if create:
            raise DtexpError(f"{database} cannot be written to. Choose another tracking.dir.")
        opened = Path(local.snapshot(database).name, database.name)
    uri = sqlite_uri(opened)
    with reaching(sqlite_uri(database)):
        opened.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(opened.with_name(lock.name)):
            if not opened.exists():
                local.create_whole(opened)
            if (client := _client_if_current(uri)) is None:
                if opened == database and not is_own:
                    raise _out_of_date(uri)
                local.upgrade(opened, keeps_backup=opened == database)
                client = MlflowClient(uri)
            found = _experiment(client, experiment, home, create)
            if found.tags.get(local.HOME_TAG, home) != home:
                local.follow_move(opened, found.tags[local.HOME_TAG], home)
    return Store(uri, client, found.experiment_id, database)


def _client_if_current(uri: str) -> MlflowClient | None:
    """None if the database is of another MLflow version, and then it is left as it is."""
    try:
        return None if local.would_be_migrated(uri) else MlflowClient(uri)
    except MlflowException as problem:
        if "out-of-date database schema" in str(problem):
            return None
        raise


def _out_of_date(uri: str) -> DtexpError:
    return DtexpError(
        f"The database {redact(uri)} is of another MLflow version than {VERSION}, and others may "
        "still use it, so it is left as it is. Install its version, or back it up and run\n"
        f"  mlflow db upgrade {shlex.quote(redact(uri))}"
    )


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
