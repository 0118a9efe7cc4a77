"""Files as people save them give the clean file's table, or a message that names the cause."""

import gzip
from datetime import datetime
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from openpyxl import Workbook

from dtexp import DtexpError
from dtexp.data import csv_body
from dtexp.data.loading import load_dataset
from dtexp.settings.checking import check
from dtexp.settings.datasets import OpenMLSettings
from tests.tables import cells

CLEAN = (
    "收入,rate,day,标签\n1200.5,0.07,2024-01-31,好\n2.5,0.125,2024-02-01,坏\n,0.5,2024-03-15,好\n"
)
EXPECTED = {
    "收入": [1200.5, 2.5, None],
    "rate": [0.07, 0.125, 0.5],
    "day": [datetime(2024, 1, 31), datetime(2024, 2, 1), datetime(2024, 3, 15)],
    "标签": ["好", "坏", "好"],
}


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace(",", ";").replace(".", ","),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Applicants, 2024\n\n" + CLEAN,
        "Applicants,,,\nExported:,today,,\n,,,\n" + CLEAN,
        CLEAN.replace("\n2.5", "\n\n,,,\n2.5") + "\n  \n",
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("标签\n", "标签\n-,---,,\n"),
        CLEAN + "合计,0.695,,\n",
        CLEAN.replace("\n2.5", "\n收入,rate,day,标签\n2.5"),
        CLEAN.replace("1200.5", '"1,200.50"'),
        CLEAN.replace("1200.5", "¥1 200.5").replace("\n,", "\nN/A,"),
        CLEAN.replace("0.07", "7%").replace("0.125", "12.5 %").replace(",0.5", ",50%"),
        CLEAN.replace("2024-01-31", "31/01/2024")
        .replace("2024-02-01", "01/02/2024")
        .replace("2024-03-15", "15/03/2024"),
        CLEAN.replace("2024-01-31", "1/31/24")
        .replace("2024-02-01", "2/1/24")
        .replace("2024-03-15", "3/15/24"),
        CLEAN.replace("2024-01-31", "2024年1月31日")
        .replace("2024-02-01", "2024/2/1")
        .replace("2024-03-15", "15-Mar-2024"),
    ],
)
def test_variants_read_as_the_clean_file(load, content):
    assert cells(load(content)) == EXPECTED


def test_other_formats(load, tmp_path):
    book = Workbook()
    for row in [
        ["Applicants"],
        [],
        list(EXPECTED),
        *zip(*EXPECTED.values(), strict=True),
        ["Total", 0.695],
    ]:
        book.active.append(row)
    book.create_sheet("notes").append(["nothing here"])
    book.save(tmp_path / "data.xlsx")
    pd.DataFrame(EXPECTED).to_parquet(tmp_path / "data.parquet")

    assert cells(load(None, "data.xlsx")) == cells(load(None, "data.parquet")) == EXPECTED
    assert cells(load(gzip.compress(CLEAN.encode()), "data.csv.gz")) == EXPECTED
    assert cells(load(CLEAN.encode("gbk"), encoding="gbk")) == EXPECTED


def test_arff_keeps_declared_levels_and_a_quoted_question_mark(load):
    data = load(
        "@relation r\n@attribute n integer [1,9]\n@attribute c {z,'?',a} % note\n@attribute y "
        "{p,q}\n@data\n1,'?',p\n?,?,q\n",
        "data.arff",
    )

    assert cells(data) == {"n": [1, None], "c": ["?", None], "y": ["p", "q"]}
    assert data.table.c.cat.categories.tolist() == ["z", "?", "a"]


def test_codes_and_words_for_nothing_are_levels_among_text(load):
    data = load("code,region,n,y\n01,NA,NA,a\n1,None,2,b\n02,EU,3,a\n1,,5,b\n")

    assert cells(data) == {
        "code": ["01", "1", "02", "1"],
        "region": ["NA", "None", "EU", None],
        "n": [None, 2, 3, 5],
        "y": list("abab"),
    }


