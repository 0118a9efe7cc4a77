"""The way that one row takes through a tree, in words."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from dtexp.errors import printable
from dtexp.estimators.trees import TreeEstimator
from dtexp.export.conditions import condition_into, value_text
from dtexp.export.scoring import answers
from dtexp.jit import Array
from dtexp.report.text import DEEPEST_INDENT, counts_text, verdict_text
from dtexp.tree import Tree
from dtexp.tree.splits import SPREAD, SUBSET, UNSEEN


def row_path(model: TreeEstimator, row: pd.DataFrame) -> Iterator[str]:
    tree, values = model.tree_, model.encode(row)
    ending = np.zeros(tree.n_nodes)
    for _, nodes, shares in tree.router.arrivals(values, np.zeros(1, np.uint32)):
        ending[nodes] = shares
    reaching, pending = tree.sum_subtrees(ending), [(0, 0)]
    while pending:
        node, n_forks = pending.pop()
        indent = "  " * min(n_forks, DEEPEST_INDENT)
        words = _step(tree, node, values[0], row) if node else "All training rows"
        part = f" ({reaching[node]:.1%} of the row)" if reaching[node] < 1 - 1e-9 else ""
        yield f"{indent}{words}{part}  [{counts_text(tree, node, None)}]"
        if tree.is_leaf[node]:
            yield f"{indent}→ leaf {node}: {verdict_text(tree, node, model.costs_)}"
        elif ending[node]:
            cell = _cell(tree, int(tree.splits[node].feature), values[0], row)
            yield (
                f"{indent}→ {cell}, for which no branch is known, so it stops at node {node}: "
                f"{verdict_text(tree, node, model.costs_)}"
            )
        onward = [child for child in tree.children(node) if reaching[child] > 0]
        pending += [(child, n_forks + (len(onward) > 1)) for child in reversed(onward)]
    answer = answers(model, row).drop(columns="leaf").to_dict("records")[0]
    yield printable(
        ", ".join(
            f"{name} = {value:.6g}" if isinstance(value, float) else f"{name} = {value}"
            for name, value in answer.items()
        )
    )


def _cell(tree: Tree, column: int, values: Array, row: pd.DataFrame) -> str:
    feature, value = tree.schema.features[column], values[column]
    cells = row[feature.name]
    if cells.isna().all():
        return printable(f"{feature.name} is missing")
    if feature.levels is None:
        return printable(f"{feature.name} is {value_text(feature, value)}")
    unseen = ", a level that training never saw" if feature.positions(cells)[0] == UNSEEN else ""
    return printable(f"{feature.name} is {cells.iloc[0]}{unseen}")


def _step(tree: Tree, node: int, values: Array, row: pd.DataFrame) -> str:
    split = tree.splits[tree.parents[node]]
    value, how = values[split.feature], "so"
    if np.isnan(value) or (
        split.kind == SUBSET and value not in tree.pools.levels[split.start : split.stop] >> 1
    ):
        how = (
            "so it is shared out:" if split.gap_branch == SPREAD else "so it goes the way of gaps:"
        )
        how = "which no training row here has, so" if split.usual and value >= 0 else how
        how = "so surrogates, or else the majority, send it to" if split.n_surrogates else how
    return (
        f"{_cell(tree, int(split.feature), values, row)}, {how} "
        f"{condition_into(tree, node).text(8)}"
    )
