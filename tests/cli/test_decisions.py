"""Reasons for a row, and next month's check, as the commands give them."""

import io
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import dtexp
from dtexp.tracking.reading import artifact, find_run
from tests.tables import loan_book, mixed

DATA = "dataset=file", "dataset.path=book.csv", "dataset.target=outcome"
OLD = Path(__file__).with_name("version_1")
ALGOS = ["cart", "c45", "scorecard", "rules", "gbdt", "forest algo.n_estimators=5"]


@pytest.fixture
def book(workdir):
    loan_book(0, 3000).to_csv("book.csv", index=False)
    rows = loan_book(1, 1500, "2026-01-01", 90)
    rows.to_csv("new.csv", index=False)
    return rows


def model_of(store):
    return dtexp.Model.load(artifact(store, find_run(store, "last"), "model.json"))


def with_reasons(cli, file, count):
    text = cli("predict", "last", file, "--reasons", count)
    return pd.read_csv(io.StringIO(text), dtype=str, keep_default_na=False)


@pytest.mark.parametrize("algo", ALGOS)
def test_reasons_are_the_columns_that_raise_the_risk_most(cli, store, book, algo):
    cli(*DATA, "eval=none", *f"algo={algo}".split())
    model, rows = model_of(store), with_reasons(cli, "new.csv", 3)
    # shap_values are for the second class, which is `good`.
    risks = pd.DataFrame(-model.shap_values(book), columns=model.schema.columns)

    for at in range(0, len(rows), 25):
        names = risks.loc[at][lambda own: own > 1e-9].nlargest(3).index
        cells = rows.loc[at, names].items()
        expected = [f"{name} = {cell}" if cell else f"{name} is missing" for name, cell in cells]
        assert rows.filter(like="reason_").loc[at].tolist() == (expected + [""] * 3)[:3]
    assert (rows.reason_1[rows.prediction == "bad"] != "").all()


@pytest.mark.parametrize("algo", ALGOS)
def test_a_rows_contributions_add_up_to_its_answer(cli, store, book, algo):
    cli(*DATA, "eval=none", *f"algo={algo}".split())

    text = cli("explain", "last", "new.csv", "--row", 7)

    heading, *lines = (
        text.partition("What each column adds to ")[2].partition("\n\n")[0].split("\n")
    )
    *terms, total = (float(line.split()[0]) for line in lines)
    found = 1 / (1 + np.exp(-total)) if "log odds" in heading else total
    assert sum(terms) == pytest.approx(total, abs=1e-3)
    assert found == pytest.approx(model_of(store).answers(book).p_bad[6], abs=1e-4)


def test_with_many_classes_the_reasons_are_for_each_rows_own_class(cli, store):
    X, y = mixed(0, 300, 3)
    X.assign(y=y).to_csv("t.csv", index=False)
    cli("dataset=file", "dataset.path=t.csv", "eval=none", "prune=none", "algo.max_depth=3")
    model, rows = model_of(store), with_reasons(cli, "t.csv", 1)

    own = model.shap_values(X)[np.arange(300), :, model.predict(X)]

    assert rows.reason_1.str.split().str[0].tolist() == X.columns[own.argmax(axis=1)].tolist()


def test_a_reason_stays_text_in_a_spreadsheet(cli):
    Path("t.csv").write_text("=a,y\n" + "=1+1,bad\n好,good\n好,good\n" * 4, "utf-8")
    cli("dataset=file", "dataset.path=t.csv", "eval=none", "prune=none")

    cli("predict", "last", "t.csv", "--reasons", 2, "-o", "out.xlsx")

    assert pd.read_excel("out.xlsx", engine="openpyxl").reason_1[0] == "=a = =1+1"
    assert with_reasons(cli, "t.csv", 2).reason_1[0] == "'=a = =1+1"


def test_a_run_logs_mean_absolute_contributions(cli, store):
    X, y = mixed(0, 200)
    X.assign(y=y).to_csv("t.csv", index=False)
    cli("dataset=file", "dataset.path=t.csv", "eval=none", "algo=gbdt")

    table = pd.read_csv(artifact(store, find_run(store, "last"), "importances.csv"), index_col=0)

    expected = np.abs(model_of(store).shap_values(X)).mean(axis=0)
    assert table.mean_abs_contribution[X.columns].tolist() == pytest.approx(expected)


def test_a_check_is_logged_under_its_model_and_leaves_last_as_it_was(cli, store, book):
    cli(*DATA, "eval=time", "eval.column=applied", "algo=distilled")
    run = find_run(store, "last")
    book.assign(income=book.income / 12).to_csv("moved.csv", index=False)

    steady = cli("monitor", "last", "new.csv", "--by", "applied")
    moved = cli("monitor", "last", "moved.csv", "-o", "checks.csv", status=3)

    assert "No alert" in steady and "2026-03" in steady
    assert f"{run.data.metrics['test/roc_auc']:.3f}" in steady
    assert moved.partition("Alerts")[2].split()[0] == "income:"
    assert find_run(store, "last").info.run_id == run.info.run_id
    later, earlier = store.search(f"tags.`mlflow.parentRunId` = '{run.info.run_id}'")
    assert earlier.data.metrics["monitor/alerts"] == 0 < later.data.metrics["monitor/alerts"]
    assert artifact(store, later, "monitor.csv").read_bytes() == Path("checks.csv").read_bytes()


