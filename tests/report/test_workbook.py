"""The workbook, as another library reads it."""

import io
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from tests.report.samples import LEVELS, NAMES, report_of, write_loans


def exported(cli, *arguments):
    cli("export", *arguments, "--format", "xlsx", "-o", "model.xlsx")
    return openpyxl.load_workbook("model.xlsx"), pd.read_excel(
        "model.xlsx", None, engine="calamine"
    )


def scores_in(book):
    return {row[0]: row[1:5] for row in book["Summary"].values}


def test_a_trees_sheets_hold_the_runs_figures_as_numbers(cli):
    folder = report_of(
        cli(
            *write_loans(n_rows=1500),
            "eval=holdout",
            "dataset.weight=权重",
            "algo.min_samples_leaf=0.05",
        )
    ).parent
    rules, cutoffs, scores = (
        pd.read_csv(folder / f"{name}.csv") for name in ("rules", "cutoffs", "scores")
    )
    Path("loans.csv").unlink()

    book, sheets = exported(cli, "last")

    assert book.sheetnames == ["Summary", "Tree", "Rules", "Cut-offs", "Stability"]
    shown = sheets["Rules"].set_index("leaf")
    assert shown["probability of bad"].is_monotonic_decreasing
    assert shown["rate of bad (test)"][rules.leaf].to_numpy() == pytest.approx(
        rules.test_positive_rate, nan_ok=True
    )
    assert sheets["Cut-offs"]["bad caught (test)"].to_numpy() == pytest.approx(
        cutoffs.test_positives_caught
    )
    assert scores_in(book)["AUC"][0] == pytest.approx(scores.query("chosen").test_roc_auc.item())
    root, table = sheets["Tree"].iloc[0], sheets["Tree"].dropna(subset="leaf")
    assert root["rows (training)"] == pytest.approx(1125) and len(table) == len(rules)
    assert root["rate of bad (training)"] == pytest.approx(
        np.average(rules.train_positive_rate, weights=rules.train_weight)
    )
    formats = {
        head.value: cell.number_format for head, cell in zip(*book["Rules"][1:2], strict=True)
    }
    assert formats["rate of bad (training)"] == "0.0%"
    old, new = rules.train_coverage, rules.test_coverage
    total = next(row for row in book["Stability"].values if row[0] == "in all")
    assert new.all() and total[6] == pytest.approx(((new - old) * np.log(new / old)).sum())


def test_another_size_has_its_own_rules_cutoffs_and_scores(cli):
    folder = report_of(cli(*write_loans(n_rows=1500), "prune=ccp", "eval.folds=3")).parent
    other = pd.read_csv(folder / "scores.csv").query("leaves > 2 and not chosen").iloc[0]

    book, sheets = exported(cli, "last", "--leaves", other.leaves)

    rules = pd.read_csv(
        io.StringIO(cli("export", "last", "--format", "rules", "--leaves", other.leaves))
    )
    assert sorted(sheets["Rules"]["rows (training)"]) == pytest.approx(sorted(rules.train_rows))
    assert len(sheets["Cut-offs"]) <= len(rules) == other.leaves
    assert scores_in(book)["AUC"][0] == pytest.approx(other.test_roc_auc)


@pytest.mark.parametrize(
    ("n_classes", "settings", "names"),
    [
        (2, "algo=scorecard eval=holdout", ["Points", "Cut-offs", "Stability"]),
        (2, "algo=rules eval=none", ["Rules", "Cut-offs"]),
        (4, "algo=id3 eval=holdout", ["Tree", "Rules", "Stability"]),
        (0, "eval.folds=3", ["Tree", "Rules", "Stability"]),
        (2, "algo=gbdt algo.n_estimators=5 eval.folds=3", ["Cut-offs", "Stability"]),
    ],
)
def test_users_text_stays_text_for_each_kind_of_model(cli, n_classes, settings, names):
    cli(*write_loans("hostile", 1500, n_classes), *settings.split())

    book, _ = exported(cli, "last")

    cells = [cell for sheet in book for row in sheet.rows for cell in row if cell.value is not None]
    assert book.sheetnames == ["Summary", *names]
    assert {cell.data_type for cell in cells} == {"s", "n"}
    assert {cell.value for cell in cells} >= {
        *NAMES["hostile"][:2],
        *LEVELS["hostile"][: 4 * (n_classes == 4)],
    }


def test_a_model_alone_gives_what_it_can_and_says_what_it_lacks(cli):
    folder = report_of(cli("dataset=vote", "eval=none")).parent
    Path("alone.json").write_bytes((folder / "model.json").read_bytes())

    book, _ = exported(cli, "alone.json")

    assert book.sheetnames == ["Summary", "Tree", "Rules"]
    assert (
        "There are no scores" in cli.notices and "There are no scores" in scores_in(book)["Note"][0]
    )
    assert "Name it model.xlsx" in cli(
        "export", "last", "--format", "xlsx", "-o", "model.csv", status=2
    )
