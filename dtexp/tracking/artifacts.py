"""The files of a run."""

from pathlib import Path

import yaml

from dtexp.analysis.performance import samples
from dtexp.analysis.tables import run_tables
from dtexp.errors import printable
from dtexp.experiment.result import Result
from dtexp.export.rules import left_out_notice
from dtexp.export.spreadsheet import write_table
from dtexp.language import language
from dtexp.report.pages.run import run_report
from dtexp.report.picture import draw_tree
from dtexp.report.summary import column_table
from dtexp.report.text import tree_lines
from dtexp.settings.versions import FORMAT_VERSION

MOST_TEXT_NODES = 20_000
# Excel needs no byte-order mark for these.
_NUMBERS_ONLY = ("folds", "pruning", "lift", "cutoffs", "blocks", "scores")


def write_artifacts(result: Result, folder: Path, run_id: str | None) -> None:
    job, model = result.job, result.model
    about = {
        "format_version": FORMAT_VERSION,
        "data_digest": job.data.digest,
        "sources": job.sources,
        "lang": language(),
    }
    plain = job.config.as_plain() | about
    texts = {"config.yaml": yaml.safe_dump(plain, allow_unicode=True, sort_keys=False)}
    rows = samples(job, model) if model and model.is_readable else {}
    tables = run_tables(result, rows) | {"columns": column_table(job.data)}
    if model:
        model.save(folder / "model.json")
    if model and model.is_one_tree:
        texts["tree.txt"] = "".join(f"{line}\n" for line in tree_lines(model, MOST_TEXT_NODES))
        texts["tree.svg"] = draw_tree(model, job.name)
        result.notices += left_out_notice(model, len(tables["rules"]))
    if result.notices:
        texts["notes.txt"] = "".join(f"{printable(line)}\n" for line in result.notices)
    texts["report.html"] = run_report(result, tables, rows, run_id, texts.get("tree.svg"))
    for name, text in texts.items():
        (folder / name).write_text(text, encoding="utf-8")
    for name, table in tables.items():
        write_table(folder / f"{name}.csv", table, mark=name not in _NUMBERS_ONLY)
