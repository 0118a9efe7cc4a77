"""Runs, rules and worked solutions from Python."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from dtexp.config.composing import compose
from dtexp.errors import DtexpError, DtexpNotice
from dtexp.estimators.inputs import as_table
from dtexp.estimators.runs import model_of, replay_of
from dtexp.experiment.job import prepare_job
from dtexp.experiment.result import Result
from dtexp.export.rates import Sample
from dtexp.export.rules import rules_table
from dtexp.model import Model
from dtexp.report.worked import worked_solution


def run(*overrides: str, config_dir: str | Path | None = None) -> Result:
    """Run and log one job, as `dtexp algo=c45 prune=pep` does."""
    from dtexp.tracking.logged import run_logged  # MLflow is slow to import
    from dtexp.tracking.store import open_store

    job = prepare_job(compose(overrides, config_dir))
    result = run_logged(job, open_store(job.config.tracking))
    if result.why_unlogged:
        warnings.warn(result.why_unlogged, DtexpNotice, stacklevel=2)
    return result


def explain(model: Any, X: Any, y: Any, max_depth: int | None = None, **fit_arguments: Any) -> str:
    """The worked solution of a single tree, given the data that it was fitted on."""
    own = _own_model(model, "A worked solution")
    return "\n".join(worked_solution(replay_of(own, X, y, **fit_arguments), own, max_depth))


def rules(model: Any, X: Any = None, y: Any = None, sample_weight: Any = None) -> pd.DataFrame:
    """A tree's rules, a scorecard's points or a rule list, with how each fares on any rows."""
    own = _own_model(model, "A table of rules")
    if X is None or y is None:
        return rules_table(own, {})
    targets = np.asarray(y)
    if own.schema.classes is not None:
        targets = pd.Index(own.schema.classes).get_indexer(pd.Index(targets))
    weights = None if sample_weight is None else np.asarray(sample_weight, np.float64)
    table = rules_table(own, {"": Sample(own.encode(as_table(X)), targets, weights)})
    return table.rename(columns=lambda name: name.removeprefix("_"))


def _own_model(model: Any, purpose: str) -> Model:
    own = model if isinstance(model, Model) else model_of(model)
    if own is None:
        raise DtexpError(f"{purpose} needs a single tree, not a {type(model).__name__}.")
    return own
