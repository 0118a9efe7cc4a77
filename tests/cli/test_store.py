"""Stores that are old, shared, read-only or full, and a damaged cache."""

import os
import shutil
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import psutil
import pytest
from alembic import command
from mlflow.store.db.utils import _get_alembic_config
from mlflow.store.tracking.dbmodels.initial_models import Base
from sqlalchemy import NullPool, create_engine

from dtexp.settings.run import Tracking
from dtexp.tracking.place import locate, sqlite_uri
from dtexp.tracking.ui import show
from tests.engines import postgres_server
from tests.tables import ROOT

OLDER_REVISION = "cbc13b556ace"  # from before MLflow 3.2


def revision(database):
    with closing(sqlite3.connect(database)) as connection:
        return connection.execute("SELECT version_num FROM alembic_version").fetchone()[0]


@pytest.fixture(scope="module")
def older_store(tmp_path_factory):
    database = tmp_path_factory.mktemp("older") / "mlflow.db"
    engine, config = (
        create_engine(sqlite_uri(database), poolclass=NullPool),
        _get_alembic_config(""),
    )
    Base.metadata.create_all(engine)
    with engine.begin() as connection:
        config.attributes["connection"] = connection
        command.upgrade(config, OLDER_REVISION)
    return database


def test_our_own_older_store_is_backed_up_before_it_is_upgraded(cli, older_store):
    shutil.copy(older_store, "runs")

    cli("dataset=loan")

    (backup,) = Path("runs").glob("mlflow.db.before-*[0-9]")
    assert backup.name in cli.notices
    assert revision(backup) == OLDER_REVISION != revision("runs/mlflow.db")


@pytest.mark.slow
def test_notices_and_errors_of_the_store_come_back_from_its_process(spawn, older_store, workdir):
    shutil.copy(older_store, "runs")
    shutil.copy(older_store, "team.db")

    def screen_of(setting):
        return spawn("dataset=loan", "threads=2", setting).communicate()[0]

    assert "备份" in screen_of("lang=zh")
    assert screen_of("tracking.uri=sqlite:///team.db").startswith("Error: The database")


def test_a_shared_older_store_is_left_as_it_is(cli, older_store):
    shutil.copy(older_store, "team.db")

    assert "mlflow db upgrade" in cli("dataset=loan", "tracking.uri=sqlite:///team.db", status=2)
    assert Path("team.db").read_bytes() == older_store.read_bytes()


def test_a_newer_store_is_left_as_it_is(cli):
    with closing(sqlite3.connect("runs/mlflow.db")) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = 'future'")

    assert "newer MLflow" in cli("dataset=loan", status=2)
    assert revision("runs/mlflow.db") == "future"


def in_mount_namespace(script):
    """As root, modes stop no write; a mount does."""
    isolated = ["unshare", "--mount", "sh", "-ec"]
    if (
        not shutil.which("unshare")
        or subprocess.run([*isolated, "mount -t tmpfs none ."]).returncode
    ):
        pytest.skip("a mount namespace cannot be made here")
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    done = subprocess.run([*isolated, script], capture_output=True, text=True, env=environment)
    return done.stdout + done.stderr


@pytest.mark.slow
def test_a_read_only_store_is_read_even_after_a_move(cli):
    cli("-m", "dataset=iris", "algo=id3,c45")
    shutil.copytree("runs", "shelf")
    shutil.rmtree("runs/artifacts")

    printed = in_mount_namespace(
        "mount -o bind,ro shelf shelf; dtexp compare tracking.dir=shelf;"
        "dtexp export last --format sql tracking.dir=shelf; dtexp tracking.dir=shelf"
    )

    assert all(part in printed for part in ("scores best", "SELECT", "cannot be written to"))


@pytest.mark.slow
def test_a_full_disk_in_a_sweep_says_what_finished_and_resumes(workdir):
    sweep = "dtexp -m dataset=vote algo=c45 'seed=range(12)' tracking.dir=small"

    printed = in_mount_namespace(
        "mkdir small; mount -t tmpfs -o size=5m none small; cp runs/mlflow.db small;"
        f"{sweep} || true;"
        f"echo AGAIN; mount -o remount,size=99m small; {sweep} resume=true; ls -A small"
    )

    first, again = printed.split("AGAIN")
    assert "Traceback" not in printed
    assert "of 12 jobs finished: [seed=0]" in first
    assert "reused" in again
    assert ".part" not in again


