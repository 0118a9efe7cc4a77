"""Numbers, tables and trees as plain text."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from rich.cells import cell_len

from dtexp.errors import printable
from dtexp.export.conditions import condition_into
from dtexp.jit import Array
from dtexp.tree import Tree
from dtexp.tree.counts import MOST_DENSE_CLASSES
from dtexp.tree.tree import decide

DEEPEST_INDENT = 40  # below this, lines give their depth as a number
MOST_CLASSES_SHOWN = 4
MOST_LEVELS = 100  # in a condition; the rules list them all


def cases(weight: float) -> str:
    return f"{weight:,.2f}".rstrip("0").rstrip(".")


def figure(value: float, digits: int = 4) -> str:
    """A number to about so many significant digits, without an exponent where that reads well."""
    return f"{value:,.0f}" if 10 ** (digits - 1) <= abs(value) < 1e12 else f"{value:.{digits}g}"


def plural(count: float, noun: str, nouns: str | None = None) -> str:
    return f"{cases(count)} {noun if count == 1 else nouns or noun + 's'}"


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
        n_children = int(tree.splits[node].n_children)
        if node == 0 or (opened[tree.parents[node]] and n_shown + n_children <= most_nodes):
            opened[node], n_shown = True, n_shown + n_children
    return opened


def counts_text(
    tree: Tree, node: int, most: int | None = MOST_CLASSES_SHOWN, counts: Array | None = None
) -> str:
    """The node's training cases: by class, the largest few first if there are many classes."""
    counts = tree.cases_at(node) if counts is None else counts
    classes, total, is_weighted = tree.schema.classes, counts.sum(), tree.schema.is_weighted
    if classes is None or total <= 0:
        return f"weight {cases(total)}" if is_weighted and total else plural(total, "row")
    shown = np.arange(len(classes))
    if len(classes) > (most or MOST_DENSE_CLASSES):
        shown = np.flatnonzero(counts)[np.argsort(-counts[counts > 0], kind="stable")]
    pairs = [f"{classes[label]}: {cases(counts[label])}" for label in shown[:most]]
    rest = ", …" * (len(shown) > len(pairs))
    return printable("weighted " * is_weighted + ", ".join(pairs) + rest)


def class_shares(tree: Tree, node: int) -> Array:
    counts = tree.cases_at(node)
    return counts / (counts.sum() or 1)


def decision_at(tree: Tree, node: int, costs: Array | None) -> tuple[int, float]:
    """The class that a node predicts, and its probability."""
    estimate = tree.estimate_at(np.array([node]))
    label = int(decide(estimate, costs)[0])
    return label, estimate[0, label]


def verdict_text(tree: Tree, node: int, costs: Array | None = None) -> str:
    """What the node predicts: a class with its estimated probability, or a number."""
    if tree.schema.classes is None:
        is_plain = tree.fitted is None and tree.shrinkage is None
        mean = "" if is_plain else f" (mean {figure(tree.value[node, 0])})"
        return figure(tree.estimate[node, 0]) + mean
    label, probability = decision_at(tree, node, costs)
    return printable(f"{tree.schema.classes[label]} {probability:.0%}")


def tree_lines(
    tree: Tree, most_nodes: int, costs: Array | None = None, most_levels: int = MOST_LEVELS
) -> Iterator[str]:
    """One line a node. Past `most_nodes`, the lightest subtrees are summed up in their root."""
    opened, n_leaves = top_of(tree, most_nodes), tree.sum_leaves(1)
    pending = [(0, "", "")]
    while pending:
        node, joint, indent = pending.pop()
        words = condition_into(tree, node).text(most_levels) if node else "all rows"
        if tree.is_leaf[node]:
            words += f" → {verdict_text(tree, node, costs)}"
        elif not opened[node]:
            words += f" … {n_leaves[node]:,.0f} leaves"
        depth = f"(depth {tree.depths[node]}) " if tree.depths[node] > DEEPEST_INDENT else ""
        yield f"{joint}{depth}{words}  [{counts_text(tree, node)}]"
        children = tree.children(node) if opened[node] else range(0)
        for child in reversed(children[:most_nodes]):
            corner, bar = ("└─ ", "   ") if child == children[-1] else ("├─ ", "│  ")
            pending.append(
                (child, indent + corner, indent + bar * int(tree.depths[child] < DEEPEST_INDENT))
            )
