"""Runs, rules, worked solutions and monitoring from Python."""

import warnings
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_consistent_length

from dtexp.analysis import monitoring
from dtexp.analysis.monitoring import Monitoring
from dtexp.analysis.tallies import Batch, Parts
from dtexp.cells.names import find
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
from dtexp.language import speaking
from dtexp.model import Model
from dtexp.model.profile import Cases, Profile
from dtexp.report.worked import Scope, checked, worked_solution
from dtexp.settings.run import check_language


def run(*overrides: str, config_dir: str | Path | None = None) -> Result:
    """Run and log one job, as `dtexp algo=c45 prune=pep` does."""
    from dtexp.tracking.logbook import Logbook  # MLflow is slow to import
    from dtexp.tracking.logged import run_logged
    from dtexp.tracking.store import open_store

    config = compose(overrides, config_dir)
    with speaking(config.run.lang):
        result = run_logged(prepare_job(config), Logbook(open_store(config.tracking)))
    if result.why_unlogged:
        warnings.warn(result.why_unlogged, DtexpNotice, stacklevel=2)
    return result


def explain(
    model: Any,
    X: Any,
    y: Any,
    max_depth: int | None = None,
    *,
    node: int = 0,
    cuts: str | None = None,
    tree: int | None = None,
    round: int | None = None,
    brief: bool | None = None,
    lang: str | None = None,
    **fit_arguments: Any,
) -> str:
    """The worked solution of a tree, a forest or boosting, given the data that it was fitted on.

    The options are those of `dtexp explain`. Only an ensemble's is `brief` by default.
    """
    own = _own_model(model, "A worked solution")
    is_brief = not own.is_one_tree if brief is None else brief
    scope = checked(Scope(is_brief, max_depth, node, cuts, tree, round), own)
    with speaking(check_language(lang)):
        return "\n".join(
            worked_solution(own, scope, partial(replay_of, own, X, y, **fit_arguments))
        )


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
    """New rows against a run's training rows, or a `reference`: a table, or a table and its y.

    `y`, `sample_weight` and `by` are cells, or the name of a column of X. The first two default to
    the run's own columns.
    """
    own = _own_model(model, "Monitoring")
    batch = _batch(own, X, y, sample_weight)
    parts = None if by is None else Parts.by(own, _cells(X, by))
    if reference is not None and not isinstance(reference, tuple):
        names = (each if isinstance(each, str) else None for each in (y, sample_weight))
        reference = reference, *(_if_in(reference, name) for name in names)
    found = monitoring.monitor(own, batch, parts, reference and _batch(own, *reference))
    for notice in found.notices:
        warnings.warn(notice, DtexpNotice, stacklevel=2)
    return found


def _batch(model: Model, X: Any, y: Any = None, sample_weight: Any = None) -> Batch:
    table, known = pd.DataFrame(model.own_columns(as_table(X))), model.profile or Profile(())
    y = _if_in(X, known.target) if y is None else y
    weight = _if_in(X, known.weight) if sample_weight is None else sample_weight
    targets, cases = np.full(len(table), np.nan), Cases(np.ones(len(table)))
    if y is not None:
        column = target_column(model, "y", known.target_notation)
        targets = encode_targets(column, _cells(X, y), is_read=False)
    if weight is not None:
        check_amounts(weights := _cells(X, weight).rename("sample_weight"), "monitor")
        are_counts = known.are_counts and not (weights % 1).any()
        cases = Cases(weights.to_numpy(np.float64), are_counts)
    return Batch(table, cases, targets, is_read=False)


def _if_in(X: Any, name: str | None) -> str | None:
    return name if name in getattr(X, "columns", ()) else None


def _cells(X: Any, given: Any) -> "pd.Series[Any]":
    if isinstance(given, str):
        return X[find(given, list(getattr(X, "columns", ())), "monitor")]
    check_consistent_length(X, given)
    return pd.DataFrame(given).iloc[:, 0]


def _own_model(model: Any, purpose: str) -> Model:
    own = model if isinstance(model, Model) else model_of(model)
    if own is None:
        raise DtexpError(f"{purpose} needs a model of dtexp's, not a {type(model).__name__}.")
    return own
