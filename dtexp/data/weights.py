"""A column of weights: counts of cases, or only relative to each other."""

from typing import Any

import numpy as np
import pandas as pd

from dtexp.errors import DtexpError
from dtexp.jit import Array

SIGNIFICANT_BITS = 30


def check_amounts(column: "pd.Series[Any]", setting: str) -> None:
    if column.dtype.kind not in "fiu" or not column.between(0, 1e15).all() or not column.any():
        raise DtexpError(
            f"{setting}: column '{column.name}' must hold numbers of 0 or more, not all 0."
        )


def weight_kind(column: "pd.Series[Any]", given: str | None) -> str:
    """Size rules and pruners count cases, so a wrong guess would change the tree."""
    check_amounts(column, "dataset.weight")
    if given is not None:
        return given
    if (column % 1).any():
        return "relative"
    least = column[column > 0].min()
    if least != 1:
        raise DtexpError(
            f"dataset.weight: column '{column.name}' holds whole numbers from {least:,.0f} up. Set "
            "dataset.weight_kind=count if each row stands for that many cases, or "
            "dataset.weight_kind=relative for amounts and sampling weights."
        )
    return "count"


def as_cases(relative: Array) -> Array:
    """Scaled to mean 1. The last bits depend on the scale and could break a tie, so they go."""
    if not relative.any():
        return relative
    mantissas, exponents = np.frexp(relative / relative[relative > 0].mean())
    return np.ldexp(np.rint(np.ldexp(mantissas, SIGNIFICANT_BITS)), exponents - SIGNIFICANT_BITS)
