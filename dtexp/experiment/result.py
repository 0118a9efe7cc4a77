"""The one plain object that a run ends in, from which the terminal and MLflow are fed."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from dtexp.experiment.job import Job
from dtexp.experiment.scores import Predictions
from dtexp.experiment.standing import Standing
from dtexp.grow.replay import Replay
from dtexp.jit import Array
from dtexp.model import Model
from dtexp.model.decision import Decision


@dataclass
class Result:
    """`metrics` has MLflow's names, such as "test/accuracy" and "tree/leaves"."""

    job: Job = field(repr=False)
    model: Model | None  # unless the learner is another library's
    metrics: dict[str, float]
    folds: pd.DataFrame = field(repr=False)
    baseline: dict[str, float] = field(repr=False)  # of the majority class or the mean
    standing: Standing = field(repr=False)
    others: list[Standing] = field(repr=False)  # of other trees of its sequence, smallest first
    blocks: pd.DataFrame | None = field(repr=False)  # what pairs runs that have no folds
    notices: list[str] = field(repr=False)
    replay: Replay | None = field(repr=False)  # of a single tree's main nodes
    permutation_importances: Array | None = field(repr=False)
    tuning: pd.DataFrame | None = field(repr=False)
    saved_predictions: pd.DataFrame | None = field(repr=False)
    run_id: str | None = None
    why_unlogged: str | None = field(default=None, repr=False)

    @property
    def predictions(self) -> Predictions:
        return self.standing.predictions

    @property
    def decision(self) -> Decision:
        return self.standing.decision

    @property
    def score(self) -> float:
        """The value of the run's `metric`; on the training rows if nothing was tested."""
        return self.job.score_in(self.metrics)


def prediction_table(job: Job, parts: list[Predictions]) -> pd.DataFrame:
    """Every test row of every fold. Rows count from 1, among those that have a target."""
    found, classes = Predictions.pooled(parts), job.data.classes
    rows = np.concatenate([test for _, test in job.plan.splits])
    table: dict[str, Any] = {
        "fold": np.repeat(np.arange(len(parts)) + 1, [len(each.truth) for each in parts])
    }
    table["row"] = rows + 1 - (rows[0] if job.config.eval.name == "file" else 0)
    for name, cells in {"actual": found.truth, "prediction": found.predicted}.items():
        table[name] = pd.Index(classes).take(cells) if classes else cells
    if found.probabilities is not None:
        table |= {f"p_{name}": found.probabilities[:, at] for at, name in enumerate(classes)}
    return pd.DataFrame(table | ({"weight": found.weights} if job.data.weight_name else {}))
