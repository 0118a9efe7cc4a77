"""How a model will score new rows, worked out from its training rows alone.

A forest all but remembers those. A cut-off that flags a tenth of them would flag few new rows, and
every new file would seem to have moved.
"""

import numpy as np

from dtexp.experiment.fitting import Fitted, decision_for, fit, predict
from dtexp.experiment.job import Job
from dtexp.experiment.scores import Predictions
from dtexp.jit import Array
from dtexp.language import phrase
from dtexp.model import Model
from dtexp.progress import counted
from dtexp.resampling import Splitter, enough_of
from dtexp.tree.joined import join
from dtexp.tree.splits import MULTIWAY

N_FOLDS, ENOUGH_ROWS, FEWEST_ROWS = 5, 4000, 50
CROWD, MOST_ALONE, TREES_ASKED = 5, 0.1, 20  # rows that share their leaves; the share that do not
DECILES = np.arange(1, 10) / 10
SMALL_GAP = 0.02  # between the shares of known and of new rows below a decile


def typical_predictions(
    job: Job, fitted: Fitted, rows: Array, own: Predictions, n_jobs: int
) -> Predictions:
    """`own` are its predictions on those rows, and are returned as they are if they will do."""
    if model := fitted.model:
        if model.is_one_tree:
            return _as_if_new(job, fitted, rows, own)
        if model.is_readable or _has_crowded_leaves(job, model, rows):
            return own
    return (len(rows) >= FEWEST_ROWS and _held_out(job, fitted, rows, n_jobs)) or own


def with_cutoff(job: Job, fitted: Fitted, rows: Array, n_jobs: int) -> Fitted:
    """With the one that flags any `cutoff.share` of rows like those that it learned from."""
    if job.config.cutoff.share is None:
        return fitted
    typical = typical_predictions(job, fitted, rows, predict(job, fitted, rows), n_jobs)
    return fitted.deciding(decision_for(job, typical))


def _as_if_new(job: Job, fitted: Fitted, rows: Array, own: Predictions) -> Predictions:
    """A row that is alone in its level's branch stands for those whose level has none."""
    assert fitted.model is not None
    tree, features = fitted.model.tree, job.data.training_features
    is_lone = (tree.splits["kind"][tree.parents] == MULTIWAY) & tree.is_leaf
    if not is_lone.any() or len(rows) < FEWEST_ROWS:
        return own
    ends = tree.router.last_nodes(tree.schema.encode(features(rows)))
    is_lone &= np.bincount(ends, np.maximum(own.weights, 1), tree.n_nodes) < 2
    lone = np.flatnonzero(is_lone[ends])
    estimates = tree.estimate_at(tree.parents[ends[lone]])
    if own.probabilities is None:
        numbers = own.predicted.copy()
        numbers[lone] = estimates[:, 0]
        return own._replace(predicted=numbers)
    probabilities = own.probabilities.copy()
    probabilities[lone[:, None], job.data.positions_of(tree.schema.classes or ())] = estimates
    return own._replace(probabilities=probabilities).decided_by(fitted.decision)


def _has_crowded_leaves(job: Job, model: Model, rows: Array) -> bool:
    """Whether nearly all rows go with several others through every tree, and so none stands out."""
    values = model.schema.encode(job.data.training_features(rows[:: 1 + len(rows) // 50_000]))
    for trees in (model.trees[:TREES_ASKED], model.trees):  # a few are enough to say no
        router = join(trees)
        marks = np.random.default_rng(0).random((len(router.splits), 1))
        counts = np.unique(router.blend(values, marks), return_counts=True)[1]
        if counts[counts < CROWD].sum() > MOST_ALONE * len(values):
            return False
    return True


def _held_out(job: Job, fitted: Fitted, rows: Array, n_jobs: int) -> Predictions | None:
    """Those of inner fits, if they score their held-out rows unlike their own."""
    data, rng = job.data, np.random.default_rng(job.config.run.seed)
    strata, groups = data.truth[rows] if data.classes else None, job.plan.splitter.of(rows).groups
    held_out, gaps, n_held = list[Predictions](), [], 0
    folds = Splitter(len(rows), strata, groups).folds(N_FOLDS, rng)
    for learned, held in counted(phrase("Inner folds"), enough_of(folds, ENOUGH_ROWS)):
        inner = fit(job, rows[learned], n_jobs, is_final=False, like=fitted.model)
        held_out.append(predict(job, inner, rows[held]))
        known = predict(job, inner, rows[np.sort(rng.permutation(learned)[: 4 * ENOUGH_ROWS])])
        own, new = known.scores(job.positive), held_out[-1].scores(job.positive)
        gaps.append([np.mean(own <= at) - np.mean(new <= at) for at in np.quantile(own, DECILES)])
        n_held += len(held)
    # Where it remembers little, its own scores are the better guide, as each fit's differ a little.
    remembers = gaps and np.abs(np.mean(gaps, axis=0)).max() > max(SMALL_GAP, n_held**-0.5)
    return Predictions.pooled(held_out) if remembers else None
