"""The files of a run."""

from pathlib import Path

import yaml

from dtexp.analysis import performance
from dtexp.analysis.cutoffs import cutoff_table
from dtexp.experiment.result import Result
from dtexp.export.rules import left_out_notice
from dtexp.export.spreadsheet import write_table
from dtexp.model.figures import pruning_sequence
from dtexp.report.picture import draw_tree
from dtexp.report.run_page import run_report
from dtexp.report.summary import column_table
from dtexp.report.text import tree_lines
from dtexp.settings.versions import FORMAT_VERSION
from dtexp.tracking.model import write_mlflow_model

MOST_TEXT_NODES = 20_000
# Excel needs no byte-order mark for these.
_NUMBERS_ONLY = ("folds", "pruning", "lift", "cutoffs", "blocks")


def write_artifacts(result: Result, folder: Path) -> None:
    job, model, classes = result.job, result.model, result.job.data.classes
    about = {
        "format_version": FORMAT_VERSION,
        "data_digest": job.data.digest,
        "sources": job.sources,
    }
    plain = job.config.as_plain() | about
    texts = {"config.yaml": yaml.safe_dump(plain, allow_unicode=True, sort_keys=False)}
    tables = {"folds": result.folds, "columns": column_table(job.data)}
    optional = {
        "blocks": result.blocks,
        "tuning": result.tuning,
        "predictions": result.saved_predictions,
    }
    tables |= {name: table for name, table in optional.items() if table is not None}
    if classes:
        tables["confusion"] = performance.confusion_table(result.predictions, classes)
        tables["classes"] = performance.class_table(result.predictions, classes)
    if job.positive is not None:
        tables["lift"] = performance.lift_table(result.predictions, job.positive)
        tables["cutoffs"] = cutoff_table(result)
    if model:
        model.save(folder / "model.json")
        write_mlflow_model(model, folder / "model.json", folder / "model")
        tables["importances"] = performance.importances(job, model, result.permutation_importances)
    if model and model.is_one_tree:
        texts["tree.txt"] = "".join(f"{line}\n" for line in tree_lines(model, MOST_TEXT_NODES))
        texts["tree.svg"] = draw_tree(model, job.name)
        tables["pruning"] = pruning_sequence(model)
    if model and model.is_readable:
        tables["rules"] = performance.rules(job, model)
        result.notices += left_out_notice(model, len(tables["rules"]))
    texts["report.html"] = run_report(result, tables)
    for name, text in texts.items():
        (folder / name).write_text(text, encoding="utf-8")
    for name, table in tables.items():
        write_table(folder / f"{name}.csv", table, mark=name not in _NUMBERS_ONLY)
