"""What a person should know about a fitted model."""

from collections.abc import Iterator, Mapping
from typing import Any

from dtexp.errors import abridge
from dtexp.estimators.trees import TreeEstimator
from dtexp.experiment.job import Job


def model_notices(job: Job, model: Any, unseen: Mapping[str, int]) -> Iterator[str]:
    if unseen:
        yield unseen_notice(unseen, "Test rows")
    if not isinstance(model, TreeEstimator):
        return
    settings, prune = model.get_params(), job.config.prune.name
    numeric = [feature.name for feature in model.schema_.features if feature.levels is None]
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
    if model.tree_.n_leaves == 1 < model.pruned_.n_leaves_unpruned:
        advice = " It found no split that predicts better."
        if prune != "ccp_shrink" and job.data.classes:
            advice = " To keep splits that change a probability but no label, use prune=ccp_shrink."
        yield f"prune={prune} left a single leaf.{advice}"
    elif model.tree_.n_leaves == 1:
        advice = (
            " Try algo=cart with prune=ccp_shrink, or looser pre-pruning."
            if settings.get("collapse")
            else ""
        )
        yield f"The tree is a single leaf: no split passed the algorithm's rules.{advice}"


def unseen_notice(unseen: Mapping[str, int], rows: str) -> str:
    counts = abridge((f"{count:,} in '{name}'" for name, count in unseen.items()), 8)
    return f"{rows} with a level that training never saw: {counts}."
