"""Checking given values against the annotations of a settings class or a function."""

import inspect
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, Literal, TypeVar, dataclass_transform, get_args, get_origin

import msgspec
from msgspec import Meta

from dtexp.errors import DtexpError, unknown

Count = Annotated[int, Meta(ge=0, le=2**31 - 1)]
PositiveCount = Annotated[int, Meta(ge=1, le=2**31 - 1)]
Folds = Annotated[int, Meta(ge=2, le=2**31 - 1)]
Threads = Annotated[int, Meta(ge=-1, le=4096)]  # -1 is one for each core
NonNegative = Annotated[float, Meta(ge=0, le=1e300)]
Fraction = Annotated[float, Meta(gt=0, lt=1)]
Task = Literal["classification", "regression"]

Class = TypeVar("Class", bound=type)


@dataclass_transform(kw_only_default=True, eq_default=False)
def settings(cls: Class) -> Class:
    """A keyword-only dataclass that leaves equality and repr to scikit-learn."""
    dataclass(kw_only=True, eq=False, repr=False)(cls)
    return cls


@cache
def parameters(owner: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    """The settings of a class or function: its keyword-only and defaulted parameters."""
    found = inspect.signature(owner, eval_str=True).parameters
    return {
        name: parameter
        for name, parameter in found.items()
        if parameter.kind is parameter.KEYWORD_ONLY or parameter.default is not parameter.empty
    }


def check(
    owner: Callable[..., Any],
    given: Mapping[str, Any],
    prefix: str = "",
    without: Collection[str] = (),
) -> dict[str, Any]:
    """Return every setting of `owner`, typed and in range, with defaults filled in."""
    declared = {name: each for name, each in parameters(owner).items() if name not in without}
    for name in given.keys() - declared.keys():
        raise unknown("setting", f"{prefix}{name}", (prefix + known for known in declared))
    checked = {}
    for name, parameter in declared.items():
        value = given.get(name, parameter.default)
        if value is parameter.empty or (isinstance(value, str) and value == "???"):
            raise DtexpError(f"{prefix}{name} is required: add {prefix}{name}=…")
        checked[name] = _convert(prefix + name, value, parameter.annotation)
    return checked


def _convert(key: str, value: Any, annotation: Any) -> Any:
    if annotation in (Any, inspect.Parameter.empty):
        return value
    if hasattr(value, "tolist"):  # numpy values, as parameter grids give them
        value = value.tolist()
    try:
        return msgspec.convert(value, annotation)
    except msgspec.ValidationError as problem:
        if get_origin(annotation) is Literal:
            raise unknown(key, value, get_args(annotation)) from None
        reason = str(problem).replace("`", "").replace(" | ", " or ")
        raise DtexpError(f"{key}={value!r} is not valid. {reason}.") from None
