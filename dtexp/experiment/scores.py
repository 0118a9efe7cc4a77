"""Scores of predictions. A score that the rows cannot define is NaN."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from dtexp.jit import Array
from dtexp.model.decision import Decision

LEAST_PROBABILITY = 1e-15  # keeps the log loss of a confident mistake finite
CELLS = 1 << 18  # of rows × classes that are ranked at a time


class Predictions(NamedTuple):
    """Classes are positions in the data set's sorted classes; regression has no probabilities."""

    truth: Array
    predicted: Array
    probabilities: Array | None
    weights: Array

    @classmethod
    def pooled(cls, parts: list["Predictions"]) -> "Predictions":
        return cls._make(
            None if each[0] is None else np.concatenate(each) for each in zip(*parts, strict=True)
        )

    def of(self, rows: Array) -> "Predictions":
        return Predictions._make(None if each is None else each[rows] for each in self)

    def share_of(self, label: int) -> float:
        """Among the predictions."""
        return float(self.weights @ (self.predicted == label) / (self.weights.sum() or np.nan))

    def decided_by(self, decision: Decision) -> "Predictions":
        assert self.probabilities is not None
        return self._replace(predicted=decision.choose(self.probabilities))

    def scores(self, positive: int | None) -> Array:
        """One number a row: the prediction, or the positive (else the top) probability."""
        if self.probabilities is None:
            return self.predicted
        return (
            self.probabilities.max(axis=1) if positive is None else self.probabilities[:, positive]
        )

    def confusion(self) -> Array:
        """Weight by actual class (rows) and predicted class (columns)."""
        assert self.probabilities is not None
        n_classes = self.probabilities.shape[1]
        cells = np.bincount(self.truth * n_classes + self.predicted, self.weights, n_classes**2)
        return cells.reshape(n_classes, n_classes)

    def ranking(self, label: int) -> tuple[Array, Array, Array]:
        """From the highest probability of a class down: it, and the hits and misses so far."""
        assert self.probabilities is not None
        # Rounded, so that equal probabilities summed in another order still tie.
        scores, rank = np.unique(-self.probabilities[:, label].round(12), return_inverse=True)
        hits = np.bincount(rank, self.weights * (self.truth == label))
        return (
            -scores,
            np.cumsum(hits),
            np.cumsum(np.bincount(rank, self.weights * (self.truth != label))),
        )


def score(predictions: Predictions, decision: Decision) -> dict[str, float]:
    with np.errstate(invalid="ignore", divide="ignore"):
        if predictions.probabilities is None:
            scores = _regression_scores(predictions)
        else:
            scores = _label_scores(predictions, decision.costs)
            scores |= ranking_scores(predictions, decision.positive)
            scores |= _probability_scores(predictions)
    return {name: float(value) for name, value in scores.items()}


class Summary(NamedTuple):
    by_part: list[dict[str, float]]
    means: dict[str, float]
    pooled: list[str]  # scores that some part cannot define, and so are of all rows together

    @property
    def spreads(self) -> dict[str, float]:
        names = [name for name in self.means if name not in self.pooled and len(self.by_part) > 1]
        return {
            f"{name}_std": float(np.std([each[name] for each in self.by_part], ddof=1))
            for name in names
        }


def summarised(
    parts: list[Predictions], decision: Decision, by_part: list[dict[str, float]] | None = None
) -> Summary:
    """`by_part` has the parts' scores, if those are known."""
    by_part = by_part or [score(part, decision) for part in parts]
    names = list(by_part[0]) if parts else []
    means = {name: math.fsum(each[name] for each in by_part) / len(parts) for name in names}
    pooled = [name for name in names if len(parts) > 1 and np.isnan(means[name])]
    together = score(Predictions.pooled(parts), decision) if pooled else {}
    return Summary(by_part, means | {name: together[name] for name in pooled}, pooled)


def _regression_scores(predictions: Predictions) -> dict[str, float]:
    truth, predicted, _, weights = predictions
    shares = weights / weights.sum()
    squared, variance = shares @ (truth - predicted) ** 2, shares @ (truth - shares @ truth) ** 2
    r2 = 1 - squared / variance if np.ptp(truth) > 0 else np.nan
    return {"rmse": np.sqrt(squared), "mae": shares @ np.abs(truth - predicted), "r2": r2}


def _label_scores(predictions: Predictions, costs: ArrayLike | None) -> dict[str, float]:
    confusion = predictions.confusion()
    right, actual, called = np.diag(confusion), confusion.sum(axis=1), confusion.sum(axis=0)
    scores = {
        "accuracy": right.sum() / actual.sum(),
        "balanced_accuracy": np.mean(right / actual),
        "f1_macro": np.mean(2 * right / (actual + called)) if actual.all() else np.nan,
    }
    return scores if costs is None else scores | {"cost": (confusion * costs).sum() / actual.sum()}


def ranking_scores(predictions: Predictions, positive: int | None) -> dict[str, float]:
    """With more than two classes, the AUC is the mean of each class against the rest."""
    assert predictions.probabilities is not None
    if positive is None:
        n_rows, n_classes = predictions.probabilities.shape
        blocks = np.array_split(
            np.arange(n_classes), min(1 + n_rows * n_classes // CELLS, n_classes)
        )
        return {
            "roc_auc": float(np.concatenate([_areas(predictions, own) for own in blocks]).mean())
        }
    _, hits, misses = predictions.ranking(positive)
    recall, false_alarms = hits / hits[-1], misses / misses[-1]
    gains = np.diff(recall, prepend=0)
    return {
        "roc_auc": (recall - gains / 2) @ np.diff(false_alarms, prepend=0),
        "ks": np.abs(recall - false_alarms).max(),
        "average_precision": gains @ np.where(hits > 0, hits / (hits + misses), 0),
    }


def _areas(predictions: Predictions, labels: Array) -> Array:
    """For each class, the chance that one of its rows has more of it than another row has."""
    assert predictions.probabilities is not None
    scores = predictions.probabilities.T[labels].round(12)
    order = np.argsort(scores, axis=1)
    scores, weights = np.take_along_axis(scores, order, axis=1), predictions.weights[order]
    hits = weights * (predictions.truth[order] == labels[:, None])
    # Tied rows of one class form a rung, and the rungs of all classes are numbered through.
    is_first = np.ones(scores.shape, bool)
    is_first[:, 1:] = scores[:, 1:] != scores[:, :-1]
    misses, starts = weights - hits, np.flatnonzero(is_first)
    below = (np.cumsum(misses, axis=1) - misses).ravel()[starts]
    tied_hits, tied_misses = (np.add.reduceat(each.ravel(), starts) for each in (hits, misses))
    won = np.bincount(starts // scores.shape[1], tied_hits * (below + tied_misses / 2))
    return won / (hits.sum(axis=1) * misses.sum(axis=1))


def _probability_scores(predictions: Predictions) -> dict[str, float]:
    """The Brier score is halved for two classes, so that it runs from 0 to 1."""
    truth, _, probabilities, weights = predictions
    assert probabilities is not None
    shares, of_truth = weights / weights.sum(), probabilities[np.arange(len(truth)), truth]
    brier = shares @ (1 - 2 * of_truth + np.einsum("rc,rc->r", probabilities, probabilities))
    return {
        "log_loss": -shares @ np.log(np.maximum(of_truth, LEAST_PROBABILITY)) + 0.0,
        "brier": brier / 2 if probabilities.shape[1] == 2 else brier,
    }
