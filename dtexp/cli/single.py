"""One run, from its job to its screen."""

import re
from collections.abc import Callable
from pathlib import Path

from dtexp.cli.bars import showing_progress
from dtexp.cli.screen import section, wrapped
from dtexp.errors import DtexpError, printable
from dtexp.experiment.job import Job
from dtexp.files import clear_drafts
from dtexp.language import tr
from dtexp.passwords import redact
from dtexp.report import summary
from dtexp.report.decision import decision_lines
from dtexp.settings.run import Tracking


def ui_command(tracking: Tracking, *words: str) -> str:
    """With the settings that lead to that store."""
    given = vars(tracking) | {"uri": tracking.uri and redact(tracking.uri), "sweep": None}
    own = (
        f"tracking.{key}={value}" for key, value in given.items() if value != getattr(Tracking, key)
    )
    quoted = (word if re.fullmatch(r"[\w.=/:-]+", word) else f'"{word}"' for word in own)
    return printable(" ".join(["dtexp ui", *words, *quoted]))


def run_and_show(job: Job, before_fitting: Callable[[], None] = lambda: None) -> dict[str, float]:
    # Imported only now, so that a mistake in the data is told without waiting for MLflow.
    from dtexp.tracking.logged import run_logged
    from dtexp.tracking.reading import find_finished
    from dtexp.tracking.store import open_store
    from dtexp.tracking.ui import report_place
    from dtexp.tracking.writing import close_abandoned, note_resumed

    store = open_store(job.config.tracking)
    close_abandoned(store)
    clear_drafts(Path.cwd())
    if job.config.run.resume and (earlier := find_finished(store, job.identity)):
        note_resumed(store, earlier.info.run_id)
        section(
            tr("Run"),
            [
                tr(
                    "{run} has finished this job before, in {place}",
                    run=earlier.info.run_id,
                    place=store.place,
                )
            ],
        )
        section(tr("Report"), [printable(report_place(store, earlier.info.run_id))])
        return earlier.data.metrics
    with showing_progress():
        before_fitting()
        result = run_logged(job, store)
    section(tr("Data"), summary.data_lines(result))
    section(tr("Model"), summary.model_lines(result))
    section(tr("Scores"), summary.score_lines(result))
    section(tr("Cut-off"), decision_lines(result))
    section(tr("Notes"), wrapped(result.notices), "bold yellow")
    if result.why_unlogged:
        raise DtexpError(result.why_unlogged)
    section(tr("Report"), [printable(report_place(store, result.run_id or ""))])
    section(
        tr("Run"),
        [
            *wrapped(
                [
                    tr(
                        "{name}, id {run}, in {place}",
                        name=job.name,
                        run=result.run_id,
                        place=store.place,
                    )
                ]
            ),
            tr("`{command}` opens it in MLflow.", command=ui_command(job.config.tracking)),
        ],
    )
    return result.metrics
