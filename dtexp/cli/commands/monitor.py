"""`dtexp monitor`: whether a file's rows are still like those that a model learned from."""

from argparse import ArgumentParser
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dtexp.cli import stored_runs
from dtexp.cli.screen import notice, section, wrapped
from dtexp.errors import DtexpError, printable
from dtexp.files import ENDINGS
from dtexp.language import tr
from dtexp.wording import plural

if TYPE_CHECKING:
    from dtexp.analysis.monitoring import Monitoring
    from dtexp.analysis.tallies import Batch, Parts
    from dtexp.model import Model
    from dtexp.tracking.stored import StoredRun

ALERT = 3  # the exit code
FEW_PARTS = 12


def declare(parser: ArgumentParser) -> None:
    stored_runs.declare_run(parser)
    parser.add_argument("file", metavar="FILE", help=stored_runs.FILE_HELP)
    parser.add_argument(
        "--by", metavar="COLUMN", help="check each of its values too; for dates, each month"
    )
    parser.add_argument(
        "--target", metavar="COLUMN", help="the outcomes; default: the run's target, if FILE has it"
    )
    parser.add_argument(
        "--reference", metavar="FILE", help="compare with these rows, not the training rows"
    )
    parser.add_argument(
        "-o", "--output", metavar="OUT", help="a .csv for all the checks, or a .html page"
    )
    stored_runs.declare_leaves(parser)


def perform(options: Any) -> int:
    from dtexp.analysis.monitoring import monitor
    from dtexp.cli.bars import showing_progress
    from dtexp.export.spreadsheet import write_csv
    from dtexp.report.monitoring import MonitoringText
    from dtexp.report.pages.monitor import monitor_page

    stored = stored_runs.stored_run(options)
    model = stored_runs.chosen_model(stored, options)
    with showing_progress():
        reference = (
            None
            if options.reference is None
            else _read(stored, model, options, options.reference)[0]
        )
        batch, parts = _read(stored, model, options, options.file, options.by, is_new=True)
        found = monitor(model, batch, parts, reference)
    text, about = MonitoringText(model, found), _about(found, options)
    # A page is for sending on, so it names files without their folders.
    named = _about(found, options, lambda path: Path(path).name)
    page = monitor_page(model, found, Path(options.file).name, [named, stored.title])
    if is_page := Path(options.output or "").suffix.lower() in ENDINGS["HTML"].split():
        with stored_runs.output(stored, options, "HTML") as file:
            file.write(page.encode())
    elif options.output:
        with stored_runs.output(stored, options, "CSV") as file:
            write_csv(found.checks, file)
    section(tr("File"), wrapped([about]))
    section(tr("Alerts"), wrapped(text.alert_lines()), "bold red")
    for exhibit in text.exhibits():
        section(exhibit.title, [*exhibit.as_text(), *exhibit.notes])
    section(tr("Notes"), wrapped(found.notices), "bold yellow")
    logged, place = _log(stored, found, text.alerts, page, options)
    section(tr("Verdict"), wrapped([text.verdict(), *logged]))
    section(
        tr("Report"),
        [
            printable(
                options.output if is_page else place or tr("-o FILE.html writes this as a page.")
            )
        ],
    )
    return ALERT if text.alerts else 0


def _read(
    stored: "StoredRun",
    model: "Model",
    options: Any,
    path: str,
    by: str | None = None,
    is_new: bool = False,
) -> "tuple[Batch, Parts | None]":
    import numpy as np

    from dtexp.analysis.tallies import Batch, Parts
    from dtexp.cells.names import find, match
    from dtexp.data import batches
    from dtexp.model.profile import Cases, Profile

    sheet, table = stored_runs.read_file(stored, model, options, path)
    profile, reading = model.profile or Profile(()), stored.reading(options.reading)
    target = match(options.target or profile.target or stored.target_name, sheet.columns)
    if options.target and is_new:
        target = find(options.target, sheet.columns, "--target")
    targets = np.broadcast_to(np.nan, len(table))
    if target:
        column = batches.target_column(model, target, profile.target_notation)
        targets = batches.encode_targets(column, batches.read_known(sheet, column, reading), True)
    cases = Cases(np.broadcast_to(1.0, len(table)))
    if profile.weight and (weight := match(profile.weight, sheet.columns)):
        cases = Cases(batches.read_weights(sheet, weight, reading), profile.are_counts)
    elif profile.weight:
        notice(
            tr(
                "Training was weighted by '{weight}', which {file} lacks, so its rows count alike.",
                weight=profile.weight,
                file=sheet.source,
            )
        )
    parts = None
    if by is not None:
        name = find(by, sheet.columns, "--by")
        own = match(name, table.columns)
        cells = table[own] if own else batches.read_any(sheet, name, reading)
        parts = Parts.by(model, cells)
        if cells.dtype.kind in "iuf" and len(parts.names) > FEW_PARTS:
            notice(
                tr("'{name}' holds numbers, not dates, so each of its values is a part.", name=name)
            )
    return Batch(table, cases, targets), parts


def _about(found: "Monitoring", options: Any, named: Callable[[str], str] = str) -> str:
    n_rows, n_outcomes = found.parts.iloc[0]
    against = named(options.reference) if options.reference else tr("the training rows")
    outcomes = (
        tr("{count:,} with an outcome", count=n_outcomes)
        if n_outcomes
        else tr("no outcomes (--target names them)")
    )
    return tr(
        "{file}: {rows}, {outcomes}; against {against}",
        file=named(options.file),
        rows=plural(n_rows, "row"),
        outcomes=outcomes,
        against=against,
    )


def _log(
    stored: "StoredRun", found: "Monitoring", alerts: list[str], page: str, options: Any
) -> tuple[list[str], str | None]:
    """Words, and where the page is. A store that is away must not hide the verdict."""
    if stored.run is None:
        return [], None
    from dtexp.passwords import redact
    from dtexp.tracking.monitored import log_monitoring

    keys = "file", "by", "target", "reference", "leaves"
    params = {
        f"monitor.{key}": str(own) for key in keys if (own := getattr(options, key)) is not None
    }
    try:
        own_id, place = log_monitoring(
            options.tracking, stored.run.info.run_id, found, alerts, page, params
        )
    except DtexpError as problem:
        return [
            tr(
                "It is not logged; -o keeps the checks. {reason}",
                reason=redact(str(problem)).splitlines()[0],
            )
        ], None
    return [
        tr("Logged as {run}, under the model's run, with monitor.csv and bins.csv.", run=own_id[:8])
    ], place