def test_a_server_that_refuses_an_artifact_is_quoted(cli, store):
    class Refusing(BaseHTTPRequestHandler):
        def do_PUT(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(413)
            self.end_headers()
            self.wfile.write(b"over your quota")

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Refusing) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        place = f"http://127.0.0.1:{server.server_port}/api/2.0/mlflow-artifacts/artifacts"
        store.client.create_experiment("remote", place)
        messages = [
            cli(*flags, "dataset=loan", "tracking.experiment=remote", status=2)
            for flags in ([], ["-m"])
        ]
        server.shutdown()

    for message in messages:
        assert "over your quota" in message
        assert "dtexp sync" in message
    assert "1 finished" in cli("-m", "dataset=loan")  # what still waits holds up no other sweep


@pytest.fixture
def postgres():
    """The URI of a server of our own, on a Unix socket."""
    with postgres_server() as folder:
        yield f"postgresql+psycopg://me@/postgres?host={folder}"


@pytest.mark.slow
def test_a_shared_database_keeps_artifacts_under_runs_and_is_never_migrated(
    spawn, workdir, postgres
):
    def output():
        return spawn("dataset=loan", f"tracking.uri={postgres}").communicate()[0]

    assert "loan-cart" in output()
    assert [path.name for path in workdir.iterdir()] == ["runs"]
    assert len(list(workdir.glob("runs/artifacts/*/artifacts/model.json"))) == 1
    with create_engine(postgres, poolclass=NullPool).begin() as connection:
        connection.exec_driver_sql("DROP TABLE webhook_events")
    assert "mlflow db upgrade" in output()


def cache_hits(cache, package=ROOT):
    program = (
        "import numpy as np; from dtexp.tree.walks import add_upward as kernel;"
        "kernel(np.zeros(2, int), np.ones(2)); print(len(kernel.stats.cache_hits), end='')"
    )
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache)}
    return int(
        subprocess.check_output([sys.executable, "-c", program], env=environment, cwd=package)
    )


@pytest.mark.parametrize("ending", ["nbi", "nbc"])
def test_emptied_files_in_the_compile_cache_are_compiled_again(tmp_path, ending):
    cache_hits(tmp_path)
    (path,) = tmp_path.rglob(f"*.{ending}")
    path.write_bytes(b"")

    assert (cache_hits(tmp_path), cache_hits(tmp_path)) == (0, 1)


def test_copies_of_the_package_share_their_kernels_until_one_is_edited(tmp_path):
    copy = shutil.copytree(ROOT / "dtexp", tmp_path / "dtexp", copy_function=shutil.copyfile)

    assert (cache_hits(tmp_path), cache_hits(tmp_path, copy.parent)) == (0, 1)

    with (copy / "tree" / "forks.py").open("a") as edited:
        edited.write("\n")
    assert cache_hits(tmp_path, copy.parent) == 0


def test_a_kernel_that_another_process_saved_under_the_same_name_is_not_used(tmp_path):
    program = (
        "import sys, numpy as np; from dtexp.tree.walks import add_upward as kernel;"
        "sums = np.ones(2, sys.argv[1]); kernel(np.zeros(2, int), sums); print(sums[0], end='')"
    )

    def total(dtype):
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        return float(
            subprocess.check_output([sys.executable, "-c", program, dtype], env=environment)
        )

    assert total("float64") == total("int64") == 2
    first, second = sorted(tmp_path.rglob("*.nbc"))
    first.write_bytes(second.read_bytes())

    assert total("float64") == 2


def test_a_run_is_logged_although_another_adds_its_data_set_at_the_same_moment(cli, store):
    from sqlalchemy import Engine, event

    clashes = []

    def add_it_first(connection, cursor, statement, parameters, *_):
        if statement.startswith("INSERT INTO datasets") and not clashes:
            clashes.append(cursor.execute(statement, parameters))

    event.listen(Engine, "before_cursor_execute", add_it_first)
    try:
        cli("dataset=loan", "eval=none")
    finally:
        event.remove(Engine, "before_cursor_execute", add_it_first)

    (run,) = store.search()
    assert (len(clashes), run.info.status, len(run.inputs.dataset_inputs)) == (1, "FINISHED", 1)


def test_the_ui_leaves_no_process_behind(cli, store):
    cli("dataset=loan", "eval=none")
    started = []

    def interrupt(link):
        started.extend(psutil.Process().children(recursive=True))
        raise KeyboardInterrupt

    earlier = psutil.Process().children(recursive=True)
    with pytest.raises(KeyboardInterrupt):
        show(store, "/", None, interrupt)

    servers = set(started) - set(earlier)
    assert len(servers) > 1
    assert not psutil.wait_procs(servers, timeout=10)[1]


def test_a_mapped_drive_keeps_its_letter(monkeypatch, workdir):
    """Windows resolves such a path to the share behind it, whose URI MLflow refuses."""
    monkeypatch.setattr(Path, "resolve", lambda path, strict=False: Path("//server/share"))

    assert locate(Tracking())[1] == workdir / "runs" / "mlflow.db"
