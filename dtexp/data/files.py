"""A person's own file as a data set."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from dtexp.data.cells import read_column
from dtexp.data.dataset import Dataset, Source
from dtexp.data.formats import open_sheet
from dtexp.data.matching import read_features
from dtexp.data.names import find, loose
from dtexp.errors import DtexpError
from dtexp.parallel import map_threads
from dtexp.settings.datasets import FileSettings, Reading
from dtexp.tree import Feature

FEWEST_ROWS_OF_AN_IDENTIFIER = 3
ROWS_WORTH_THREADS = 50_000


def read(**options: Any) -> Source:
    settings = FileSettings(**options)
    declared = {loose(name) for name in settings.categorical or ()}
    sheet = open_sheet(settings.path, settings, lambda name: loose(name) in declared)
    names, notices = list(sheet.columns), list(sheet.notices)
    if settings.target is None:
        target = names[-1]
        notices.append(
            f"The target is the last column, '{target}'. Name another with dataset.target."
        )
    else:
        target = find(settings.target, names, "dataset.target")
    as_text = {find(name, names, "dataset.categorical") for name in settings.categorical or ()}
    unused = set(names) - {
        find(name, names, "dataset.features") for name in settings.features or names
    }
    unused |= {find(name, names, "dataset.drop") for name in settings.drop or ()}

    def typed(name: str) -> "pd.Series[Any]":
        try:
            return read_column(sheet, name, settings, "text" if name in as_text else None)
        except DtexpError:
            if name == target or name not in unused:
                raise
            return read_column(sheet, name, settings, "text")  # it must not stop the run

    n_threads = -1 if len(sheet.lines) > ROWS_WORTH_THREADS else 1
    columns = dict(zip(names, map_threads(typed, names, n_threads), strict=True))
    reasons = {name: _identifier(cells) for name, cells in columns.items()}
    left_out = {name: reason for name, reason in reasons.items() if reason}
    name = Path(sheet.source.removesuffix(".gz")).stem
    return Source(pd.DataFrame(columns, copy=False), target, None, name, notices, left_out)


def _identifier(cells: "pd.Series[Any]") -> str | None:
    """Why the column names rows rather than describing them, if it does."""
    if cells.dtype.kind == "f" and (cells.to_numpy()[:3] % 1 > 0).any():
        return None
    known = cells.dropna()
    if len(known) < max(FEWEST_ROWS_OF_AN_IDENTIFIER, 0.9 * len(cells)):
        return None
    if cells.dtype.kind in "fiu":
        running = known.iloc[0] % 1 == 0 and (np.diff(known.to_numpy()) == 1).all()
        return "it is a running row number" if running else None
    return (
        "its text is different in every row" if cells.dtype == "str" and known.is_unique else None
    )


def read_like(data: Dataset, options: dict[str, Any]) -> tuple[pd.DataFrame, list[str]]:
    """A second file's labelled rows, with the columns and types that the data set uses."""
    names = [*data.feature_names, data.target_name, *filter(None, [data.weight_name])]
    features = [Feature.infer(name, data.table[name]) for name in names]
    sheet, table = read_features(options["path"], Reading.among(options), features)
    labelled, notices = table[data.target_name].notna(), [*sheet.notices]
    if not labelled.any():
        raise DtexpError(f"{sheet.source} has no row with a value for '{data.target_name}'.")
    if not labelled.all():
        notices.append(f"Test rows dropped for lacking a target: {(~labelled).sum():,}.")
    return table[labelled], notices
