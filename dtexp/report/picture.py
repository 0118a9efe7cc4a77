"""A tree as an SVG picture with real text, which wraps and is never cut.

It runs left to right, which suits long labels. Where that would be too wide to read on a page,
it is an indented outline instead.
"""

import re
from dataclasses import dataclass, field

import numpy as np

from dtexp.errors import printable
from dtexp.export.conditions import condition_into
from dtexp.export.nodes import MOST_LEVELS, class_shares, counts_text, decision_at, verdict_text
from dtexp.language import tr
from dtexp.model import Model
from dtexp.report.colours import GREY, PALETTE, Legend, legend_of
from dtexp.report.templates import render
from dtexp.report.terms import positive_name
from dtexp.report.text import text_width, top_of
from dtexp.wording import percent, plural

MOST_NODES, SHOWN_LEVELS = 61, 8
FONT, LINE_HEIGHT, WIDEST, BOX_TEXT = 12, 18, 1500, 220  # pixels, as are the next
PADDING, GUTTER, MARGIN, INDENT, BAR_ROOM = 10, 28, 16, 18, 52
# A number stays whole, as does a word of ordinary length.
_UNBROKEN = re.compile(r"[-+]?\d[\d,.:e+\-%]{0,24} ?|[A-Za-z_]{1,18} ?|.")


@dataclass
class Box:
    texts: dict[str, str]  # by style: the title, the outcome and the detail
    full_title: str
    shares: list[float]  # by colour
    colour: int
    depth: int
    children: list["Box"] = field(default_factory=list)
    lines: list[list[tuple[str, str]]] = field(default_factory=list)  # of styles and texts
    x: float = 0
    y: float = 0
    width: float = 0

    @property
    def height(self) -> float:
        return LINE_HEIGHT * len(self.lines) + 16


def draw_tree(model: Model, title: str) -> str:
    tree, legend = model.tree, legend_of(model)
    boxes = _boxes(model, legend)
    width, height = _lay_out_in_columns(boxes)
    if is_outline := width > WIDEST:
        width, height = _lay_out_as_outline(boxes)
    caption = f"{printable(title)}: {plural(tree.n_leaves, 'leaf', 'leaves')}"
    if len(boxes) < tree.n_nodes:
        caption += tr(", of which the top {count} nodes are shown", count=len(boxes))
    width = max(width, 2 * BOX_TEXT)
    heading = _wrapped(caption, width / 1.3)
    keys, top = _keys(legend, width, 20 * len(heading) + 24)
    return render(
        "tree.svg",
        boxes=boxes,
        is_outline=is_outline,
        heading=heading,
        keys=keys,
        top=top,
        width=round(width) + 2 * MARGIN,
        height=height + top + MARGIN,
        gutter=GUTTER,
        line_height=LINE_HEIGHT,
    )


def _keys(
    legend: Legend | None, width: float, y: float
) -> tuple[list[tuple[float, float, list[str]]], float]:
    """Where each colour's name goes, and where those end."""
    keys, x, n_lines = [], 0.0, 0
    for name in legend.names if legend else ():
        lines = _wrapped(name, width - 14)
        own = 28 + max(text_width(line, FONT) for line in lines)
        if x and x + own > width:
            x, y, n_lines = 0, y + LINE_HEIGHT * n_lines, 0
        keys.append((x, y, lines))
        x, n_lines = x + own, max(n_lines, len(lines))
    return keys, y + LINE_HEIGHT * n_lines


def _boxes(model: Model, legend: Legend | None) -> list[Box]:
    """Depth first."""
    tree = model.tree
    opened, n_leaves = top_of(tree, MOST_NODES), tree.sum_leaves(1)
    boxes: list[Box] = []
    pending: list[tuple[int, Box | None]] = [(0, None)]
    while pending:
        node, parent = pending.pop()
        box = _box(model, node, legend)
        if not (opened[node] or tree.is_leaf[node]):
            box.texts["outcome"] = f"… {plural(n_leaves[node], 'leaf', 'leaves')}"
        boxes.append(box)
        if parent:
            parent.children.append(box)
        if opened[node]:
            pending += [(child, box) for child in reversed(tree.children(node)[:MOST_NODES])]
    return boxes


