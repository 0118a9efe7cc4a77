"""Putting a stored model to work: scoring a file, explaining one row, exporting."""

import io
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import pandas as pd
import pyarrow as pa

from dtexp.cli.screen import notice
from dtexp.data.matching import read_features
from dtexp.data.sheet import Sheet
from dtexp.errors import DtexpError
from dtexp.estimators.trees import TreeEstimator
from dtexp.experiment.notices import unseen_notice
from dtexp.experiment.stored import StoredRun
from dtexp.export.scoring import answers
from dtexp.export.spreadsheet import as_arrow, write_csv
from dtexp.files import written_whole

ROWS_AT_A_TIME = 20_000


@contextmanager
def _output(path: str | None, inputs: list[Path]) -> Iterator[BinaryIO]:
    if path is None:
        yield sys.stdout.buffer
        return
    target = Path(path).expanduser()
    if target.exists() and any(each.exists() and target.samefile(each) for each in inputs):
        raise DtexpError(f"-o {path} would overwrite an input. Choose another name.")
    with written_whole(target) as file:
        yield file


def _read(stored: StoredRun, model: Any, options: Any) -> tuple[Sheet, pd.DataFrame]:
    sheet, features = read_features(
        options.file, stored.reading(options.reading), model.schema_.features
    )
    for line in sheet.notices:
        notice(line)
    return sheet, features


def predict(stored: StoredRun, options: Any) -> None:
    if Path(options.output or "").suffix.lower() in (".xlsx", ".xls", ".parquet", ".gz"):
        raise DtexpError(f"-o {options.output}: the output is a CSV file, so name it .csv.")
    model, unseen = stored.model(), Counter[str]()
    inputs = [Path(options.file).expanduser(), stored.file("model.json")]
    with _output(options.output, inputs) as file:
        sheet, features = _read(stored, model, options)
        for start in range(0, len(features), ROWS_AT_A_TIME):
            part = features.iloc[start : start + ROWS_AT_A_TIME]
            unseen.update(model.count_unseen(part))
            scored = as_arrow(answers(model, part))
            names = [
                f"input_{name}" if name in scored.column_names else name for name in sheet.columns
            ]
            given = [cells.slice(start, len(part)) for cells in sheet.columns.values()]
            table = pa.table([*given, *scored.columns], [*names, *scored.column_names])
            write_csv(table, file, mark=start == 0 and not file.isatty(), header=start == 0)
    if unseen:
        notice(unseen_notice(unseen, "Rows"))
    if options.output:
        notice(f"Scored {len(features):,} rows into {options.output}.")


def explain_row(stored: StoredRun, options: Any) -> None:
    from dtexp.report.row_path import row_path

    if options.file is None or options.row is None:
        raise DtexpError("To explain one row, give both a FILE and --row N.")
    model = _single_tree(stored.model(), "A row's path")
    sheet, features = _read(stored, model, options)
    if not 1 <= options.row <= len(features):
        raise DtexpError(
            f"--row {options.row}: {sheet.source} has rows 1 to "
            f"{len(features):,}, below its header."
        )
    print(*row_path(model, features.iloc[[options.row - 1]]), sep="\n")


def export(stored: StoredRun, options: Any) -> None:
    model = stored.model()
    if options.format == "json":
        content = stored.file("model.json").read_bytes()
    elif options.format == "rules":
        content = _rules(stored, _single_tree(model, "--format rules"))
    else:
        content = _program(model, options).encode()
    with _output(options.output, [stored.file("model.json")]) as file:
        file.write(content)


def _program(model: Any, options: Any) -> str:
    from dtexp.export.python import to_python
    from dtexp.export.sql import to_sql
    from dtexp.report.dot import to_dot

    if options.format == "python":
        return to_python(model)
    tree = _single_tree(model, f"--format {options.format}").tree_
    return (
        to_dot(tree, model.costs_)
        if options.format == "dot"
        else to_sql(tree, model.costs_, options.table, options.dialect)
    )


def _rules(stored: StoredRun, model: TreeEstimator) -> bytes:
    """The run's own, which has counted real rows; for a bare model, the rules alone."""
    from dtexp.export.rules import rules_table

    if stored.plain_config() is not None and stored.file("rules.csv").exists():
        return stored.file("rules.csv").read_bytes()
    buffer = io.BytesIO()
    write_csv(rules_table(model.tree_, model.costs_, None, {}), buffer)
    return buffer.getvalue()


def _single_tree(model: Any, what: str) -> TreeEstimator:
    if not isinstance(model, TreeEstimator):
        raise DtexpError(
            f"{what} needs a single tree, and this is a {type(model).__name__}. It "
            "exports as python or json."
        )
    return model
