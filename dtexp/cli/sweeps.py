"""A sweep, from its parent run and its progress bar to its verdict."""

import gc
import math
import tempfile
from collections import defaultdict
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import Any, Self

from omegaconf import DictConfig, OmegaConf

from dtexp.analysis.comparison import compare, leading
from dtexp.analysis.pairing import as_given, differing_keys, label
from dtexp.cli.bars import showing_progress
from dtexp.cli.screen import section, wrapped
from dtexp.cli.single import ui_command
from dtexp.cli.workers import ALLOWANCE, label_of
from dtexp.config import launching
from dtexp.config.composing import from_hydra, optional_keys
from dtexp.config.parsing import parse_tracking
from dtexp.errors import DtexpError, TrackingError, abridge, printable
from dtexp.experiment.job import Job, prepare_job
from dtexp.language import phrase, tr
from dtexp.passwords import redact
from dtexp.progress import task
from dtexp.report.formats import Exhibit
from dtexp.report.leaderboard import exhibit_of
from dtexp.report.pages.sweep import write_sweep_report
from dtexp.settings.run import Tracking
from dtexp.tracking import writing
from dtexp.tracking.kept import kept_results, log_kept_results
from dtexp.tracking.place import unlogged_folder
from dtexp.tracking.record import SWEEP_TAG
from dtexp.tracking.store import Store, open_store
from dtexp.tracking.sweep_job import run_sweep_job
from dtexp.tracking.sweeps import JOBS_TAG, SWEPT_TAG, Outcome, entries_of, finished_text, parent_of
from dtexp.tracking.ui import is_server, link_to, report_link, report_place
from dtexp.tracking.views import sweep_page

MOST_ROWS = 25
_ENDINGS = {
    "reused": phrase("{count} reused"),
    "skipped": phrase("{count} skipped"),
    "failed": phrase("{count} failed"),
}


def run_one_of_many(composed: DictConfig, about: Any) -> float:
    def prepare() -> Job:
        config = from_hydra(composed, about, optional_keys(about.overrides.task))
        job = prepare_job(launching.with_thread_budget(config, about), is_compared=True)
        ALLOWANCE.note(job)
        return job

    tracking = parse_tracking(OmegaConf.to_container(composed.tracking, resolve=True))
    score = run_sweep_job(
        prepare, tracking, int(about.job.num), label_of(about.overrides.task)
    ).score
    if math.isnan(score):  # an optimiser needs a number, and this one never wins
        return -math.inf if launching.is_maximising(about) else math.inf
    return score


