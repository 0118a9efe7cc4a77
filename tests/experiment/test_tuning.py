"""Nested tuning, learning curves and label noise: none may touch a test row."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV

import dtexp
from dtexp.config.composing import compose
from dtexp.experiment.job import prepare_job
from dtexp.experiment.runner import run_job
from dtexp.grow.grower import Grower
from dtexp.tracking.reading import artifact, find_run
from tests.tables import mixed

DATA = "dataset=file", "dataset.path=t.csv", "dataset.target=y"
GRID = "tune.prune.confidence=[0.01,0.1,0.5]", "tune.algo.min_samples_leaf=[1,5,20]"


def write(X, y):
    X.assign(y=y).to_csv("t.csv", index=False)


def job_of(*settings):
    return prepare_job(compose([*DATA, *settings]))


@pytest.mark.parametrize(
    ("n_classes", "settings", "estimator", "scoring"),
    [
        (3, ("algo=c45", *GRID), dtexp.C45Classifier, "accuracy"),
        (2, ("algo=c45", "metric=brier", *GRID), dtexp.C45Classifier, "neg_brier_score"),
        (
            0,
            ("tune.algo.max_depth=[1,3,null]", "tune.prune.alpha=[0.0,0.02]"),
            dtexp.CARTRegressor,
            "neg_root_mean_squared_error",
        ),
    ],
)
def test_its_choices_are_those_of_a_grid_search(workdir, n_classes, settings, estimator, scoring):
    write(*mixed(0, 300, n_classes, gaps=0.05))
    job = job_of("eval.folds=4", "tune.folds=3", *settings)
    grid = {
        key.replace("algo.", "").replace(".", "__"): own
        for key, own in job.config.tune.grid.items()
    }

    table = run_job(job).tuning

    parts = {"final": job.plan.final_rows} | {
        str(at): old for at, (old, _) in enumerate(job.plan.splits, 1)
    }
    for name, rows in parts.items():
        folds = job.plan.splitter.of(rows).folds(3, np.random.default_rng(0))
        search = GridSearchCV(estimator(random_state=0), grid, scoring=scoring, cv=folds)
        search.fit(job.data.features.take(rows), job.data.truth[rows])
        own = table[table.fold == name]
        assert own[job.metric].tolist() == pytest.approx(abs(search.cv_results_["mean_test_score"]))
        # Its own pick among exact ties is left to rounding errors.
        assert own.chosen.argmax() == search.cv_results_["mean_test_score"].round(12).argmax()


def test_tuned_on_pure_noise_a_run_scores_a_half(workdir):
    outer, inner = [], []
    for seed in range(12):
        rng = np.random.default_rng(seed)
        write(pd.DataFrame(rng.normal(size=(200, 5))).add_prefix("x"), rng.integers(2, size=200))
        grid = "tune.algo.max_depth=[1,2,4,8]", "tune.algo.min_samples_leaf=[1,10,30]"
        result = run_job(job_of("prune=none", "eval.folds=3", "tune.folds=2", *grid))
        outer.append(result.score)
        inner.append(result.tuning.roc_auc[result.tuning.chosen].mean())

    assert np.mean(outer) == pytest.approx(0.5, abs=0.025) and np.mean(inner) > 0.535


def test_candidates_that_differ_in_their_pruner_share_a_tree(workdir, monkeypatch):
    write(*mixed(0, 200))
    grown, grow = [], Grower.grow
    monkeypatch.setattr(
        Grower, "grow", lambda *given, **named: grown.append(1) or grow(*given, **named)
    )

    run_job(job_of("algo=c45", "eval=none", "tune.folds=4", *GRID))

    assert len(grown) == 4 * 3 + 1


def test_a_tuned_run_is_logged_explained_and_repeated(cli, store):
    write(*mixed(0, 200))

    screen = cli(*DATA, "algo=c45", "eval.folds=3", "cutoff.share=0.2", "metric=accuracy", *GRID)

    run = find_run(store, "last")
    tuning, folds = (
        pd.read_csv(artifact(store, run, f"{name}.csv")) for name in ("tuning", "folds")
    )
    final, *others = tuning[tuning.chosen]["prune.confidence"]
    assert (
        f"tuned prune.confidence={final}" in screen and folds["prune.confidence"].tolist() == others
    )
    assert dtexp.load(artifact(store, run, "model.json")).prune["confidence"] == final
    assert "Split on" in cli("explain", "last") and "Matched" in cli("rerun", "last")


@pytest.mark.parametrize("grid", ["params=[{C:0.0001},{C:1}]", "params.C=[0.0001,1]"])
def test_another_librarys_settings_are_tuned_too(cli, grid):
    learner = "algo=sklearn", "algo.estimator=sklearn.linear_model.LogisticRegression"

    screen = cli("dataset=wine", *learner, "eval.folds=2", f"tune.algo.{grid}")

    assert re.search(r"tuned algo.params(={\"C\": 1}|.C=1.0); .* \(2×\)", screen)


def test_a_sweep_compares_a_tuned_setting_with_a_fixed_one(cli):
    screen = cli(
        "-m", "dataset=iris", "prune=none", "tune.algo.max_depth=[1],[1,null]", "eval=holdout"
    )

    assert "algo.max_depth=tuned[1,null] scores best" in screen


def test_in_a_sweep_a_key_is_tuned_for_the_options_that_have_it(cli):
    write(*mixed(0, 100))

    screen = cli("-m", *DATA, "prune=ebp,pep", GRID[0], "eval=holdout")

    assert "2 finished" in screen


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("tune.algo.max_dept=[1,2]", "Did you mean 'algo.max_depth'"),
        ("-m prune=ebp,mep tune.prune.confidnce=[0.1]", "Did you mean 'prune.confidence'"),
        ("tune.algo.max_depth=3", "Give a list"),
        ("tune.algo.max_depth=[]", "Give a list"),
        ("tune.seed=[1,2]", "Give a list"),
        ("tune.algo.max_depth=[-1,2]", "-1"),
        ("tune.algo.max_depth=[1,2] algo.max_depth=3", "both set and tuned"),
        ("tune.folds=1", "tune.folds"),
        ("eval.train_fraction=0", "eval.train_fraction"),
    ],
)
def test_mistakes(cli, store, settings, message):
    assert message in cli(*settings.split(), status=2) and not store.search()


@pytest.mark.parametrize("how", ["eval=cv", "eval=holdout"])
def test_smaller_training_parts_are_nested_and_keep_the_test_rows(workdir, how):
    write(*mixed(0, 400))

    whole, half, fifth = (job_of(how, f"eval.train_fraction={each}").plan for each in (1, 0.5, 0.2))

    for (old, new), (some, same), (few, _) in zip(
        whole.splits, half.splits, fifth.splits, strict=True
    ):
        assert set(few) < set(some) < set(old) and same.tolist() == new.tolist()
        assert (len(some), whole.data.truth[some].mean()) == (len(old) / 2, 0.5)
    assert len(fifth.final_rows) == len(whole.final_rows) / 5


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_noise_reaches_the_learner_and_no_test_row(workdir, n_classes):
    X, y = mixed(0, 400, n_classes)
    write(X, y)
    settings = "prune=none", "eval.label_noise=0.25", "eval.save_predictions=true"

    result = run_job(job_of(*settings, "eval.folds=2"))

    assert (~np.isclose(result.model.predict(X), y)).mean() == pytest.approx(0.25, abs=0.005)
    saved = result.saved_predictions
    assert saved.actual.tolist() == pytest.approx(y[saved.row - 1])


def test_a_wrong_number_never_comes_from_a_test_row(workdir):
    X, y = mixed(0, 400, 0)
    write(X, y)

    job = job_of("eval=holdout", "eval.label_noise=0.9")

    ((train, _),) = job.plan.splits
    assert set(job.learning.data.truth[train]) <= set(job.data.truth[train])


def test_saved_predictions_give_the_folds_scores(cli, store):
    cli("dataset=vote", "eval.folds=3", "eval.repeats=2", "eval.save_predictions=true")
    run = find_run(store, "last")

    saved, folds = (
        pd.read_csv(artifact(store, run, f"{name}.csv")) for name in ("predictions", "folds")
    )

    areas = [
        roc_auc_score(own.actual == "republican", own.p_republican.round(12))
        for _, own in saved.groupby("fold")
    ]
    assert areas == pytest.approx(folds.roc_auc.tolist())


def test_stability_tells_one_telling_column_from_two_twins(workdir):
    rng = np.random.default_rng(0)
    y, x = np.tile([0, 1], 100), rng.normal(size=100).repeat(2)
    twins = pd.DataFrame({"a": x + y, "b": rng.permutation(x[::2]).repeat(2) + y})
    found = []
    for X in (twins.assign(b=x), twins):
        write(X, y)
        job = job_of("prune=none", "algo.max_depth=1")
        found.append(run_job(job).metrics)
    roots = [
        dtexp.CARTClassifier(prune="none", max_depth=1)
        .fit(twins.iloc[old], y[old])
        .tree_.splits["feature"][0]
        for old, _ in job.plan.splits
    ]

    assert found[0]["test/same_root"] == found[0]["test/same_columns"] == 1
    assert found[1]["test/same_root"] == np.bincount(roots).max() / 10 < 1
    assert found[1]["test/same_columns"] == pytest.approx(
        (np.equal.outer(roots, roots).sum() - 10) / 90
    )
