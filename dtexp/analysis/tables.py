"""A run's tables, by the names of their files."""

import pandas as pd

from dtexp.analysis import performance
from dtexp.analysis.cutoffs import cutoff_table
from dtexp.analysis.influence import influence_tables
from dtexp.experiment.result import Result
from dtexp.experiment.standing import Standing
from dtexp.export.rates import Sample
from dtexp.export.rules import rules_table
from dtexp.model.figures import pruning_sequence


def standings_of(result: Result) -> list[Standing]:
    """Smallest first."""
    return sorted(
        [result.standing, *result.others], key=lambda own: own.model.n_leaves if own.model else 0
    )


def run_tables(result: Result, samples: dict[str, Sample]) -> dict[str, pd.DataFrame]:
    job, model = result.job, result.model
    optional = {
        "blocks": result.blocks,
        "tuning": result.tuning,
        "predictions": result.saved_predictions,
    }
    tables = {name: table for name, table in optional.items() if table is not None}
    tables |= {
        "folds": result.folds,
        "scores": performance.score_table(result, standings_of(result)),
    }
    if model:
        tables |= influence_tables(job, model, result.permutation_importances)
    if model and model.is_one_tree:
        tables["pruning"] = pruning_sequence(model)
    return tables | standing_tables(result, result.standing, samples)


def standing_tables(
    result: Result, standing: Standing, samples: dict[str, Sample]
) -> dict[str, pd.DataFrame]:
    job, predictions, tables = result.job, standing.predictions, {}
    if classes := job.data.classes:
        tables["confusion"] = performance.confusion_table(predictions, classes)
        tables["classes"] = pd.DataFrame(performance.class_table(predictions, classes))
    if job.positive is not None:
        tables["lift"] = pd.DataFrame(performance.lift_table(predictions, job.positive))
        tables["cutoffs"] = pd.DataFrame(cutoff_table(standing))
    if standing.model and standing.model.is_readable:
        tables["rules"] = rules_table(standing.model, samples)
    return tables
