"""`dtexp predict`: a file's rows with a model's answers."""

from argparse import ArgumentParser
from collections import Counter
from pathlib import Path
from typing import Any

from dtexp.cli import stored_runs
from dtexp.cli.screen import notice
from dtexp.errors import abridge
from dtexp.language import phrase, tr
from dtexp.progress import slices
from dtexp.wording import percent


def declare(parser: ArgumentParser) -> None:
    stored_runs.declare_run(parser)
    parser.add_argument("file", metavar="FILE", help=stored_runs.FILE_HELP)
    parser.add_argument(
        "-o", "--output", metavar="OUT", help="a .csv, .xlsx or .parquet; default: standard output"
    )
    parser.add_argument(
        "--reasons",
        type=int,
        metavar="N",
        help="add each row's N most adverse columns, with their cells",
    )
    stored_runs.declare_leaves(parser)


def perform(options: Any) -> None:
    from dtexp.cli.bars import showing_progress
    from dtexp.export.reasons import Reasons
    from dtexp.export.spreadsheet import as_arrow
    from dtexp.export.tables import writer_for
    from dtexp.model.figures import scoring_notices
    from dtexp.model.profiling import count_outside

    stored = stored_runs.stored_run(options)
    model = stored_runs.chosen_model(stored, options)
    reasons = None if options.reasons is None else Reasons(model, options.reasons)
    size = min(model.rows_at_a_time, reasons.rows_at_a_time) if reasons else model.rows_at_a_time
    writing = writer_for(Path(options.output or ""))
    unseen, new_gaps, positive, n_flagged = (
        Counter[str](),
        Counter[str](),
        model.decision.positive,
        0,
    )
    with (
        stored_runs.output(stored, options, writing.content) as file,
        showing_progress(is_shown=not file.isatty()),
    ):
        sheet, features = stored_runs.read_file(stored, model, options)
        with writing(file, sheet) as writer:
            for rows in slices(phrase("Scoring"), len(features), size):
                start, part = rows.start, features.iloc[rows]
                unseen.update(model.schema.count_unseen(part))
                new_gaps.update(model.schema.count_new_gaps(part))
                values = model.schema.encode(part)
                answers = model.answers_for(values, -1)
                if positive is not None:
                    n_flagged += (
                        answers["prediction"] == (model.schema.classes or ())[positive]
                    ).sum()
                table = as_arrow(answers)
                writer.add(
                    start, reasons.added_to(table, values, part, sheet, start) if reasons else table
                )
    notices = scoring_notices(model, unseen, new_gaps, tr("Rows")) + writer.notices()
    if outside := count_outside(model, features):
        counts = abridge(f"'{name}' ({count:,})" for name, count in outside.items())
        notices.append(
            tr(
                "Rows outside training's range, as with a new code or unit: {counts}.",
                counts=counts,
            )
        )
    for line in notices + ([reasons.notice] if reasons else []):
        notice(line)
    if options.output:
        flagged = ""
        if positive is not None:
            label = (model.schema.classes or ())[positive]
            flagged = tr(
                " Predicted {label}: {count:,}, or {share}.",
                label=label,
                count=n_flagged,
                share=percent(n_flagged / len(features)),
            )
        notice(
            tr(
                "Scored {count:,} rows into {file}.{flagged}",
                count=len(features),
                file=options.output,
                flagged=flagged,
            )
        )
