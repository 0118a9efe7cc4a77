"""The way that one row takes through a tree, in words."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from dtexp.errors import printable
from dtexp.export.conditions import condition_into, value_text
from dtexp.export.nodes import counts_text, verdict_text
from dtexp.jit import Array
from dtexp.language import tr
from dtexp.model import Model
from dtexp.report.text import DEEPEST_INDENT
from dtexp.tree import Tree
from dtexp.tree.feature import level_text
from dtexp.tree.splits import CODE_EDGE, SPREAD, UNSEEN


def row_path(model: Model, row: pd.DataFrame) -> Iterator[str]:
    """`row` has the model's columns, already read."""
    tree, values = model.tree, model.schema.encode(row)
    if zoned := [column.name for column in model.columns if column.notation.zone]:
        yield printable(tr("Times are in UTC: {columns}.", columns=", ".join(zoned)))
    ending = np.zeros(tree.n_nodes)
    for _, nodes, shares in tree.router.arrivals(values):
        ending[nodes] = shares
    reaching, pending = tree.sum_subtrees(ending), [(0, 0)]
    while pending:
        node, n_forks = pending.pop()
        indent = "  " * min(n_forks, DEEPEST_INDENT)
        words = _step(tree, node, values[0], row) if node else tr("All training rows")
        part = (
            tr(" ({share:.1%} of the row)", share=reaching[node])
            if reaching[node] < 1 - 1e-9
            else ""
        )
        yield f"{indent}{words}{part}  [{counts_text(tree, node, None)}]"
        if tree.is_leaf[node]:
            yield tr(
                "{indent}→ leaf {node}: {answer}",
                indent=indent,
                node=node,
                answer=verdict_text(model, node),
            )
        elif ending[node]:
            cell = cell_text(tree, tree.fork(node).question.feature, values[0], row)
            yield (
                tr(
                    "{indent}→ {cell}, for which no branch is known, so it stops at node {node}: "
                    "{answer}",
                    indent=indent,
                    cell=cell,
                    node=node,
                    answer=verdict_text(model, node),
                )
            )
        onward = [child for child in tree.children(node) if reaching[child] > 0]
        pending += [(child, n_forks + (len(onward) > 1)) for child in reversed(onward)]


def cell_text(tree: Tree, column: int, values: Array, row: pd.DataFrame) -> str:
    feature, value = tree.schema.features[column], values[column]
    cells = row[feature.name]
    if cells.isna().all():
        return printable(tr("{name} is missing", name=feature.name))
    if feature.special and not abs(value) < CODE_EDGE:
        return printable(
            tr(
                "{name} is the special code {code}",
                name=feature.name,
                code=level_text(cells.iloc[0]),
            )
        )
    if feature.levels is None:
        return printable(
            tr("{name} is {value}", name=feature.name, value=value_text(feature, value))
        )
    unseen = (
        tr(", a level that training never saw") if feature.positions(cells)[0] == UNSEEN else ""
    )
    return printable(
        tr("{name} is {value}{unseen}", name=feature.name, value=cells.iloc[0], unseen=unseen)
    )


def _step(tree: Tree, node: int, values: Array, row: pd.DataFrame) -> str:
    fork, how = tree.fork(tree.parents[node]), tr("so")
    question, value = fork.question, values[fork.question.feature]
    if np.isnan(value) or (question.sides is not None and value not in question.sides):
        if fork.has_surrogates:
            how = tr("so surrogates, or else the majority, send it to")
        elif question.usual is not None and value >= 0:
            how = tr("which no training row here has, so")
        elif fork.gap_branch == SPREAD:
            how = tr("so it is shared out:")
        else:
            how = tr("so it goes the way of gaps:")
    cell = cell_text(tree, question.feature, values, row)
    return f"{cell}, {how} {condition_into(tree, node).text(8)}"
