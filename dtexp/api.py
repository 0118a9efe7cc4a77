"""Runs, rules, worked solutions and monitoring from Python."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_consistent_length

from dtexp.analysis import monitoring
from dtexp.analysis.monitoring import Monitoring
from dtexp.analysis.tallies import Batch, Parts
from dtexp.config.composing import compose
from dtexp.data.batches import encode_targets, target_column
from dtexp.data.weights import check_amounts
from dtexp.errors import DtexpError, DtexpNotice
from dtexp.estimators.inputs import as_table
from dtexp.estimators.runs import model_of, replay_of
from dtexp.experiment.job import prepare_job
from dtexp.experiment.result import Result
from dtexp.export.rates import Sample
from dtexp.export.rules import rules_table
from dtexp.model import Model
from dtexp.model.profile import Cases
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


def monitor(
    model: Any,
    X: Any,
    y: Any = None,
    sample_weight: Any = None,
    by: Any = None,
    reference: Any = None,
) -> Monitoring:
    """New rows against a run's training rows, or a `reference` table. `by` has each row's part."""
    own = _own_model(model, "Monitoring")
    batch, parts = _batch(own, X, y, sample_weight), None
    if by is not None:
        cells = pd.Series(X[by] if isinstance(by, str) else by)
        check_consistent_length(batch.table, cells)
        parts = Parts.by(own, cells)
    return monitoring.monitor(
        own, batch, parts, None, None if reference is None else _batch(own, reference)
    )


def _batch(model: Model, X: Any, y: Any = None, sample_weight: Any = None) -> Batch:
    table = pd.DataFrame(model.own_columns(as_table(X)))
    check_consistent_length(table, y, sample_weight)
    targets, cases = np.full(len(table), np.nan), Cases(np.ones(len(table)))
    if y is not None:
        targets = encode_targets(target_column(model, "y"), pd.Series(y), is_read=False)
    if sample_weight is not None:
        weights = pd.Series(sample_weight, name="sample_weight")
        check_amounts(weights, "monitor")
        cases = Cases(weights.to_numpy(np.float64), not (weights % 1).any())
    return Batch(table, cases, targets, is_read=False)


def _own_model(model: Any, purpose: str) -> Model:
    own = model if isinstance(model, Model) else model_of(model)
    if own is None:
        raise DtexpError(f"{purpose} needs a model of dtexp's, not a {type(model).__name__}.")
    return own
