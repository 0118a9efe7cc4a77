"""A sweep on this machine: jobs side by side, shared trees, and progress."""

import io
import os
import re
import sys

import pandas as pd
import psutil
import pytest
from hydra import compose, initialize_config_dir
from hydra.core.global_hydra import GlobalHydra
from omegaconf import OmegaConf
from rich.console import Console

from dtexp import C45Classifier, progress
from dtexp.cli import bars, workers
from dtexp.config.job_loader import JobLoader
from dtexp.config.parsing import CONF
from dtexp.estimators import forest
from dtexp.experiment import sharing
from dtexp.grow import driving
from dtexp.grow.grower import Grower
from dtexp.language import speaking
from dtexp.tracking import logged
from dtexp.tracking.reading import artifact
from dtexp.tracking.writing import PROCESS_TAG
from tests.tables import mixed

forking = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
FILE = "dataset=file", "dataset.path=data.csv", "eval.folds=3", "eval.repeats=1"


@pytest.fixture(autouse=True)
def table(workdir, monkeypatch):
    monkeypatch.setattr(workers.ALLOWANCE, "is_safe", sys.platform == "linux")
    X, y = mixed(0, 150, gaps=0.1)
    X.assign(y=y).to_csv("data.csv", index=False)


def jobs_of_last_sweep(store):
    parent = store.search("tags.`dtexp.sweep` != ''")[0].info.run_id
    runs = store.search(f"tags.`mlflow.parentRunId` = '{parent}'")
    return sorted(runs, key=lambda run: int(run.data.tags["dtexp.number"]))


def results(store):
    return [
        (
            run.data.params,
            {key: value for key, value in run.data.metrics.items() if not key.startswith("time/")},
            pd.read_csv(artifact(store, run, "folds.csv")).drop(columns="fit_seconds").to_csv(),
            artifact(store, run, "pruning.csv").read_bytes(),
            artifact(store, run, "tree.txt").read_bytes(),
            run.data.tags.get("mlflow.note.content"),
        )
        for run in jobs_of_last_sweep(store)
    ]


def n_processes(store):
    return len({run.data.tags[PROCESS_TAG] for run in jobs_of_last_sweep(store)})


@pytest.mark.parametrize(
    "settings", [("algo=c45,cart",), ("algo.max_leaves=6", "eval.label_noise=0.1")]
)
def test_sharing_trees_and_cores_changes_no_result(cli, store, monkeypatch, settings):
    sweep = "-m", *FILE, "prune=none,rep,ccp,ccp_shrink", *settings
    cli(*sweep, "threads=3")
    together = results(store)
    monkeypatch.setattr(sharing, "MOST_BYTES", 0)

    cli(*sweep, "threads=1", "hydra/launcher=basic")

    assert results(store) == together


def test_jobs_that_differ_in_their_pruner_grow_each_tree_once(cli, store, monkeypatch):
    grown, grow = [], Grower.grow
    monkeypatch.setattr(
        Grower, "grow", lambda *given, **named: grown.append(1) or grow(*given, **named)
    )

    cli("-m", *FILE, "prune=none,pep,ccp,ccp_shrink", "algo.max_depth=4,5", "threads=1")

    assert len(grown) == 2 * (1 + 3) * (1 + 10)


@forking
def test_small_jobs_run_side_by_side_and_carry_no_connection(cli, store, monkeypatch):
    leader, run_job, launch = (
        os.getpid(),
        logged.run_job,
        workers.multiprocessing.context.ForkProcess,
    )

    def start(worker, start=launch.start):
        database = str(store.database)
        assert not [each for each in psutil.Process().open_files() if each.path == database]
        start(worker)

    def patient(job, *rest):
        if os.getpid() == leader:  # so that the other worker surely gets a job
            psutil.wait_procs(psutil.Process().children(), 0.3)
        return run_job(job, *rest)

    monkeypatch.setattr(launch, "start", start)
    monkeypatch.setattr(logged, "run_job", patient)

    assert "4 finished" in cli("-m", *FILE, "prune=none", "seed=range(4)", "threads=2")

    assert n_processes(store) == 2


@pytest.mark.parametrize(
    "settings", [("threads=1",), ("algo=sklearn", "algo.estimator=sklearn.dummy.DummyClassifier")]
)
def test_one_thread_or_another_librarys_learner_keeps_to_one_process(cli, store, settings):
    cli("-m", *FILE, "prune=none", "seed=range(3)", *settings)

    assert n_processes(store) == 1


def test_a_large_table_is_held_by_one_process(cli, store, monkeypatch):
    monkeypatch.setattr(workers, "MOST_CELLS", 100)

    cli("-m", *FILE, "prune=none", "seed=range(3)", "threads=2")

    assert n_processes(store) == 1


