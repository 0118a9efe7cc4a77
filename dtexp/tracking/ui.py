"""Starting the MLflow UI, with a link that opens on a leaderboard."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil
import requests

from dtexp.errors import DtexpError, TrackingError
from dtexp.passwords import redact, without_credentials
from dtexp.tracking.reading import local_path
from dtexp.tracking.store import Store, reaching

HOST = "127.0.0.1"
USUAL_PORT = 5000


def is_server(store: Store) -> bool:
    return store.uri.startswith(("http://", "https://"))


def link_to(store: Store, page: str, port: int = USUAL_PORT) -> str:
    site = (
        without_credentials(store.uri).rstrip("/") if is_server(store) else f"http://{HOST}:{port}"
    )
    return site + page


def run_page(store: Store, run_id: str = "") -> str:
    return f"/#/experiments/{store.experiment_id}/runs" + f"/{run_id}" * bool(run_id)


def report_place(store: Store, run_id: str) -> str:
    """The path of a run's report.html if it is on this machine, and else its link."""
    with suppress(TrackingError), reaching(store.uri):
        path = local_path(store.client.get_run(run_id), "report.html")
        if path and not is_server(store):
            return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
    return _served_report(store, run_id)


def report_link(store: Store, run_id: str) -> str:
    """From the report of another run of that store."""
    if is_server(store):
        return _served_report(store, run_id)
    return f"../../{run_id}/artifacts/report.html"


def _served_report(store: Store, run_id: str) -> str:
    return link_to(store, f"{run_page(store, run_id)}/artifacts/report.html")


def show(store: Store, page: str, port: int | None, announce: Callable[[str], None]) -> None:
    """Announce the link. Unless the store is a server already, serve it until interrupted."""
    if is_server(store):
        announce(link_to(store, page))
        return
    port = _free_port(port)
    # The URI goes by the environment, where other users' `ps` cannot see a password in it.
    environment = {
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
        **os.environ,
        "MLFLOW_BACKEND_STORE_URI": store.uri,
    }
    options = f"--host {HOST} --port {port} --workers 1 --no-serve-artifacts"
    command = [sys.executable, "-m", "mlflow", "ui", *options.split()]
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        server = subprocess.Popen(
            command, env=environment, stdout=log, stderr=log, start_new_session=True
        )
        try:
            while server.poll() is None and not _answers(port):
                time.sleep(0.1)
            if server.poll() is None:
                announce(link_to(store, page, port))
            server.wait()
        finally:
            _stop(server)
        log.seek(0)
        raise DtexpError(f"The MLflow UI stopped:\n{redact(log.read()[-1500:])}")


def _stop(server: subprocess.Popen[bytes]) -> None:
    """MLflow's command starts the web server as a child, which must end too."""
    if server.poll() is not None:
        return
    with suppress(psutil.Error):
        family = [psutil.Process(server.pid), *psutil.Process(server.pid).children(recursive=True)]
        for process in family:
            with suppress(psutil.Error):
                process.terminate()
        psutil.wait_procs(family[1:], timeout=10)
    server.wait()


def _free_port(wanted: int | None) -> int:
    for port in (USUAL_PORT, 0) if wanted is None else (wanted,):
        with suppress(OSError, OverflowError), socket.create_server((HOST, port)) as probe:
            return int(probe.getsockname()[1])
    raise DtexpError(f"Port {wanted} is not free. Choose another, or leave out --port.")


def _answers(port: int) -> bool:
    with suppress(requests.RequestException), requests.Session() as session:
        session.trust_env = False  # no proxy for this machine
        return session.get(f"http://{HOST}:{port}/health", timeout=1).ok
    return False
