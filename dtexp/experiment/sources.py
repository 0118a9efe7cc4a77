"""Digests of the code behind a job, so that editing it makes another job."""

import ast
import hashlib
import importlib.util
import inspect
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from types import ModuleType
from typing import Any

import dtexp

_LIBRARIES = [Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib", "platlib")]


def _digest(parts: list[bytes]) -> str:
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:12]


@cache
def own_digest() -> str:
    return _digest(
        [path.read_bytes() for path in sorted(Path(dtexp.__file__).parent.rglob("*.py"))]
    )


@cache
def source_digest(thing: Any) -> str:
    """Of a function's, a class's or a module's file, and of the user's modules that it imports.

    Kept by the object, since that is the code that runs however the file is edited afterwards.
    """
    thing = getattr(thing, "py_func", getattr(thing, "func", thing))  # numba's wrapper, or partial
    module = thing if isinstance(thing, ModuleType) else inspect.getmodule(thing)
    if not Path(getattr(module, "__file__", None) or "").is_file():  # typed in a notebook
        with suppress(OSError, TypeError):
            return _digest([inspect.getsource(thing).encode()])
        code = getattr(thing, "__code__", None)
        return _digest([repr(code and (code.co_code, code.co_consts, code.co_names)).encode()])
    assert module is not None
    package, parts = module.__name__.partition(".")[0], []
    if _is_library(Path(module.__file__ or "")) and (version := _version(package)):
        parts.append(version.encode())
    pending = [(module.__name__, Path(module.__file__ or ""))]
    for name, path in pending:
        parts.append(path.read_bytes())
        for found in _imported(name, path) if not _is_library(path) else ():
            pending += [found] * (found not in pending)
    return _digest(parts)


def _is_library(path: Path) -> bool:
    return any(path.is_relative_to(folder) for folder in _LIBRARIES)


def _version(package: str) -> str:
    with suppress(metadata.PackageNotFoundError):
        return getattr(sys.modules[package], "__version__", None) or metadata.version(package)
    return ""


def _imported(name: str, path: Path) -> Iterator[tuple[str, Path]]:
    """The user's own modules among a file's imports, those inside functions too."""
    package = name if path.name == "__init__.py" else name.rpartition(".")[0]
    for node in ast.walk(ast.parse(path.read_bytes())) if path.suffix == ".py" else ():
        names = [alias.name for alias in getattr(node, "names", ()) if isinstance(alias, ast.alias)]
        if isinstance(node, ast.ImportFrom):
            with suppress(ImportError):
                base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
                names = [base, *(f"{base}.{each}" for each in names)]
        for each in names:
            top = each.partition(".")[0]  # looked at first, since finding a submodule imports it
            found = top != "dtexp" and _own_place(top) and _own_place(each)
            if found and found.is_file():
                yield each, found


def _own_place(name: str) -> Path | None:
    """The file or folder of a module that is not an installed library."""
    with suppress(ImportError, ValueError):
        spec = importlib.util.find_spec(name)
        folders = (spec and spec.submodule_search_locations) or [""]
        path = Path(spec.origin or next(iter(folders))) if spec else Path("built-in")
        return path if path.exists() and not _is_library(path) else None
    return None
