"""`dtexp export`: a run's model in another form."""

import sys
from argparse import ArgumentParser
from typing import Any

from dtexp.cli import stored_runs
from dtexp.cli.screen import notice
from dtexp.cli.stored_tables import rules_csv, workbook_of
from dtexp.errors import DtexpError
from dtexp.language import ENGLISH, speaking, tr

# By format, its key in `files.ENDINGS`.
CONTENTS = {
    "sql": "SQL",
    "pmml": "PMML",
    "python": "Python",
    "rules": "CSV",
    "dot": "dot",
    "json": "JSON",
    "xlsx": "a workbook",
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
    elif options.format == "xlsx" and options.output is None and sys.stdout.isatty():
        raise DtexpError("A workbook cannot be shown here. Name its file, as in -o model.xlsx.")
    with stored_runs.output(stored, options, CONTENTS[options.format]) as file:
        if options.format == "json":
            file.write(as_json(model))
        elif options.format == "rules":
            file.write(rules_csv(stored, model, options))
        elif options.format == "xlsx":
            file.write(workbook_of(stored, model, options))
        else:
            file.write(_program(model, stored, options).encode())


def _program(model: Any, stored: Any, options: Any) -> str:
    from dtexp.export import contract, dot, pmml, python, sql

    if options.format == "dot":
        return dot.to_dot(model)
    with speaking(ENGLISH):  # a program is the same, whoever exports it
        title, advise = stored.title, contract.conversion
        if options.format == "python":
            program, advise = python.to_python(model, title), python.conversion_for_python
        elif options.format == "pmml":
            program = pmml.to_pmml(model, title)
        else:
            program = sql.to_sql(model, options.table, options.dialect, title)
    for column in contract.used_columns(model):
        if advice := advise(column):
            notice(tr("Convert '{name}' first: {advice}.", name=column.name, advice=advice))
    return program
