"""What a run finds out about the model that it keeps."""

from dataclasses import replace
from typing import NamedTuple

import pandas as pd

from dtexp.cells.notation import PLAIN
from dtexp.estimators import runs
from dtexp.experiment.fitting import Fitted, decision_for, predict, weights_of
from dtexp.experiment.job import Job
from dtexp.experiment.scores import Predictions, score
from dtexp.experiment.typical import typical_predictions
from dtexp.grow.replay import Replay
from dtexp.jit import Array
from dtexp.model import Model
from dtexp.model.figures import measures
from dtexp.model.lineage import main_nodes
from dtexp.model.profile import Cases
from dtexp.model.profiling import Scored, profile_of


class Final(NamedTuple):
    fitted: Fitted
    scores: dict[str, float]
    sizes: dict[str, float]
    on_training: Predictions | None
    typical: Predictions | None


def described(job: Job, fitted: Fitted, n_jobs: int) -> Final:
    """With its cut-off, its profile and its scores on its own rows."""
    rows = job.plan.final_rows
    own = predict(job, fitted, rows)
    share = job.config.cutoff.share
    typical = typical_predictions(job, fitted, rows, own, n_jobs) if fitted.model or share else own
    if share:
        fitted = fitted.deciding(decision_for(job, typical))
        own, typical = own.decided_by(fitted.decision), typical.decided_by(fitted.decision)
    if fitted.model:
        fitted = fitted._replace(model=_with_profile(job, fitted.model, typical))
    scores, sizes = score(own, job.decision), measures(fitted.model) if fitted.model else {}
    if job.positive is None and job.plan.splits:  # the estimates of many classes take much room
        return Final(fitted, scores, sizes, None, None)
    return Final(fitted, scores, sizes, own, typical)


def _with_profile(job: Job, model: Model, typical: Predictions) -> Model:
    data, rows = job.data, job.plan.final_rows
    # Weights that follow the class alone undo a sampling, and add no evidence.
    by_class = pd.Series(weights_of(job, rows)).groupby(
        data.truth[rows] if data.classes else 0 * rows
    )
    are_counts = data.weight_kind != "relative" and not (by_class.nunique() == 1).all()
    estimates, targets = typical.predicted[:, None], typical.truth
    if typical.probabilities is not None:
        estimates = typical.probabilities[:, data.positions_of(model.schema.classes or ())]
        targets = job.targets_for(model, typical.truth)
    cases = Cases(data.weights_of(rows), are_counts)
    scored = Scored(estimates, targets, Cases(typical.weights, are_counts))
    profile = replace(
        profile_of(model, data.training_features(rows), cases, scored),
        target=data.target_name,
        target_notation=data.notations.get(data.target_name, PLAIN),
        weight=data.weight_name,
    )
    return replace(model, profile=profile)


def workings(job: Job, fitted: Fitted) -> tuple[Replay | None, Array | None]:
    """A single tree's search at its main nodes, and a forest's permutation importances."""
    if (model := fitted.model) is None:
        return None, None
    features, target, extras = job.training_part(job.plan.final_rows)
    if model.is_one_tree:
        return runs.replay_of(model, features, target, **extras, wanted=main_nodes(model)), None
    return None, runs.permutation_importances(fitted.learner, features, target, **extras)
