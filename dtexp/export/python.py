"""A model as one Python function that needs nothing but the standard library."""

import math
import re
from importlib import resources
from pprint import pformat
from string import Template
from typing import Any

from dtexp.cells.gaps import GAP_WORDS, SHEET_ERRORS
from dtexp.cells.known import Column
from dtexp.cells.numbers import PATTERNS
from dtexp.cells.sheet import INVISIBLE
from dtexp.errors import DtexpError
from dtexp.export.contract import conversion, decision_notes, used_columns
from dtexp.jit import Array
from dtexp.model import Model
from dtexp.tree import Tree
from dtexp.tree.forks import Question
from dtexp.tree.splits import SPREAD, STOP
from dtexp.tree.tree import CLASS_TIE

# Past these, Python needs gigabytes to compile the file.
MOST_NODES, MOST_ESTIMATES = 200_000, 6_400_000
_READ_DATES = re.compile(r"|####\D##?(\D##?日?([ T].*)?|月)?|##?[-/.]##?[-/.]####( .*)?")


def to_python(model: Model, title: str = "") -> str:
    trees, merits = model.trees, model.decision.merits
    most = min(MOST_NODES, MOST_ESTIMATES // trees[0].width)
    if model.n_nodes > most:
        raise DtexpError(
            f"The model has more than {most:,} nodes, the limit for Python. Use model.json."
        )
    schema, lines, is_list = model.schema, [], model.combination.kind == "first"
    for tree in trees:
        estimates = model.combination.outputs(tree)
        if is_list and tree.marks is not None:  # a rule estimates nothing where it does not fire
            estimates = estimates * tree.marks[:, None]
        lines += [
            "    [",
            *(f"        {_node(tree, node, estimates)!r}," for node in range(tree.n_nodes)),
            "    ],",
        ]
    template = resources.files(__package__).joinpath("predict.py.template").read_text("utf-8")
    return Template(template).substitute(
        classes=repr(schema.classes and list(schema.classes)),
        title=repr(title),
        columns=_literal({each.name: _column(each) for each in used_columns(model)}),
        ranks=_literal(
            {
                at: [*feature.ranks, feature.unseen_rank]
                for at, feature in enumerate(schema.features)
                if feature.ranks is not None
            }
        ),
        gap_words=_literal(sorted(GAP_WORDS)),
        sheet_errors=_literal(sorted(SHEET_ERRORS)),
        invisible=ascii(INVISIBLE),
        number_forms=_literal(PATTERNS),
        decision=repr("".join(decision_notes(model)) or None),
        costs=repr(None if merits is None else (-merits).tolist()),
        start=repr(list(model.combination.start) or None),
        scale=repr(model.combination.scale),
        is_list=repr(is_list),
        tie=repr(CLASS_TIE),
        trees="\n".join(lines),
    )


def _node(tree: Tree, node: int, estimates: Array) -> dict[str, Any]:
    described: dict[str, Any] = {
        "weight": float(tree.branch_weight[node]),
        "estimate": estimates[node].tolist(),
    }
    if not tree.is_leaf[node]:
        fork = tree.fork(node)
        described["tests"] = [_test(tree, each) for each in (fork.question, *fork.surrogates())]
        described["gaps"] = {STOP: "stop", SPREAD: "spread"}.get(fork.gap_branch, fork.gap_branch)
        described["children"] = list(tree.children(node))
    return described


def conversion_for_python(column: Column) -> str | None:
    """It reads all that `predict` does, but for names of months and years of two digits."""
    is_odd = column.kind == "dates" and not _READ_DATES.fullmatch(column.notation.odd_form)
    return conversion(column) if is_odd else None


def _literal(value: Any) -> str:
    return pformat(value, compact=True, sort_dicts=False, width=100)


def _column(column: Column) -> dict[str, Any]:
    notation, markers = column.notation, column.markers
    described: dict[str, Any] = {
        "kind": column.kind,
        "markers": list(notation.markers),
        "by_value": markers.by_value,
    }
    if column.kind == "dates":
        needs_zone = notation.zone == "offset"
        return described | {
            "marked": markers.spans,
            "dayfirst": notation.dayfirst,
            "needs_zone": needs_zone,
        }
    described |= {"marked": [(number, number) for number in markers.numbers.tolist()]}
    if column.kind != "text":
        return described | {
            "decimal": notation.decimal or "point",
            "largest": column.largest,
            "is_single": notation.precision == "single",
        }
    levels = column.levels
    positions = {level: at for at, level in enumerate(levels.known)}
    return described | {
        "levels": positions,
        "keys": {key: positions[level] for key, level in levels.by_key.items()},
        "values": {value: positions[level] for value, level in levels.by_value.items()},
        "keeps_case": levels.keeps_case,
        "has_codes": levels.has_codes,
    }


def _test(tree: Tree, question: Question) -> dict[str, Any]:
    column: dict[str, Any] = {"column": tree.schema.names[question.feature]}
    if tree.schema.features[question.feature].ranks is not None:
        column["ranks"] = question.feature
    if stand_ins := tree.schema.features[question.feature].stand_ins:
        column["codes"] = {code: None if math.isnan(at) else at for code, at in stand_ins.items()}
    if question.kind == "multiway":
        return column | {"unseen": "stop"}
    if question.kind == "subset":
        return column | {"sides": question.sides, "other": question.usual}
    return column | {"edges": question.edges, "reversed": question.is_reversed}