def _box(model: Model, node: int, legend: Legend | None) -> Box:
    tree, positive = model.tree, model.decision.positive
    title = full = tr("all rows")
    if node:
        condition = condition_into(tree, node)
        title, full = (
            condition.text(most, model.whole_columns) for most in (SHOWN_LEVELS, MOST_LEVELS)
        )
    texts = {"title": title, "outcome": "", "detail": counts_text(tree, node, len(PALETTE))}
    shares, colour, answer = [], GREY, verdict_text(model, node)
    if legend:
        own, label = class_shares(tree, node), decision_at(model, node)[0]
        shares = np.bincount(legend.of_classes, own).tolist()
        colour = legend.of_classes[label] if tree.is_leaf[node] else GREY
        full += "\n" + counts_text(tree, node, MOST_LEVELS)
        if positive is not None:
            answer = printable((tree.schema.classes or ())[label])
            rate = tr(
                "{positive}: {share}",
                share=percent(own[positive]),
                positive=positive_name(model),
            )
            texts["detail"] = f"{rate} [{texts['detail']}]" if own.any() else texts["detail"]
    if tree.is_leaf[node]:
        texts["outcome"] = tr("leaf {number} → {answer}", number=node, answer=answer)
    elif not legend:
        texts["outcome"] = answer
    return Box(texts, full, shares, colour, int(tree.depths[node]))


def _lay_out_in_columns(boxes: list[Box]) -> tuple[float, float]:
    widths, bottom = [0.0] * (1 + max(box.depth for box in boxes)), 0.0
    for box in boxes:
        box.lines = [
            [(style, line)]
            for style, text in box.texts.items()
            for line in _wrapped(text, BOX_TEXT)
        ]
        widths[box.depth] = max(widths[box.depth], max(map(_width, box.lines)) + 2 * PADDING)
    tallest = max(box.height for box in boxes)  # so that a parent has room between any two leaves
    for box in (each for each in boxes if not each.children):
        box.y, bottom = bottom + (tallest - box.height) / 2, bottom + tallest + 10
    for box in reversed(boxes):
        if box.children:
            middles = (each.y + each.height / 2 for each in (box.children[0], box.children[-1]))
            box.y = (sum(middles) - box.height) / 2
        box.x, box.width = sum(widths[: box.depth]) + box.depth * GUTTER, widths[box.depth]
    return sum(widths) + GUTTER * (len(widths) - 1), bottom


def _lay_out_as_outline(boxes: list[Box]) -> tuple[float, float]:
    bottom = 0.0
    for box in boxes:
        box.x, box.y, box.lines = box.depth * INDENT, bottom, [[]]
        room = max(WIDEST - box.x - BAR_ROOM, BOX_TEXT)
        for part in (
            (style, line) for style, text in box.texts.items() for line in _wrapped(text, room)
        ):
            if box.lines[-1] and _width([*box.lines[-1], part]) > room:
                box.lines.append([])
            box.lines[-1].append(part)
        box.width, bottom = (
            BAR_ROOM + max(map(_width, box.lines)),
            bottom + LINE_HEIGHT * len(box.lines) + 3,
        )
    return max(box.x + box.width for box in boxes), bottom


def _width(line: list[tuple[str, str]]) -> float:
    return round(
        sum(
            8 + text_width(text, FONT * (1.12 if style == "outcome" else 1)) for style, text in line
        )
    )


def _wrapped(text: str, width: float) -> list[str]:
    if text_width(text, FONT) <= width:
        return [text] * bool(text)
    lines, used = [""], 0.0
    for piece in _UNBROKEN.findall(text):
        if used and used + text_width(piece, FONT) > width:
            lines, used = [*lines, ""], 0
        lines[-1], used = lines[-1] + piece, used + text_width(piece, FONT)
    return lines
