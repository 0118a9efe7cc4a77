"""A cut-off, from a run's table to its model's answers."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import dtexp
from dtexp.tracking.reading import artifact, find_run
from tests.tables import loan_book

DATA = "dataset=file", "dataset.path=train.csv", "dataset.target=outcome", "dataset.drop=[n]"
TESTED = "eval=file", "eval.path=test.csv"
WEIGHTED = "dataset=file", "dataset.path=train.csv", "dataset.target=outcome", "dataset.weight=n"


@pytest.fixture
def books(workdir):
    found = {}
    for seed, (part, n_rows) in enumerate({"train": 3000, "test": 2000}.items()):
        weights = np.random.default_rng(seed + 7).integers(4, size=n_rows)
        found[part] = loan_book(seed, n_rows).assign(n=weights)
        found[part].to_csv(f"{part}.csv", index=False)
    return found


def logged(store, name):
    return artifact(store, find_run(store, "last"), name)


def scored(cli, *arguments):
    return pd.read_csv(io.StringIO(cli("predict", "last", *arguments)))


def directly(flagged, is_bad, stakes):
    def rate(cells, among):
        return np.average(cells[among], weights=stakes[among]) if stakes[among].any() else np.nan

    everyone = np.ones(len(stakes), bool)
    return {
        "flagged": stakes[flagged].sum(),
        "share_flagged": rate(flagged, everyone),
        "positive_rate_flagged": rate(is_bad, flagged),
        "positive_rate_rest": rate(is_bad, ~flagged),
        "positives_caught": rate(flagged, is_bad),
        "lift": rate(is_bad, flagged) / rate(is_bad, everyone),
    }


@pytest.mark.parametrize("algo", ["cart", "scorecard", "rules", "forest algo.n_estimators=5"])
def test_its_figures_are_those_of_the_scored_rows(cli, store, books, algo):
    cli(*WEIGHTED, *TESTED, *f"algo={algo}".split(), "dataset.amount=amount", "cutoff.share=0.2")
    table = pd.read_csv(logged(store, "cutoffs.csv"))

    assert table.probability.is_monotonic_decreasing and table.train_share_flagged.iloc[-1] == 1
    for part in books:
        rows = scored(cli, f"{part}.csv")
        scores, is_bad = rows.p_bad.to_numpy(), (rows.outcome == "bad").to_numpy()
        for line in table.to_dict("records"):
            flagged = scores >= line["probability"] - 1e-10
            for name, stakes in {part: rows.n, f"{part}_amount": rows.n * rows.amount}.items():
                expected = directly(flagged, is_bad, stakes.to_numpy())
                found = {key: line[f"{name}_{key}"] for key in expected}
                assert found == pytest.approx(expected, nan_ok=True)
            assert "score" not in line or (flagged == (rows.score <= line["score"])).all()
        (chosen,) = table.probability[table.chosen]
        assert ((scores >= chosen - 1e-10) == (rows.prediction == "bad")).all()
    assert "amount" not in dtexp.Model.load(logged(store, "model.json")).schema.columns


@pytest.mark.parametrize("algo", ["cart", "gbdt", "forest algo.n_estimators=5"])
def test_test_rows_leave_their_scores_and_no_other_trace(cli, store, books, algo):
    def learned():
        cli(*WEIGHTED, *TESTED, *f"algo={algo}".split(), "cutoff.share=0.1")
        table = pd.read_csv(logged(store, "cutoffs.csv")).filter(regex="^(?!test)")
        model = json.loads(logged(store, "model.json").read_bytes())
        assert set(model["profile"].pop("tested")["scores"]) == {"roc_auc", "ks", "accuracy"}
        return model, table.to_csv()

    before = learned()
    loan_book(9, 700).assign(late=5, n=3, city="new").to_csv("test.csv", index=False)

    assert learned() == before


@pytest.mark.parametrize("algo", ["scorecard", "gbdt", "forest algo.n_estimators=30"])
def test_a_share_holds_on_new_rows_though_an_ensemble_remembers_its_own(cli, books, algo):
    screen = cli(*DATA, *TESTED, *f"algo={algo}".split(), "cutoff.share=0.1")

    share = (scored(cli, "test.csv").prediction == "bad").mean()

    assert share == pytest.approx(0.1, abs=0.025) and f"{share:.1%}" in screen


@pytest.mark.parametrize("positive", ["a", "b"])
@pytest.mark.parametrize(
    ("cutoff", "n_flagged"), [(0, 12), (0.25, 12), (0.26, 8), (0.5, 8), (0.75, 4), (1, 0)]
)
def test_a_probability_on_the_cutoff_is_flagged(cli, positive, cutoff, n_flagged):
    Path("t.csv").write_text(
        "x,y\n" + "".join(f"{at // 4},{y}\n" for at, y in enumerate("aaabaabbabbb"))
    )
    settings = f"dataset.positive={positive}", f"cutoff.probability={cutoff}", "eval=none"

    screen = cli("dataset=file", "dataset.path=t.csv", "prune=none", *settings)

    assert (scored(cli, "t.csv").prediction == positive).sum() == n_flagged
    assert (f"never predicts {positive}" in screen) == (n_flagged == 0)


def test_another_tree_of_the_sequence_flags_the_nearest_share_too(cli, books):
    cli(*DATA, "eval=none", "algo=distilled", "cutoff.share=0.25")

    rows = scored(cli, "train.csv", "--leaves", 5)

    shares = np.array([(rows.p_bad >= each).mean() for each in rows.p_bad.unique()])
    assert (rows.prediction == "bad").mean() == shares[np.abs(shares - 0.25).argmin()]


def test_rules_and_explanations_follow_the_cutoff(cli, books):
    cli(*DATA, "eval=none", "algo=distilled", "cutoff.probability=0.15")
    rows = scored(cli, "test.csv")
    rules = pd.read_csv(io.StringIO(cli("export", "last", "--format", "rules").lstrip("\ufeff")))
    at = rows.p_bad.between(0.15, 0.5).idxmax()

    text = cli("explain", "last", "test.csv", "--row", at + 1)

    assert "p_bad ≥ 0.15" in text and "prediction = bad" in text
    leaves = rows.dropna().groupby("leaf").prediction.first()
    assert rules.set_index("leaf").prediction[leaves.index].tolist() == leaves.tolist()


def test_each_fold_sets_its_own_cutoff_and_a_rerun_keeps_the_share(cli, store, books):
    cli(*DATA, "algo=scorecard", "eval.folds=3", "cutoff.share=0.3")
    metrics = find_run(store, "last").data.metrics

    cli("rerun", "last")

    assert metrics["test/share_flagged"] == pytest.approx(0.3, abs=0.02)
    assert (
        find_run(store, "last").data.metrics["cutoff/probability"] == metrics["cutoff/probability"]
    )


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("dataset=iris cutoff.share=0.1", "two classes"),
        ("dataset=diabetes cutoff.probability=0.1", "two classes"),
        ("cutoff.share=10", "cutoff.share"),
        ("cutoff.probability=-1", "cutoff.probability"),
        ("cutoff.share=0.1 cutoff.probability=0.2", "cutoff.share"),
        ("dataset.amount=purpose", "purpose"),
    ],
)
def test_mistakes(cli, settings, message):
    assert message in cli(*settings.split(), status=2)


def test_a_learner_with_margins_is_ranked_and_cut_by_them(cli, books):
    def run(estimator):
        learner = "algo=sklearn", f"algo.estimator=sklearn.{estimator}"
        return dtexp.run(*DATA, *TESTED, *learner, "cutoff.share=0.1")

    margins, odds = run("svm.LinearSVC"), run("linear_model.LogisticRegression")

    assert margins.score == pytest.approx(odds.score, abs=0.01)
    assert margins.metrics["test/share_flagged"] == pytest.approx(0.1, abs=0.025)
    assert any("margins" in each for each in margins.notices)
    assert "Another library's" in cli("monitor", "last", "test.csv", status=2)
