"""What each column adds to a row's answer: exact Shapley values, for any model.

They are path-dependent (Lundberg et al. 2020): without a column, a row takes each branch of its
splits in proportion to the training cases.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from dtexp.errors import DtexpError
from dtexp.jit import Array
from dtexp.parallel import map_threads, stop_if_cancelled
from dtexp.tree import Tree
from dtexp.tree.counts import MOST_DENSE_CLASSES
from dtexp.tree.shapley import LANES, Integral
from dtexp.tree.terms import Terms

if TYPE_CHECKING:
    from dtexp.model import Model

MOST_RULES = 20  # each further one doubles the work
ROWS_AT_A_TIME, WORK_AT_A_TIME = 2048, 100_000_000


@dataclass(frozen=True)
class Contributions:
    """To one output: the target, or a class's probability or score."""

    integrals: list[Integral]
    expected: float
    n_columns: int

    @classmethod
    def to(cls, model: "Model", label: int) -> "Contributions":
        """`label` is a position in the schema's classes, or 0 for the target."""
        start, terms = _as_terms(model, label)
        n_columns = len(model.schema.columns)
        integrals = [Integral.of(each, n_columns) for each in terms]
        return cls(integrals, start + sum(each.terms.mean for each in integrals), n_columns)

    @property
    def work(self) -> int:
        return sum(each.work for each in self.integrals)

    def of(self, values: Array, n_jobs: int | None = None) -> Array:
        """Rows × columns. With `expected`, each row adds up to its output."""
        found, longest = (
            np.empty((len(values), self.n_columns)),
            max(e.work for e in self.integrals),
        )
        size = int(np.clip(WORK_AT_A_TIME // (longest * LANES + 1) * LANES, LANES, ROWS_AT_A_TIME))

        def fill(start: int) -> None:
            block = np.asfortranarray(values[start : start + size])
            sums = np.zeros((self.n_columns, len(block)))
            for integral in self.integrals:
                stop_if_cancelled()
                integral.add_to(block, sums)
            found[start : start + size] = sums.T

        for _ in map_threads(fill, range(0, len(values), size), n_jobs):
            pass
        return found


def toward_answers(model: "Model", values: Array, n_jobs: int | None = None) -> Array:
    """Rows × columns, to the target, the positive class or, without one, each row's own class."""
    labels = explained_labels(model, values)
    found = np.empty((len(values), len(model.schema.columns)))
    for label in np.unique(labels).tolist():
        found[labels == label] = model.contributions(label).of(values[labels == label], n_jobs)
    return found


def explained_labels(model: "Model", values: Array) -> Array:
    if model.schema.is_regression or model.decision.positive is not None:
        return np.full(len(values), model.watched)
    return model.decision.choose(model.estimate(values))


def terms_for_all_classes(model: "Model") -> float:
    """About the work of preparing, where each row is explained toward its own class."""
    n_classes, n_nodes = len(model.schema.classes or ()), model.n_nodes
    if n_classes <= 2 or model.combination.start:  # a boosted tree serves one class
        return 0
    return n_nodes * n_classes * max(n_classes / MOST_DENSE_CLASSES, 1)


def is_too_long(model: "Model") -> bool:
    return model.combination.kind == "first" and len(model.trees) - 1 > MOST_RULES


def _as_terms(model: "Model", label: int) -> tuple[float, Iterator[Terms]]:
    """A constant, and the terms that add to it."""
    how, trees = model.combination, model.trees
    if is_too_long(model):
        raise DtexpError(
            f"Contributions are worked out for lists of up to {MOST_RULES} rules, and this one has "
            f"{len(trees) - 1}. Lower algo.max_rules, or take each row's `rule` as its reason."
        )
    if how.kind == "first":
        outputs = np.array([tree.estimate[0, label] for tree in trees])
        return 0.0, iter([Terms.of_rules(trees, outputs)])
    start, scale, output = 0.0, 1 / len(trees), label
    if how.start:
        n_scores, output = len(how.start), 0
        at_none, scale = how.scale or (0.0, 1.0)
        # Of two classes, the one score is the second's log odds.
        sign = -1 if len(model.schema.classes or ()) == 2 and label == 0 else 1
        start, scale = sign * (at_none + scale * how.start[label % n_scores]), sign * scale
        trees = trees[label % n_scores :: n_scores]

    def terms(tree: Tree) -> Terms:
        outputs = tree.by_blocks(lambda nodes: how.outputs(tree, nodes)[:, output])
        return Terms.of_tree(tree, scale * outputs)

    return start, map(terms, map(Tree.uncached, trees))
