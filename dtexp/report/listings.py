"""A scorecard or a rule list as plain text: the whole, or what it makes of one row."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from dtexp.errors import printable
from dtexp.export.paths import firing_way, rule_text, ways_to_leaves
from dtexp.export.points import cutoff_text, scale_text
from dtexp.export.rule_list import rule_words
from dtexp.export.rules import rules_table
from dtexp.language import tr
from dtexp.model import Model
from dtexp.report.row_path import cell_text
from dtexp.report.terms import term
from dtexp.report.text import aligned
from dtexp.tree import Tree
from dtexp.wording import cases

MOST_LINES, WHOLE_LINES = 20, 30  # shown of a long scorecard; up to which one is shown whole
MOST_LEVELS = 4


def listing_lines(model: Model) -> Iterator[str]:
    records = rules_table(model, {}).to_dict("records")
    size = "weight" if model.schema.is_weighted else "rows"
    heads = term(size).name, str((model.schema.classes or ())[model.decision.positive or 0])

    def figures(record: dict[Any, Any]) -> tuple[str, str]:
        return cases(record[f"train_{size}"]), f"{record['train_positive_rate']:.0%}"

    if model.combination.kind == "first":
        rows = [["", *heads, tr("caught so far"), ""]]
        for tree, record in zip(model.trees, records, strict=True):
            caught = f"{record['train_cumulative_positives_caught']:.0%}"
            rows.append([record["rule"], *figures(record), caught, rule_words(tree, MOST_LEVELS)])
        yield from aligned(rows, (4,))
        return
    base, *lines, _ = records
    ways = [way for tree in _first_columns(model) for way in ways_to_leaves(tree)]
    rows = [[tr("points"), *heads, ""], [base["points"], "", "", tr("base")]]
    for way, record in zip(ways, lines, strict=False):
        words = rule_text(way.gates.values(), MOST_LEVELS)
        rows.append([f"{record['points']:+}", *figures(record), words])
    yield from map(printable, (scale_text(model), cutoff_text(model)))
    yield from aligned(rows, (3,))
    if n_more := len(lines) - len(ways):
        yield tr(
            "… and {count} more; `dtexp export last --format rules` has them all", count=n_more
        )


def _first_columns(model: Model) -> Sequence[Tree]:
    """All of a short scorecard's, and else as many as fit the screen."""
    if model.n_leaves <= WHOLE_LINES:
        return model.trees
    n_lines = np.cumsum([tree.n_leaves for tree in model.trees])
    return model.trees[: max(int((n_lines <= MOST_LINES).sum()), 1)]


def row_listing(model: Model, row: pd.DataFrame) -> Iterator[str]:
    """`row` has the model's columns, already read."""
    values, is_card = model.schema.encode(row), model.combination.kind == "points"
    lines = [[f"{model.combination.start[0]:.0f}", tr("base")]] if is_card else []
    for number, tree in enumerate(model.trees, 1):
        assert tree.marks is not None
        end = int(tree.router.land_all(values)[0])
        if is_card and tree.n_leaves > 1:
            way = next((each for each in ways_to_leaves(tree) if each.node == end), None)
            cell = cell_text(tree, tree.fork(0).question.feature, values[0], row)
            line = (
                tr("so {condition}", condition=rule_text(way.gates.values(), 8))
                if way
                else tr("which has no line")
            )
            lines.append([f"{tree.marks[end]:+.0f}", f"{cell}, {line}"])
        elif not is_card:
            gates = firing_way(tree).gates
            cells = dict.fromkeys(cell_text(tree, at, values[0], row) for at in gates)
            words = rule_words(tree, 8) + f"  [{'; '.join(cells)}]" * bool(cells)
            lines.append(
                [
                    tr(
                        "rule {number}: yes" if tree.marks[end] else "rule {number}: no ",
                        number=number,
                    ),
                    words,
                ]
            )
            if tree.marks[end]:
                break
    yield from aligned(lines, (1,))
