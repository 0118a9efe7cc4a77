"""The files of a run."""

from pathlib import Path

import pandas as pd
import yaml

from dtexp.estimators.base import Estimator
from dtexp.estimators.forest import Forest
from dtexp.estimators.trees import TreeEstimator
from dtexp.experiment.result import Result
from dtexp.export.spreadsheet import write_csv
from dtexp.report.picture import draw_tree
from dtexp.report.text import tree_lines

MOST_TEXT_NODES = 20_000


def write_artifacts(result: Result, folder: Path) -> None:
    job, model = result.job, result.model
    plain = job.config.as_plain() | {"data_digest": job.data.digest}
    _write_text(folder / "config.yaml", yaml.safe_dump(plain, allow_unicode=True, sort_keys=False))
    write_table(folder / "folds.csv", result.folds)
    if isinstance(model, Estimator):
        model.save(folder / "model.json")
        write_table(folder / "importances.csv", importances(result), mark=True)
    if isinstance(model, TreeEstimator):
        lines = tree_lines(model.tree_, MOST_TEXT_NODES, model.costs_)
        _write_text(folder / "tree.txt", "".join(f"{line}\n" for line in lines))
        _write_text(folder / "tree.svg", draw_tree(model.tree_, job.name, model.costs_))
        write_table(folder / "pruning.csv", model.pruning_sequence_)


def importances(result: Result) -> pd.DataFrame:
    job, model = result.job, result.model
    table = pd.DataFrame({"feature": model.schema_.names, "impurity": model.feature_importances_})
    if isinstance(model, Forest) and model.bootstrap:
        features, target, extras = job.training_part(job.plan.final_rows)
        table["permutation"] = model.permutation_importances(
            features, target, extras.get("sample_weight")
        )
    return table.sort_values("impurity", ascending=False, kind="stable")


def write_table(path: Path, table: pd.DataFrame, mark: bool = False) -> None:
    with path.open("wb") as file:
        write_csv(table, file, mark)


def _write_text(path: Path, text: str) -> None:
    path.write_text(text, encoding="utf-8")
