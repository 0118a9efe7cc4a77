"""The columns of a file that a model does not score by: outcomes, weights, and what divides it."""

from typing import Any

import numpy as np
import pandas as pd

from dtexp.cells.known import Column
from dtexp.cells.misfits import read_each
from dtexp.cells.notation import PLAIN, Notation
from dtexp.cells.parsing import read_column
from dtexp.cells.sheet import Sheet
from dtexp.data.weights import check_amounts
from dtexp.errors import DtexpError, abridge
from dtexp.jit import Array
from dtexp.model import Model
from dtexp.settings.datasets import Reading
from dtexp.tree import Feature
from dtexp.tree.feature import level_text
from dtexp.tree.splits import UNSEEN


def target_column(model: Model, name: str, notation: Notation = PLAIN) -> Column:
    classes = model.schema.classes
    return Column(Feature(name, tuple(map(level_text, classes)) if classes else None), notation)


def encode_targets(column: Column, cells: "pd.Series[Any]", is_read: bool) -> Array:
    """Numbers or the schema's classes, with NaN where there is no outcome yet."""
    targets = np.asarray(column.feature.encode(cells, None if is_read else column), np.float64)
    if column.feature.levels and (is_new := targets == UNSEEN).any():
        raise DtexpError(
            f"Column '{column.name}' has outcomes that are none of the model's classes "
            f"({abridge(column.feature.levels, 6)}): {abridge(cells[is_new].unique(), 6)}. Leave "
            "such cells empty, or name them in dataset.missing."
        )
    if np.isinf(targets).any():
        raise DtexpError(f"Column '{column.name}' has infinity. Replace it with a number or a gap.")
    return targets


def read_known(sheet: Sheet, column: Column, reading: Reading) -> "pd.Series[Any]":
    return read_each([column.name], lambda name: column.read(sheet, name, reading), reading)[
        column.name
    ]


def read_weights(sheet: Sheet, name: str, reading: Reading) -> Array:
    cells = read_known(sheet, Column(Feature(name)), reading).rename(name)
    check_amounts(cells, f"The weights in {sheet.source}")
    return cells.to_numpy(np.float64)


def read_any(sheet: Sheet, name: str, reading: Reading) -> "pd.Series[Any]":
    """As what most of its cells are."""
    return read_each([name], lambda _: read_column(sheet, name, reading).values, reading)[
        name
    ].rename(name)
