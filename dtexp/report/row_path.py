"""The way that one row takes through a tree, in words."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from dtexp.errors import printable
from dtexp.export.conditions import condition_into, value_text
from dtexp.export.nodes import counts_text, verdict_text
from dtexp.jit import Array
from dtexp.model import Model
from dtexp.report.text import DEEPEST_INDENT
from dtexp.tree import Tree
from dtexp.tree.feature import level_text
from dtexp.tree.splits import CODE_EDGE, SPREAD, UNSEEN


def row_path(model: Model, row: pd.DataFrame) -> Iterator[str]:
    """`row` has the model's columns, already read."""
    tree, values = model.tree, model.schema.encode(row)
    if zoned := [column.name for column in model.columns if column.notation.zone]:
        yield printable(f"Times are in UTC: {', '.join(zoned)}.")
    ending = np.zeros(tree.n_nodes)
    for _, nodes, shares in tree.router.arrivals(values):
        ending[nodes] = shares
    reaching, pending = tree.sum_subtrees(ending), [(0, 0)]
    while pending:
        node, n_forks = pending.pop()
        indent = "  " * min(n_forks, DEEPEST_INDENT)
        words = _step(tree, node, values[0], row) if node else "All training rows"
        part = f" ({reaching[node]:.1%} of the row)" if reaching[node] < 1 - 1e-9 else ""
        yield f"{indent}{words}{part}  [{counts_text(tree, node, None)}]"
        if tree.is_leaf[node]:
            yield f"{indent}→ leaf {node}: {verdict_text(model, node)}"
        elif ending[node]:
            cell = cell_text(tree, tree.fork(node).question.feature, values[0], row)
            yield (
                f"{indent}→ {cell}, for which no branch is known, so it stops at node {node}: "
                f"{verdict_text(model, node)}"
            )
        onward = [child for child in tree.children(node) if reaching[child] > 0]
        pending += [(child, n_forks + (len(onward) > 1)) for child in reversed(onward)]


def cell_text(tree: Tree, column: int, values: Array, row: pd.DataFrame) -> str:
    feature, value = tree.schema.features[column], values[column]
    cells = row[feature.name]
    if cells.isna().all():
        return printable(f"{feature.name} is missing")
    if feature.special and not abs(value) < CODE_EDGE:
        return printable(f"{feature.name} is the special code {level_text(cells.iloc[0])}")
    if feature.levels is None:
        return printable(f"{feature.name} is {value_text(feature, value)}")
    unseen = ", a level that training never saw" if feature.positions(cells)[0] == UNSEEN else ""
    return printable(f"{feature.name} is {cells.iloc[0]}{unseen}")


def _step(tree: Tree, node: int, values: Array, row: pd.DataFrame) -> str:
    fork, how = tree.fork(tree.parents[node]), "so"
    question, value = fork.question, values[fork.question.feature]
    if np.isnan(value) or (question.sides is not None and value not in question.sides):
        if fork.has_surrogates:
            how = "so surrogates, or else the majority, send it to"
        elif question.usual is not None and value >= 0:
            how = "which no training row here has, so"
        elif fork.gap_branch == SPREAD:
            how = "so it is shared out:"
        else:
            how = "so it goes the way of gaps:"
    cell = cell_text(tree, question.feature, values, row)
    return f"{cell}, {how} {condition_into(tree, node).text(8)}"
