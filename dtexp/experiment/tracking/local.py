"""The SQLite store on this machine: creating it safely, and following it when it is moved."""

import shutil
import sqlite3
import uuid
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

from mlflow import MlflowClient

HOME_TAG = "dtexp.artifacts"  # on an experiment whose artifacts lie beside the database

# Where MLflow's private schema keeps absolute locations. A test fails if this changes.
LOCATION_COLUMNS = {
    "experiments": "artifact_location",
    "runs": "artifact_uri",
    "logged_models": "artifact_location",
    "model_versions": "storage_location",
}


def sqlite_uri(database: Path) -> str:
    return "sqlite:///" + quote(database.as_posix(), safe="/:")  # a bare % or ? names another file


def create_whole(database: Path) -> None:
    """MLflow's migrations are not atomic, so they run on a draft. The caller holds the lock."""
    drafts = database.with_name(f".{database.name}.draft")
    shutil.rmtree(drafts, ignore_errors=True)
    # MLflow keeps a connection to each URI, so each attempt needs a name of its own.
    migrated, ready = drafts / f"{uuid.uuid4().hex}.db", drafts / "ready.db"
    drafts.mkdir()
    MlflowClient(sqlite_uri(migrated))
    with closing(sqlite3.connect(migrated)) as source, closing(sqlite3.connect(ready)) as copy:
        source.backup(copy)
        copy.execute("PRAGMA journal_mode=WAL")
    for suffix in ("-wal", "-shm"):  # left by a deleted store, they would corrupt the new one
        database.with_name(database.name + suffix).unlink(missing_ok=True)
    ready.replace(database)
    shutil.rmtree(drafts, ignore_errors=True)


def follow_move(database: Path, old: str, new: str) -> None:
    """Point every artifact location under the URI `old` to the same place under `new`."""
    with closing(sqlite3.connect(database, timeout=60)) as connection, connection:
        for table, column in LOCATION_COLUMNS.items():
            connection.execute(
                f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                f"WHERE substr({column} || '/', 1, length(:old) + 1) = :old || '/'",
                {"old": old, "new": new},
            )
        connection.execute(
            "UPDATE experiment_tags SET value = ? WHERE key = ? AND value = ?", (new, HOME_TAG, old)
        )
