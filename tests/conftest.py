import gc
import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest

os.environ.pop("MLFLOW_TRACKING_URI", None)  # tests never log to a developer's own server
for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ.setdefault(name, "1")  # their idle threads would spin on the other workers' cores
# Java runs briefly here, and would spend more on optimising itself than on the work.
os.environ.setdefault("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")
gc.set_threshold(100_000)
# A shell's background job ignores Ctrl-C, and so would the processes that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)
if hasattr(signal, "SIGHUP"):  # and likewise under nohup
    signal.signal(signal.SIGHUP, signal.SIG_DFL)


def pytest_collection_finish():
    gc.freeze()  # what the imports made would be searched for garbage again and again


@pytest.fixture(scope="session")
def empty_store(tmp_path_factory):
    """Creating a store takes seconds, so tests copy this one."""
    from dtexp.tracking.local import create_whole

    database = tmp_path_factory.mktemp("store") / "mlflow.db"
    create_whole(database)
    return database


@pytest.fixture
def workdir(tmp_path, monkeypatch, empty_store):
    (tmp_path / "runs").mkdir()
    shutil.copy(empty_store, tmp_path / "runs")
    monkeypatch.chdir(tmp_path)
    # So that a sweep's runs start in a known order. test_workers.py lets it fork.
    monkeypatch.setattr("dtexp.cli.workers.ALLOWANCE.is_safe", False)
    return tmp_path


@pytest.fixture
def cli(workdir, capfd):
    """Run the command line in this process, and return what it printed; `notices` has the rest."""
    from dtexp.cli import dispatch

    def run(*arguments, status=0):
        capfd.readouterr()
        code = dispatch(list(map(str, arguments)))
        out, err = capfd.readouterr()
        run.notices = err
        assert code == status, out + err
        return err if status == 2 else out

    return run


@pytest.fixture
def store(workdir):
    from dtexp.settings.run import Tracking
    from dtexp.tracking.store import open_store

    return open_store(Tracking())


@pytest.fixture
def spawn(tmp_path):
    """Start the command line in a process of its own, which ends with the test."""
    started = []

    def start(*arguments, program="dtexp"):
        process = subprocess.Popen(
            [sys.executable, "-m", program, *map(str, arguments)],
            cwd=tmp_path,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            start_new_session=True,
        )
        started.append(process)
        return process

    yield start
    for process in started:
        if process.poll() is None:
            for each in [*psutil.Process(process.pid).children(recursive=True), process]:
                with suppress(psutil.Error):
                    each.terminate()
        if not process.stdout.closed:
            process.communicate(timeout=60)


@pytest.fixture
def own_registries(monkeypatch):
    """What a page registers is forgotten afterwards."""
    from dtexp import registry

    for each in (registry.ALGORITHMS, registry.CRITERIA, registry.DATASETS, registry.PRUNERS):
        monkeypatch.setattr(each, "_entries", dict(each._entries))
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.delitem(sys.modules, "my_methods", raising=False)
    yield
    sys.modules.pop("my_methods", None)
