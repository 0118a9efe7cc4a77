import io
import shutil

import pandas as pd
import pytest

from dtexp.errors import TrackingError
from dtexp.settings.run import Tracking
from dtexp.tracking import logged
from dtexp.tracking.store import open_store
from tests.tables import mixed


def leaderboard(cli, *arguments):
    return pd.read_csv(
        io.StringIO(cli("compare", "--format", "csv", *arguments)), keep_default_na=False
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    "data",
    [
        "dataset=german_credit",
        "dataset=vote",
        "dataset=watermelon3",
        "dataset=file dataset.path=mixed.csv",
    ],
)
def test_every_algorithm_takes_every_pruner(cli, store, data):
    X, y = mixed(0, 150, gaps=0.1)
    X.assign(y=y).to_csv("mixed.csv", index=False)

    screen = cli(
        "algo=id3,c45,cart",
        "-m",
        "prune=none,rep,pep,ccp",
        "eval.folds=3",
        "eval.repeats=1",
        *data.split(),
    )

    *children, parent = store.search()
    assert "12 finished" in screen
    assert {(run.info.status, run.data.tags["mlflow.parentRunId"]) for run in children} == {
        ("FINISHED", parent.info.run_id)
    }
    table = leaderboard(cli)
    assert (len(table), parent.info.status) == (12, "FINISHED")
    assert table.columns[:3].tolist() == ["algo", "prune", "roc_auc"]
    assert table.roc_auc.round(9).is_monotonic_decreasing


def test_the_watermelon_study_gives_the_books_answers(cli):
    cli("experiment=watermelon_pruning")

    table = leaderboard(cli).set_index("prune")
    assert table.leaves.to_dict() == {"none": 11, "pre_validation": 3, "rep_strict": 7, "rep": 3}
    assert table.estimated_error.tolist() == pytest.approx([2 / 7] * 3 + [4 / 7])


def test_the_id_column_fools_gain_and_not_c45(cli):
    cli("experiment=id_column")

    runs = leaderboard(cli).set_index("algo").run
    first_splits = {
        algo: cli("explain", run).split("Split on ")[1].split(".")[0] for algo, run in runs.items()
    }
    assert first_splits == {"id3": "day", "c45_textbook": "day", "c45": "outlook"}


@pytest.mark.slow
@pytest.mark.parametrize(("data", "metric"), [("vote", "roc_auc"), ("diabetes", "rmse")])
def test_one_sweep_tells_what_readability_costs(cli, data, metric):
    cli("experiment=readability_cost", f"dataset={data}", "eval.folds=3", "eval.repeats=1")

    table = leaderboard(cli)
    assert set(table.algo) >= {"majority", "cart", "distilled", "forest", "gbdt", "mlp"}
    assert ({"scorecard", "rules"} <= set(table.algo)) == (metric == "roc_auc")
    assert (table.algo.iloc[-1], table.columns[1]) == ("majority", metric)


def test_any_scikit_learn_estimator_is_a_baseline(cli):
    screen = cli(
        "algo=sklearn",
        "algo.estimator=sklearn.svm.SVC",
        "algo.params={C:2}",
        "dataset=vote",
        "eval.folds=3",
    )

    assert "accuracy           0.9" in screen


def test_senseless_cells_are_skipped_and_failures_stop_no_other_job(cli, store, monkeypatch):
    assert "1 finished, 1 skipped" in cli("-m", "dataset=diabetes", "prune=pep,rep", "eval=none")
    run_job = logged.run_job
    monkeypatch.setattr(
        logged, "run_job", lambda job, *rest: run_job(job, *rest) if job.config.run.seed else 1 / 0
    )

    screen = cli("-m", "dataset=loan", "seed=0,1", status=1)

    assert "ZeroDivisionError" in screen
    assert [run.info.status for run in store.search()[:3]] == ["FINISHED", "FAILED", "FAILED"]


def test_resume_runs_only_what_is_new_and_compares_it_all(cli, store):
    cli("-m", "dataset=iris", "algo=c45", "prune=none,pep")

    assert "1 finished, 2 reused" in cli(
        "-m", "dataset=iris", "algo=c45", "prune=none,pep,mep", "resume=true"
    )

    assert len(leaderboard(cli)) == len(store.search("params.algo = 'c45'")) == 3
    assert len(leaderboard(cli, "--filter", "params.prune != 'pep'")) == 2
    assert "| prune | accuracy |" in cli("compare", "--format", "markdown")
    assert r"prune & accuracy & behind & interval & ruled\_out" in cli(
        "compare", "--format", "latex"
    )


def test_results_outlive_a_store_that_drops_out(cli, store, monkeypatch):
    def away(*_):
        raise TrackingError("away")

    with monkeypatch.context() as patch:
        patch.setattr("dtexp.tracking.writing.write", away)
        assert "dtexp sync" in cli("-m", "dataset=iris", "algo=id3,c45", status=2)

    assert cli("sync").endswith(": 2.\n")

    assert len(leaderboard(cli)) == len(store.search("params.dataset = 'iris'")) == 2


@pytest.fixture
def kept_for_a_team(cli, empty_store, monkeypatch):
    """One result that did not reach another store than the folder's own, and that store."""

    def away(*_):
        raise TrackingError("away")

    shutil.copy(empty_store, "team.db")
    with monkeypatch.context() as patch:
        patch.setattr("dtexp.tracking.writing.write", away)
        cli("dataset=loan", "tracking.uri=sqlite:///team.db", "tracking.experiment=risk", status=2)
    return open_store(Tracking(uri="sqlite:///team.db", experiment="risk"))


def test_a_kept_result_goes_to_the_store_that_it_was_meant_for(cli, store, kept_for_a_team):
    cli("-m", "dataset=iris", "algo=id3", "eval.folds=2")

    assert cli("sync") == "Results logged to team.db: 1.\n"

    assert [run.info.status for run in kept_for_a_team.search()] == ["FINISHED"]
    assert not store.search("params.dataset = 'loan'")


def test_a_kept_result_can_be_sent_elsewhere(cli, kept_for_a_team):
    cli("sync", "tracking.uri=sqlite:///runs/mlflow.db", "tracking.experiment=mine")

    (run,) = open_store(Tracking(experiment="mine")).search()
    assert (run.info.status, run.data.params["dataset"]) == ("FINISHED", "loan")


def test_a_sweep_whose_reader_has_left_is_finished_all_the_same(spawn, store):
    process = spawn("-m", "dataset=loan", "algo=id3,c45", "eval.folds=3", "eval.repeats=1")
    process.stdout.close()

    assert process.wait() == 0
    assert [run.info.status for run in store.search()] == ["FINISHED"] * 3


def test_a_stopped_sweep_names_its_one_finished_job_by_all_that_was_swept(cli, monkeypatch):
    run_job = logged.run_job

    def first_only(job, *rest):
        if job.config.algo.settings["max_depth"] > 1:
            raise KeyboardInterrupt
        return run_job(job, *rest)

    monkeypatch.setattr(logged, "run_job", first_only)

    screen = cli("-m", "dataset=loan", "algo=id3,c45", "algo.max_depth=1,2", status=130)

    assert "1 of 4 jobs finished: [algo=id3 algo.max_depth=1]" in screen
