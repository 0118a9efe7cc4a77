"""Real processes: racing, killed, spread over workers, served, and freshly installed."""

import io
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
import requests

from dtexp.data.builtin import SETS
from dtexp.settings.run import Tracking
from dtexp.tracking.reading import artifact, find_run
from dtexp.tracking.store import open_store
from tests.tables import ROOT, mixed, wait_until

pytestmark = pytest.mark.slow
SWEEP = ["-m", "dataset=vote", "algo=c45,cart", "prune=rep,ccp", "eval.folds=3"]


@pytest.fixture
def scripts_on_path(monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")


def finished(process):
    output = process.communicate(timeout=600)[0]
    assert process.returncode == 0, output
    return output


def serve(spawn, *arguments, ready):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    server = spawn(
        *arguments, "--host", "127.0.0.1", "--port", port, "--workers", "1", program="mlflow"
    )

    def answers():
        assert server.poll() is None, server.stdout.read()
        with suppress(requests.ConnectionError):
            return requests.get(f"http://127.0.0.1:{port}/{ready}").ok

    wait_until(answers)
    return f"127.0.0.1:{port}"


def scores(cli, *arguments):
    return scores_in(cli("compare", "--format", "csv", *arguments))


def scores_in(table):
    rows = "\n".join(line for line in table.splitlines() if line.startswith('"'))
    return (
        pd.read_csv(io.StringIO(rows))
        .drop(columns=["seconds", "run"])
        .sort_values(["algo", "prune"], ignore_index=True)
    )


def test_six_runs_at_once_on_an_empty_store(spawn, tmp_path):
    for process in [spawn("dataset=iris", f"seed={seed}") for seed in range(6)]:
        finished(process)

    assert [
        run.info.status for run in open_store(Tracking(dir=str(tmp_path / "runs"))).search()
    ] == ["FINISHED"] * 6


@pytest.mark.parametrize("how", ["SIGKILL", "SIGINT"])
def test_a_store_killed_while_it_is_created_still_opens(spawn, tmp_path, how):
    process = spawn("dataset=iris")
    wait_until(lambda: any((tmp_path / "runs").glob(".*.part/*.db")))
    time.sleep(0.2)
    process.send_signal(getattr(signal, how))
    process.wait()

    assert "iris-cart" in finished(spawn("dataset=iris"))


def test_kill_then_resume_finishes_each_job_once(spawn, store):
    sweep = ["-m", "dataset=vote", "algo=c45", "seed=range(20)", "eval.repeats=1"]
    process = spawn(*sweep)
    wait_until(lambda: len(store.search()) > 6)
    process.kill()
    process.communicate()  # its workers end with their present jobs

    assert "reused" in finished(spawn(*sweep, "resume=true"))

    done = store.search("attributes.status = 'FINISHED' AND params.algo = 'c45'")
    assert sorted(int(run.data.params["seed"]) for run in done) == list(range(20))
    assert not store.search("attributes.status = 'RUNNING'")


@pytest.mark.parametrize("algo", ["forest", "gbdt"])
def test_ctrl_c_ends_a_long_fit(spawn, store, algo):
    finished(spawn("dataset=synthetic", f"algo={algo}", "eval=none", "algo.n_estimators=2"))
    process = spawn(
        "dataset=synthetic", "dataset.n_rows=200000", f"algo={algo}", "algo.n_estimators=100000"
    )
    wait_until(lambda: store.search("attributes.status = 'RUNNING'"))
    time.sleep(2)

    process.send_signal(signal.SIGINT)

    assert (process.communicate(timeout=60)[0].strip(), process.returncode) == ("Interrupted.", 130)
    assert store.search()[0].info.status == "KILLED"


@pytest.mark.parametrize(
    ("plugin", "launcher"), [("joblib", "joblib"), ("submitit", "submitit_local")]
)
def test_launchers_give_the_serial_scores(spawn, cli, plugin, launcher):
    pytest.importorskip(f"hydra_plugins.hydra_{plugin}_launcher")
    cli(*SWEEP, "hydra/launcher=basic")
    serial = scores(cli)

    assert "4 finished" in finished(spawn(*SWEEP, f"hydra/launcher={launcher}"))

    pd.testing.assert_frame_equal(scores(cli), serial, check_exact=True)


def test_two_ray_nodes_give_the_serial_scores(cli, scripts_on_path):
    pytest.importorskip("hydra_plugins.hydra_ray_launcher")
    # Its own process namespace too, so that the cluster ends with the script.
    isolated = ["unshare", "--net", "--pid", "--fork", "--mount-proc", "--kill-child"]
    if not shutil.which("ip") or subprocess.run([*isolated, "true"], check=False).returncode:
        pytest.skip("a network namespace cannot be made here")
    cli(*SWEEP)

    with tempfile.TemporaryDirectory() as short:  # Ray's sockets need a short path
        script = Path(__file__).with_name("ray_cluster.sh")
        environment = os.environ | {"RAY_TMPDIR": short}
        subprocess.run([*isolated, script, *SWEEP], env=environment, check=True, timeout=600)

    on_ray = scores_in(Path("ray.csv").read_text())
    pd.testing.assert_frame_equal(on_ray, scores(cli), check_exact=True)
    jobs = open_store(Tracking(uri="sqlite:///server.db")).search("params.dataset = 'vote'")
    assert len({job.data.tags["dtexp.process"] for job in jobs}) == 2


def test_slurm_refuses_a_local_store(spawn):
    pytest.importorskip("hydra_plugins.hydra_submitit_launcher")

    assert (
        "SQLite cannot be shared" in spawn(*SWEEP, "hydra/launcher=submitit_slurm").communicate()[0]
    )


@pytest.mark.parametrize(
    ("data", "best", "metric"), [("vote", max, "roc_auc"), ("diabetes", min, "rmse")]
)
def test_optuna_goes_the_metrics_way(spawn, store, workdir, data, best, metric):
    pytest.importorskip("hydra_plugins.hydra_optuna_sweeper")
    trials = ["hydra/sweeper=optuna", "hydra.sweeper.n_trials=4", "hydra.sweeper.sampler.seed=0"]

    finished(
        spawn("-m", *trials, f"dataset={data}", "prune=none", "algo.min_samples_leaf=range(1,200)")
    )

    (results,) = workdir.glob("runs/hydra/*/optimization_results.yaml")
    expected = best(
        run.data.metrics[f"test/{metric}"] for run in store.search("params.algo = 'cart'")
    )
    assert f"best_value: {expected}" in results.read_text()


def test_a_tracking_server_gives_the_same_scores_and_never_sees_the_password_logged(
    spawn, cli, workdir, monkeypatch
):
    monkeypatch.setenv("MLFLOW_SERVER_ENABLE_JOB_EXECUTION", "false")
    address = serve(spawn, "server", "--backend-store-uri", "sqlite:///server.db", ready="health")
    uri = f"tracking.uri=http://me:s3cret@{address}"

    screen = finished(spawn(*SWEEP, uri)) + finished(spawn("explain", "last", uri))

    cli(*SWEEP)
    pd.testing.assert_frame_equal(scores(cli, uri), scores(cli), check_exact=True)
    assert "s3cret" not in screen
    assert not [
        path for path in workdir.rglob("*") if path.is_file() and b"s3cret" in path.read_bytes()
    ]


def test_the_served_model_agrees_with_predict(spawn, cli, store, scripts_on_path):
    X, y = mixed(0, 100, 3, gaps=0.2)
    X.assign(y=y).to_csv("data.csv", index=False)
    cli("dataset=file", "dataset.path=data.csv", "algo=c45", "eval=none")
    folder = artifact(store, find_run(store, "last"), "model")
    address = serve(spawn, "models", "serve", "-m", folder, "--env-manager", "local", ready="ping")

    records = X.astype(object).where(X.notna(), None).to_dict("records")
    answer = requests.post(f"http://{address}/invocations", json={"dataframe_records": records})

    served = pd.DataFrame(answer.json()["predictions"])
    expected = pd.read_csv(io.StringIO(cli("predict", "last", "data.csv")))[served.columns]
    pd.testing.assert_frame_equal(served, expected, check_dtype=False, atol=1e-9, rtol=0)


def test_the_mlflow_model_runs_where_dtexp_is_not_installed(cli, store):
    cli("dataset=weather", "algo=c45", "eval=none")
    program = (
        "import sys;"
        "sys.path = [path for path in sys.path if path not in ('', sys.argv[2])];"
        "import mlflow, pandas;"
        "model = mlflow.pyfunc.load_model(sys.argv[1]);"
        "print(*model.predict(pandas.read_csv(sys.argv[3])).prediction);"
        "assert 'dtexp' not in sys.modules and 'sklearn' not in sys.modules"
    )
    folder, table = artifact(store, find_run(store, "last"), "model"), SETS / "weather.csv"

    printed = subprocess.check_output([sys.executable, "-c", program, folder, ROOT, table])

    assert printed.decode().split() == pd.read_csv(table).play.tolist()


@pytest.mark.parametrize("algo", ["cart", "c45", "forest"])
def test_a_thousand_classes_run_and_score_within_two_gigabytes(workdir, algo):
    resource, rng = pytest.importorskip("resource"), np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(20_000, 3)).round(4)).add_prefix("x")
    table.assign(y=[f"k{at % 1000}" for at in range(20_000)]).to_csv("data.csv", index=False)

    def capped(*arguments):
        cap = partial(resource.setrlimit, resource.RLIMIT_AS, (2 << 30, 2 << 30))
        subprocess.run([sys.executable, "-m", "dtexp", *arguments], preexec_fn=cap, check=True)

    capped("dataset=file", "dataset.path=data.csv", f"algo={algo}", "eval.folds=3", "threads=2")
    capped("predict", "last", "data.csv", "-o", "out.csv")

    assert pd.read_csv("out.csv", usecols=["p_k999"]).shape == (20_000, 1)


