"""One run, from its job to its screen."""

from dtexp.cli.screen import progress, section, wrapped
from dtexp.errors import DtexpError
from dtexp.experiment import summary
from dtexp.experiment.job import Job


def run_and_show(job: Job) -> float:
    # Imported only now, so that a mistake in the data is told without waiting for MLflow.
    from dtexp.experiment.logged import run_logged, unlogged_folder
    from dtexp.experiment.tracking.reading import find_finished
    from dtexp.experiment.tracking.store import open_store
    from dtexp.experiment.tracking.writing import close_abandoned

    store = open_store(job.config.tracking)
    close_abandoned(store)
    if job.config.run.resume and (earlier := find_finished(store, job.identity)):
        section("Run", [f"{earlier.info.run_id} has finished this job before, in {store.place}"])
        return earlier.data.metrics.get(f"test/{job.metric}", float("nan"))
    with progress("Fitting") as on_fit:
        result = run_logged(job, store, on_fit=on_fit)
    section("Data", summary.data_lines(result))
    section("Model", summary.model_lines(result))
    section("Scores", summary.score_lines(result))
    section("Notes", wrapped(result.notices), "bold yellow")
    if result.run_id is None:
        raise DtexpError(
            f"{store.place} stopped answering. The result is kept in "
            f"{unlogged_folder(job.config.tracking)}; log it later with `dtexp sync`."
        )
    section(
        "Run",
        [
            *wrapped([f"{job.name}, id {result.run_id}, in {store.place}"]),
            "`dtexp ui` opens it in MLflow.",
        ],
    )
    return result.score