class Sweep:
    """Opens the parent run on entry. On exit, however the jobs ended, closes it and reports."""

    def __init__(self, tracking: Tracking, name: str, n_jobs: int | None, swept: list[str]) -> None:
        self.tracking, self.name, self.n_jobs, self.swept = tracking, name, n_jobs, swept
        self.exit_code, self._has_reported = 0, False
        self._stack, self._next_count = ExitStack(), 0.0

    @classmethod
    def of(cls, config: DictConfig) -> Self:
        tracking = parse_tracking(OmegaConf.to_container(config.tracking, resolve=True))
        launching.prepare_launcher(config, tracking)
        config.tracking.uri = tracking.uri and redact(tracking.uri)  # Hydra saves this config
        swept, study = launching.swept_keys(config), config.hydra.runtime.choices.get("experiment")
        name = study or f"sweep-{'-'.join(swept) or 'one'}"
        return cls(tracking, name, launching.count_jobs(config), swept)

    def __enter__(self) -> Self:
        store, sweep = open_store(self.tracking), self.tracking.sweep or ""
        with suppress(TrackingError):
            self._log_kept(store)
        writing.close_abandoned(store)
        size = {JOBS_TAG: str(self.n_jobs)} if self.n_jobs else {}
        writing.start_run(
            store, self.name, {SWEEP_TAG: sweep, SWEPT_TAG: " ".join(self.swept)} | size
        )
        self.parent = parent_of(store, sweep)
        gc.freeze()  # the imports are done, so from here each job's garbage is worth collecting
        gc.set_threshold(50_000)
        self._jobs = self._stack.enter_context(task(phrase("Sweep"), self.n_jobs))
        self._stack.enter_context(showing_progress(poll=self._count_ended))
        return self

    def _log_kept(self, store: Store, parent_id: str | None = None) -> None:
        here = self.tracking.uri, self.tracking.experiment
        log_kept_results(store, kept_results(self.tracking).get(here, {}), parent_id)

    def _count_ended(self) -> None:
        jobs = self._jobs
        if jobs.seconds >= self._next_count:
            self._next_count = jobs.seconds + 0.4 + jobs.done / 200  # a long history is read less
            with suppress(TrackingError):
                jobs.advance(self.parent.count_ended() - jobs.done)

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self._stack.close()
        store, status = self.parent.store, "KILLED" if kind is KeyboardInterrupt else "FAILED"
        try:
            self._log_kept(store, self.parent.run_id)
            writing.close_abandoned(store, self.parent.run_id)
            if kind is None:
                self.exit_code, self._has_reported = self._report(), True
                status = "FAILED" if self.exit_code else "FINISHED"
        except (TrackingError, OSError) as problem:
            folder = unlogged_folder(self.tracking)
            n_kept = len(list(folder.glob("*")))
            steps = "`dtexp sync` and then " * bool(n_kept)
            raise DtexpError(
                f"{str(problem).splitlines()[0]}\nResults kept in {folder}: {n_kept}. "
                f"Once that is put right, run {steps}`dtexp compare`."
            ) from None
        finally:
            with suppress(TrackingError):
                writing.end_run(store, self.parent.run_id, status)
            with suppress(TrackingError):
                self._tell_if_cut_short()

    def _tell_if_cut_short(self) -> None:
        runs = self.parent.finished_runs()
        n_ended = len(runs) + sum(each.kind != "reused" for each in self.parent.outcomes())
        if self._has_reported and n_ended >= (self.n_jobs or 0):
            return
        params = [as_given(run.data.params) for run in runs]
        keys = list(dict.fromkeys([*self.swept, *differing_keys(params)])) or ["algo", "prune"]
        jobs = abridge((f"[{label(own, keys)}]" for own in params), MOST_ROWS)
        lines = [f"{finished_text(len(runs), self.n_jobs)}{': ' * bool(jobs)}{jobs}"]
        section(
            tr("Stopped"), wrapped([*lines, tr("The same command with resume=true runs the rest.")])
        )

    def _report(self) -> int:
        store, outcomes = self.parent.store, self.parent.outcomes()
        entries = entries_of(store, self.parent.finished_runs())
        boards = compare(entries) if entries else []
        lapses = {
            tr("Skipped"): _outcome_lines(outcomes, "skipped"),
            tr("Failed"): _outcome_lines(outcomes, "failed"),
        }
        if boards:
            on = abridge(dict.fromkeys(each.data_name for each in entries), 3)
            self.name = self.name if self.name.endswith(f" on {on}") else f"{self.name} on {on}"
            writing.rename(store, self.parent.run_id, self.name)
            with tempfile.TemporaryDirectory() as folder:
                about = self.name, self.parent.run_id, partial(report_link, store)
                write_sweep_report(*about, boards, lapses, Path(folder))
                writing.upload(store, self.parent.run_id, Path(folder))
        for board in leading(boards):
            show(exhibit_of(board), MOST_ROWS)
        for heading, lines in lapses.items():
            section(heading, lines, "bold yellow")
        kinds = [outcome.kind for outcome in outcomes]
        counts = [
            tr(words, count=kinds.count(kind)) for kind, words in _ENDINGS.items() if kind in kinds
        ]
        finished = ", ".join(
            [tr("{count} finished", count=len(entries) - kinds.count("reused")), *counts]
        )
        link = link_to(store, sweep_page(store, self.parent.run_id, boards))
        how = tr(
            ", once `{command}` runs", command=ui_command(self.tracking, self.parent.run_id[:8])
        ) * (not is_server(store))
        if boards:
            section(tr("Report"), [printable(report_place(store, self.parent.run_id))])
        section(
            tr("Sweep"),
            [
                tr(
                    "{finished}; id {run}, in {place}",
                    finished=finished,
                    run=self.parent.run_id,
                    place=store.place,
                ),
                tr("Its leaderboard in MLflow{how}:", how=how),
                link,
            ],
        )
        is_short = len(entries) + kinds.count("skipped") < (self.n_jobs or 1)
        return int("failed" in kinds or not entries or is_short)


def show(exhibit: Exhibit, most_rows: int | None = None) -> None:
    section(tr("Data"), [printable(exhibit.title)])
    section(tr("Scores"), exhibit.as_text(most_rows))
    section(tr("Verdict"), wrapped(exhibit.notes))


def _outcome_lines(outcomes: list[Outcome], kind: str) -> list[str]:
    jobs_by_reason = defaultdict(list)
    for outcome in (each for each in outcomes if each.kind == kind):
        jobs_by_reason[outcome.detail].append(f"[{outcome.job}]")
    lines = []
    for reason, jobs in jobs_by_reason.items():
        lines += [
            printable(abridge(jobs, 3)),
            *(f"  {printable(line)}" for line in reason.split("\n")),
        ]
    return lines
