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
            f"Alone, {_quoted(data.telling_columns)} nearly gives the target. If it is recorded "
            f"after the outcome, leave it out with {as_typed('dataset.drop', dropped)}."
        )
    if job.config.eval.name in ("cv", "holdout") and data.copies is not None:
        n_copies = len(data.copies) - len(np.unique(data.copies))
        yield (
            f"Rows that are copies of others: {n_copies:,}. Each stays in one fold with its "
            "original, unless dataset.copies=apart."
        )


def learner_notices(job: Job, learner: Any) -> Iterator[str]:
    if job.data.classes and not hasattr(learner, "predict_proba"):
        has_margins = hasattr(learner, "decision_function")
        yield "This learner gives no probabilities, so " + (
            "its margins stand in: roc_auc and ks hold, but log_loss and brier mean little."
            if has_margins
            else "its classes stand in, and only the scores of classes are fair to it."
        )


def decision_notices(job: Job, decision: Decision, typical: Predictions) -> Iterator[str]:
    """For two classes."""
    scores, weights, positive = typical.scores(job.positive), typical.weights, job.data.positive
    flagged, wanted = typical.share_of(job.positive or 0), decision.share
    ladder = Ladder.of(scores, weights)
    if not flagged:
        way = (
            f"set cutoff.share={ladder.shares[0]:.2g} or more"
            if wanted
            else "set cutoff.share, or cutoff.probability at or below that"
        )
        advice = f" To flag the riskiest rows, {way}." * (len(ladder.shares) > 1)
        yield (
            f"The model never predicts {positive}: on rows like its training rows, p_{positive} "
            f"is at most {scores.max():.3g}.{advice}"
        )
    elif wanted and abs(flagged - wanted) > NEAR_SHARE * min(wanted, 1 - wanted):
        yield (
            f"The cut-off flags {flagged:.1%}, the nearest to cutoff.share={wanted:g} that keeps "
            "rows of equal probability together. cutoffs.csv lists the choices."
        )


def model_notices(job: Job, model: Model) -> Iterator[str]:
    yield from _many_levels_notices(job, model)
    yield from _constraint_notices(model)
    if model.is_one_tree:
        yield from _tree_notices(job, model)


def _constraint_notices(model: Model) -> Iterator[str]:
    features, settings = [column.feature for column in model.columns], model.origin.params
    unmet = (
        f"{value_text(each, code)} in '{each.name}'"
        for each in features
        for code, side in each.special
        if not side
    )
    if listed := abridge(unmet, 8):
        yield f"No training row has these special codes, so they count as gaps: {listed}."
    names, first = model.schema.columns, settings.get("first_split")
    monotone = [match(name, names) for name, own in (settings.get("monotone") or {}).items() if own]
    if first is not None and match(first, names) in monotone:
        yield (
            "algo.first_split names a monotone column, so no leaf on one side may pass any on the "
            "other. Unless that column is the strongest, compare the score without one of the two."
        )


def _many_levels_notices(job: Job, model: Model) -> Iterator[str]:
    settings, features = model.origin.params, [column.feature for column in model.columns]
    many = [each for each in features if len(each.levels or ()) > FEW_LEVELS]

    def listed(chosen: Iterable[Feature]) -> str:
        return abridge((f"'{each.name}' ({len(each.levels or ()):,})" for each in chosen), 5)

    if ignored := listed(each for each in many if each.is_ignored):
        yield f"Not used, as their many levels tell no more than chance: {ignored}."
    used = {model.schema.names[at] for at in model.tested_features}
    if ranked := listed(
        each
        for each in many
        if each.unseen_rank is not None and not each.is_ignored and each.name in used
    ):
        yield (
            f"Many levels, put in order of their effect: {ranked}. Estimates allow for the levels' "
            "luck, so they are less extreme than the training counts."
        )
    favoured = [each for each in many if each.is_category and not guards_levels(settings)]
    if names := listed(
        each for each in favoured if job.data.table[each.name].nunique() > FEW_LEVELS
    ):
        is_subset = settings.get("categorical", "subset") == "subset"
        way = "set algo.many_levels=guarded" if is_subset else "use algo=cart"
        yield (
            f"Columns of many levels can win splits by chance: {names}. Group their levels, "
            f"leave them out, or {way}."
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
            f"up to {settings['n_bins']} quantile bins"
            if settings["discretise"] == "quantile"
            else "bins by the MDL rule"
        )
        yield (
            f"Numeric columns are discretised on the training rows, into {how}: "
            f"{abridge(numeric, 5)}."
        )
    if model.tree.n_leaves == 1 < model.pruned.n_leaves_unpruned and "prune" in settings:
        advice = " It found no split that predicts better."
        if prune != "ccp_shrink" and job.data.classes:
            advice = " To keep splits that change a probability but no label, use prune=ccp_shrink."
        yield f"prune={prune} left a single leaf.{advice}"
    elif model.tree.n_leaves == 1 and "prune" in settings:
        advice = (
            " Try algo=cart with prune=ccp_shrink, or looser pre-pruning."
            if settings.get("collapse")
            else ""
        )
        yield f"The tree is a single leaf: no split passed the algorithm's rules.{advice}"
