"""The one decorator that compiles kernels, and its cache.

Kernels allocate nothing: Python hands them their buffers, with fixed dtypes and layouts.
"""

import hashlib
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from pickle import UnpicklingError
from typing import Any, TypeVar, overload

import numba
import numpy as np
import platformdirs
from numba.core import event
from numba.core.caching import CompileResultCacheImpl, FunctionCache, UserProvidedCacheLocator
from numpy.typing import NDArray

from dtexp.linking import KernelCompiler

Array = NDArray[Any]
Record = Any  # one element of a `record` array; writing to its fields writes to the array
Function = TypeVar("Function", bound=Callable[..., Any])

_COMPILED = ("tree", "grow", "pruning", "learners")  # the packages that hold kernels
_COMPILING = ("jit.py", "linking.py", "instructions.py")

# Casts within kernels. An unsigned index spares the check for a negative one.
int32: Any = np.int32
int64: Any = np.int64
uint32: Any = np.uint32
uint64: Any = np.uint64


def record(**fields: type) -> np.dtype[Any]:
    """A structured dtype whose fields read as attributes, compiled or not."""
    return np.dtype((np.record, np.dtype(list(fields.items()), align=True)))


@cache
def cache_folder() -> str | None:
    """A folder named after the kernels' source and compiler, or None where nothing can be written.

    numba checks a kernel's own file only, so it would keep a stale callee or constant.
    """
    here = Path(__file__)
    sources = [
        *map(here.with_name, _COMPILING),
        *(path for name in _COMPILED for path in (here.parent / name).rglob("*.py")),
    ]
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sorted(sources)))
    digest.update(f"{numba.__version__} {np.__version__}".encode())
    root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("dtexp")
    folder = Path(root, digest.hexdigest()[:16])
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return None
    return str(folder) if os.access(folder, os.W_OK) else None


class _Locator(UserProvidedCacheLocator):
    """The folder's name vouches for the source, so every copy of a release shares its kernels."""

    @classmethod
    def from_function(cls, function: Any, file: str) -> Any:
        found = cls(function, file)
        found._cache_path = str(Path(cache_folder() or "", function.__module__))
        return found

    def get_source_stamp(self) -> None:
        return None


class _Shelving(CompileResultCacheImpl):
    _locator_classes = (_Locator,)


class _ForgivingCache(FunctionCache):
    """A crash or a full disk leaves files empty or cut short. That costs a compilation only."""

    _impl_class = _Shelving

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            # numba's own would first load all that compiling needs, for a fifth of a second.
            found = self._load_overload(signature, context)
            # Two processes that compile other signatures at once can pick the same file's name.
            return found if found and found.signature.args == tuple(signature) else None
        except Exception:  # unpickling raises errors of any kind
            with suppress(OSError):
                self.flush()
            return None

    def has_entries(self) -> bool:
        return Path(self._cache_file._index_path).exists()

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError, EOFError, UnpicklingError):
            super().save_overload(signature, compiled)


@overload
def kernel(function: Function) -> Function: ...
@overload
def kernel(*, inner: bool = ..., inline: bool = ...) -> Callable[[Function], Function]: ...
def kernel(function: Any = None, *, inner: bool = False, inline: bool = False) -> Any:
    """Compile on first use: cached, free of the GIL, with strict floating point.

    `inner` and `inline` kernels are callable from other kernels only, which compiles sooner.
    """
    if function is None:
        return partial(kernel, inner=inner, inline=inline)
    # Without numba's runtime there is no reference counting, which costs more than the
    # search itself at small nodes.
    flags = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
    compile_with = partial(numba.njit, function, pipeline_class=KernelCompiler, **flags)
    if inner or inline:
        return compile_with(no_cpython_wrapper=True, forceinline=inline)
    compiled = compile_with()
    if cache_folder() is not None and not numba.config.DISABLE_JIT:
        compiled._cache = _ForgivingCache(function)
    return compiled


def lacks_cache(compiled: Any) -> bool:
    """Whether a kernel has yet to be compiled, and will be kept once it is."""
    kept = getattr(compiled, "_cache", None)
    return isinstance(kept, _ForgivingCache) and not (compiled.signatures or kept.has_entries())


@cache
def compile_impurity(impurity: Callable[..., float], regression: bool, *settings: float) -> Any:
    """Compile a user's impurity; `call_impurity` takes the result's address.

    Going through an address keeps the grower's cache valid whatever the function is.
    """
    compiled = numba.njit(getattr(impurity, "py_func", impurity), error_model="numpy")

    def of_counts(counts: Any, n_classes: int, total: float, _centre: float) -> float:
        return compiled(numba.carray(counts, n_classes), total, *settings)

    def of_sums(sums: Any, _count: int, total: float, centre: float) -> float:
        square, mean = sums[0] / total, sums[1] / total
        variance = square - mean * mean
        return compiled(centre + mean, variance * (variance > 1e-12 * square), *settings)

    number = numba.float64
    signature = number(numba.types.CPointer(number), numba.intp, number, number)
    return numba.cfunc(signature)(of_sums if regression else of_counts)


@contextmanager
def on_compilation(notify: Callable[[], None]) -> Iterator[None]:
    """Call `notify` whenever numba starts on a kernel that is not in its cache."""

    class Listener(event.Listener):
        def on_start(self, _event: Any) -> None:
            notify()

        def on_end(self, _event: Any) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield


@contextmanager
def stopwatch() -> Iterator[Callable[[], float]]:
    """Yields a function for the block's seconds, less those spent compiling or loading kernels."""
    thread, marks, depth = threading.get_ident(), [time.perf_counter()], 0

    class Listener(event.Listener):
        def on_start(self, _event: Any) -> None:
            nonlocal depth
            if threading.get_ident() == thread:
                marks.extend([] if depth else [time.perf_counter()])
                depth += 1

        def on_end(self, _event: Any) -> None:
            nonlocal depth
            if threading.get_ident() == thread:
                depth -= 1
                marks.extend([] if depth else [time.perf_counter()])

    with event.install_listener("numba:compiler_lock", Listener()):
        yield lambda: sum(marks[1::2]) - sum(marks[::2])
    marks.append(time.perf_counter())
