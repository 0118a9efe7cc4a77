"""A check of new rows, as a run under its model's."""

import tempfile
from pathlib import Path

import pandas as pd

from dtexp.analysis.monitoring import ALL_ROWS, Monitoring
from dtexp.export.spreadsheet import write_table
from dtexp.language import tr
from dtexp.report.monitoring import RATES
from dtexp.settings.run import Tracking
from dtexp.tracking import writing
from dtexp.tracking.record import MONITOR_TAG, PARENT_TAG, RunRecord, markdown_list
from dtexp.tracking.store import open_store
from dtexp.tracking.ui import report_place


def log_monitoring(
    tracking: Tracking,
    run_id: str,
    found: Monitoring,
    alerts: list[str],
    page: str,
    params: dict[str, str],
) -> tuple[str, str]:
    """Return the new run's id, and where its page is."""
    store, checks = open_store(tracking), found.checks
    table = _figures(found)
    metrics = {f"monitor/{name}": own.iloc[0] for name, own in table[:1].dropna(axis=1).items()}
    series = {
        f"monitor_by_part/{name}": [
            (step, value) for step, value in enumerate(own) if value == value
        ]
        for name, own in table.drop(index=ALL_ROWS).items()
    }
    tags = {PARENT_TAG: run_id, MONITOR_TAG: "alert" if alerts else "steady"}
    name = f"monitor-{Path(params['monitor.file']).name}"
    note = {"mlflow.note.content": markdown_list(alerts or [tr("No alert.")])}
    record = RunRecord(name, params, note, None, metrics | {"monitor/alerts": len(alerts)}, series)
    with tempfile.TemporaryDirectory(prefix="dtexp-") as folder:
        write_table(Path(folder, "monitor.csv"), checks, mark=True)
        write_table(Path(folder, "bins.csv"), found.bins, mark=True)
        Path(folder, "report.html").write_text(page, encoding="utf-8")
        own_id, status = writing.start_run(store, name, tags), "FAILED"
        try:
            writing.write(store, own_id, record, Path(folder))
            status = "FINISHED"
        finally:
            writing.end_run(store, own_id, status)
    return own_id, report_place(store, own_id)


def _figures(found: Monitoring) -> pd.DataFrame:
    """A row for the whole, then for each part. Only the worst column, and one class's rates."""
    checks = found.checks[found.checks["measure"] != "share"]
    names = checks["measure"].mask(checks["measure"] == "psi", checks["kind"] + "_psi")
    is_rate = names.isin(RATES)
    kept = checks.assign(name=names)[~is_rate | (checks["subject"][is_rate].nunique() == 1)]
    table = kept.pivot_table("now", "part", "name", "max").reindex(found.parts.index)
    return table.assign(rows=found.parts["rows"])
