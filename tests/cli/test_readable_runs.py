"""The readable learners and the constraints, as a run gives them."""

import io
import json

import numpy as np
import pandas as pd
import pytest

import dtexp
from dtexp.registry import ALGORITHMS
from dtexp.tracking.reading import artifact, find_run

DATA = "dataset=file", "dataset.path=贷款.csv", "dataset.target=违约"
ASKED = (
    "algo.monotone={月 收入:-1,逾期:+1}",
    "algo.round={月 收入:500}",
    "dataset.special={评分:[-1,9999]}",
)


@pytest.fixture
def loans(workdir):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "月 收入": rng.lognormal(8.5, 0.5, 1500).round(),
            "逾期": rng.poisson(0.7, 1500),
            "评分": rng.choice([-1, 9999, *range(500, 800, 30)], 1500),
            "住房": rng.choice(["自有", "=租", "<b>"], 1500),
        }
    )
    risk = table.逾期 - table["月 收入"] / 3000 + (table.住房 == "=租")
    risk += table.评分.map({-1: -2, 9999: 2}).fillna((650 - table.评分) / 150)
    table["违约"] = np.where(risk > rng.logistic(size=1500), "是", "否")
    table.to_csv("贷款.csv", index=False)
    return table


def table_of(cli):
    return pd.read_csv(io.StringIO(cli("export", "last", "--format", "rules").lstrip("\ufeff")))


def test_a_scorecard_from_a_file_to_one_rows_points(cli, store, loans):
    screen = cli(*DATA, *ASKED, "algo=scorecard", "eval=holdout")
    table, run = table_of(cli), find_run(store, "last")
    cli("predict", "last", "贷款.csv", "-o", "scored.csv")
    points, _, answer = cli("explain", "last", "贷款.csv", "--row", 3).strip().split("\n\n")

    assert "odds of 50 to 1 against 是" in screen
    assert {"评分 = -1", "评分 = 9999"} <= set(table.range)
    assert table[table.column == "月 收入"].points.is_monotonic_increasing
    assert table[table.column == "逾期"].points.is_monotonic_decreasing
    assert set(table.groupby("column").test_rows.sum()) == {0, 375}
    assert run.data.metrics["tree/leaves"] == len(table) - 2
    score = pd.read_csv("scored.csv").score[2]
    assert sum(int(line.split()[0]) for line in points.splitlines()) == score
    assert answer.endswith(f"score = {score}")
    page = artifact(store, run, "report.html").read_text("utf-8")
    assert "<h2>Points</h2>" in page and "&lt;b&gt;" in page


def test_a_rule_list_has_its_figures_on_training_and_test_rows(cli, loans):
    cli(*DATA, *ASKED, "algo=rules", "algo.max_rules=4", "eval=holdout")
    table = table_of(cli)
    cli("predict", "last", "贷款.csv", "-o", "scored.csv")
    scored = pd.read_csv("scored.csv")

    assert (table.train_rows + table.test_rows).tolist() == scored.groupby("rule").size().tolist()
    assert table.test_cumulative_positives_caught.iloc[-1] == pytest.approx(1)
    assert f"rule {scored.rule[0]}: yes" in cli("explain", "last", "贷款.csv", "--row", 1)
    assert "is a rule list" in cli("explain", "last", status=2)


def test_a_taught_tree_is_explained_shrunk_and_repeated(cli, loans):
    screen = cli(*DATA, *ASKED, "algo=distilled", "algo.first_split=住房", "eval=holdout")

    assert "distilled: 16 leaves" in screen
    assert "gains are on taught rows" in cli("explain", "last", "--depth", 1)
    assert cli("export", "last", "--format", "rules", "--leaves", 5).count("住房:") == 5
    assert screen.split("Report ")[0] == cli("rerun", "last").split("Report ")[0]


def test_boostings_choices_are_shown_and_logged(cli, store):
    screen = cli("algo=gbdt", "algo.max_depth=3", "eval=none")

    metrics = find_run(store, "last").data.metrics
    assert f"n_estimators={metrics['tree/count']:.0f}," in screen
    assert metrics["chosen/n_estimators"] == metrics["tree/count"]
    assert "chosen/max_depth" not in metrics and metrics["tree/depth"] == 3


def test_a_baseline_does_not_take_codes_for_amounts(loans):
    linear = (
        "algo=sklearn",
        "algo.estimator=sklearn.linear_model.LogisticRegression",
        "eval=holdout",
    )

    plain, coded = (dtexp.run(*DATA, *linear, *extra).score for extra in ((), ASKED[2:]))

    assert coded > plain + 0.01


def test_a_plugin_keeps_its_own_positive_and_is_not_given_codes(
    cli, loans, workdir, own_registries
):
    from sklearn.dummy import DummyClassifier

    seen = []

    @ALGORITHMS.register("mine")
    def mine(positive: bool = False):
        seen.append(positive)
        return DummyClassifier()

    (workdir / "algo").mkdir()
    (workdir / "algo" / "mine.yaml").write_text("name: mine\npositive: true\n")
    arguments = *DATA, "algo=mine", "eval=none", "--config-dir", workdir

    cli(*arguments)

    assert set(seen) == {True}
    assert "for amounts" in cli(ASKED[2], *arguments, status=2)


@pytest.mark.parametrize(
    ("algo", "damage"),
    [
        ("scorecard", lambda model: model["trees"][0].pop("marks")),
        ("scorecard", lambda model: model["combination"].update(scale=None)),
        ("scorecard", lambda model: model["decision"].update(positive=None)),
        ("rules", lambda model: model["trees"].pop()),
        (
            "rules",
            lambda model: model["trees"][0].update(marks=[0] * len(model["trees"][0]["weight"])),
        ),
    ],
)
def test_a_damaged_model_is_refused(algo, damage, workdir):
    dtexp.run(f"algo={algo}", "eval=none").model.save("m.json")
    model = json.loads((workdir / "m.json").read_bytes())
    damage(model)
    (workdir / "m.json").write_text(json.dumps(model))

    with pytest.raises(dtexp.DtexpError, match="not a whole dtexp model"):
        dtexp.load("m.json")


def test_an_unmet_code_and_a_costly_first_split_are_noticed(loans):
    asked = "dataset.special={评分:[-11,9999]}", "algo.first_split=逾期", ASKED[0], "eval=none"

    notices = " ".join(dtexp.run(*DATA, *asked).notices)

    assert "count as gaps: -11 in '评分'." in notices
    assert "first_split names a monotone column" in notices
