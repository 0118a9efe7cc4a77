"""From a run to scores for another file."""

import io
import re
import shlex
import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import dtexp
from dtexp.tracking.reading import artifact, find_run
from tests.engines import TABLE, sqlite
from tests.tables import ROOT, assert_same_answers, blocks, commands_of, mixed, status_of


@pytest.fixture
def trained(cli):
    table = pd.DataFrame({"id": [f"u{at}" for at in range(20)], "s": ["lo"] * 10 + ["hi"] * 10})
    table.assign(y=[0] * 9 + [1] * 10 + [0]).to_csv("train.csv", index=False)
    assert "Column 'id' is left out" in cli("dataset=file", "dataset.path=train.csv", "algo=id3")


def test_predict_keeps_the_inputs_columns_and_matches_by_name(cli, trained, capfd):
    Path("new.csv").write_text("Zip;S;id\n007;HI;u1\n1.50;odd;u2\n;;u3\n")

    cli("predict", "last", "new.csv", "-o", "out.csv")

    assert Path("out.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    scored = pd.read_csv("out.csv", dtype={"Zip": str}, keep_default_na=False)
    assert scored[["Zip", "id", "p_1"]].to_numpy().tolist() == [
        ["007", "u1", 0.9],
        ["1.50", "u2", 0.5],
        ["", "u3", 0.5],
    ]
    assert "s is odd, a level that training never saw" in cli(
        "explain", "last", "new.csv", "--row", "2"
    )
    assert "(50.0% of the row)" in cli("explain", "last", "new.csv", "--row", "3")


def test_an_explained_row_is_named_by_its_place_in_the_file(cli, trained):
    Path("new.csv").write_text("s,n\nlo,1\nlo,2\nSubtotal,3\nhi,4\n")

    assert "s = hi" in cli("explain", "last", "new.csv", "--row", "3")
    assert "3 is row 5." in cli.notices


def test_markers_that_no_longer_apply_are_named(cli):
    Path("t.csv").write_text("x,y\n" + "1,a\n2,b\n-999,a\n" * 5)
    cli("dataset=file", "dataset.path=t.csv", "dataset.missing=[-999]", "eval=none")

    cli("predict", "last", "t.csv", "dataset.missing=[-1]")

    assert "-999" in cli.notices


def test_predict_loses_nothing_on_a_mistake(cli, trained, workdir):
    Path("other.csv").write_text("a,b\n1,x\n")
    Path("out.csv").write_text("earlier")
    before = {path: path.read_bytes() for path in workdir.glob("*.csv")}

    assert "lacks columns that are needed: s" in cli(
        "predict", "last", "other.csv", "-o", "out.csv", status=2
    )
    assert "overwrite an input" in cli(
        "predict", "last", "train.csv", "-o", "./train.csv", status=2
    )
    assert "No run" in cli("predict", "zzz", "train.csv", status=2)

    assert {path: path.read_bytes() for path in workdir.iterdir() if path.is_file()} == before


def test_rerun_repeats_the_scores_and_refuses_changed_data(cli, trained, store):
    first = find_run(store, "last")

    cli("rerun", first.info.run_id[:8])

    again = find_run(store, "last")
    assert again.info.run_id != first.info.run_id
    assert (again.data.params, again.data.metrics["test/roc_auc"]) == (
        first.data.params,
        first.data.metrics["test/roc_auc"],
    )
    shutil.copy("train.csv", "kept.csv")
    Path("train.csv").write_text(Path("kept.csv").read_text().replace("u3,lo", "u3,hi"))
    assert "The data has changed" in cli("rerun", "last", status=2)
    assert "Split on s" in cli("explain", "last", "--data", "kept.csv")
    Path("train.csv").unlink()
    assert "Name its file with --data" in cli("explain", "last", status=2)


def test_a_model_json_is_scored_and_exported_without_the_training_libraries(cli, trained):
    cli("export", "last", "--format", "json", "-o", "model.json")
    program = (
        "import sys; from dtexp.cli import dispatch;"
        "assert not dispatch('predict model.json train.csv -o out.xlsx'.split());"
        "assert not dispatch('export model.json --format pmml -o out.pmml'.split());"
        "print(*{'sklearn', 'mlflow', 'dtexp.grow'} & set(sys.modules), end='')"
    )

    assert subprocess.check_output([sys.executable, "-c", program]) == b""


def test_costs_decide_in_the_worked_solution_the_row_and_the_sequence(cli, store):
    Path("t.csv").write_text("x,y\n" + "a,good\n" * 6 + "a,bad\n" * 2 + "b,good\n" * 8)
    cli(
        "dataset=file",
        "dataset.path=t.csv",
        "algo=id3",
        "eval=none",
        "algo.cost_matrix={bad:{good:5}}",
    )

    assert "x = a → bad 25%" in cli("explain", "last")
    assert "prediction = bad" in cli("explain", "last", "t.csv", "--row", 1)
    sequence = pd.read_csv(artifact(store, find_run(store, "last"), "pruning.csv"))
    assert sequence.train_error.tolist() == [6 / 16]


def test_leaves_gives_that_tree_of_the_sequence_everywhere(cli, store):
    X, y = mixed(0, 400, gaps=0.1)
    X.assign(y=y).to_csv("t.csv", index=False)
    cli("dataset=file", "dataset.path=t.csv", "eval=holdout")
    whole = dtexp.load(artifact(store, find_run(store, "last"), "model.json"))
    step, size = whole.pruning_sequence_.query("leaves <= 6 and not chosen")[
        ["step", "leaves"]
    ].iloc[0]
    expected, flag = whole.at_step(step).model_.answers(X), ("--leaves", size)

    assert_same_answers(pd.read_csv(io.StringIO(cli("predict", "last", "t.csv", *flag))), expected)
    with sqlite() as database:
        database.load(X)
        query = cli("export", "last", "--format", "sql", "--table", TABLE, *flag)
        assert_same_answers(database.run(query), expected)
    cli("export", "last", "--format", "json", "-o", "small.json", *flag)
    assert dtexp.load("small.json").tree_.n_leaves == size
    rules = pd.read_csv(io.StringIO(cli("export", "last", "--format", "rules", *flag)))
    assert (set(rules.leaf), rules.train_rows.sum() + rules.test_rows.sum()) == (
        set(expected.leaf),
        pytest.approx(400),
    )
    assert f"RESULT: {size} leaves" in cli("explain", "last", *flag)
    assert f"leaf {expected.leaf[0]}:" in cli("explain", "last", "t.csv", "--row", 1, *flag)
    assert "the smallest has 1" in cli("predict", "last", "t.csv", "--leaves", 0, status=2)


def test_the_sql_names_its_run_its_types_and_what_to_convert(cli, store):
    kinds = [" South", "企业（本地）", "企业(本地)", "企业(本地)"]
    lines = (f'"¥{n},200.50",2023/7/{n % 9 + 1},{kinds[n % 4]},{n % 3}' for n in range(1, 90))
    Path("t.csv").write_text("\n".join(["amount,day,kind,y", *lines]), "utf-8")
    cli("dataset=file", "dataset.path=t.csv", "algo=forest", "algo.n_estimators=3", "eval=none")

    header = cli("export", "last", "--format", "sql").partition("SELECT")[0]

    assert find_run(store, "last").info.run_id[:8] in header
    assert re.search(r"amount \(\w+\): a number", header) and header.count("CONVERT FIRST") == 3
    assert re.findall(r"Convert '(\w+)' first", cli.notices) == ["amount", "day", "kind"]
    assert "¥#,###.##" in cli.notices and "####/#/#" in cli.notices


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx", "out.parquet"])
def test_only_csv_guards_its_text_and_then_says_so(cli, name):
    texts = ["+86 138 0000", "=1+1", "007", "<r>x</r>", "http://a.b"]
    table = pd.DataFrame({"x": range(10), "note": texts * 2, "y": list("+++++-----")})
    table.to_csv("t.csv", index=False)
    cli(
        "dataset=file",
        "dataset.path=t.csv",
        "dataset.features=[x]",
        "algo=id3",
        "eval=none",
        "algo.discretise=none",
    )

    cli("predict", "last", "t.csv", "-o", name)

    if name == "out.csv":
        assert "formulas: 14." in cli.notices
        return
    found = (
        pd.read_parquet(name)
        if "parquet" in name
        else pd.read_excel(name, dtype=object, engine="openpyxl")
    )
    assert found[["x", "note", "prediction", "p_+"]].to_numpy().tolist() == [
        [x, note, y, y == "+"] for x, note, y in table.to_numpy()
    ]


def test_a_workbook_keeps_its_dates_and_numbers(cli, trained):
    cells = {
        "s": ["lo", "hi"],
        "on": pd.to_datetime(["2024-07-01", None]),
        "n": [1.5, 2],
        "mixed": [1, "x"],
    }
    pd.DataFrame(cells).to_excel("new.xlsx", index=False)

    cli("predict", "last", "new.xlsx", "-o", "out.xlsx")

    found, given = (pd.read_excel(name, engine="openpyxl") for name in ("out.xlsx", "new.xlsx"))
    pd.testing.assert_frame_equal(found[["s", "on", "n"]], given[["s", "on", "n"]])


def test_the_tutorial_goes_from_a_file_to_next_months_check(cli):
    shutil.copytree(ROOT / "docs" / "examples", ".", dirs_exist_ok=True)
    page = ROOT / "docs" / "tutorial.md"

    screens = [cli(*shlex.split(each, True), status=status_of(each)) for each in commands_of(page)]

    printed = " ".join(" ".join(screens).split())
    assert len(blocks(page, "text")) == 3
    for line in "".join(blocks(page, "text")).splitlines():
        assert " ".join(line.split()) in printed
    scored = pd.read_csv("scored.csv")
    assert (
        scored.reason_1[scored.prediction == "bad"].str.contains("late_payments|income").mean() == 1
    )
    database = sqlite3.connect(":memory:")
    pd.read_csv("new_applicants.csv").to_sql("applicants", database, index=False)
    by_sql = pd.read_sql(Path("score.sql").read_text("utf-8"), database)
    assert_same_answers(by_sql, scored[["prediction", "p_bad"]])
    assert by_sql.p_bad.nunique() > 2


def test_an_alpha_copied_from_the_slider_gives_its_leaves(cli, store):
    cli("eval=none")
    page = artifact(store, find_run(store, "last"), "report.html").read_text("utf-8")

    sizes = pd.read_csv(artifact(store, find_run(store, "last"), "scores.csv")).leaves
    alphas = re.findall(r"prune.alpha=([\d.e-]+)", page.partition('id="data"')[2])
    steps = list(zip(alphas, sizes, strict=True))[::-1]

    assert len(steps) > 20
    for alpha, leaves in steps[-8:]:
        assert dtexp.run("eval=none", f"prune.alpha={alpha}").model.tree.n_leaves == int(leaves)


def test_the_mlflow_model_takes_lists_of_text_and_names_a_bad_cell(cli, store):
    import mlflow.pyfunc

    Path("t.csv").write_text("n,s,y\n1,p,a\n2,q,b\n")
    cli("dataset=file", "dataset.path=t.csv", "eval=none", "prune=none")
    served = mlflow.pyfunc.load_model(str(artifact(store, find_run(store, "last"), "model")))

    assert served.predict({"n": ["1", "2"], "s": ["p", "q"]}).prediction.tolist() == ["a", "b"]
    with pytest.raises(mlflow.MlflowException, match="column 'n' has 'many'"):
        served.predict(pd.DataFrame({"n": ["many"], "s": ["p"]}))
