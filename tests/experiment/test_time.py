"""Test periods, and the verdict on a single test part."""

import io

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import dtexp
from tests.tables import loan_book

DATA = "dataset=file", "dataset.path=book.csv", "dataset.target=outcome"
BY_TIME = *DATA, "eval=time", "eval.column=applied"


@pytest.fixture
def book(workdir):
    rows = loan_book(0, 4000)
    rows.to_csv("book.csv", index=False)
    return rows


def test_each_window_is_learned_from_all_of_its_past(book):
    result = dtexp.run(*BY_TIME, "eval.windows=4", "eval.start=2025-07-01")

    splits = result.job.plan.splits
    tested = np.concatenate([test for _, test in splits])
    assert sorted(tested) == np.flatnonzero(book.applied >= "2025-07-01").tolist()
    for (train, test), first in zip(splits, result.folds.first_time, strict=True):
        assert sorted(train) == np.flatnonzero(book.applied < first).tolist()
        assert len(test) == pytest.approx(len(tested) / 4, rel=0.05)
    last = dtexp.run(*BY_TIME, f"eval.start={result.folds.first_time[3]}")
    assert last.score == result.folds.roc_auc[3]
    assert result.score == pytest.approx(result.folds.roc_auc.mean())
    assert result.model.tree.weight[0] == 4000


@pytest.mark.parametrize("windows", [1, 3])
def test_a_group_that_training_has_is_not_tested_again(book, windows):
    client = np.random.default_rng(7).integers(3000, size=4000)
    book.assign(client=client).to_csv("book.csv", index=False)

    result = dtexp.run(*BY_TIME, "eval.group=client", f"eval.windows={windows}")

    for train, test in result.job.plan.splits:
        assert not set(client[train]) & set(client[test])
        assert book.applied[train].max() < book.applied[test].min()
    assert "client" not in result.model.schema.columns
    assert any("not tested" in each for each in result.notices)


def placements(is_positive, scores):
    wins = (np.sign(scores[is_positive, None] - scores[~is_positive]) + 1) / 2
    return wins.mean(axis=1), wins.mean(axis=0)


@pytest.mark.parametrize("metric", ["roc_auc", "accuracy"])
def test_the_error_of_a_difference_is_delongs_or_mcnemars(book, metric):
    runs = [dtexp.run(*BY_TIME, f"algo={algo}") for algo in ("cart", "scorecard")]
    one, other = (run.predictions for run in runs)

    found = stats.sem(runs[0].blocks[metric] - runs[1].blocks[metric])

    if metric == "accuracy":
        expected = np.sqrt((one.predicted != other.predicted).sum()) / len(one.truth)
    else:
        pairs = (placements(own.truth == 0, own.probabilities[:, 0]) for own in (one, other))
        expected = np.hypot(*(stats.sem(a - b) for a, b in zip(*pairs, strict=True)))
    assert found == pytest.approx(expected, rel=0.2)
    assert runs[0].blocks[metric].mean() == pytest.approx(runs[0].metrics[f"test/{metric}"])


@pytest.mark.parametrize(
    "settings",
    [
        "eval=holdout",
        "eval=file eval.path=later.csv",
        "eval=time eval.column=applied",
        "eval=time eval.column=applied eval.windows=3",
    ],
)
def test_a_sweep_on_one_test_part_gets_a_verdict(cli, book, settings):
    loan_book(1, 4000).to_csv("later.csv", index=False)

    screen = " ".join(cli("-m", *DATA, *settings.split(), "algo.max_depth=1,4").split())

    board = pd.read_csv(io.StringIO(cli("compare", "--format", "csv")))
    assert "paired jackknife" in screen and "eval=cv" not in screen
    assert board["algo.max_depth"].tolist() == [4, 1] and board.p_value[1] < 0.05
