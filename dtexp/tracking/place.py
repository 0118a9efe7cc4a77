"""Where the store is, and which files its runs learned from. MLflow is not imported for this."""

import os
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from urllib.parse import quote, unquote

from dtexp.files import STORE
from dtexp.passwords import redact
from dtexp.settings.run import Tracking

_PATH_KEYS = ("dataset.path", "eval.path")


def whole_path(path: str) -> Path:
    """Not resolved, since Windows would turn a mapped drive into a path that MLflow refuses."""
    return Path(os.path.abspath(Path(path).expanduser()))  # noqa: PTH100


def locate(tracking: Tracking) -> tuple[str, Path | None]:
    """The URI that was given, and the store's file if it is SQLite's."""
    uri = tracking.uri or os.environ.get("MLFLOW_TRACKING_URI") or ""
    if uri.startswith("sqlite:///"):
        return uri, whole_path(unquote(uri.removeprefix("sqlite:///").partition("?")[0]))
    return uri, None if uri else whole_path(tracking.dir) / STORE


def sqlite_uri(database: Path) -> str:
    return "sqlite:///" + quote(database.as_posix(), safe="/:")  # a bare % or ? names another file


def address_of(tracking: Tracking) -> str:
    """Safe to keep in a file. That of tracking.dir's own store is empty, since it may be moved."""
    uri, database = locate(tracking)
    return sqlite_uri(database) if uri and database else redact(uri)


def unlogged_folder(tracking: Tracking) -> Path:
    return Path(tracking.dir).expanduser() / "unlogged"


def data_files(tracking: Tracking, asks_server: bool) -> set[str]:
    """Of all experiments in a SQLite store; on a server, of the one in use."""
    database = locate(tracking)[1]
    if database is not None:
        # A read-only folder has no room for the files that an ordinary reader needs.
        for mode in ("mode=rw", "immutable=1"):
            with (
                suppress(sqlite3.Error),
                closing(sqlite3.connect(f"{database.as_uri()}?{mode}", uri=True)) as store,
            ):
                query = "SELECT DISTINCT value FROM params WHERE key IN (?, ?)"
                return {path for (path,) in store.execute(query, _PATH_KEYS)}
    if database is not None or not asks_server:
        return set()
    from dtexp.tracking.store import open_store

    server = open_store(tracking, create=False)
    return {
        run.data.params[key] for key in _PATH_KEYS for run in server.search(f"params.`{key}` != ''")
    }
