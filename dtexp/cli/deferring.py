"""Putting off modules that libraries import at their start, and that a command seldom uses."""

import importlib.util
import sys
import threading
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

# scikit-learn imports the first and SciPy the second. Together they are a sixth of a short run.
UNNEEDED = {"scipy.stats", "numpy.f2py"}


class Deferrer:
    """An import hook whose modules run when something is first taken from them.

    importlib's LazyLoader would run them at the next `import`, or any look at `sys.modules`.
    """

    def __init__(self) -> None:
        self._waiting, self._lock = set(UNNEEDED), threading.RLock()

    def find_spec(self, name: str, _path: Any, _target: Any = None) -> ModuleSpec | None:
        if name not in self._waiting:
            return None
        self._waiting.remove(name)
        if spec := importlib.util.find_spec(name):
            spec.loader_state, spec.loader = spec.loader, self  # type: ignore[assignment]
        return spec

    def create_module(self, _spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        names = vars(module)
        spec, path = names["__spec__"], names.pop("__path__")  # so that a submodule wakes it too
        spec.loader = names["__loader__"] = spec.loader_state

        def wake(name: str) -> Any:
            with self._lock:
                if "__path__" not in names:
                    names["__path__"] = path
                    del names["__getattr__"]
                    spec.loader.exec_module(module)
            return getattr(module, name)

        names["__getattr__"] = wake


def defer_imports() -> None:
    sys.meta_path.insert(0, Deferrer())
