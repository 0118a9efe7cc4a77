"""A scorecard's table of points."""

from collections.abc import Container, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from dtexp.export.paths import rule_text, ways_to_leaves
from dtexp.export.rates import Rates, Sample
from dtexp.jit import Array
from dtexp.language import phrase, tr
from dtexp.model import Model
from dtexp.model.cutoffs import flagged_totals
from dtexp.tree import Tree
from dtexp.wording import figure

BASE, OTHERWISE = phrase("(base)"), phrase("(any)")
NO_LINE = phrase(
    "missing, where no line has it; an unseen level that no line has counts as missing"
)


def points_table(
    model: Model, samples: Mapping[str, Sample | None], whole: Container[str]
) -> pd.DataFrame:
    """The base points, each column's lines, and what a cell scores that has no line."""
    base = {
        "column": tr(BASE),
        "range": tr(
            "every row; {scale}; {cutoff}", scale=scale_text(model), cutoff=cutoff_text(model)
        ),
        "points": model.combination.start[0],
    }
    rest = {"column": tr(OTHERWISE), "range": tr(NO_LINE), "points": 0}
    parts = [_lines(model, tree, samples, whole) for tree in model.trees if tree.n_leaves > 1]
    table = pd.concat([pd.DataFrame([base]), *parts, pd.DataFrame([rest])], ignore_index=True)
    return table.astype({"points": np.int64})


def scale_and_cutoff(model: Model) -> str:
    return tr("{scale}; {cutoff}", scale=scale_text(model), cutoff=cutoff_text(model))


def scale_text(model: Model) -> str:
    given, classes = model.origin.params, model.schema.classes or ()
    keys = "base_score", "base_odds", "points_to_double"
    score, odds, step = (figure(given[key], 6) for key in keys)
    positive = classes[model.decision.positive or 0]
    return tr(
        "{score} points mean odds of {odds} to 1 against {positive}; they double every {step}",
        score=score,
        odds=odds,
        positive=positive,
        step=step,
    )


def cutoff_text(model: Model) -> str:
    """From which score the model's decision is the positive class."""
    classes, positive = model.schema.classes or (), model.decision.positive or 0
    scores, estimates = all_scores(model)
    flagged = scores[model.decision.choose(estimates) == positive]
    if len(flagged) in (0, len(scores)):
        which = (
            phrase("every score predicts {positive}")
            if len(flagged)
            else phrase("no score predicts {positive}")
        )
        return tr(which, positive=classes[positive])
    side = (
        tr("{score} or less", score=flagged[-1])
        if flagged[0] == scores[0]
        else tr("{score} or more", score=flagged[0])
    )
    return tr("a score of {side} predicts {positive}", side=side, positive=classes[positive])


def last_flagged_scores(model: Model, cutoffs: Array) -> Array:
    """The highest score that each cut-off on the probability flags."""
    scores, estimates = all_scores(model)
    ones = np.ones((1, len(scores)), np.int64)
    return scores[0] - 1 + flagged_totals(estimates[:, model.watched], ones, cutoffs)[0]


def all_scores(model: Model) -> tuple[Array, Array]:
    """From the lowest to the highest that a row can have, with their estimates."""
    how = model.combination
    points = [how.outputs(tree) for tree in model.trees]
    sums = np.arange(sum(map(np.min, points)), sum(map(np.max, points)) + 1)
    estimates = how.finish(sums[:, None].copy(), len(points), len(model.classes))
    return (sums + how.start[0]).astype(np.int64), estimates


def _lines(
    model: Model, tree: Tree, samples: Mapping[str, Sample | None], whole: Container[str]
) -> pd.DataFrame:
    assert tree.marks is not None
    ways = list(ways_to_leaves(tree))
    leaves = [way.node for way in ways]
    columns = {
        "column": tree.schema.names[tree.fork(0).question.feature],
        "range": [rule_text(way.gates.values(), None, whole) for way in ways],
        "points": tree.marks[leaves],
    }
    for part, sample in samples.items():
        rates = Rates.of_positives(sample, tree, model.decision.positive or 0)
        rates = replace(rates, sums=rates.sums[:, leaves])
        figures = rates.figures("positive_rate") | _evidence(rates)
        columns |= {f"{part}_{name}": each for name, each in figures.items() if "lift" not in name}
    return pd.DataFrame(columns)


def _evidence(rates: Rates) -> dict[str, Array]:
    """The weight of evidence and the information value. A class that a line lacks counts as ½."""
    weight, hits = rates.sums[1], rates.sums[3]
    all_hits = rates.total_weight * np.float64(rates.overall or 0)
    with np.errstate(invalid="ignore", divide="ignore"):
        positives, negatives = (
            np.where(weight > 0, np.where(each > 1e-9, each, 0.5), np.nan) / total
            for each, total in ((hits, all_hits), (weight - hits, rates.total_weight - all_hits))
        )
        evidence = np.log(negatives / positives)
        value = (negatives - positives) * evidence
    return {"woe": evidence, "iv": value, "column_iv": np.full(len(value), np.nansum(value))}
