"""All that one run asks of MLflow, in plain values, so that another process can answer."""

from pathlib import Path

from dtexp.errors import TrackingError
from dtexp.settings.run import Tracking
from dtexp.tracking import writing
from dtexp.tracking.model import write_mlflow_model
from dtexp.tracking.reading import find_finished
from dtexp.tracking.record import RunRecord, Signature
from dtexp.tracking.store import Store, open_store
from dtexp.tracking.ui import report_place


class Logbook:
    def __init__(self, store: Store | None = None) -> None:
        self._opened = store

    @property
    def _store(self) -> Store:
        if self._opened is None:
            raise TrackingError("The tracking store does not answer.")
        return self._opened

    def open(self, tracking: Tracking) -> str:
        """Returns where runs go, in words."""
        self._opened = open_store(tracking)
        writing.close_abandoned(self._store)
        return self._store.place

    def resume(self, identity: str) -> tuple[str, dict[str, float]] | None:
        """The id and the metrics of a run that has finished that job, which `last` then means."""
        if not (earlier := find_finished(self._store, identity)):
            return None
        writing.note_resumed(self._store, earlier.info.run_id)
        return earlier.info.run_id, earlier.data.metrics

    def start(self, record: RunRecord) -> str:
        return writing.start_run(self._store, record.name, record.tags)

    def add_model(self, signature: Signature, artifacts: Path) -> None:
        """MLflow's own, beside model.json. It needs no store."""
        write_mlflow_model(signature, artifacts / "model.json", artifacts / "model")

    def finish(self, record: RunRecord, artifacts: Path) -> None:
        assert record.run_id
        writing.write(self._store, record.run_id, record, artifacts)
        writing.end_run(self._store, record.run_id, "FINISHED")

    def abort(self, record: RunRecord, status: str) -> None:
        assert record.run_id
        writing.end_run(self._store, record.run_id, status)
        writing.write(self._store, record.run_id, record)

    def report_place(self, run_id: str) -> str:
        return report_place(self._store, run_id)
