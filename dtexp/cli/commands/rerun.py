"""`dtexp rerun`: a run or a whole sweep again, from what was logged, and whether it matched."""

from argparse import ArgumentParser
from typing import TYPE_CHECKING, Any

from dtexp.cli import stored_runs
from dtexp.cli.screen import notice, section, wrapped
from dtexp.language import tr
from dtexp.wording import plural

if TYPE_CHECKING:
    from dtexp.tracking.reading import Run

MOST_LINES = 10


def declare(parser: ArgumentParser) -> None:
    parser.add_argument(
        "run", metavar="RUN", help="a run's or a sweep's id, its start, `last`, or a model.json"
    )
    stored_runs.declare_data(parser)


def perform(options: Any) -> int:
    from dtexp.cli.single import run_and_show
    from dtexp.tracking.logbook import Logbook
    from dtexp.tracking.rerunning import mismatch, sweep_named

    if sweep := sweep_named(options.run, options.tracking):
        return _sweep_again(sweep, options)
    stored = stored_runs.stored_run(options)
    metrics = run_and_show(stored_runs.job_again(stored, options), Logbook())
    if stored.run:
        _tell([mismatch(stored.run, metrics)])
    return 0


def _sweep_again(earlier: "Run", options: Any) -> int:
    import uuid
    from dataclasses import replace
    from functools import partial

    from dtexp.cli.sweeps import Sweep
    from dtexp.errors import DtexpError
    from dtexp.tracking.reading import named
    from dtexp.tracking.rerunning import mismatch
    from dtexp.tracking.store import open_store
    from dtexp.tracking.stored import StoredRun
    from dtexp.tracking.sweep_job import run_sweep_job
    from dtexp.tracking.sweeps import Parent

    store, tracking = (
        open_store(options.tracking),
        replace(options.tracking, sweep=uuid.uuid4().hex),
    )
    parent = Parent(store, earlier.info.run_id)
    if not (runs := parent.finished_runs()):
        raise DtexpError(f"The sweep {named(earlier)} has no finished job.")
    notice(tr("Using the sweep {sweep}.", sweep=named(earlier)))
    if shortfall := parent.shortfall():
        notice(tr("Only its finished jobs are repeated: {shortfall}.", shortfall=shortfall))
    stored = [StoredRun.of(store, run, tracking) for run in runs]
    stored_runs.job_again(stored[0], options)  # so that changed data is told before any run starts
    with Sweep(tracking, f"rerun of {earlier.info.run_name}", len(runs), parent.swept) as sweep:
        found = [
            run_sweep_job(
                partial(stored_runs.job_again, own, options), tracking, at, run.info.run_name
            )
            for at, (run, own) in enumerate(zip(runs, stored, strict=True))
        ]
    _tell([mismatch(run, ran.metrics) for run, ran in zip(runs, found, strict=True)])
    return sweep.exit_code


def _tell(mismatches: list[str | None]) -> None:
    lines, runs = list(filter(None, mismatches)), plural(len(mismatches), "run")
    if lines:
        section(
            tr("Differs"),
            wrapped([tr("{count} of {runs}.", count=len(lines), runs=runs), *lines[:MOST_LINES]]),
            "bold yellow",
        )
    else:
        section(tr("Matched"), [tr("Every score and size is as before, in {runs}.", runs=runs)])
