"""Each row's most adverse columns, with their cells, as columns of text."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from dtexp.cells.names import match
from dtexp.cells.sheet import Sheet
from dtexp.errors import DtexpError
from dtexp.jit import Array
from dtexp.language import tr
from dtexp.model import Model
from dtexp.model.contributions import terms_for_all_classes, toward_answers

MOST_REASONS, MOST_TERMS = 1000, 50_000_000
NOISE = 1e-9  # of the largest contribution; less is rounding, and no reason
WORK_AT_A_TIME, FEWEST_ROWS = 4_000_000_000, 256  # so that a bar moves every few seconds
TEXT = pa.large_string()


@dataclass(frozen=True)
class Reasons:
    model: Model
    count: int

    def __post_init__(self) -> None:
        if not 1 <= self.count <= MOST_REASONS:
            raise DtexpError(f"--reasons {self.count}: give a number from 1 to {MOST_REASONS:,}.")
        if terms_for_all_classes(self.model) > MOST_TERMS:
            raise DtexpError(
                "--reasons would take too long for so many classes in so large a model. Limit its "
                "size, as with algo.min_samples_leaf, or use `dtexp explain --row` for one row."
            )

    @cached_property
    def rows_at_a_time(self) -> int:
        work = self.model.contributions(self.model.watched or 0).work
        return max(WORK_AT_A_TIME // (work + 2000 * len(self.model.columns)), FEWEST_ROWS)

    @property
    def notice(self) -> str:
        positive, classes = self.model.decision.positive, self.model.schema.classes
        what = tr("the prediction") if classes is None else tr("the predicted class's probability")
        what = what if classes is None or positive is None else f"p_{classes[positive]}"
        return tr(
            "A row's reasons are the columns that raise {what} most, against an average row.",
            what=what,
        )

    def added_to(
        self, answers: pa.Table, values: Array, part: pd.DataFrame, sheet: Sheet, start: int
    ) -> pa.Table:
        """`part` is the sheet's rows from `start` on, read. A row with fewer reasons has nulls."""
        contributions = toward_answers(self.model, values, -1)
        order = np.argsort(-contributions, axis=1, kind="stable")[:, : self.count]
        least = NOISE * np.abs(contributions).max(axis=1, keepdims=True).clip(NOISE)
        order[np.take_along_axis(contributions, order, axis=1) <= least] = -1
        # Texts are made column by column, and then dealt out to their places.
        texts, places = [pa.array([], TEXT)], np.full((len(part), self.count), -1)
        for at in np.unique(order[order >= 0]).tolist():
            (rows, ranks), name = np.nonzero(order == at), part.columns[at]
            places[rows, ranks] = sum(map(len, texts)) + np.arange(len(rows))
            cells = (
                sheet.columns[match(name, sheet.columns) or ""].slice(start, len(part)).take(rows)
            )
            texts.append(_worded(name, cells.combine_chunks(), part[name].isna().to_numpy()[rows]))
        pool = pa.concat_arrays(texts)
        for rank, own in enumerate(places.T, 1):
            answers = answers.append_column(
                f"reason_{rank}", pool.take(pa.array(own, mask=own < 0))
            )
        return answers


def _worded(name: str, cells: pa.Array, is_gap: Array) -> pa.Array:
    """With each cell as its file has it."""
    if pa.types.is_temporal(cells.type):  # which Arrow would write with nine decimals
        cells = pa.array([str(cell).removesuffix(" 00:00:00") for cell in cells.to_pylist()])
    known = pc.binary_join_element_wise(
        pa.scalar(name, TEXT), cells.cast(TEXT), pa.scalar(" = ", TEXT)
    )
    return pc.if_else(is_gap, pa.scalar(tr("{name} is missing", name=name), TEXT), known)
