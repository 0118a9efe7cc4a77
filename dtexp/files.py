"""Writing a file that a person names: whole or not at all, and never over what must be kept."""

import os
import re
import shutil
import stat
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from dtexp.errors import DtexpError

STORE = "mlflow.db"
_STORE_PARTS = re.compile(r"mlflow\.db.*|artifacts|unlogged")
_DRAFT = re.compile(r"\.dtexp-[0-9a-f]{32}\.part")
_DESCRIPTOR = re.compile(r"/dev/(stdout|stderr|fd/\d+)|/proc/(self|\d+)/fd/\d+")
# The endings that say what a file holds. Any other may hold anything.
ENDINGS = {
    "CSV": ".csv",
    "SQL": ".sql .hql",
    "Python": ".py",
    "dot": ".dot .gv",
    "JSON": ".json",
    "PMML": ".pmml .xml",
    "HTML": ".html .htm",
    "a workbook": ".xlsx",
    "Parquet": ".parquet .pq",
    "another format": ".tsv .xlsm .xlsb .xls .ods .arff .feather .gz .bz2 .xz .zip .db .sqlite "
    ".svg .png .jpg .pdf .docx .pkl .joblib .onnx",
}


@contextmanager
def written_whole(
    path: Path, content: str | None = None, inputs: Callable[[], Iterable[Path]] = tuple
) -> Iterator[BinaryIO]:
    """Write beside `path`, and take its place only if the block ends well.

    `content` is a key of ENDINGS. `inputs` is asked for only if something would be replaced.
    """
    path = path.expanduser()
    _check_ending(path, content)
    try:
        if _DESCRIPTOR.fullmatch(path.as_posix()) or path.is_char_device() or path.is_fifo():
            with path.open("ab") as stream:  # the shell may have opened it to append
                yield stream
            return
        target = path.resolve()
        if reason := _why_kept(target, inputs):
            raise DtexpError(f"{path} {reason}. Choose another name.")
        with draft_in(target.parent) as draft:
            with draft.open("xb") as file:
                _copy_permissions(target, draft)
                yield file
            draft.replace(target)
    except BrokenPipeError:
        raise
    except OSError as problem:
        raise DtexpError(f"{path} cannot be written: {problem.strerror}.") from None


def _check_ending(path: Path, content: str | None) -> None:
    ending = path.suffix.lower()
    if content and any(ending in own.split() for kind, own in ENDINGS.items() if kind != content):
        raise DtexpError(
            f"{path} would hold {content}, which {ending} does not mean. "
            f"Name it {path.with_suffix(ENDINGS[content].split()[0])}."
        )


def _why_kept(target: Path, inputs: Callable[[], Iterable[Path]]) -> str | None:
    for part in (target, *target.parents):
        if _STORE_PARTS.fullmatch(part.name) and part.with_name(STORE).exists():
            return "is part of the store of runs"
    if target.is_dir():
        return "is a folder"
    # A new file in a folder of Parquet parts would change that table too.
    places = [part for part in target.parents if part.suffix in (".parquet", ".pq")]
    places += [target] * target.exists()
    if places and any(each.exists() and each.samefile(at) for each in inputs() for at in places):
        return "would overwrite an input, or the data of a run"
    if not target.exists():
        return None
    if not (target.stat().st_mode & 0o222 and os.access(target, os.W_OK)):
        return "is read-only"
    with target.open("rb") as file:
        return "is a database" if file.read(16) == b"SQLite format 3\0" else None


def _copy_permissions(old: Path, new: Path) -> None:
    if old.exists():
        status = old.stat()
        if hasattr(os, "chown"):
            with suppress(OSError):  # only some may give a file away
                os.chown(new, -1, status.st_gid)
                os.chown(new, status.st_uid, -1)
        new.chmod(stat.S_IMODE(status.st_mode))


@contextmanager
def draft_in(folder: Path) -> Iterator[Path]:
    """A name for a file or a folder that is gone after the block, or after a kill and a later one.

    A lock beside it tells the drafts of live processes from abandoned ones.
    """
    from filelock import FileLock

    folder.stat()  # the lock would create a folder that is not there
    clear_drafts(folder)
    draft = folder / f".dtexp-{uuid.uuid4().hex}.part"
    try:
        with FileLock(draft.with_suffix(".lock")):
            try:
                yield draft
            finally:
                _remove(draft)
    finally:
        _remove(draft.with_suffix(".lock"))


def clear_drafts(folder: Path) -> None:
    from filelock import FileLock

    for draft in folder.glob(".dtexp-*.part"):
        if _DRAFT.fullmatch(draft.name):
            with suppress(OSError):  # which a lock that is held raises too
                with FileLock(draft.with_suffix(".lock"), timeout=0):
                    _remove(draft)
                _remove(draft.with_suffix(".lock"))


def _remove(path: Path) -> None:
    shutil.rmtree(path, ignore_errors=True)
    with suppress(OSError):
        path.unlink()
