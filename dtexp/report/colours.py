"""Colours, which mean the same in every picture."""

from typing import NamedTuple

import numpy as np

from dtexp.errors import printable
from dtexp.jit import Array
from dtexp.language import tr
from dtexp.model import Model

# The first six are Okabe and Ito's, which stay apart for colour-blind readers.
PALETTE = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"),
    *("#7a4fc9", "#a6c000", "#8a5a2b", "#00c2b2", "#b3124f", "#8a94a0"),
)
BLUE, ORANGE, RED, GREY = 0, 1, 5, len(PALETTE) - 1


class Legend(NamedTuple):
    names: list[str]  # by colour
    of_classes: Array  # each class's colour


def legend_of(model: Model) -> Legend | None:
    """The positive class is orange. Of very many classes, the rarer ones share the last colour."""
    if (classes := model.schema.classes) is None:
        return None
    order = list(range(len(classes)))
    if model.decision.positive == 0:
        order.reverse()
    if len(classes) > len(PALETTE):
        order = sorted(np.argsort(-model.trees[0].cases_at(0), kind="stable")[:GREY].tolist())
    colours = np.full(len(classes), GREY)
    colours[order] = np.arange(len(order))
    others = [tr("other classes")] if len(order) < len(classes) else []
    return Legend([*(printable(classes[at]) for at in order), *others], colours)
