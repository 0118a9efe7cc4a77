"""`last`, `resume` and `compare` take the run that a person means."""

import io
import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from dtexp.config.parsing import CONF
from dtexp.tracking import logged, writing
from dtexp.tracking.reading import artifact, find_run
from dtexp.tracking.record import PROCESS_TAG

PLUGIN = """
from dtexp.pruning import Pruned
from dtexp.registry import PRUNERS

@PRUNERS.register("shallow")
def shallow(tree, context):
    import limits
    return Pruned.by_cuts(tree, tree.depths >= limits.DEPTH + {more})
"""


def exported(cli, *arguments):
    return json.loads(cli("export", "last", "--format", "json", *arguments))


def test_last_after_a_sweep_is_its_best_and_is_named(cli, store):
    cli("-m", "dataset=iris", "prune=none", "algo.max_depth=1,3,0")

    assert exported(cli)["params"]["max_depth"] == 3
    (best,) = store.search("params.`algo.max_depth` = '3'")
    assert (
        f"Using run {best.info.run_id[:8]} (max_depth=3 iris-cart-none), the best by accuracy"
        in cli.notices
    )
    assert len(pd.read_csv(io.StringIO(cli("compare", "last", "--format", "csv")))) == 3


@pytest.mark.parametrize(
    ("sweep", "reason"),
    [
        ("dataset=iris,wine algo=id3,c45 eval.folds=3", "differ in their data"),
        ("dataset=iris algo=id3,c45 eval=none", "training scores only"),
        ("dataset=iris algo.max_depth=20,30 eval.folds=3", "2 tie in accuracy"),
    ],
)
def test_a_sweep_with_no_one_best_is_refused_with_ids_that_work(cli, sweep, reason):
    cli("-m", *sweep.split())

    message = cli("export", "last", "--format", "json", status=2)

    assert reason in message
    cli("export", message.split("by its id: ")[1][:8], "--format", "json")


@pytest.mark.parametrize(
    ("problem", "word"), [(MemoryError, "failed"), (KeyboardInterrupt, "stopped")]
)
def test_last_is_never_an_older_model(cli, monkeypatch, problem, word):
    def fail(*_):
        raise problem

    cli("dataset=loan")
    monkeypatch.setattr(logged, "run_job", fail)
    cli("dataset=iris", status=2 if word == "failed" else 130)

    message = cli("export", "last", "--format", "sql", status=2)

    assert f"{word}, so it has no model" in message
    assert "(loan-cart-ccp_shrink)" in message


def test_a_run_whose_process_is_gone_is_told_and_then_marked(cli, store, spawn):
    gone = spawn("--version")
    gone.wait()
    run_id = writing.start_run(store, "gone", {})
    assert "has not finished" in cli("explain", "last", status=2)
    host = find_run(store, run_id).data.tags[PROCESS_TAG].split()[0]
    writing.set_tags(store, run_id, {PROCESS_TAG: f"{host} {gone.pid}"})

    assert "was stopped" in cli("explain", "last", status=2)
    cli("sync")
    assert find_run(store, run_id).info.status == "KILLED"


def test_last_after_resume_is_the_run_that_was_reused(cli):
    cli("dataset=loan", "algo=id3")
    cli("dataset=iris")

    assert "finished this job before" in cli("dataset=loan", "algo=id3", "resume=true")
    assert exported(cli)["estimator"] == "ID3Classifier"
    cli("dataset=iris")
    assert exported(cli)["estimator"] == "CARTClassifier"


@pytest.mark.parametrize("flags", [[], ["-m"]])
@pytest.mark.parametrize("deleted", [".", "model.json"])
def test_resume_runs_a_job_again_whose_files_are_gone(cli, store, flags, deleted):
    cli(*flags, "dataset=iris", "algo=c45")
    path = artifact(store, store.search("params.algo = 'c45'")[0], deleted)
    shutil.rmtree(path) if path.is_dir() else path.unlink()

    cli(*flags, "dataset=iris", "algo=c45", "resume=true")

    assert len(store.search("params.algo = 'c45'")) == 2
    assert exported(cli)["estimator"] == "C45Classifier"
    assert "accuracy" in cli("compare", "--filter", "params.algo = 'c45'")


@pytest.mark.slow
def test_an_edited_plugin_is_another_job(cli, spawn, store):
    Path("prune").mkdir()
    Path("prune/shallow.yaml").write_text("name: shallow\n")
    job = ["--config-dir", ".", "plugins=[mine]", "prune=shallow", "dataset=iris", "resume=true"]

    def is_reused(more, depth):
        Path("mine.py").write_text(PLUGIN.format(more=more))
        Path("limits.py").write_text(f"DEPTH = {depth}\n")
        shutil.rmtree("__pycache__", ignore_errors=True)
        return "finished this job before" in spawn(*job).communicate()[0]

    assert [is_reused(*each) for each in [(0, 1), (0, 1), (1, 1), (1, 2)]] == [0, 1, 0, 0]
    table = pd.read_csv(
        io.StringIO(cli("compare", "--filter", "params.algo = 'cart'", "--format", "csv"))
    )
    assert (table.columns[0], sorted(table.leaves)) == ("prune.source", [2, 3, 4.9])


@pytest.mark.parametrize("option", ["experiment/id_column", "algo/c45"])
def test_a_users_file_that_a_built_in_one_would_hide_is_refused(cli, store, option):
    own = Path("mine", f"{option}.yaml")
    own.parent.mkdir(parents=True)
    own.write_bytes((CONF / f"{option}.yaml").read_bytes() + b"\nseed: 3\n")

    assert "named like a built-in" in cli(
        "--config-dir", "mine", option.replace("/", "="), status=2
    )
    assert not store.search()


def test_a_stopped_sweep_says_what_finished_and_is_compared_as_incomplete(cli, monkeypatch):
    run_job = logged.run_job

    def stop_at_the_third(job, *rest):
        if job.config.prune.name == "mep":
            raise KeyboardInterrupt
        return run_job(job, *rest)

    monkeypatch.setattr(logged, "run_job", stop_at_the_third)

    screen = cli("-m", "dataset=iris", "algo=c45", "prune=none,pep,mep,ebp", status=130)

    assert "2 of 4 jobs finished: [prune=none], [prune=pep]" in screen
    for form in ("table", "markdown"):
        assert "incomplete: it was stopped, and 2 of 4 jobs" in cli("compare", "--format", form)
    assert "it was stopped" in cli("predict", "last", "x.csv", status=2)
