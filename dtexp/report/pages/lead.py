"""The first screen: what was learned, and how good it is, in plain words."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from dtexp.analysis.cutoffs import decision_figures
from dtexp.errors import abridge, printable
from dtexp.experiment.result import Result
from dtexp.experiment.standing import Standing
from dtexp.language import phrase, tr
from dtexp.model import Model
from dtexp.model.figures import size_text
from dtexp.report.pages.tree import TreeView
from dtexp.report.terms import cell, method_name, positive_name, term
from dtexp.wording import figure, percent, plural

SIZEABLE, FEW_QUESTIONS = 0.03, 3  # of a group that is worth naming: its share, and its depth
LOPSIDED = 0.85  # the share of the larger class
MAIN = 0.05  # of the importance
POOR_AUC, POOR_GAIN = 0.55, 0.02  # of the accuracy or the RMSE, over a constant's
_MODELS = {
    "one": phrase("A decision tree sorts the rows into {size}, each with its own answer."),
    "mean": phrase("A random forest ({size}) averages the answers of its trees."),
    "vote": phrase("A random forest ({size}) lets its trees vote."),
    "sum": phrase("Boosting ({size}) adds up many small corrections."),
    "points": phrase("A scorecard ({size}) adds up each row's points."),
    "first": phrase("A list of rules ({size}) decides each row by the first rule that it meets."),
}


def learned(result: Result, model: Model | None, shares: dict[str, float]) -> str:
    """`shares` are the columns' importances, the largest first."""
    if model is None:
        return tr(
            "This is a baseline to compare with: {method}.",
            method=method_name(result.job.config.algo.option),
        )
    if not model.tested_features:
        return tr("The model has no split, and gives every row the same answer.")
    size = plural(model.n_leaves, "group") if model.is_one_tree else size_text(model)
    main = [name for name, share in shares.items() if share >= MAIN][:3] or list(shares)[:3]
    words = tr(_MODELS[model.combination.kind], size=size)
    return words + tr(" It goes mainly by {columns}.", columns=printable(abridge(main))) * bool(
        main
    )


def highest_group(view: TreeView, at: int) -> str:
    """Among the large ones near the top of one of its trees, unless that has several classes."""
    figures, shape = view.figures, view.shapes[at]
    rates, shares = (figures[f"train.{key}"][shape.nodes] for key in ("rate", "coverage"))
    is_near = view.models[at].tree.depths[shape.numbers] <= FEW_QUESTIONS
    place = int(np.argmax(np.where(is_near & (shares >= SIZEABLE), rates, -np.inf)))
    if not (view.is_scale and place):
        return ""
    words = phrase("The mean is {overall} overall, and {rate} for the {rows} where {rule}.")
    if view.legend:
        words = phrase(
            "The rate of {positive} is {overall} overall, and {rate} for the {rows} where {rule}."
        )
    rate, overall = map(percent if view.legend else figure, rates[[place, 0]])
    rows = plural(round(figures["train_rows"][shape.nodes[place]]), "training row")
    rule, positive = view.rule(at, place, is_brief=True)[1], positive_name(view.chosen)
    weighted = tr(" Those figures are weighted.") * ("train_weight" in figures)
    return tr(words, rule=rule, rows=rows, rate=rate, overall=overall, positive=positive) + weighted


def quality(result: Result, standing: Standing) -> str:
    return "".join(_quality(result, standing)).strip()


def _quality(result: Result, standing: Standing) -> Iterator[str]:
    part, job, base = "test" if len(result.folds) else "train", result.job, result.baseline
    scores = {
        name: standing.metrics.get(f"{part}/{name}", np.nan)
        for name in ("roc_auc", "accuracy", "rmse")
    }
    yield (
        tr("On rows that it did not learn from, ")
        if len(result.folds)
        else tr("On its own training rows, ")
    )
    if not job.data.classes:
        is_poor = scores["rmse"] > (1 - POOR_GAIN) * base["rmse"]
        yield tr(
            "its typical error (RMSE) is {error}; always predicting the mean gives {constant}.",
            error=cell("amount", scores["rmse"]),
            constant=figure(base["rmse"]),
        )
    elif job.positive is None or np.isnan(scores["roc_auc"]):
        is_poor = scores["accuracy"] < base["accuracy"] + POOR_GAIN
        yield tr(
            "it is right {share} of the time; always giving one answer is right {constant} of the "
            "time.",
            share=percent(scores["accuracy"]),
            constant=percent(base["accuracy"]),
        )
    else:
        is_poor = scores["roc_auc"] < POOR_AUC
        positive = positive_name(result.model) or printable(job.data.positive)
        yield from _catch(decision_figures(standing)[part], positive)
        yield tr(
            " Given one row of {positive} and one that is not, it ranks the first higher {share} "
            "of the time; chance gives 50%.",
            positive=positive,
            share=percent(scores["roc_auc"]),
        )
    if is_poor:
        yield tr(" That is little or no better than guessing.")
    if not len(result.folds):
        yield tr(" Nothing was tested, so expect less on new rows.")


def _catch(flagged: dict[str, Any], positive: str) -> Iterator[str]:
    if not flagged["flagged"]:
        yield tr("it never predicts {positive}; a lower cut-off would.", positive=positive)
        return
    yield tr(
        "it predicts {positive} for {share} of them. Of those, {right} really are, which is {lift} "
        "times the overall rate, and they make up {caught} of all that are.",
        positive=positive,
        share=percent(flagged["share_flagged"]),
        right=percent(flagged["positive_rate_flagged"]),
        lift=cell("ratio", flagged["lift"]),
        caught=percent(flagged["positives_caught"]),
    )


def tiles(result: Result, standing: Standing) -> list[tuple[str, str]]:
    """A few figures, each with its name."""
    job, part = result.job, "test" if len(result.folds) else "train"
    usual = (
        ["roc_auc", "ks", "accuracy"]
        if job.positive is not None
        else ["accuracy", "roc_auc"]
        if job.data.classes
        else ["rmse", "r2"]
    )
    found = [
        (cell(term(name).kind, standing.metrics.get(f"{part}/{name}")), term(f"{part}_{name}").name)
        for name in list(dict.fromkeys([job.metric, *usual]))[:3]
    ]
    # Accuracy says little of a rare class, or of a decision that is meant to catch it.
    is_lopsided = (
        standing.decision.merits is not None or result.baseline.get("accuracy", 0) > LOPSIDED
    )
    if job.positive is not None and job.metric == "roc_auc" and is_lopsided:
        caught = term(f"{part}_positives_caught", positive_name(result.model) or job.data.positive)
        found[-1] = (
            cell("percent", decision_figures(standing)[part]["positives_caught"]),
            caught.name,
        )
    if (model := standing.model) and model.is_one_tree:
        found.append((f"{model.n_leaves:,}", tr("leaves")))
    return [*found, (f"{len(job.plan.final_rows):,}", term("train_rows").name)]
