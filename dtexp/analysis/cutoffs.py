"""What each cut-off, and a run's own decision, would flag: by rows and by money."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from dtexp.experiment.result import Result
from dtexp.experiment.scores import Predictions
from dtexp.export.points import last_flagged_scores
from dtexp.jit import Array
from dtexp.model.cutoffs import Ladder, flagged_totals

MOST_CUTOFFS = 1000


def cutoff_table(result: Result) -> pd.DataFrame:
    """From the highest cut-off down. `chosen` marks the one that equals the model's decision."""
    positive, trained, typical = result.job.positive, result.on_training, result.typical
    assert trained is not None and typical is not None
    known = Predictions.pooled([trained, typical])
    ladder = Ladder.of(known.scores(positive), known.weights)
    rungs = np.arange(len(ladder.shares))
    if len(rungs) > MOST_CUTOFFS:
        wanted = np.linspace(0, 1, MOST_CUTOFFS)
        rungs = np.unique(np.searchsorted(ladder.shares, wanted).clip(max=rungs[-1]))
    cutoffs, flagged, chosen = ladder.cutoffs(rungs), known.predicted == positive, np.nan
    if (flagged := flagged & (known.weights > 0)).any():
        rung = np.searchsorted(-ladder.lowest, -known.scores(positive)[flagged].min())
        own = result.decision.cutoff
        chosen = ladder.cutoffs(np.array([rung]))[0] if own is None else own
        cutoffs = np.append(cutoffs[rungs != rung], chosen)
    cutoffs = -np.sort(-cutoffs)
    table = {"probability": cutoffs}
    if result.model and result.model.combination.kind == "points":
        table["score"] = last_flagged_scores(result.model, cutoffs)
    table["chosen"] = cutoffs == chosen
    for name, predictions, amounts in _stakes(result):
        totals = flagged_totals(predictions.scores(positive), amounts, cutoffs)
        table |= {f"{name}_{key}": own for key, own in _figures(totals, amounts).items()}
    return pd.DataFrame(table)


def decision_table(result: Result) -> pd.DataFrame:
    """The same figures for the predictions themselves, in which each fold has its own cut-off."""
    rows = {
        name: _figures(amounts @ (predictions.predicted == result.job.positive), amounts)
        for name, predictions, amounts in _stakes(result)
    }
    return pd.DataFrame.from_dict(rows, orient="index")


def _stakes(result: Result) -> Iterator[tuple[str, Predictions, Array]]:
    """For each part, by weight and by money, what each row puts at stake and its positive share."""
    job, plan = result.job, result.job.plan
    assert result.on_training is not None
    parts = {"train": (result.on_training, plan.final_rows)}
    parts |= {"test": (result.predictions, plan.tested_rows)} if plan.splits else {}
    for part, (predictions, rows) in parts.items():
        is_positive = predictions.truth == job.positive
        stakes = {part: predictions.weights, f"{part}_amount": job.data.amounts_of(rows)}
        for name, amounts in stakes.items():
            if amounts is not None:
                yield name, predictions, np.array([amounts, amounts * is_positive])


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
