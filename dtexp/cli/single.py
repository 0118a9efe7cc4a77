"""One run, from its job to its screen."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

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
from dtexp.tracking.logged import run_logged

if TYPE_CHECKING:
    from dtexp.tracking.logbook import Logbook


def ui_command(tracking: Tracking, *words: str) -> str:
    """With the settings that lead to that store."""
    given = vars(tracking) | {"uri": tracking.uri and redact(tracking.uri), "sweep": None}
    own = (
        f"tracking.{key}={value}" for key, value in given.items() if value != getattr(Tracking, key)
    )
    quoted = (word if re.fullmatch(r"[\w.=/:-]+", word) else f'"{word}"' for word in own)
    return printable(" ".join(["dtexp ui", *words, *quoted]))


def run_and_show(
    job: Job, logbook: "Logbook", before_fitting: Callable[[], None] = lambda: None
) -> dict[str, float]:
    place = logbook.open(job.config.tracking)
    clear_drafts(Path.cwd())
    if job.config.run.resume and (earlier := logbook.resume(job.identity)):
        run_id, metrics = earlier
        done = tr("{run} has finished this job before, in {place}", run=run_id, place=place)
        section(tr("Run"), [done])
        section(tr("Report"), [printable(logbook.report_place(run_id))])
        return metrics
    with showing_progress():
        before_fitting()
        result = run_logged(job, logbook)
    section(tr("Data"), summary.data_lines(result))
    section(tr("Model"), summary.model_lines(result))
    section(tr("Scores"), summary.score_lines(result))
    section(tr("Cut-off"), decision_lines(result))
    section(tr("Notes"), wrapped(result.notices), "bold yellow")
    if result.why_unlogged:
        raise DtexpError(result.why_unlogged)
    section(tr("Report"), [printable(logbook.report_place(result.run_id or ""))])
    logged = tr("{name}, id {run}, in {place}", name=job.name, run=result.run_id, place=place)
    how = tr("`{command}` opens it in MLflow.", command=ui_command(job.config.tracking))
    section(tr("Run"), [*wrapped([logged]), how])
    return result.metrics
