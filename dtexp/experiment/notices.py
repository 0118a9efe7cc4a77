"""What a person should know about a fitted model."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from dtexp.cells.names import match
from dtexp.errors import abridge, as_typed
from dtexp.experiment.job import Job
from dtexp.experiment.scores import Predictions
from dtexp.export.conditions import value_text
from dtexp.grow.many_levels import FEW_LEVELS
from dtexp.language import tr
from dtexp.model import Model
from dtexp.model.cutoffs import Ladder
from dtexp.model.decision import Decision
from dtexp.settings.algorithms import guards_levels
from dtexp.settings.datasets import SHIPPED
from dtexp.tree import Feature

NEAR_SHARE = 0.1  # of the share that was asked for


def data_notices(job: Job) -> Iterator[str]:
    data = job.data
    if job.config.dataset.name not in SHIPPED and data.telling_columns:
        dropped = [*(job.config.dataset.settings["drop"] or ()), *data.telling_columns]
        yield (
            tr(
                "Alone, {columns} nearly gives the target. If it is recorded after the outcome, "
                "leave it out with {setting}.",
                columns=_quoted(data.telling_columns),
                setting=as_typed("dataset.drop", dropped),
            )
        )
    if job.config.eval.name in ("cv", "holdout") and data.copies is not None:
        n_copies = len(data.copies) - len(np.unique(data.copies))
        yield (
            tr(
                "Rows that are copies of others: {count:,}. Each stays in one fold with its "
                "original, unless dataset.copies=apart.",
                count=n_copies,
            )
        )


def learner_notices(job: Job, learner: Any) -> Iterator[str]:
    if job.data.classes and not hasattr(learner, "predict_proba"):
        has_margins = hasattr(learner, "decision_function")
        yield tr("This learner gives no probabilities, so ") + (
            tr("its margins stand in: roc_auc and ks hold, but log_loss and brier mean little.")
            if has_margins
            else tr("its classes stand in, and only the scores of classes are fair to it.")
        )


def decision_notices(job: Job, decision: Decision, typical: Predictions) -> Iterator[str]:
    """For two classes."""
    scores, weights, positive = typical.scores(job.positive), typical.weights, job.data.positive
    flagged, wanted = typical.share_of(job.positive or 0), decision.share
    ladder = Ladder.of(scores, weights)
    if not flagged:
        way = (
            tr("set cutoff.share={share:.2g} or more", share=ladder.shares[0])
            if wanted
            else tr("set cutoff.share, or cutoff.probability at or below that")
        )
        advice = tr(" To flag the riskiest rows, {way}.", way=way) * (len(ladder.shares) > 1)
        yield (
            tr(
                "The model never predicts {positive}: on rows like its training rows, p_{positive} "
                "is at most {most:.3g}.{advice}",
                positive=positive,
                most=scores.max(),
                advice=advice,
            )
        )
    elif flagged > 1 - 1e-9 and not wanted:
        yield tr(
            "The model always predicts {positive}. Set cutoff.share, or weigh it less: class "
            "weights and costs multiply.",
            positive=positive,
        )
    elif wanted and abs(flagged - wanted) > NEAR_SHARE * min(wanted, 1 - wanted):
        yield (
            tr(
                "The cut-off flags {flagged:.1%}, the nearest to cutoff.share={wanted:g} that "
                "keeps rows of equal probability together. cutoffs.csv lists the choices.",
                flagged=flagged,
                wanted=wanted,
            )
        )


def model_notices(job: Job, model: Model) -> Iterator[str]:
    yield from _many_levels_notices(job, model)
    yield from _constraint_notices(model)
    if model.is_one_tree:
        yield from _tree_notices(job, model)


def _constraint_notices(model: Model) -> Iterator[str]:
    features, settings = [column.feature for column in model.columns], model.origin.params
    unmet = (
        tr("{code} in '{name}'", code=value_text(each, code), name=each.name)
        for each in features
        for code, side in each.special
        if not side
    )
    if listed := abridge(unmet, 8):
        yield tr(
            "No training row has these special codes, so they count as gaps: {listed}.",
            listed=listed,
        )
    names, first = model.schema.columns, settings.get("first_split")
    monotone = [match(name, names) for name, own in (settings.get("monotone") or {}).items() if own]
    if first is not None and match(first, names) in monotone:
        yield (
            tr(
                "algo.first_split names a monotone column, so no leaf on one side may pass any on "
                "the other. Unless that column is the strongest, compare the score without one of "
                "the two."
            )
        )


def _many_levels_notices(job: Job, model: Model) -> Iterator[str]:
    settings, features = model.origin.params, [column.feature for column in model.columns]
    many = [each for each in features if len(each.levels or ()) > FEW_LEVELS]

    def listed(chosen: Iterable[Feature]) -> str:
        return abridge((f"'{each.name}' ({len(each.levels or ()):,})" for each in chosen), 5)

    if ignored := listed(each for each in many if each.is_ignored):
        yield tr(
            "Not used, as their many levels tell no more than chance: {ignored}.", ignored=ignored
        )
    used = {model.schema.names[at] for at in model.tested_features}
    if ranked := listed(
        each
        for each in many
        if each.unseen_rank is not None and not each.is_ignored and each.name in used
    ):
        yield (
            tr(
                "Many levels, put in order of their effect: {ranked}. Estimates allow for the "
                "levels' luck, so they are less extreme than the training counts.",
                ranked=ranked,
            )
        )
    favoured = [each for each in many if each.is_category and not guards_levels(settings)]
    if names := listed(
        each for each in favoured if job.data.table[each.name].nunique() > FEW_LEVELS
    ):
        is_subset = settings.get("categorical", "subset") == "subset"
        way = tr("set algo.many_levels=guarded") if is_subset else tr("use algo=cart")
        yield (
            tr(
                "Columns of many levels can win splits by chance: {names}. Group their levels, "
                "leave them out, or {way}.",
                names=names,
                way=way,
            )
        )


def _quoted(names: Iterable[str]) -> str:
    return abridge((f"'{name}'" for name in names), 5)


def _tree_notices(job: Job, model: Model) -> Iterator[str]:
    settings, prune = model.origin.params, job.config.prune.name
    numeric = [
        feature.name
        for feature in model.schema.features
        if not (feature.is_category or feature.is_ignored)
    ]
    if numeric and settings.get("discretise", "none") != "none":
        how = (
            tr("up to {count} quantile bins", count=settings["n_bins"])
            if settings["discretise"] == "quantile"
            else tr("bins by the MDL rule")
        )
        yield (
            tr(
                "Numeric columns are discretised on the training rows, into {how}: {columns}.",
                how=how,
                columns=abridge(numeric, 5),
            )
        )
    if model.tree.n_leaves == 1 < model.pruned.n_leaves_unpruned and "prune" in settings:
        advice = tr(" It found no split that predicts better.")
        if prune != "ccp_shrink" and job.data.classes:
            advice = tr(
                " To keep splits that change a probability but no label, use prune=ccp_shrink."
            )
        yield tr("prune={prune} left a single leaf.{advice}", prune=prune, advice=advice)
    elif model.tree.n_leaves == 1 and "prune" in settings:
        advice = (
            tr(" Try algo=cart with prune=ccp_shrink, or looser pre-pruning.")
            if settings.get("collapse")
            else ""
        )
        yield tr(
            "The tree is a single leaf: no split passed the algorithm's rules.{advice}",
            advice=advice,
        )
