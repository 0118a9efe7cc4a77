"""From probabilities to a class."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from dtexp.errors import DtexpError
from dtexp.jit import Array
from dtexp.language import tr
from dtexp.settings.checking import Fraction, NonNegative
from dtexp.tree.feature import level_text
from dtexp.tree.tree import CLASS_TIE, first_most_likely


@dataclass(frozen=True)
class Decision:
    """The likeliest class or, given costs[actual][predicted], the cheapest. Ties go to the first.

    A `cutoff` overrules both: the class is the positive one from that probability on. If it was set
    to flag a `share` of the rows, it is set anew for another tree of a pruning sequence.
    Classes are positions in the schema's.
    """

    costs: tuple[tuple[NonNegative, ...], ...] | None = None
    positive: int | None = None
    cutoff: NonNegative | None = None
    share: Fraction | None = None

    @classmethod
    def by_costs(cls, cost_matrix: Any, classes: Sequence[Any] | None) -> "Decision":
        """From {actual: {predicted: cost}}, in which other mistakes cost 1."""
        if cost_matrix is None or not classes:
            return cls()
        names = [level_text(label) for label in classes]
        costs = 1 - np.eye(len(names))
        try:
            for actual, row in cost_matrix.items():
                for predicted, cost in row.items():
                    if not 0 <= cost < np.inf:
                        raise TypeError
                    pair = level_text(actual), level_text(predicted)
                    if set(pair) <= set(names):  # a fold may lack a class
                        costs[tuple(map(names.index, pair))] = cost
        except (AttributeError, TypeError):
            raise DtexpError(
                f"cost_matrix={cost_matrix!r} is not valid. Give {{actual: {{predicted: cost}}}}, "
                "with costs of 0 or more."
            ) from None
        return cls(tuple(map(tuple, costs.tolist())))

    @cached_property
    def merits(self) -> Array | None:
        """Probabilities times this give each class's merit; with None they are the merits."""
        if self.cutoff is not None:
            # As costs, with a tie going to the positive class whether it is the first or not.
            level = self.cutoff - 2 * CLASS_TIE if self.positive else 1 - self.cutoff
            return -np.array([[0, level], [1 - level, 0]])
        return None if self.costs is None else -np.array(self.costs) / (np.max(self.costs) or 1)

    def text(self, classes: Sequence[Any]) -> str:
        """For a positive class."""
        positive = classes[self.positive or 0]
        if self.cutoff is None:
            if self.costs:
                return tr(
                    "{positive} is predicted where it is the cheaper class", positive=positive
                )
            return tr("{positive} is predicted where it is the likelier class", positive=positive)
        if self.cutoff > 1:
            return tr("{positive} is never predicted", positive=positive)
        return tr(
            "{positive} is predicted where p_{positive} ≥ {cutoff:.12g}",
            positive=positive,
            cutoff=self.cutoff,
        )

    def choose(self, probabilities: Array) -> Array:
        merits = probabilities if self.merits is None else probabilities @ self.merits
        return first_most_likely(merits)
