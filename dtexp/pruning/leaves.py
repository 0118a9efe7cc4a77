"""What a pruned tree's nodes predict, apart from where it was cut."""

from dataclasses import replace

from dtexp.tree import Tree


def with_estimates(tree: Tree, kind: str, shrinkage: float) -> Tree:
    """Raw shares or means, Laplace's estimate, or hierarchical shrinkage."""
    raw = replace(tree, fitted=None, shrinkage=None)
    if kind == "laplace":
        smoothed = (tree.value + 1) / (tree.weight + tree.width)[:, None]
        return replace(raw, fitted=smoothed.take(tree.answering, axis=0))
    return replace(raw, shrinkage=shrinkage) if kind == "shrunk" else raw
