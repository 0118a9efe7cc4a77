"""Boosting's losses. Scores have one row an output and one column a case."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from dtexp.jit import Array, kernel
from dtexp.model.combination import softmax
from dtexp.tree import Schema

HUBER_QUANTILE = 0.9  # of the absolute residuals, past which the loss turns linear


class Slopes(NamedTuple):
    """Unweighted. `descent` is the negative gradient; `losses` has one entry a case."""

    descent: Array
    curvature: Array
    losses: Array


def weighted_quantile(values: Array, weights: Array, share: float) -> float:
    order = np.argsort(values)
    running = np.cumsum(weights[order])
    at = np.searchsorted(running, share * running[-1] * np.array([1 - 1e-12, 1 + 1e-12]))
    return float(values[order[np.minimum(at, len(order) - 1)]].mean())


class Loss(ABC):
    refits_leaves = False  # whether a leaf's value is `best_step` rather than a Newton step
    most_curvature = 1.0  # of one case

    @abstractmethod
    def start(self, targets: Array, weights: Array) -> Array:
        """The best constant scores."""

    @abstractmethod
    def slopes(self, targets: Array, scores: Array) -> Slopes: ...

    def adapt(self, residuals: Array, weights: Array) -> None:  # noqa: B027
        """Called before each round, if the loss refits its leaves."""

    def best_step(self, residuals: Array, weights: Array) -> float:
        raise NotImplementedError


class SquaredError(Loss):
    def start(self, targets: Array, weights: Array) -> Array:
        return np.array([np.average(targets, weights=weights)])

    def slopes(self, targets: Array, scores: Array) -> Slopes:
        residuals = targets - scores
        return Slopes(residuals, np.ones_like(residuals), residuals[0] ** 2)


class AbsoluteError(Loss):
    refits_leaves = True

    def start(self, targets: Array, weights: Array) -> Array:
        return np.array([weighted_quantile(targets, weights, 0.5)])

    def slopes(self, targets: Array, scores: Array) -> Slopes:
        residuals = targets - scores
        return Slopes(np.sign(residuals), np.ones_like(residuals), np.abs(residuals[0]))

    def best_step(self, residuals: Array, weights: Array) -> float:
        return weighted_quantile(residuals, weights, 0.5)


class Huber(AbsoluteError):
    """As in Friedman (2001): the knee follows the residuals, and a leaf takes one robust step."""

    knee = np.inf

    def adapt(self, residuals: Array, weights: Array) -> None:
        # Where most residuals are zero the quantile is too, and would stop all learning.
        self.knee = weighted_quantile(np.abs(residuals), weights, HUBER_QUANTILE) or np.inf

    def slopes(self, targets: Array, scores: Array) -> Slopes:
        residuals = targets - scores
        clipped = np.clip(residuals, -self.knee, self.knee)
        return Slopes(clipped, np.ones_like(residuals), (clipped * (residuals - clipped / 2))[0])

    def best_step(self, residuals: Array, weights: Array) -> float:
        median = super().best_step(residuals, weights)
        return median + float(
            np.average(np.clip(residuals - median, -self.knee, self.knee), weights=weights)
        )


class LogLoss(Loss):
    """One output, the log odds, for two classes; else one for each class."""

    def __init__(self, n_classes: int) -> None:
        self.n_classes = n_classes
        self.most_curvature = 0.25 if n_classes == 2 else 0.25 * n_classes / max(n_classes - 1, 1)

    def start(self, targets: Array, weights: Array) -> Array:
        totals = np.bincount(targets.astype(np.intp), weights, self.n_classes)
        logs = np.log(np.maximum(totals / totals.sum(), 1e-15))
        return logs[1:] - logs[0] if self.n_classes == 2 else logs

    def slopes(self, targets: Array, scores: Array) -> Slopes:
        if self.n_classes == 2:
            # numpy's exp and log are vectorised, and a kernel's are not.
            odds = np.abs(scores)
            np.exp(np.negative(odds, out=odds), out=odds)
            slopes = Slopes(odds, np.empty_like(odds), np.log(odds[0] + 1))
            _finish_two_classes(
                targets, scores[0], slopes.descent[0], slopes.curvature[0], slopes.losses
            )
            return slopes
        shares = np.ascontiguousarray(softmax(scores.T).T)
        actual = targets.astype(np.intp), np.arange(len(targets))
        losses = -np.log(np.maximum(shares[actual], 1e-300))
        # Each output moves as if the others stood still, so its step is damped (Friedman 2001).
        curvature = 1 - shares
        curvature *= shares
        curvature *= self.n_classes / max(self.n_classes - 1, 1)
        descent = np.negative(shares, out=shares)  # in place, since these are rows × classes
        descent[actual] += 1
        return Slopes(descent, curvature, losses)


@kernel
def _finish_two_classes(
    targets: Array, scores: Array, descent: Array, curvature: Array, losses: Array
) -> None:
    """On entry `descent` is exp(-|score|) and `losses` is log(1 + that)."""
    for at in range(len(targets)):
        likelier = 1 / (1 + descent[at])
        other = descent[at] * likelier
        descent[at] = targets[at] - (likelier if scores[at] > 0 else other)
        curvature[at] = likelier * other
        losses[at] += max(scores[at], 0.0) - targets[at] * scores[at]


REGRESSION_LOSSES: dict[str, Callable[[], Loss]] = {
    "squared_error": SquaredError,
    "absolute_error": AbsoluteError,
    "huber": Huber,
}


def loss_for(schema: Schema, name: str = "auto") -> Loss:
    if schema.classes is not None:
        return LogLoss(len(schema.classes))
    return REGRESSION_LOSSES["squared_error" if name == "auto" else name]()
