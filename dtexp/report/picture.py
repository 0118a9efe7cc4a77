"""A tree as an SVG picture with real text. It runs left to right, which suits long labels."""

from dataclasses import dataclass, field

from rich.cells import cell_len, set_cell_size

from dtexp.errors import printable
from dtexp.export.conditions import condition_into
from dtexp.jit import Array
from dtexp.report.templates import render
from dtexp.report.text import counts_text, top_of, verdict_text
from dtexp.tree import Tree
from dtexp.tree.tree import decide

MOST_NODES = 90
MOST_CELLS = 48  # of text on a line; a Chinese character takes two
CELL_WIDTH, PADDING, GUTTER, ROW_HEIGHT, MARGIN = 7.0, 10, 28, 58, 16


@dataclass
class Box:
    title: str
    full_title: str
    detail: str
    outcome: str
    shares: list[float]
    label: int | None  # the class that a leaf predicts
    depth: int
    children: list["Box"] = field(default_factory=list)
    x: float = 0
    y: float = 0
    width: float = 0


def draw_tree(tree: Tree, title: str, costs: Array | None = None) -> str:
    opened, n_leaves = top_of(tree, MOST_NODES), tree.sum_leaves(1)
    boxes: list[Box] = []
    pending: list[tuple[int, Box | None]] = [(0, None)]
    n_rows = 0
    while pending:
        node, parent = pending.pop()
        box = _box(tree, node, costs, "" if opened[node] else f"… {n_leaves[node]:,.0f} leaves")
        boxes.append(box)
        if parent:
            parent.children.append(box)
        if opened[node]:
            pending += [(child, box) for child in reversed(tree.children(node)[:MOST_NODES])]
        else:
            box.y, n_rows = n_rows * ROW_HEIGHT, n_rows + 1
    widths = [0.0] * (1 + max(box.depth for box in boxes))
    for box in reversed(boxes):
        if box.children:
            box.y = (box.children[0].y + box.children[-1].y) / 2
        n_cells = max(cell_len(box.title), 0.92 * cell_len(f"{box.outcome}  {box.detail}"))
        widths[box.depth] = max(widths[box.depth], round(n_cells * CELL_WIDTH) + 2 * PADDING)
    for box in boxes:
        box.x, box.width = sum(widths[: box.depth]) + box.depth * GUTTER, widths[box.depth]
    shown = "" if len(boxes) == tree.n_nodes else f", of which the top {len(boxes)} nodes are shown"
    caption = printable(f"{title}: {tree.n_leaves:,} leaves{shown}")
    legend = [_short(printable(label), 20) for label in (tree.schema.classes or ())[:8]]
    legend_x = [
        sum(30 + CELL_WIDTH * cell_len(each) for each in legend[:at])
        for at in range(len(legend) + 1)
    ]
    width = max(sum(widths) + GUTTER * (len(widths) - 1), 8.5 * cell_len(caption), legend_x[-1])
    return render(
        "tree.svg",
        boxes=boxes,
        caption=caption,
        legend=list(zip(legend, legend_x, strict=False)),
        width=round(width) + 2 * MARGIN,
        height=n_rows * ROW_HEIGHT + 56 + MARGIN,
        gutter=GUTTER,
    )


def _box(tree: Tree, node: int, costs: Array | None, folded: str) -> Box:
    words = condition_into(tree, node).text(12) if node else "all rows"
    is_leaf, has_classes = tree.is_leaf[node], not tree.schema.is_regression
    outcome = verdict_text(tree, node, costs) if is_leaf or not (has_classes or folded) else folded
    shares = (tree.value[node] / (tree.weight[node] or 1)).tolist() if has_classes else []
    label = int(decide(tree.estimate[node][None], costs)[0]) if is_leaf and has_classes else None
    detail = _short(counts_text(tree, node, 3), 32)
    return Box(
        _short(words, MOST_CELLS),
        words,
        detail,
        _short(outcome, 30),
        shares,
        label,
        int(tree.depths[node]),
    )


def _short(text: str, most_cells: int) -> str:
    """Cut in the middle, since a condition's threshold is at its end."""
    if cell_len(text) <= most_cells:
        return text
    half = most_cells // 2
    return (
        set_cell_size(text, half - 1).rstrip()
        + "…"
        + set_cell_size(text[::-1], half).rstrip()[::-1]
    )