@forking
def test_a_killed_worker_costs_its_own_job_and_fails_the_sweep(cli, store, monkeypatch):
    leader, run_job = os.getpid(), logged.run_job

    def fatal(job, *rest):
        if os.getpid() != leader:
            os._exit(9)
        return run_job(job, *rest)

    monkeypatch.setattr(logged, "run_job", fatal)

    screen = cli("-m", *FILE, "prune=none", "seed=range(6)", "threads=2", status=1)

    assert "5 of 6 jobs finished" in screen
    assert re.search(r"The process of \[.*seed=\d.*\] was killed", cli.notices)
    statuses = sorted(run.info.status for run in jobs_of_last_sweep(store))
    assert statuses == ["FINISHED"] * 5 + ["KILLED"]


def test_the_quick_loader_composes_what_hydra_does():
    jobs = [
        ["algo=c45", "seed=1", "dataset.drop=[a,b]", "algo.max_depth=3", "++prune.alpha=0.1"],
        ["algo=c45", "seed=2", "dataset.drop=[c]", "algo.max_depth=null", "++prune.alpha=null"],
        ["algo=cart", "seed=${algo.max_depth}", "dataset.drop=null", "algo.max_depth=4"],
        ["algo=cart", "seed=3", "dataset.drop='好瓜'", "algo.max_depth=5"],
        ["++algo.monotone={a:1}"],
        ["++algo.monotone={b:-1}"],
        ["++algo.monotone=null"],
    ]
    with initialize_config_dir(str(CONF), version_base="1.3"):
        master, slow = (
            compose("config", return_hydra_config=True),
            GlobalHydra.instance().config_loader(),
        )
        quick = JobLoader(slow)
        for job in jobs:
            found, expected = (each.load_sweep_config(master, job) for each in (quick, slow))
            assert OmegaConf.to_container(found) == OmegaConf.to_container(expected)


@pytest.mark.parametrize(
    ("language", "expected"),
    [("en", "Trees 25/100 00:10 00:28 left"), ("zh", "树 25/100 00:10 还剩 00:28")],
)
def test_a_bar_tells_the_time_left(monkeypatch, language, expected):
    now = [0.0]
    monkeypatch.setattr(progress, "monotonic", lambda: now[0])
    with progress.task("Trees", 100) as first, progress.task("Trees", 5), speaking(language):
        now[0] = 9.5
        first.advance(25)
        now[0] = 9.8
        with progress.task("Growing", 7):  # too young for a bar
            console = Console(file=io.StringIO(), color_system=None)
            console.print(bars.bars_of(progress.RUNNING))

    assert console.file.getvalue().replace("━", "").split() == expected.split()
    assert not progress.RUNNING


@pytest.mark.parametrize(
    ("settings", "labels"),
    [
        (["algo=cart"], {"Fitting", "Growing", "Pruning", "Other sizes"}),
        (
            ["algo=forest", "algo.n_estimators=3"],
            {"Fitting", "Growing", "Trees", "Inner folds", "Importances"},
        ),
        (["algo=gbdt"], {"Fitting", "Trials", "Rounds", "Inner folds"}),
    ],
)
def test_each_long_step_counts_up_to_its_total(cli, monkeypatch, settings, labels):
    tasks, begin = [], progress.Task.__init__
    monkeypatch.setattr(progress.Task, "__init__", lambda *own: tasks.append(own[0]) or begin(*own))

    cli(*FILE, *settings)

    assert {each.label for each in tasks} == labels
    assert [each.done for each in tasks] == pytest.approx([each.total for each in tasks])


def test_a_growing_tree_counts_divided_rows_once(monkeypatch):
    steps = []
    monkeypatch.setattr(progress.Task, "advance", lambda _, amount: steps.append(amount))
    monkeypatch.setattr(driving, "CELLS_A_CALL", 500)

    C45Classifier().fit(*mixed(0, 600, gaps=0.3))

    assert len(steps) > 10
    assert (min(steps) > -1e-9, sum(steps)) == (True, pytest.approx(600))


def test_steps_that_took_no_time_promise_none(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(progress, "monotonic", lambda: now[0])
    resumed, compiled = progress.Task("Sweep", 16), progress.Task("Sweep", 6)
    for now[0], task, amount in ((1, resumed, 14), (20, compiled, 1), (22, compiled, 1)):
        task.advance(amount)

    assert (resumed.seconds_left, compiled.seconds_left) == (None, 8)


def test_folds_are_binned_if_the_final_forest_is(cli, store, monkeypatch):
    monkeypatch.setattr(forest, "LEAST_BINNED_ROWS", 150)
    monkeypatch.setattr(forest, "USUAL_BINS", 4)

    cli("-m", *FILE, "algo=forest", "algo.n_estimators=3", "algo.max_bins=auto,4,null")

    auto, binned, exact = (run.data.metrics["test/brier"] for run in jobs_of_last_sweep(store))
    assert auto == binned != exact
