"""`dtexp explain`: a worked solution, or how any model answers one row."""

from argparse import ArgumentParser
from typing import Any

from dtexp.cli import stored_runs
from dtexp.cli.screen import notice
from dtexp.errors import DtexpError
from dtexp.language import tr


def declare(parser: ArgumentParser) -> None:
    stored_runs.declare_run(parser)
    parser.add_argument("file", nargs="?", metavar="FILE", help=stored_runs.FILE_HELP)
    parser.add_argument(
        "--row", type=int, help="the row of FILE to follow; 1 is the first under the header"
    )
    parser.add_argument("--depth", type=int, help="go so many levels below the first node")
    parser.add_argument("--node", type=int, default=0, metavar="N", help="start at this node")
    parser.add_argument("--cuts", metavar="COLUMN", help="list every candidate cut of this column")
    parser.add_argument("--tree", type=int, metavar="N", help="of a forest; default: the first")
    parser.add_argument(
        "--round", type=int, metavar="N", help="of boosting; default: the first few"
    )
    parser.add_argument("--all", action="store_true", help="leave nothing out, however long")
    stored_runs.declare_leaves(parser)
    stored_runs.declare_data(parser)


def perform(options: Any) -> None:
    stored = stored_runs.stored_run(options)
    model = stored_runs.chosen_model(stored, options)
    if options.file is not None or options.row is not None:
        _explain_row(stored, model, options)
        return
    from dtexp.api import explain
    from dtexp.report.worked import Scope, checked

    parts: dict[str, Any] = {
        key: getattr(options, key) for key in ("node", "cuts", "tree", "round")
    }
    checked(Scope(depth=options.depth, **parts), model)  # before the data is read
    job = stored_runs.job_again(stored, options)
    features, target, extras = job.training_part(job.plan.final_rows)
    parts |= extras
    print(explain(model, features, target, options.depth, brief=not options.all, **parts))


def _explain_row(stored: Any, model: Any, options: Any) -> None:
    from dtexp.report.one_row import row_lines

    if options.file is None or options.row is None:
        raise DtexpError("To explain one row, give both a FILE and --row N.")
    sheet, features = stored_runs.read_file(stored, model, options)
    if not 1 <= options.row <= len(features):
        raise DtexpError(
            f"--row {options.row}: {sheet.source} has rows 1 to "
            f"{len(features):,}, below its header."
        )
    if sheet.notices:
        notice(
            tr(
                "Of the rows that are used, {row} is row {line}.",
                row=options.row,
                line=sheet.lines[options.row - 1],
            )
        )
    print(*row_lines(model, features.iloc[[options.row - 1]]), sep="\n")