def test_the_model_alone_is_enough(cli, book):
    cli(*DATA, "eval=none", "algo=scorecard", "dataset.missing=[-999]")
    cli("export", "last", "--format", "json", "-o", "alone.json")
    Path("book.csv").unlink()
    book.drop(columns="outcome").assign(bureau=-999).to_csv("empty.csv", index=False)

    assert "1,500 with an outcome" in cli("monitor", "alone.json", "new.csv")
    assert "bureau: (missing)" in cli("monitor", "alone.json", "empty.csv", status=3)


def test_scores_that_no_longer_rank_alert(cli, book):
    cli(*DATA, "eval=holdout")
    book.assign(outcome=book.outcome.to_numpy()[::-1]).to_csv("new.csv", index=False)

    assert "roc_auc is 0." in cli("monitor", "last", "new.csv", status=3)


def test_a_check_follows_the_runs_weights(cli, book):
    for name in ("book.csv", "new.csv"):
        rows = pd.read_csv(name)
        rows.assign(w=np.where(rows.outcome == "good", 2.5, 0.5)).to_csv(name, index=False)
    cli(*DATA, "eval=holdout", "dataset.weight=w", "dataset.drop=[applied]")
    rows = pd.read_csv("new.csv")

    screen = cli("monitor", "last", "new.csv")

    assert f"{np.average(rows.outcome == 'bad', weights=rows.w):.1%}" in screen


def test_a_model_of_version_1_has_reasons_and_takes_a_reference(cli):
    model, data = OLD / "model.json", OLD / "loans.csv"

    assert "reason_2" in cli("predict", model, data, "--reasons", 2)
    assert "--reference" in cli("monitor", model, data, status=2)
    assert "No alert" in cli("monitor", model, data, "--reference", data)


def test_mistakes(cli, book):
    cli(*DATA, "eval=none")
    book.assign(outcome="paid").to_csv("odd.csv", index=False)

    assert "--reasons" in cli("predict", "last", "new.csv", "--reasons", 0, status=2)
    assert "month" in cli("monitor", "last", "new.csv", "--by", "month", status=2)
    assert "result" in cli("monitor", "last", "new.csv", "--target", "result", status=2)
    assert "paid" in cli("monitor", "last", "odd.csv", status=2)
    assert "overwrite an input" in cli("monitor", "last", "new.csv", "-o", "new.csv", status=2)
    reference = "--reference", "odd.csv", "-o", "odd.csv"
    book.to_csv("odd.csv", index=False)
    assert "overwrite an input" in cli("monitor", "last", "new.csv", *reference, status=2)


@pytest.mark.parametrize(
    "edit",
    [
        lambda model: model["profile"]["columns"].pop(),
        lambda model: model["profile"]["columns"][1]["shares"].pop(),
        lambda model: model["profile"]["columns"][-3]["values"].__setitem__(0, 99),
        lambda model: model["profile"]["answers"].update(odd=model["profile"]["answers"]["leaf"]),
        lambda model: model["profile"]["answers"]["score"].update(size=0),
        lambda model: model["decision"].update(positive=None),
    ],
)
def test_a_damaged_profile_or_cutoff_is_refused(cli, book, edit):
    cli(*DATA, "eval=none", "cutoff.share=0.2")
    model = json.loads(cli("export", "last", "--format", "json"))
    edit(model)
    Path("edited.json").write_text(json.dumps(model))

    assert "edited.json" in cli("monitor", "edited.json", "new.csv", status=2)


def test_with_class_weights_the_rate_that_is_printed_is_the_one_that_is_tested(cli, book):
    cli(*DATA, "eval=none", "algo.class_weight=balanced", "dataset.drop=[applied]")
    book.assign(outcome=book.outcome.mask(book.index < 300, "bad")).to_csv("new.csv", index=False)

    screen = cli("monitor", "last", "new.csv", status=3)

    expected = re.search(r"the model expects ([\d.]+)%", screen)[1]
    assert float(expected) / 100 == pytest.approx((book.outcome == "bad").mean(), abs=0.03)


def test_new_levels_and_codes_are_named(cli, book):
    cli(
        *DATA,
        "eval=none",
        "algo=scorecard",
        "dataset.special={bureau:[-999]}",
        "dataset.drop=[applied]",
    )
    book.replace({-999: -9999, "rent": "租赁"}).to_csv("new.csv", index=False)

    assert "'housing', commonest first: 租赁" in cli("monitor", "last", "new.csv", status=3)
    cli("predict", "last", "new.csv")
    assert f"code or unit: 'bureau' ({(book.bureau < 0).sum()})." in cli.notices


def test_very_many_classes_do_not_hold_up_a_run_and_their_reasons_are_refused(cli, store):
    X, y = mixed(0, 3000, 1000)
    X.assign(y=[f"k{each}" for each in y]).to_csv("t.csv", index=False)

    cli("dataset=file", "dataset.path=t.csv", "eval=none", "prune=none")

    table = pd.read_csv(artifact(store, find_run(store, "last"), "importances.csv"))
    assert table.mean_abs_contribution.isna().all() and table.impurity.sum() == pytest.approx(1)
    assert "too long" in cli("predict", "last", "t.csv", "--reasons", 1, status=2)
    assert "What each column adds" in cli("explain", "last", "t.csv", "--row", 1)
