"""The SQLite store on this machine: creating, upgrading and copying it, and following its moves."""

import shutil
import sqlite3
import tempfile
import time
import warnings
from contextlib import closing
from functools import cache
from pathlib import Path

import sqlalchemy
from alembic.util import CommandError
from mlflow.store.db import utils as schema
from mlflow.version import VERSION
from sqlalchemy import NullPool

from dtexp.errors import DtexpError, DtexpNotice
from dtexp.files import draft_in
from dtexp.language import tr
from dtexp.tracking.place import sqlite_uri

HOME_TAG = "dtexp.artifacts"  # on an experiment whose artifacts lie beside the database

# Where MLflow's private schema keeps absolute locations. A test fails if this changes.
LOCATION_COLUMNS = {
    "experiments": "artifact_location",
    "runs": "artifact_uri",
    "logged_models": "artifact_location",
    "model_versions": "storage_location",
}


def _copy(source: Path, target: Path) -> None:
    """In one transaction, and with what the source's log still holds."""
    with closing(sqlite3.connect(source)) as old, closing(sqlite3.connect(target, 60)) as new:
        old.backup(new)
        new.execute("PRAGMA journal_mode=WAL")


def create_whole(database: Path) -> None:
    """MLflow's migrations are not atomic, so they run on a draft. The caller holds the lock."""
    with draft_in(database.parent) as drafts:
        drafts.mkdir()
        _migrate(drafts / "new.db")
        _copy(drafts / "new.db", drafts / "ready.db")
        for suffix in ("-wal", "-shm"):  # left by a deleted store, they would corrupt the new one
            database.with_name(database.name + suffix).unlink(missing_ok=True)
        (drafts / "ready.db").replace(database)


def upgrade(database: Path, keeps_backup: bool) -> None:
    """Bring an older MLflow's store up to date. The caller holds the lock."""
    with draft_in(database.parent) as drafts:
        drafts.mkdir()
        _copy(database, drafts / "new.db")
        try:
            _migrate(drafts / "new.db")
        except CommandError:
            raise DtexpError(
                f"{database} was made by a newer MLflow than {VERSION}. Upgrade MLflow."
            ) from None
        if keeps_backup:
            backup = database.with_name(
                f"{database.name}.before-{VERSION}-{time.strftime('%Y%m%d-%H%M%S')}"
            )
            _copy(database, backup)
            warnings.warn(
                tr(
                    "{database} was made by an older MLflow, and is upgraded for MLflow {version}. "
                    "It is backed up as it was in {backup}, beside it.",
                    database=database,
                    version=VERSION,
                    backup=backup.name,
                ),
                DtexpNotice,
                stacklevel=1,
            )
        _copy(drafts / "new.db", database)


def _migrate(database: Path) -> None:
    engine = sqlalchemy.create_engine(sqlite_uri(database), poolclass=NullPool)
    schema._initialize_tables(engine)


def would_be_migrated(uri: str) -> bool:
    """Whether MLflow would change the database for good, merely by opening it."""
    engine = sqlalchemy.create_engine(uri, poolclass=NullPool)
    return schema._has_mlflow_tables(engine) and not schema._all_tables_exist(engine)


@cache
def snapshot(database: Path) -> tempfile.TemporaryDirectory[str]:
    """A folder with a copy. SQLite and MLflow write beside a database, even to read it."""
    folder = tempfile.TemporaryDirectory(prefix="dtexp-", ignore_cleanup_errors=True)
    for path in (database, database.with_name(f"{database.name}-wal")):
        if path.exists():
            shutil.copyfile(path, Path(folder.name, path.name))
    return folder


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
