"""Numbers, tables and trees as plain text."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache

import numpy as np
from rich.cells import cell_len

from dtexp.errors import printable
from dtexp.export.conditions import condition_into
from dtexp.export.nodes import MOST_LEVELS, counts_text, verdict_text
from dtexp.jit import Array
from dtexp.language import tr
from dtexp.model import Model
from dtexp.tree import Tree

MOST_CLASSES = 32
DEEPEST_INDENT = 40  # below this, lines give their depth as a number


def aligned(rows: Sequence[Sequence[object]], left: Iterable[int] = (0,)) -> list[str]:
    """Rows as lines, with the columns in `left` flush left and the others flush right."""
    cells, flush_left = [[printable(cell) for cell in row] for row in rows], set(left)
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]

    def padded(at: int, cell: str) -> str:
        padding = " " * (widths[at] - cell_len(cell))
        return cell + padding if at in flush_left else padding + cell

    return ["  ".join(padded(at, cell) for at, cell in enumerate(row)).rstrip() for row in cells]


def top_of(tree: Tree, most_nodes: int) -> Array:
    """Which nodes to show opened: the root, then the heaviest, while their children fit."""
    opened, n_shown = np.zeros(tree.n_nodes, bool), 1
    if tree.n_nodes <= most_nodes:
        return ~tree.is_leaf
    inner = tree.internal_nodes
    for node in inner[np.argsort(-tree.weight[inner], kind="stable")][: 4 * most_nodes].tolist():
        n_children = len(tree.children(node))
        if node == 0 or (opened[tree.parents[node]] and n_shown + n_children <= most_nodes):
            opened[node], n_shown = True, n_shown + n_children
    return opened


def tree_lines(
    model: Model, most_nodes: int, most_levels: int = MOST_LEVELS, most_classes: int = MOST_CLASSES
) -> Iterator[str]:
    """One line a node. Past `most_nodes`, the lightest subtrees are summed up in their root."""
    tree = model.tree
    opened, n_leaves = top_of(tree, most_nodes), tree.sum_leaves(1)
    pending = [(0, "", "")]
    while pending:
        node, joint, indent = pending.pop()
        words = condition_into(tree, node).text(most_levels) if node else tr("all rows")
        if tree.is_leaf[node]:
            words += f" → {verdict_text(model, node)}"
        elif not opened[node]:
            words += tr(" … {count:,.0f} leaves", count=n_leaves[node])
        depth = (
            tr("(depth {depth}) ", depth=tree.depths[node])
            if tree.depths[node] > DEEPEST_INDENT
            else ""
        )
        yield f"{joint}{depth}{words}  [{counts_text(tree, node, most_classes)}]"
        children = tree.children(node) if opened[node] else range(0)
        for child in reversed(children[:most_nodes]):
            corner, bar = ("└─ ", "   ") if child == children[-1] else ("├─ ", "│  ")
            pending.append(
                (child, indent + corner, indent + bar * int(tree.depths[child] < DEEPEST_INDENT))
            )


def text_width(text: str, size: float) -> float:
    """In pixels, at most, in any of the usual sans-serif fonts."""
    return size * sum(map(_ems, text))


@cache
def _ems(letter: str) -> float:
    return (
        1.05 if letter in "MWmw@%<>=+" or letter > "\u036f" else 0.8 if letter.isupper() else 0.64
    )
