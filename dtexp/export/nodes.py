"""What a node of a single tree holds and predicts, in words."""

import numpy as np

from dtexp.errors import printable
from dtexp.jit import Array
from dtexp.language import tr
from dtexp.model import Model
from dtexp.tree import Tree
from dtexp.tree.counts import MOST_DENSE_CLASSES
from dtexp.wording import cases, figure, plural

MOST_CLASSES_SHOWN = 4
MOST_LEVELS = 100  # in a condition; the rules list them all


def counts_text(
    tree: Tree, node: int, most: int | None = MOST_CLASSES_SHOWN, counts: Array | None = None
) -> str:
    """The node's training cases: by class, the largest few first if there are many classes."""
    counts = tree.cases_at(node) if counts is None else counts
    classes, total, is_weighted = tree.schema.classes, counts.sum(), tree.schema.is_weighted
    if classes is None or total <= 0:
        return (
            tr("weight {cases}", cases=cases(total))
            if is_weighted and total
            else plural(total, "row")
        )
    shown = np.arange(len(classes))
    if len(classes) > (most or MOST_DENSE_CLASSES):
        shown = np.flatnonzero(counts)[np.argsort(-counts[counts > 0], kind="stable")]
    pairs = [f"{classes[label]}: {cases(counts[label])}" for label in shown[:most]]
    rest = ", …" * (len(shown) > len(pairs))
    return printable(tr("weighted ") * is_weighted + ", ".join(pairs) + rest)


def class_shares(tree: Tree, node: int) -> Array:
    counts = tree.cases_at(node)
    return counts / (counts.sum() or 1)


def decision_at(model: Model, node: int) -> tuple[int, float]:
    """The class that a node predicts, and its probability."""
    estimate = model.tree.estimate_at(np.array([node]))
    label = int(model.decision.choose(estimate)[0])
    return label, estimate[0, label]


def verdict_text(model: Model, node: int) -> str:
    """What the node predicts: a class with its estimated probability, or a number."""
    tree = model.tree
    if tree.schema.classes is None:
        is_plain = tree.fitted is None and tree.shrinkage is None
        mean = "" if is_plain else tr(" (mean {mean})", mean=figure(tree.value[node, 0]))
        return figure(tree.estimate[node, 0]) + mean
    label, probability = decision_at(model, node)
    return printable(f"{tree.schema.classes[label]} {probability:.0%}")
