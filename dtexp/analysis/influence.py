"""How much each column moves a model's answers, and which way."""

import numpy as np
import pandas as pd

from dtexp.analysis.bin_names import column_bin_names
from dtexp.experiment.job import Job
from dtexp.jit import Array
from dtexp.model import Model, figures
from dtexp.model.contributions import is_too_long, terms_for_all_classes, toward_answers
from dtexp.model.profiling import column_cells

MOST_TERMS = 5_000_000  # a few seconds
NODE_VISITS, EXPLAINED_ROWS = 10_000_000, (128, 10_000)
MOST_EFFECTS = 6


def influence_tables(
    job: Job, model: Model, by_permutation: Array | None
) -> dict[str, pd.DataFrame]:
    """The importances and, for an ensemble that has one thing to predict, the effects."""
    table = pd.DataFrame({"feature": model.schema.columns, "impurity": figures.importances(model)})
    if by_permutation is not None:
        table["permutation"] = by_permutation
    tables, sizes = {}, np.full(len(table), np.nan)
    if not (is_too_long(model) or terms_for_all_classes(model) > MOST_TERMS):
        rows = _explained_rows(job, model)
        features, weights = job.data.training_features(rows), job.data.weights_of(rows)
        contributions = toward_answers(model, model.schema.encode(features), job.config.run.threads)
        sizes = weights @ np.abs(contributions) / (weights.sum() or 1)
        largest = np.argsort(-sizes, kind="stable")[: min(MOST_EFFECTS, (sizes > 0).sum())]
        if not model.is_readable and model.watched is not None and len(largest):
            tables["effects"] = pd.concat(
                _effect(model, at, features.iloc[:, at], contributions[:, at], weights)
                for at in largest.tolist()
            )
    table = table.assign(mean_abs_contribution=sizes)
    return tables | {"importances": table.sort_values("impurity", ascending=False, kind="stable")}


def _explained_rows(job: Job, model: Model) -> Array:
    """Training rows, as many as the model's size allows."""
    rows, n_nodes = job.plan.final_rows, model.n_nodes
    n_nodes = 2 ** len(model.trees) if model.combination.kind == "first" else n_nodes
    n_rows = np.clip(NODE_VISITS // n_nodes, *EXPLAINED_ROWS)
    if len(rows) <= n_rows:
        return rows
    return np.sort(np.random.default_rng(0).choice(rows, n_rows, replace=False))


def _effect(
    model: Model, at: int, cells: "pd.Series", contributions: Array, weights: Array
) -> pd.DataFrame:
    """The mean contribution in each bin of the column's profile."""
    assert model.profile is not None
    known = model.profile.columns[at]
    bins = known.bins_of(column_cells(model, at, cells))
    sizes, sums = (
        np.bincount(bins, own, known.n_bins) for own in (weights, weights * contributions)
    )
    shown, names = known.order[sizes[known.order] > 0], column_bin_names(model, at, known)
    return pd.DataFrame(
        {
            "feature": model.schema.columns[at],
            "range": [names[each] for each in shown],
            "share_of_rows": sizes[shown] / sizes.sum(),
            "mean_contribution": sums[shown] / sizes[shown],
        }
    )
