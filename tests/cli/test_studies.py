"""What a paper takes from a sweep."""

import io
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest
from scipy import stats

from dtexp.tracking import logged
from dtexp.tracking.reading import artifact, find_run
from tests.tables import mixed

QUICK = "eval.folds=4", "eval.repeats=1"


def table_of(cli, *arguments):
    return pd.read_csv(io.StringIO(cli("compare", "--format", "csv", *arguments)))


def folds_of(store, run):
    return pd.read_csv(artifact(store, run, "folds.csv"), dtype={"rows_digest": str})


def test_a_sweep_repeats_a_single_runs_folds_and_four_more(cli, store):
    cli("dataset=iris", "algo=c45", "eval.folds=3")
    cli("-m", "dataset=iris", "algo=c45", "eval.folds=3", "seed=0")
    cli("-m", "dataset=synthetic", "dataset.n_rows=5001", "algo=majority", "eval.folds=3")
    cli("-m", "dataset=loan", "algo=id3", "eval.folds=15")

    one_out, large, swept, single = (
        folds_of(store, run) for run in store.search("params.algo != ''")
    )

    assert (len(swept), len(large), len(one_out)) == (15, 3, 15)
    assert swept[["rows_digest", "accuracy"]][:3].equals(single[["rows_digest", "accuracy"]])


def test_size_and_score_come_from_the_same_fits(cli, store):
    cli("-m", "dataset=vote", "algo=id3,cart", "prune=none,pep", *QUICK)

    for row in table_of(cli).itertuples():
        run = find_run(store, row.run)
        assert row.leaves == folds_of(store, run).leaves.mean() == run.data.metrics["test/leaves"]
        assert row.roc_auc_low < row.roc_auc <= row.roc_auc_high


def test_sets_are_ranked_by_one_metric_or_told_why_not(cli):
    screen = cli("-m", "dataset=iris,vote,diabetes", "prune=none,rep", *QUICK)

    assert "2 data sets, by accuracy" in screen and "criterion" not in screen
    assert "rmse" in screen and "none shares its task (regression)" in screen


def test_each_way_of_testing_has_its_own_ranking(cli):
    screen = cli("-m", "dataset=iris,wine", "prune=none,rep", "eval=holdout,cv", *QUICK)

    assert "by accuracy (eval=holdout)" in screen and "by accuracy (eval=cv)" in screen


def test_a_setting_goes_to_the_options_that_have_it(cli, store):
    cli("-m", "dataset=iris", "prune=ebp,mep", "prune.confidence=0.1", *QUICK)

    runs = store.search("params.algo != ''")
    assert [run.data.params.get("prune.confidence") for run in runs] == [None, "0.1"]
    assert "Did you mean 'prune.confidence'" in cli(
        "-m", "prune=ebp,mep", "prune.confidnce=0.1", status=2
    )


def test_names_labels_and_curves_show_the_swept_values(cli, store):
    swept = "algo.max_depth=2,3", "algo.min_samples_leaf=1,20"
    screen = cli("-m", "dataset=vote", "prune=none", *swept, *QUICK, "tracking.dir=./runs")
    *runs, sweep = store.search()

    points = table_of(cli, "--x", "algo.max_depth", "-o", "depth.html")

    assert runs[0].info.run_name == "max_depth=3 min_samples_leaf=20 vote-cart-none"
    assert sweep.info.run_name.endswith(" on vote")
    assert f"`dtexp ui {sweep.info.run_id[:8]} tracking.dir=./runs`" in screen
    page = artifact(store, sweep, "report.html").read_text("utf-8")
    assert "max_depth=3 min_samples_leaf=20" in page and "vote, by algo.max_depth" in page
    assert Path("depth.html").read_text("utf-8").count("series line") == 4
    assert points.iloc[-1][["series", "algo.max_depth"]].tolist() == ["algo.min_samples_leaf=20", 3]
    assert points.score.iloc[-1] == pytest.approx(runs[0].data.metrics["test/roc_auc"])
    assert "algo.max_depth" in cli("compare", "--x", "prune", status=2)


def test_a_label_spells_null_as_the_command_line_does(cli, store):
    screen = cli("-m", "dataset=iris", "prune=none", "algo.max_depth=1,null", *QUICK)

    assert "algo.max_depth=null scores best" in screen
    assert store.search()[0].info.run_name == "max_depth=null iris-cart-none"
    assert "None" not in cli("compare", "--format", "csv")
    assert "max_depth=null" in cli("compare", "--baseline", "max_depth=null")


