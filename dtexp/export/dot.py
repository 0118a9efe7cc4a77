"""A tree in Graphviz's language."""

from dtexp.export.conditions import condition_into
from dtexp.export.nodes import MOST_LEVELS, counts_text, verdict_text
from dtexp.language import tr
from dtexp.model import Model


def to_dot(model: Model) -> str:
    tree = model.tree
    lines = [
        "digraph tree {",
        "  rankdir=LR;",
        '  node [shape=box, style=rounded, fontname="sans-serif"];',
    ]
    for node in range(tree.n_nodes):
        label = [
            condition_into(tree, node).text(MOST_LEVELS) if node else tr("all rows"),
            counts_text(tree, node),
        ]
        label += [f"→ {verdict_text(model, node)}"] if tree.is_leaf[node] else []
        text = "\\n".join(map(_escaped, label))
        lines.append(f'  {node} [label="{text}"];')
        lines += [f"  {node} -> {child};" for child in tree.children(node)]
    return "\n".join([*lines, "}\n"])


def _escaped(text: str) -> str:
    return text.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")
