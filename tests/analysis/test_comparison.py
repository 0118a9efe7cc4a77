from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from dtexp import CARTClassifier
from dtexp.analysis.comparison import compare
from dtexp.analysis.pairing import FinishedRun
from dtexp.analysis.statistics import (
    gaps_behind,
    holm,
    optimism,
    signed_rank_tests,
    two_sided_tests,
)
from dtexp.resampling import Splitter

# Demšar (2006), table 2: the AUC of C4.5 with tuned m, less that of C4.5, on 14 sets.
DEMSAR = np.array([5, -8, 17, 33, 6, 5, 7, 63, 0, 22, 47, 9, 0, 21]) / 1000


def entry(algo, scores, leaves=5, data="data", seed=0, final_leaves=5, **params):
    folds = pd.DataFrame({"accuracy": scores, "baseline_accuracy": 0.5, "leaves": leaves})
    folds["rows_digest"] = [f"{seed}-{fold}" for fold in range(len(scores))]
    given = {
        "algo": algo,
        "seed": str(seed),
        "metric": "accuracy",
        "dataset.task": "classification",
    }
    metrics = {"test/accuracy": np.mean(scores), "train/accuracy": 1}
    metrics |= {"tree/leaves": final_leaves, "tree/leaves_unpruned": 99}
    folds = folds.assign(train_rows=90, test_rows=10)
    return FinishedRun(f"{algo}{seed}", data, data, given | params, metrics, folds)


def test_two_learners_get_the_one_sided_paired_test_with_a_wider_variance():
    scores = np.random.default_rng(0).random((2, 10)) + np.array([[0.3], [0]])
    plain = stats.ttest_rel(*scores, alternative="greater")

    gaps, corrected = gaps_behind(scores, 0, 0), gaps_behind(scores, 0, 1 / 9)

    assert gaps.p_value[1] == pytest.approx(plain.pvalue)
    assert gaps.gap[1] - gaps.margin[1] == pytest.approx(plain.confidence_interval().low)
    assert corrected.p_value[1] == pytest.approx(
        stats.t.sf(plain.statistic / np.sqrt(1 + 10 / 9), 9)
    )


def test_each_rival_takes_a_share_of_the_level():
    scores = np.random.default_rng(0).random((6, 10)) + 0.5 * np.eye(6)[:, :1]
    plain = stats.ttest_rel(scores[0], scores[1], alternative="greater")

    gaps = gaps_behind(scores, 0, 0)

    assert gaps.p_value[1] == pytest.approx(5 * plain.pvalue)
    assert gaps.gap[1] - gaps.margin[1] == pytest.approx(plain.confidence_interval(0.99).low)


def test_copies_of_a_learner_do_not_weaken_the_test():
    scores = np.random.default_rng(0).random((2, 10)) + np.array([[0.3], [0]])

    crowd = gaps_behind(scores.repeat(20, axis=0), 0, 0)

    assert crowd.p_value[-1] == pytest.approx(gaps_behind(scores, 0, 0).p_value[1])


def test_a_gap_called_detectable_is_found_four_times_in_five():
    rng = np.random.default_rng(0)
    size = np.mean([gaps_behind(rng.normal(size=(2, 20)), 0, 0).detectable[1] for _ in range(200)])

    found = [
        gaps_behind(rng.normal(size=(2, 20)) + np.array([[size], [0]]), 0, 0).p_value[1] < 0.05
        for _ in range(1000)
    ]

    assert np.mean(found) == pytest.approx(0.8, abs=0.04)


def test_the_winner_among_equals_loses_its_luck_and_a_clear_one_nothing():
    samples, repeats = np.random.default_rng(0).normal(size=(200, 50, 10)), np.zeros(10)

    corrected = [own.mean(axis=1).max() - optimism(own, repeats) for own in samples]

    assert samples.mean(axis=2).max(axis=1).mean() > 0.65 and abs(np.mean(corrected)) < 0.06
    assert optimism(samples[0] + 9 * np.eye(50)[:, :1], repeats) == 0


def test_holm():
    assert holm(np.array([0.01, 0.04, 0.03])) == pytest.approx([0.03, 0.06, 0.06])


def test_wilcoxons_test_counts_the_signs_that_do_as_well():
    ranks = stats.rankdata(np.abs(DEMSAR[DEMSAR != 0]))
    against = ranks[DEMSAR[DEMSAR != 0] < 0].sum()
    exact = np.mean(np.array(list(product([0, 1], repeat=12))) @ ranks <= against)

    found = signed_rank_tests(np.array([DEMSAR, 0 * DEMSAR]))

    assert found == pytest.approx([exact, 1]) and 2 * found[0] < 0.05  # as Demšar finds