def test_a_curve_may_run_over_sizes_of_a_data_set(cli):
    cli("-m", "dataset=synthetic", "dataset.n_rows=100,400", "prune=none,pep", *QUICK)

    points = table_of(cli, "--x", "dataset.n_rows")

    assert points.series.tolist() == ["prune=none"] * 2 + ["prune=pep"] * 2
    assert points.leaves[1] > 2 * points.leaves[0]


def test_the_matrix_marks_what_differs_from_its_baseline(cli, store):
    cli("-m", "dataset=iris,wine", "algo=majority,c45,cart", *QUICK)
    cart, c45 = (folds_of(store, run).accuracy for run in store.search("params.algo != ''")[:2])

    cells = table_of(cli, "--matrix", "--baseline", "algo=c45").set_index(["dataset", "method"])

    own = cells.loc["wine", "cart"]
    p_value = 2 * stats.t.sf(abs(stats.ttest_rel(cart, c45).statistic) / (1 + 4 / 3) ** 0.5, 3)
    assert [own["mean"], own.deviation, abs(own.against)] == pytest.approx(
        [cart.mean(), cart.std(), int(p_value < 0.05)]
    )
    assert cells.against.xs("majority", level=1).tolist() == [-1, -1]
    assert "| ↑/same/↓ | baseline | 2/0/0 | 2/0/0 |" in " ".join(
        cli("compare", "--matrix", "--format", "markdown").split()
    )
    assert "fits 0 methods" in cli("compare", "--baseline", "algo=id3", status=2)


def test_in_the_matrix_each_level_of_noise_is_a_set(cli):
    cli(
        "-m",
        "dataset=vote",
        "prune=none",
        "algo.min_gain=0,0.9",
        "eval.label_noise=0,0.2",
        "eval=holdout",
    )

    cells = table_of(cli, "--baseline", "algo.min_gain=0").dropna(subset="against")

    assert cells[["dataset", "against"]].to_numpy().tolist() == [
        ["vote label_noise=0.0", -1],
        ["vote label_noise=0.2", -1],
    ]
    assert "over folds" not in cli("compare", "--matrix")


def test_the_report_lists_jobs_that_failed(cli, store, monkeypatch):
    run_job = logged.run_job
    monkeypatch.setattr(
        logged, "run_job", lambda job, *rest: run_job(job, *rest) if job.config.run.seed else 1 / 0
    )

    cli("-m", "dataset=loan", "seed=0,1", "eval=none", status=1)

    page = artifact(store, find_run(store, "last"), "report.html").read_text("utf-8")
    assert "<h2>Failed</h2>" in page and "seed=0" in page and "ZeroDivisionError" in page


def test_a_sweep_is_run_again_and_a_mismatch_is_named(cli, store):
    cli("-m", "dataset=iris", "algo=c45", "algo.max_depth=1,3", "eval.folds=2")
    run, _, sweep = store.search()

    assert "as before, in 2 runs" in cli("rerun", "last")
    store.client.log_metric(run.info.run_id, "test/accuracy", 0.25, step=1)
    store.client.set_tag(run.info.run_id, "version.numpy", "1.0")
    screen = " ".join(cli("rerun", sweep.info.run_id).split())

    assert "1 of 2 runs. max_depth=3 iris-c45-ebp: test/accuracy was 0.25 and is 0.9" in screen
    assert "numpy 1.0 is now 2." in screen and len(store.search()) == 9


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="LaTeX is not installed")
def test_the_latex_compiles(cli):
    names = ["a_b & 5%.csv", "#^~x.csv"]
    for seed, name in enumerate(names):
        X, y = mixed(seed, 200)
        X.assign(y=y).to_csv(name, index=False)
    paths = "dataset.path=" + ",".join(f"'{name}'" for name in names)
    cli("-m", "dataset=file", paths, "algo.max_depth=0,1,3", "eval.folds=4")

    views = [], ["--matrix"], ["--x", "algo.max_depth"]
    tables = "".join(cli("compare", "--format", "latex", *view) for view in views)

    assert r"$\uparrow$" in tables
    Path("paper.tex").write_text(
        rf"\documentclass{{article}}\begin{{document}}{tables}\end{{document}}", "utf-8"
    )
    subprocess.run(
        ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper.tex"], check=True
    )
