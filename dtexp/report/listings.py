"""A scorecard or a rule list as plain text: the whole, or what it makes of one row."""

from collections.abc import Iterator

import pandas as pd

from dtexp.errors import printable
from dtexp.export.paths import firing_way, rule_text, ways_to_leaves
from dtexp.export.points import cutoff_text, scale_text
from dtexp.export.rules import rules_table
from dtexp.model import Model
from dtexp.report.row_path import answer_text, cell_text
from dtexp.report.text import aligned
from dtexp.wording import cases

MOST_LINES, MOST_LEVELS = 20, 4


def listing_lines(model: Model) -> Iterator[str]:
    records = rules_table(model, {}).to_dict("records")
    positive = (model.schema.classes or ())[model.decision.positive or 0]
    size = "weight" if model.schema.is_weighted else "rows"
    if model.combination.kind == "first":
        rows = [["", size, f"{positive}", "caught so far", ""]]
        for tree, row in zip(model.trees, records, strict=True):
            words = rule_text(firing_way(tree).gates.values(), MOST_LEVELS)
            rates = (
                f"{row[f'train_{name}']:.0%}"
                for name in ("positive_rate", "cumulative_positives_caught")
            )
            rows.append(
                [
                    row["rule"],
                    cases(row[f"train_{size}"]),
                    *rates,
                    words if tree.n_nodes > 1 else row["conditions"],
                ]
            )
        yield from aligned(rows, (4,))
        return
    rows, n_lines = (
        [["points", size, f"{positive}", ""], [records[0]["points"], "", "", "base"]],
        0,
    )
    for tree in (each for each in model.trees if each.n_leaves > 1):
        if n_lines and n_lines + tree.n_leaves > MOST_LINES and model.n_leaves > 1.5 * MOST_LINES:
            break
        for way in ways_to_leaves(tree):
            n_lines += 1
            row, words = records[n_lines], rule_text(way.gates.values(), MOST_LEVELS)
            rows.append(
                [
                    f"{row['points']:+}",
                    cases(row[f"train_{size}"]),
                    f"{row['train_positive_rate']:.0%}",
                    words,
                ]
            )
    yield from map(printable, (scale_text(model), cutoff_text(model)))
    yield from aligned(rows, (3,))
    if n_more := len(records) - 2 - n_lines:
        yield f"… and {n_more} more; `dtexp export last --format rules` has them all"


def row_listing(model: Model, row: pd.DataFrame) -> Iterator[str]:
    """`row` has the model's columns, already read."""
    values, is_card = model.schema.encode(row), model.combination.kind == "points"
    lines = [[f"{model.combination.start[0]:.0f}", "base"]] if is_card else []
    for number, tree in enumerate(model.trees, 1):
        assert tree.marks is not None
        end = int(tree.router.land_all(values)[0])
        if is_card and tree.n_leaves > 1:
            way = next((each for each in ways_to_leaves(tree) if each.node == end), None)
            cell = cell_text(tree, tree.fork(0).question.feature, values[0], row)
            line = f"so {rule_text(way.gates.values(), 8)}" if way else "which has no line"
            lines.append([f"{tree.marks[end]:+.0f}", f"{cell}, {line}"])
        elif not is_card:
            gates = firing_way(tree).gates
            cells = dict.fromkeys(cell_text(tree, at, values[0], row) for at in gates)
            words = (
                f"{rule_text(gates.values(), 8)}  [{'; '.join(cells)}]"
                if gates
                else "all other rows"
            )
            lines.append([f"rule {number}: {'yes' if tree.marks[end] else 'no '}", words])
            if tree.marks[end]:
                break
    yield from aligned(lines, (1,))
    yield answer_text(model, values)
