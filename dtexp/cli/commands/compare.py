"""`dtexp compare`: a leaderboard and a verdict, a matrix or curves, for runs that were logged."""

import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dtexp.cli.screen import notice, section, wrapped
from dtexp.errors import DtexpError
from dtexp.language import tr
from dtexp.settings.run import METRICS

if TYPE_CHECKING:
    import pandas as pd

    from dtexp.analysis.board import Runs
    from dtexp.report.formats import Exhibit


def declare(parser: ArgumentParser) -> None:
    parser.add_argument(
        "runs", nargs="*", metavar="RUN", help="runs or sweeps; default: the last sweep"
    )
    parser.add_argument("--filter", help="an MLflow filter, such as \"params.algo = 'c45'\"")
    parser.add_argument("--metric", choices=METRICS, help="default: the runs' own")
    parser.add_argument("--format", choices=("table", "csv", "markdown", "latex"), default="table")
    view = parser.add_mutually_exclusive_group()
    view.add_argument("--matrix", action="store_true", help="data sets × methods")
    view.add_argument("--x", metavar="KEY", help="score and size against that swept number")
    parser.add_argument(
        "--baseline", metavar="KEY=VALUE", help="of the matrix; default: the first method"
    )
    parser.add_argument(
        "-o",
        "--output",
        metavar="OUT",
        help="the .html for the charts of --x; default: curves.html among the runs",
    )


def perform(options: Any) -> None:
    from dtexp.analysis import studies
    from dtexp.analysis.comparison import compare
    from dtexp.report.leaderboard import as_one_table, exhibit_of
    from dtexp.report.studies import curves_exhibit, matrix_exhibit

    if options.output and not options.x:
        raise DtexpError("-o is for the charts of --x. A table goes to standard output.")
    entries, lapses = _entries(options)
    boards = compare(entries, options.metric)
    if options.x:
        points = studies.curves(boards, options.x)
        _plot(points, options)
        table, exhibits = points, [curves_exhibit(points, options.x)]
    elif options.matrix or options.baseline:
        matrix = studies.matrix(boards, entries, options.baseline)
        table, exhibits = matrix.cells, [matrix_exhibit(matrix)]
    else:
        table, exhibits = as_one_table(boards), list(map(exhibit_of, boards))
    exhibits[-1] = exhibits[-1]._replace(notes=[*lapses, *exhibits[-1].notes])
    _print(table, exhibits, options)


def _entries(options: Any) -> "tuple[Runs, list[str]]":
    """The finished runs, and what their sweeps lack."""
    from dtexp.tracking.reading import find_run, named
    from dtexp.tracking.record import SWEEP_TAG
    from dtexp.tracking.store import open_store
    from dtexp.tracking.sweeps import Parent, entries_of, last_sweep

    store, lapses = open_store(options.tracking, create=False), []
    runs = [find_run(store, reference) for reference in options.runs]
    runs += store.search(options.filter)[::-1] if options.filter else []
    runs = runs if options.runs or options.filter else [last_sweep(store)]
    if not (entries := entries_of(store, runs)):
        raise DtexpError("There is no finished run to compare.")
    for sweep in (run for run in runs if SWEEP_TAG in run.data.tags):
        notice(tr("Using the sweep {sweep}.", sweep=named(sweep)))
        if shortfall := Parent(store, sweep.info.run_id).shortfall():
            lapses.append(
                tr(
                    "The sweep {sweep} is incomplete: {shortfall}.",
                    sweep=named(sweep),
                    shortfall=shortfall,
                )
            )
    return entries, lapses


def _plot(points: "pd.DataFrame", options: Any) -> None:
    from dtexp.files import written_whole
    from dtexp.report.studies import curve_charts
    from dtexp.report.templates import render

    folder = Path(options.tracking.dir).expanduser()
    if not options.output:
        folder.mkdir(parents=True, exist_ok=True)
    path = Path(options.output or folder / "curves.html")
    page = render(
        "sweep.html",
        title=options.x,
        facts=[],
        sections=[],
        lapses={},
        curves=curve_charts(points, options.x),
    )
    with written_whole(path, "HTML") as file:
        file.write(page.encode())
    notice(tr("The charts are in {path}.", path=path))


def _print(table: "pd.DataFrame", exhibits: "list[Exhibit]", options: Any) -> None:
    from dtexp.cli.sweeps import show
    from dtexp.export.spreadsheet import write_csv

    if options.format == "csv":
        write_csv(table, sys.stdout.buffer, mark=False)
        for sentence in exhibits[-1].notes:
            notice(sentence)
        return
    for exhibit in exhibits:
        if options.format != "table":
            print(*getattr(exhibit, f"as_{options.format}")(), sep="\n")
        elif options.x or options.matrix or options.baseline:
            section(tr("Scores"), [exhibit.title, *exhibit.as_text(), *wrapped(exhibit.notes)])
        else:
            show(exhibit)
        print()
