"""One fit of a job's learner on some rows, with its cut-off, and its predictions."""

import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from dtexp.errors import DtexpError
from dtexp.estimators import runs
from dtexp.estimators.baselines import probabilities_of
from dtexp.experiment.job import Job
from dtexp.experiment.scores import Predictions
from dtexp.jit import Array, stopwatch
from dtexp.model import Model
from dtexp.model.cutoffs import Ladder
from dtexp.model.decision import Decision
from dtexp.pruning.sharing import Shared


class Fitted(NamedTuple):
    learner: Any
    model: Model | None  # unless the learner is another library's
    seconds: float
    decision: Decision  # over all the data's classes
    tuning: pd.DataFrame | None = None  # its candidates

    @property
    def choice(self) -> dict[str, Any]:
        return choice_in(self.tuning)

    def deciding(self, decision: Decision) -> "Fitted":
        """With that decision's cut-off, which a model of one class has no use for."""
        model = self.model
        if model and len(model.classes) == 2:
            own = replace(model.decision, cutoff=decision.cutoff, share=decision.share)
            model = replace(model, decision=own)
        return self._replace(model=model, decision=decision)


def choice_in(tuning: pd.DataFrame | None) -> dict[str, Any]:
    """The first chosen candidate's settings."""
    if tuning is None:
        return {}
    chosen = tuning[tuning["chosen"]].to_dict("records")[0]
    return {str(key): value for key, value in chosen.items() if "." in str(key)}


def fit(
    job: Job,
    rows: Array,
    n_jobs: int,
    is_final: bool,
    like: Model | None = None,
    shared: Shared | None = None,
) -> Fitted:
    """A fit `like` a model takes the settings that it chose.

    Fits on the same rows may keep in `shared` what they have in common.
    """
    learner, shared = job.new_learner(n_jobs), shared or Shared()
    saved_before = shared.seconds_saved
    if not is_final:
        runs.skip_self_testing(learner, like.chosen if like else {})
    features, target, extras = job.training_part(rows)
    accepted = inspect.signature(learner.fit).parameters
    if "sample_weight" in extras.keys() - accepted.keys():
        raise DtexpError(
            f"algo={job.config.algo.option} takes no weights. Leave out dataset.weight."
        )
    with stopwatch() as seconds, _refusals_of(job):
        runs.fit(
            learner,
            features,
            target,
            {key: extras[key] for key in extras.keys() & accepted.keys()},
            shared,
        )
    model = runs.model_of(learner)
    model = model and model.knowing(job.data.notations, job.data.positive)
    alone = seconds() + shared.seconds_saved - saved_before
    return Fitted(learner, model, alone, job.decision).deciding(job.decision)


@contextmanager
def _refusals_of(job: Job) -> Iterator[None]:
    """Another library's estimator tells a wrong setting, or data that it cannot take, this way."""
    try:
        yield
    except (TypeError, ValueError) as problem:
        if job.config.algo.name != "sklearn" or isinstance(problem, DtexpError):
            raise
        reason = str(problem).strip().partition("\n")[0]
        estimator = job.config.algo.settings["estimator"]
        raise DtexpError(f"{estimator} refuses algo.params or the data: {reason}") from None


def decision_for(job: Job, typical: Predictions) -> Decision:
    """The job's own, with the cut-off that flags any `cutoff.share` of those rows."""
    if (share := job.config.cutoff.share) is None:
        return job.decision
    cutoff = Ladder.of(typical.scores(job.positive), typical.weights).cutoff_for(share)
    return replace(job.decision, cutoff=cutoff, share=share)


def weights_of(job: Job, rows: Array) -> Array:
    return np.ones(len(rows)) if job.data.weights is None else job.data.weights[rows]


def predict(
    job: Job, fitted: Fitted, rows: Array, features: pd.DataFrame | None = None
) -> Predictions:
    """A class that the model never saw gets probability 0, so that all folds' columns line up.

    Test rows come with their `features`.
    """
    data, learner, model = job.data, fitted.learner, fitted.model
    # Training rows' weights are scaled on those alone, so that no test row leaves a trace.
    weights = data.weights_of(rows) if features is None else weights_of(job, rows)
    features = data.training_features(rows) if features is None else features
    if model:
        estimates = model.estimate(model.schema.encode(features), learner.n_jobs)
        return from_estimates(job, fitted, estimates, data.truth[rows], weights)
    if not data.classes:
        return Predictions(data.truth[rows], np.ravel(learner.predict(features)), None, weights)
    probabilities = np.zeros((len(rows), len(data.classes)))
    probabilities[:, data.positions_of(learner.classes_)] = probabilities_of(learner, features)
    predicted = pd.Index(data.classes).get_indexer(learner.predict(features))
    if fitted.decision.cutoff is not None:
        predicted = fitted.decision.choose(probabilities)
    return Predictions(data.truth[rows], predicted, probabilities, weights)


def from_estimates(
    job: Job, fitted: Fitted, estimates: Array, truth: Array, weights: Array
) -> Predictions:
    """Those of its model."""
    model, classes = fitted.model, job.data.classes
    if model is None or not classes:
        return Predictions(truth, estimates[:, 0], None, weights)
    predicted, probabilities = model.decision.choose(estimates), estimates
    if list(model.schema.classes or ()) != classes:
        columns = job.data.positions_of(model.schema.classes or ())
        predicted, probabilities = columns[predicted], np.zeros((len(truth), len(classes)))
        probabilities[:, columns] = estimates
    if fitted.decision.cutoff is not None:
        predicted = fitted.decision.choose(probabilities)
    return Predictions(truth, predicted, probabilities, weights)