def test_the_verdict_names_the_smallest_tree_that_remains():
    noise = np.random.default_rng(0).normal(0, 0.02, (4, 10))
    runs = [entry("stump", 0.6 + noise[0], 2), entry("big", 0.81 + noise[1], 90)]
    runs += [entry("small", 0.8 + noise[2], 6), entry("leaf", 0.8 + noise[2], 3, final_leaves=1)]

    (board,) = compare(runs)

    assert board.table.algo[board.table.ruled_out].tolist() == ["stump"]
    assert (board.table.behind_low > 0).equals(board.table.ruled_out)
    assert "Ruled out as the best: 1 of the 3 others" in board.verdict[1]
    assert "could have shown a gap of 0.0" in board.verdict[2]
    assert "algo=small, with 6 leaves" in board.verdict[3]


def test_what_does_not_beat_the_baseline_is_never_recommended():
    noise = np.random.default_rng(0).normal(0, 0.1, (2, 10))

    (board,) = compare([entry("a", 0.52 + noise[0], 2), entry("b", 0.5 + noise[1], 9)])

    assert "not clearly better than a constant (0.500)" in board.verdict[-1]
    assert "smallest" not in " ".join(board.verdict)


def test_seeds_pool_and_a_repeated_run_counts_once():
    rng = np.random.default_rng(0)
    runs = [entry(algo, rng.random(10), seed=seed) for algo in "ab" for seed in range(3)]

    (board,), (again,) = compare(runs), compare(runs + runs[:2])

    assert (len(board.table), board.keys) == (2, ["algo"])
    assert "3 × 10 paired folds" in board.verdict[1]
    assert board.table.p_value.tolist() == pytest.approx(again.table.p_value.tolist())


def test_runs_on_other_folds_are_never_paired():
    boards = compare([entry("a", [0.9, 0.8] * 5, seed=0), entry("b", [0.1, 0.2] * 5, seed=1)])

    assert [len(board.table) for board in boards] == [1, 1]
    assert "not paired" in boards[-1].verdict[-1]


def on_demsars_sets(**gaps):
    return [
        entry(algo, [0.8 + gap] * 2, data=f"set{at}")
        for algo, own in gaps.items()
        for at, gap in enumerate(own)
    ]


def test_across_sets_a_pairs_test_does_not_depend_on_the_others():
    pair = {"tuned": DEMSAR, "plain": 0 * DEMSAR}

    alone, crowded = (
        compare(on_demsars_sets(**pair, **others))[-1].table.set_index("algo")
        for others in ({}, {"poor": DEMSAR - 0.1, "worse": DEMSAR - 0.2})
    )

    assert alone.loc["plain", ["wins", "ties", "losses", "ruled_out"]].tolist() == [1, 2, 11, True]
    assert crowded.p_value["plain"] == alone.p_value["plain"]
    assert crowded.mean_rank[["poor", "worse"]].tolist() == [3, 4]


def test_too_few_sets_are_told_how_many_it_takes():
    verdicts = [
        " ".join(compare(on_demsars_sets(a=np.arange(1, n + 1) / 100, b=np.zeros(n)))[-1].verdict)
        for n in (4, 5)
    ]

    assert "takes 5 data sets" in verdicts[0] and "every other" in verdicts[1]


@pytest.mark.slow
def test_one_of_equally_good_trees_is_rarely_ruled_out():
    """Four learners each see a different, equally informative column."""
    rng, shares = np.random.default_rng(0), []
    for _ in range(60):
        y = rng.integers(2, size=150)
        X, folds = rng.normal(size=(150, 4)) + y[:, None], Splitter(150, y).folds(10, rng)
        runs = []
        for column in range(4):
            model, x = CARTClassifier(prune="none", max_depth=2), X[:, [column]]
            right = [np.mean(model.fit(x[a], y[a]).predict(x[b]) == y[b]) for a, b in folds]
            runs.append(entry(str(column), right))
        shares.append(compare(runs)[0].table.ruled_out.mean())

    assert np.mean(shares) <= 0.05


def test_the_matrixs_test_is_scipys_where_folds_share_no_rows():
    leads = np.random.default_rng(0).normal(0.3, size=(5, 12))
    leads[0] = 0

    assert two_sided_tests(leads, 0) == pytest.approx(
        [1, *stats.ttest_1samp(leads[1:], 0, axis=1).pvalue]
    )
