"""What each cut-off, and a run's own decision, would flag: by rows and by money."""

from collections.abc import Iterator

import numpy as np

from dtexp.experiment.scores import Predictions
from dtexp.experiment.standing import Standing
from dtexp.export.points import last_flagged_scores
from dtexp.jit import Array
from dtexp.model.cutoffs import Ladder, flagged_totals

MOST_CUTOFFS = 1000


def cutoff_table(standing: Standing) -> dict[str, Array]:
    """From the highest cut-off down. `chosen` marks the one that equals the model's decision."""
    positive, model, trained = standing.decision.positive, standing.model, standing.stakes["train"]
    known = Predictions.pooled([trained, standing.typical or trained])
    ladder = Ladder.of(known.scores(positive), known.weights)
    rungs = np.arange(len(ladder.shares))
    if len(rungs) > MOST_CUTOFFS:
        wanted = np.linspace(0, 1, MOST_CUTOFFS)
        rungs = np.unique(np.searchsorted(ladder.shares, wanted).clip(max=rungs[-1]))
    cutoffs, flagged, chosen = ladder.cutoffs(rungs), known.predicted == positive, np.nan
    if (flagged := flagged & (known.weights > 0)).any():
        rung = np.searchsorted(-ladder.lowest, -known.scores(positive)[flagged].min())
        own = standing.decision.cutoff
        chosen = ladder.cutoffs(np.array([rung]))[0] if own is None else own
        cutoffs = np.append(cutoffs[rungs != rung], chosen)
    cutoffs = -np.sort(-cutoffs)
    table = {"probability": cutoffs}
    if model and model.combination.kind == "points":
        table["score"] = last_flagged_scores(model, cutoffs)
    table["chosen"] = cutoffs == chosen
    for name, predictions, amounts in _stakes(standing):
        totals = flagged_totals(predictions.scores(positive), amounts, cutoffs)
        table |= {f"{name}_{key}": own for key, own in _figures(totals, amounts).items()}
    return table


def decision_figures(standing: Standing) -> dict[str, dict[str, Array]]:
    """The same figures for the predictions themselves, in which each fold has its own cut-off."""
    return {
        name: _figures(amounts @ (predictions.predicted == standing.decision.positive), amounts)
        for name, predictions, amounts in _stakes(standing)
    }


def _stakes(standing: Standing) -> Iterator[tuple[str, Predictions, Array]]:
    """For each part, by weight and by money, what each row puts at stake and its positive share."""
    for name, own in standing.stakes.items():
        is_positive = own.truth == standing.decision.positive
        yield name, own, np.array([own.weights, own.weights * is_positive])


def _figures(flagged: Array, amounts: Array) -> dict[str, Array]:
    (size, hits), (all_size, all_hits) = flagged, amounts.sum(axis=1)
    rest = np.where(all_size - size > 1e-12 * all_size, all_size - size, np.nan)
    with np.errstate(invalid="ignore", divide="ignore"):
        return {
            "flagged": size,
            "share_flagged": size / all_size,
            "positive_rate_flagged": hits / size,
            "positive_rate_rest": (np.maximum(all_hits - hits, 0) / rest)[()],
            "positives_caught": hits / all_hits,
            "lift": hits / size / (all_hits / all_size),
        }
