"""`dtexp export`: a run's model in another form."""

import io
from argparse import ArgumentParser
from typing import Any

from dtexp.cli import stored_runs
from dtexp.cli.screen import notice
from dtexp.errors import DtexpError

# By format, its key in `files.ENDINGS`.
CONTENTS = {
    "sql": "SQL",
    "pmml": "PMML",
    "python": "Python",
    "rules": "CSV",
    "dot": "dot",
    "json": "JSON",
}
DIALECT_HELP = "sqlite, duckdb, postgres, mysql, mariadb, spark or tsql; default: SQLite and DuckDB"


def declare(parser: ArgumentParser) -> None:
    stored_runs.declare_run(parser)
    parser.add_argument("--format", required=True, choices=CONTENTS)
    parser.add_argument(
        "--table", default="data", help="the table that the SQL reads; default: data"
    )
    parser.add_argument("--dialect", help=DIALECT_HELP)
    parser.add_argument("-o", "--output", metavar="OUT", help="default: standard output")
    stored_runs.declare_leaves(parser)
    stored_runs.declare_data(parser)


def perform(options: Any) -> None:
    from dtexp.model.stored import as_json

    stored = stored_runs.stored_run(options)
    model = stored_runs.chosen_model(stored, options)
    if options.format == "rules":
        model.require_readable("--format rules")
    elif options.format == "dot":
        model.require_one_tree("--format dot")
    with stored_runs.output(stored, options, CONTENTS[options.format]) as file:
        if options.format == "json":
            file.write(as_json(model))
        elif options.format == "rules":
            file.write(_rules(stored, model, options))
        else:
            file.write(_program(model, stored.title, options).encode())


def _program(model: Any, title: str, options: Any) -> str:
    from dtexp.export import contract, dot, pmml, python, sql

    if options.format == "dot":
        return dot.to_dot(model)
    if options.format == "python":
        program, advise = python.to_python(model, title), python.conversion_for_python
    elif options.format == "pmml":
        program, advise = pmml.to_pmml(model, title), contract.conversion
    else:
        program = sql.to_sql(model, options.table, options.dialect, title)
        advise = contract.conversion
    for column in contract.used_columns(model):
        if advice := advise(column):
            notice(f"Convert '{column.name}' first: {advice}.")
    return program


def _rules(stored: Any, model: Any, options: Any) -> bytes:
    """The run's own, which has counted real rows, unless another tree is wanted."""
    from dtexp.export.rules import left_out_notice
    from dtexp.export.spreadsheet import write_csv

    buffer, is_run = io.BytesIO(), stored.plain_config is not None
    if is_run and options.leaves is None and stored.file("rules.csv").exists():
        buffer.write(stored.file("rules.csv").read_bytes())
    else:
        write_csv(_counted_rules(stored if is_run else None, model, options), buffer)
    for line in left_out_notice(model, buffer.getvalue().count(b"\n") - 1):
        notice(line)
    return buffer.getvalue()


def _counted_rules(stored: Any, model: Any, options: Any) -> Any:
    from dtexp.export.rules import rules_table

    if stored:
        from dtexp.analysis.performance import rules

        try:
            return rules(stored_runs.job_again(stored, options), model)
        except DtexpError as problem:
            notice(f"The rules have no counts, as those need the run's data. {problem}")
    return rules_table(model, {})
