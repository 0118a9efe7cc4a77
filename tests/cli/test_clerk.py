"""A run whose logging is done by a second process."""

import os
import signal
import subprocess
import sys

import psutil
import pytest
import yaml

from dtexp.tracking.reading import artifact
from tests.tables import wait_until

pytestmark = pytest.mark.slow
ENDLESS = "dataset=synthetic", "algo=forest", "algo.n_estimators=100000", "threads=2"


def test_it_logs_what_one_process_does(cli, store):
    program = (
        "import sys, dtexp.cli; assert dtexp.cli.dispatch(sys.argv[1:]) == 0;"
        "assert 'mlflow' not in sys.modules"
    )
    cli("dataset=vote", "threads=1")

    subprocess.run([sys.executable, "-c", program, "dataset=vote", "threads=2"], check=True)

    def logged(run):
        metrics = {key: own for key, own in run.data.metrics.items() if "time/" not in key}
        signature = yaml.safe_load(artifact(store, run, "model/MLmodel").read_bytes())["signature"]
        return run.info.status, run.data.params, metrics, run.data.tags["dtexp.files"], signature

    theirs, ours = map(logged, store.search())
    assert theirs == ours and "p_democrat" in ours[-1]["outputs"]


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP", "SIGKILL"])
def test_it_ends_with_the_run(spawn, store, name):
    process, stop = spawn(*ENDLESS), getattr(signal, name)
    wait_until(lambda: store.search("attributes.status = 'RUNNING'"))
    others = psutil.Process(process.pid).children()

    # A terminal and a scheduler signal the whole group, and a lack of memory ends one process.
    (os.kill if stop == signal.SIGKILL else os.killpg)(process.pid, stop)

    assert "Traceback" not in process.communicate(timeout=60)[0]
    assert others
    wait_until(lambda: not any(each.is_running() and each.status() != "zombie" for each in others))
    assert stop == signal.SIGKILL or store.search()[0].info.status == "KILLED"


def test_a_mistake_in_the_data_leaves_no_store(spawn, tmp_path):
    screen = spawn("dataset=iris", "dataset.target=nothing", "threads=2").communicate()[0]

    assert screen.startswith("Error:") and "Traceback" not in screen
    assert not (tmp_path / "runs" / "mlflow.db").exists()