@pytest.mark.parametrize("source", [str(ROOT), f"git+{ROOT.as_uri()}"], ids=["wheel", "git"])
def test_an_installed_copy_runs_from_another_folder(tmp_path, source):
    site = tmp_path / "site"
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", site, source],
        check=True,
    )
    program = "import dtexp, dtexp.cli; print(dtexp.__file__); dtexp.cli.main()"

    def screen_of(*arguments):
        return subprocess.check_output(
            [sys.executable, "-c", program, *arguments],
            cwd=tmp_path,
            env=os.environ | {"PYTHONPATH": str(site)},
            encoding="utf-8",
        )

    screen = screen_of("algo=c45", "prune=pep")
    assert str(site) in screen
    assert "german_credit-c45-pep" in screen
    assert "最好" in screen_of(*SWEEP, "lang=zh")
    assert not (site / "conf").exists()
    assert (site / "hydra_plugins" / "dtexp_launcher.py").exists()


def test_a_first_run_compiles_the_grower_once_and_elsewhere(workdir):
    program = (
        "import dtexp.cli, dtexp.grow.nodes as nodes;"
        "dtexp.cli.dispatch(['dataset=vote', 'algo=c45', 'threads=2']);"
        "print(*(sum(each.values()) for each in nodes.grow_nodes.stats[1:]))"
    )
    cold = os.environ | {"NUMBA_CACHE_DIR": "kernels"}

    screen = subprocess.check_output([sys.executable, "-c", program], env=cold, text=True)

    assert screen.splitlines()[-1] == "1 0"  # loaded, and compiled


def test_deferred_modules_run_when_they_are_used():
    program = (
        "import sys, dtexp.cli.deferring as deferring; deferring.defer_imports();"
        "import sklearn.base; assert 'scipy.stats._stats_py' not in sys.modules;"
        "import scipy.stats.mstats; from scipy.stats import norm; print(norm.cdf(0))"
    )

    assert subprocess.check_output([sys.executable, "-c", program]).split() == [b"0.5"]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_stopping_a_sweep_stops_its_workers(spawn, store, stop):
    process = spawn("-m", "dataset=vote", "algo=c45", "seed=range(200)", "threads=3")
    wait_until(lambda: len(store.search()) > 6)
    others = psutil.Process(process.pid).children()

    (os.killpg if stop == signal.SIGINT else os.kill)(process.pid, stop)

    screen = process.communicate(timeout=60)[0]
    assert (len(others), process.returncode, "Traceback" in screen) == (2, 130, False)
    assert not any(each.is_running() for each in others)
    assert not store.search("attributes.status = 'RUNNING'")
