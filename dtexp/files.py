"""Writing a file whole or not at all."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from dtexp.errors import DtexpError


@contextmanager
def written_whole(path: Path) -> Iterator[BinaryIO]:
    """Write beside `path`, and take its place only if the block ends well."""
    if path.is_char_device() or path.is_fifo():  # /dev/stdout and the like cannot be replaced
        with path.open("wb") as stream:
            yield stream
        return
    target = path.expanduser().resolve()
    draft = target.with_name(f".{uuid.uuid4().hex}.part")
    try:
        with draft.open("xb") as file:
            yield file
        draft.replace(target)
    except OSError as problem:
        raise DtexpError(f"{path} cannot be written: {problem.strerror}.") from None
    finally:
        draft.unlink(missing_ok=True)