@pytest.mark.parametrize("ending", ["", "  \n"])
def test_a_column_that_turns_to_text_late_keeps_its_spelling(load, monkeypatch, ending):
    monkeypatch.setattr(csv_body, "BLOCK_BYTES", 4000)

    data = load("code,y\n" + "1,a\n2,b\n" * 3000 + "01,a\n" + ending)

    assert data.table.code.value_counts().to_dict() == {"1": 3000, "2": 3000, "01": 1}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.encode("gbk"), "dataset.encoding=gbk"),
        ("age,y\n30,a\n\nabout 40,b\n50,a\n", "row 4, column 'age' has 'about 40'"),
        ("n;y\n1.234;a\n2;b\n", "'1.234', which reads two ways. Set dataset.decimal"),
        ("d,y\n01/02/2024,a\n03/04/2024,b\n", "dataset.dayfirst"),
        (
            "d,y\n2024-01-05,a\n2024-02-30,b\n2024-01-06,b\n",
            "has '2024-02-30', but the column holds dates",
        ),
        ("c,y\nRed,a\nred,b\nred,a\n", "dataset.letter_case"),
        ("x,y\n1,good\n3,good.\n4,good\n7,bad\n", "has 'good.', and other rows have 'good'"),
        ("r,y\n5%,a\n7,b\n", "percentages"),
        ("x,y\n1,a\n2,b,c\n3,a\n4,b\n", "row 3 has 3 cells"),
        ("x,x,y\n1,2,a\n", "several columns named x"),
        ("1.5,a\n2.5,a\n3.5,b\n", "no header"),
        ("x,y\n", "no rows"),
        ("", "empty"),
        ("x,y\n1,a\n2,a\n", "needs 2 to 1,000 classes"),
    ],
)
def test_what_is_ambiguous_or_broken_is_named(load, content, message):
    with pytest.raises(DtexpError, match=message):
        load(content)


@pytest.mark.parametrize(
    ("content", "settings", "expected"),
    [
        ("x;y\n1.234;a\n2;b\n", {"decimal": "comma"}, [1234, 2]),
        (
            "x,y\n01/02/2024,a\n03/04/2024,b\n",
            {"dayfirst": True},
            [datetime(2024, 2, 1), datetime(2024, 4, 3)],
        ),
        ("x,y\nRed,a\nred,b\nred,a\n", {"letter_case": "ignore"}, ["red"] * 3),
        ("x,y\nａ  b,a\na b,b\na b,a\n", {}, ["a b"] * 3),
        ("x,y\n05,a\n1.5,b\nNA,b\n", {}, [5, 1.5, None]),
        ("x,y\n-999,a\n2,b\n", {"missing": [-999]}, [None, 2]),
        ("X,Y\n1.0,a\n2,b\n", {"categorical": ["x"], "target": "y"}, ["1.0", "2"]),
    ],
)
def test_settings_settle_it(load, content, settings, expected):
    assert next(iter(cells(load(content, **settings)).values())) == expected


def test_line_breaks_in_cells_survive_any_block_size(load, monkeypatch):
    monkeypatch.setattr(csv_body, "BLOCK_BYTES", 2001)

    data = load("note,y\n" + '"first,a\nsecond",b\nplain,a\n' * 1000)

    assert data.table.note.value_counts().to_dict() == {"first,a\nsecond": 1000, "plain": 1000}


def test_identifiers_are_left_out_unless_named(load):
    content = "id,n,s,y\n" + "".join(
        f"u{at},{at + 1},{'lo' if at < 10 else 'hi'},{at % 2}\n" for at in range(20)
    )

    data = load(content)

    assert data.feature_names == ["s"]
    assert "Column 'id' is left out" in "".join(data.notices)
    assert load(content, features=["n", "id"]).feature_names == ["n", "id"]


@pytest.mark.parametrize(
    ("values", "task", "positive"),
    [
        ([0, 0, 1, ""], "classification", 1),
        (["n", "y", "y"], "classification", "n"),
        (range(10), "classification", None),
        (range(11), "regression", None),
        ([0.5, 1], "regression", None),
    ],
)
def test_task_and_positive_class(load, values, task, positive):
    data = load("x,y\n" + "".join(f"7,{value}\n" for value in values))

    assert (data.task, data.positive) == (task, positive)
    assert ("Rows dropped for lacking a target: 1." in data.notices) == ("" in values)


def test_openml_goes_through_scikit_learns_loader(monkeypatch):
    def fetch_openml(*, data_id, **_):
        frame = pd.DataFrame({"y": list("abab"), "x": np.arange(4.0)})
        return SimpleNamespace(frame=frame, target_names=["y"], details={"name": f"set{data_id}"})

    monkeypatch.setattr("sklearn.datasets.fetch_openml", fetch_openml)

    data = load_dataset("openml", check(OpenMLSettings, {"id": 31}), {})

    assert (data.name, data.target_name, data.feature_names) == ("set31", "y", ["x"])
