"""One row's answer as plain text: its way through a readable model, and what each column adds."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from dtexp.errors import printable
from dtexp.export.contract import decision_notes
from dtexp.jit import Array
from dtexp.language import tr
from dtexp.model import Model
from dtexp.model.contributions import explained_labels, is_too_long
from dtexp.report.listings import row_listing
from dtexp.report.row_path import cell_text, row_path
from dtexp.report.text import aligned
from dtexp.wording import plural

MOST_COLUMNS, SMALL = 20, 5e-5  # shown; and the share of the largest below which none is


def row_lines(model: Model, row: pd.DataFrame) -> Iterator[str]:
    """`row` has the model's columns, already read."""
    if model.is_readable:
        yield from (row_path if model.is_one_tree else row_listing)(model, row)
        yield ""
    if not is_too_long(model):
        yield from (*_contribution_lines(model, row), "")
    yield from map(printable, decision_notes(model))
    yield _answer_text(model, model.schema.encode(row))


def _answer_text(model: Model, values: Array) -> str:
    answer = model.answers_for(values).drop(columns="leaf", errors="ignore").to_dict("records")[0]
    return printable(
        ", ".join(
            f"{name} = {value:.6g}" if isinstance(value, float) else f"{name} = {value}"
            for name, value in answer.items()
        )
    )


def _contribution_lines(model: Model, row: pd.DataFrame) -> Iterator[str]:
    """From the most adverse down."""
    values, classes = model.schema.encode(row), model.schema.classes
    label = int(explained_labels(model, values)[0])
    contributions = model.contributions(label)
    own, what = contributions.of(values)[0], tr("the prediction")
    if classes is not None:
        kind = tr("log odds") if len(classes) == 2 else tr("score")
        what = (
            tr("the {kind} of {label}", kind=kind, label=classes[label])
            if model.combination.start
            else f"p_{classes[label]}"
        )
    sizes = np.abs(own)
    shown = np.argsort(-sizes, kind="stable")[
        : min(MOST_COLUMNS, (sizes > SMALL * sizes.max()).sum())
    ]
    # With the same decimals throughout, the lines can be added up by eye.
    largest = max(sizes.max(), abs(contributions.expected), 1e-9)
    places = max(3 - int(np.floor(np.log10(largest))), 0) if classes is None else 4
    lines = [[f"{contributions.expected:,.{places}f}", tr("an average row")]]
    for at in shown[np.argsort(-own[shown], kind="stable")].tolist():
        lines.append([f"{own[at]:+,.{places}f}", cell_text(model.trees[0], at, values[0], row)])
    if n_others := len(own) - len(shown):
        rest = np.delete(own, shown).sum()
        lines.append([f"{rest:+z,.{places}f}", plural(n_others, "other column")])
    lines.append([f"{contributions.expected + own.sum():z,.{places}f}", tr("this row")])
    yield printable(tr("What each column adds to {what}:", what=what))
    yield from aligned(lines, (1,))
