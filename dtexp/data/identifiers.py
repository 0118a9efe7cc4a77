"""Columns that name rows rather than describe them."""

import re
from typing import Any

import numpy as np
import pandas as pd

from dtexp.data.furniture import is_unnamed
from dtexp.language import tr

FEWEST_ROWS = 3
FEWEST_SHUFFLED_ROWS = 30  # in a smaller table, real values may well be 1 to n
_ROW_NUMBER = re.compile(r"index|level_0|id|row|no\.?|[序编編行][号號]", re.IGNORECASE)


def why_an_identifier(name: str, cells: "pd.Series[Any]", is_first: bool) -> str | None:
    if cells.dtype.kind == "f" and (cells.to_numpy()[:3] % 1 > 0).any():
        return None
    known = cells.dropna()
    if len(known) < max(FEWEST_ROWS, 0.9 * len(cells)):
        return None
    if cells.dtype.kind in "fiu":
        return tr("it numbers the rows") if _numbers_rows(name, known, is_first) else None
    return (
        tr("its text is different in every row")
        if cells.dtype == "str" and known.is_unique
        else None
    )


def _numbers_rows(name: str, known: "pd.Series[Any]", is_first: bool) -> bool:
    """Rows that were sorted by outcome, then shuffled, still tell it by their numbers."""
    numbers = known.to_numpy(float)
    is_index = is_unnamed(name) and (is_first or name.startswith("Unnamed"))
    is_unbroken = np.ptp(numbers) == len(numbers) - 1
    if not (is_index or is_unbroken or _ROW_NUMBER.fullmatch(name)) or (numbers % 1).any():
        return False
    if is_index or (np.diff(numbers) == 1).all():
        return True
    return known.is_unique and (not is_unbroken or len(numbers) >= FEWEST_SHUFFLED_ROWS)
