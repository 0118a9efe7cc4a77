"""Running boosting's rounds again, to keep the figures that a fit throws away."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from dtexp.grow.replay import other_rows
from dtexp.grow.training import Training
from dtexp.jit import Array
from dtexp.learners.boosting.losses import Loss
from dtexp.learners.boosting.recipe import Recipe
from dtexp.learners.boosting.rounds import boosting, learning_rows
from dtexp.tree import Tree


class Step(NamedTuple):
    """One tree. Arrays have an entry for each row that teaches."""

    tree: Tree
    columns: Array  # that were drawn
    weights: Array  # 0 where a row was not drawn
    before: Array  # the score that the tree adds to
    after: Array
    descent: Array
    curvature: Array


class Round(NamedTuple):
    number: int
    steps: list[Step]  # one for each score
    loss_after: float  # the mean over all the rows that teach


class Rounds(NamedTuple):
    training: Training
    rows: Array
    loss: Loss
    recipe: Recipe
    each: Iterator[Round]  # worked out as they are asked for


def replay_rounds(training: Training, loss: Loss, recipe: Recipe, fitted: Sequence[Tree]) -> Rounds:
    """`each` raises an error if the rows do not give the fitted trees."""
    rows, _, rng = learning_rows(training, recipe)

    def each() -> Iterator[Round]:
        trees = iter(fitted)
        with boosting(training, rows, loss, recipe._replace(n_jobs=1), rng) as booster:
            (scores,) = booster.scores
            for number in range(1, len(fitted) // len(booster.start) + 1):
                before, (slopes,), steps = scores.copy(), booster.slopes, []
                for at, ((nodes, _), tree) in enumerate(
                    zip(booster.grow_round(), trees, strict=False)
                ):
                    if len(nodes) != tree.n_nodes or not np.allclose(
                        nodes["step"], tree.value[:, 0]
                    ):
                        raise other_rows()
                    (weights,), columns = booster.last_drawn
                    by_row = before[at], scores[at].copy(), slopes.descent[at], slopes.curvature[at]
                    steps.append(Step(tree, columns, weights, *by_row))
                yield Round(number, steps, booster.find_slopes())

    return Rounds(training, rows, loss, recipe, each())
