"""The first release, taken from the repository's history: its store opens, and its docs run."""

import io
import os
import re
import shlex
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import requests

import dtexp
from dtexp.tracking.reading import find_run
from tests.engines import TABLE, sqlite
from tests.tables import ROOT, assert_same_answers, blocks, commands_of

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("ui")]  # they would race for its port

RELEASE = "bd12cb7"
FILE = "dataset=file dataset.path=applicants.csv dataset.target=outcome eval.folds=3"
RUNS = [
    "algo=c45 algo.cost_matrix={bad:{good:5}}",
    "algo=cart dataset.missing=[-999]",
    "algo=forest algo.n_estimators=5 algo.voting=hard",
    "algo=gbdt algo.n_estimators=5",
]


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    archive = shutil.which("git") and subprocess.run(
        ["git", "archive", "--format=zip", RELEASE], cwd=ROOT, capture_output=True
    )
    if not archive or archive.returncode:
        pytest.skip("the repository's history is not here")
    zipfile.ZipFile(io.BytesIO(archive.stdout)).extractall(folder)
    return folder


@pytest.fixture(scope="module")
def stored(release, tmp_path_factory):
    """A folder that the release worked in, and each run's answers by its id."""
    folder = tmp_path_factory.mktemp("stored")

    def old(*lines):
        """What each command prints. They share a process, as the imports take long."""
        program = (
            "import sys; from dtexp.cli import dispatch\n"
            "for line in sys.argv[1:]: assert dispatch(line.split()) == 0; print(end='\\0')"
        )
        # Optimising its kernels would take far longer than it saves.
        environment = os.environ | {"PYTHONPATH": str(release), "NUMBA_OPT": "0"}
        return subprocess.check_output(
            [sys.executable, "-c", program, *lines], cwd=folder, env=environment, encoding="utf-8"
        ).split("\0")[:-1]

    table = pd.read_csv(release / "docs" / "examples" / "applicants.csv")
    table.loc[::9, table.select_dtypes("int").columns[0]] = -999
    table.to_csv(folder / "applicants.csv", index=False)
    sweep = "-m dataset=iris algo=id3,cart eval.folds=3"
    version, _, *screens = old("--version", sweep, *(f"{FILE} {each}" for each in RUNS))
    assert version == "dtexp 0.1.0\n"
    ids = [re.search(r"id (\w{32})", screen)[1] for screen in screens]
    scored = old(*(f"predict {run} applicants.csv" for run in ids))
    return folder, {
        run: pd.read_csv(io.StringIO(own)) for run, own in zip(ids, scored, strict=True)
    }


@pytest.fixture
def answers(stored, workdir):
    shutil.rmtree("runs")
    shutil.copytree(stored[0], workdir, dirs_exist_ok=True)
    return stored[1]


@pytest.mark.parametrize("at", range(len(RUNS)), ids=RUNS)
def test_a_run_is_scored_exported_served_and_repeated(cli, answers, store, at):
    import mlflow.pyfunc

    run, expected = list(answers.items())[at]
    rows, is_tree = pd.read_csv("applicants.csv"), "leaf" in expected

    pd.testing.assert_frame_equal(
        pd.read_csv(io.StringIO(cli("predict", run, "applicants.csv"))),
        expected,
        atol=1e-12,
        rtol=0,
    )
    expected = expected.drop(columns=rows.columns)
    for form in ["sql", "pmml", "python", "json", *["rules", "dot"] * is_tree]:
        cli("export", run, "--format", form, "-o", f"model.{form}" if form == "json" else form)
    with sqlite() as database:
        database.load(rows)
        assert_same_answers(
            database.run(cli("export", run, "--format", "sql", "--table", TABLE)), expected
        )
    assert_same_answers(dtexp.Model.load("model.json").answers(rows), expected)
    served = mlflow.pyfunc.load_model(str(Path("runs/artifacts", run, "artifacts/model")))
    assert_same_answers(
        served.predict(rows.replace(-999, np.nan) if "missing" in RUNS[at] else rows), expected
    )
    if is_tree:
        assert "RESULT" in cli("explain", run)
        assert "prediction = " in cli("explain", run, "applicants.csv", "--row", 1)
    cli("rerun", run)
    scores = [find_run(store, each).data.metrics["test/roc_auc"] for each in (run, "last")]
    assert scores[0] == pytest.approx(scores[1], abs=0.02 if "gbdt" in RUNS[at] else 1e-12)


def test_its_sweep_is_compared_and_shown(cli, answers, spawn):
    assert "scores best" in cli("compare")
    assert "gbdt" in cli("compare", *answers)

    link = next(line for line in spawn("ui").stdout if "Leaderboard" in line).split()[-1]

    with requests.Session() as session:
        session.trust_env = False
        address = f"{link.partition('/#')[0]}/get-artifact"
        page = session.get(address, params={"run_uuid": next(iter(answers)), "path": "report.html"})
    assert page.ok and "applicants" in page.text


def test_its_docs_still_run(release, cli, workdir, own_registries):
    shutil.copytree(release / "docs" / "examples", workdir, dirs_exist_ok=True)
    pages = [release / "README.md", *sorted((release / "docs").glob("*.md"))]
    commands = [command for page in pages for command in commands_of(page)]
    programs = [block for page in pages for block in blocks(page, "python")]
    assert len(commands) > 20 and len(programs) > 1

    for command in commands:
        cli(*shlex.split(command, comments=True))
    for program in programs:
        exec(program, {})


def test_its_mlflow_model_and_a_new_one_share_a_process(cli, answers, release, store):
    cli(*FILE.split())
    runs = next(iter(answers)), find_run(store, "last").info.run_id
    program = (
        "import sys, mlflow.pyfunc, pandas as pd; rows = pd.read_csv('applicants.csv');"
        "models = [mlflow.pyfunc.load_model(f'runs/artifacts/{run}/artifacts/model')"
        "for run in sys.argv[1:]]; print(*(len(model.predict(rows)) for model in models))"
    )

    environment = os.environ | {"PYTHONPATH": str(release)}
    printed = subprocess.check_output([sys.executable, "-c", program, *runs], env=environment)

    assert printed.split() == [b"600", b"600"]
