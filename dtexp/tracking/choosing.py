"""The run whose model a person means: that run itself, or a sweep's best."""

from mlflow.entities import Run

from dtexp.analysis.comparison import compare
from dtexp.analysis.pairing import label
from dtexp.errors import DtexpError, abridge
from dtexp.language import tr
from dtexp.tracking.reading import FINISHED, find_run, named
from dtexp.tracking.record import JOB_TAG, MONITOR_TAG, PARENT_TAG, SWEEP_TAG
from dtexp.tracking.store import Store
from dtexp.tracking.sweeps import Parent, entries_of
from dtexp.tracking.writing import status_of

_ENDINGS = {"RUNNING": "has not finished", "FAILED": "failed", "KILLED": "was stopped"}


def choose_run(store: Store, reference: str) -> tuple[Run, str]:
    """The run, and the words that name it."""
    run = find_run(store, reference)
    if SWEEP_TAG in run.data.tags:
        return _best_of(store, run)
    if MONITOR_TAG in run.data.tags:  # a check stands for the model that it checked
        run = find_run(store, run.data.tags[PARENT_TAG])
    if run.info.status != "FINISHED":
        earlier = store.search(f"{FINISHED} AND tags.`{JOB_TAG}` != ''", limit=3)
        others = f", such as {abridge(map(named, earlier))}" if earlier else ""
        raise DtexpError(
            f"The {'last ' * (reference == 'last')}run, {named(run)}, "
            f"{_ENDINGS.get(status_of(run), 'did not finish')}, so it has no model.\n"
            f"Name a finished run by its id{others}."
        )
    return run, tr("run {run}", run=named(run))


def _best_of(store: Store, sweep: Run) -> tuple[Run, str]:
    entries = entries_of(store, [sweep])
    boards = [board for board in compare(entries) if not board.sets] if entries else []

    def refusal(reason: str, rows: int) -> DtexpError:
        choices = [
            f"{row['run'][:8]} ({board.title} {label(row, board.keys)})"
            for board in boards
            for row in board.table.head(rows).to_dict("records")
        ]
        ids = f": {abridge(choices, 6)}" if choices else ""
        return DtexpError(
            f"The sweep {named(sweep)} has no one best run: {reason}.\nName a run by its id{ids}."
        )

    if shortfall := Parent(store, sweep.info.run_id).shortfall():
        raise refusal(shortfall, 1)
    if len(boards) != 1:
        raise refusal("its jobs differ in their data or folds" if boards else "none is whole", 1)
    table, metric = boards[0].table, boards[0].metric
    if len(table) > 1 and not len(entries[0].folds):
        raise refusal("it has training scores only", 6)
    standings = table[[metric, "leaves"]].fillna(-1).round(12)
    if (n_tied := int((standings == standings.iloc[0]).all(axis=1).sum())) > 1:
        raise refusal(f"{n_tied} tie in {metric} and in size", n_tied)
    best = find_run(store, table["run"][0])
    which = label(table.iloc[0], boards[0].keys)
    return best, tr(
        "run {run}, the best by {metric} of the sweep {sweep}: {which}",
        run=named(best),
        metric=metric,
        sweep=named(sweep),
        which=which,
    )
