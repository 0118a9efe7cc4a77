"""Workbooks, Parquet and ARFF keep their cells' types."""

import zipfile
from datetime import date, datetime, time, timedelta

import pandas as pd
import pyarrow as pa
import pytest
from openpyxl import Workbook
from pyarrow import parquet

from dtexp import DtexpError
from tests.tables import cells


@pytest.fixture
def load_book(load, tmp_path):
    def load_book(rows, merged=(), edit=None, **settings):
        book = Workbook()
        for row in rows:
            book.active.append(row)
        for cell_range in merged:
            book.active.merge_cells(cell_range)
        book.save(tmp_path / "first.xlsx")
        with (
            zipfile.ZipFile(tmp_path / "first.xlsx") as old,
            zipfile.ZipFile(tmp_path / "data.xlsx", "w") as new,
        ):
            for name in old.namelist():
                new.writestr(name, edit(old.read(name)) if edit else old.read(name))
        return load(None, "data.xlsx", **settings)

    return load_book


def test_a_workbooks_typed_cells_are_never_parsed_again(load_book):
    rows = [
        ["n", "mixed", "long", "day", "at", "y"],
        [1.234, 1.234, 1.5e16, date(2024, 2, 1), time(9, 5), "a"],
        [2.5, "1.234", 2, "03/04/2024", "10:30", "b"],
        [-999, "N/A", 2, datetime(2024, 5, 6, 7), time(23), "b"],
    ]

    data = load_book(rows, decimal="comma", dayfirst=True, missing=["-999.0"])

    assert cells(data) == {
        "n": [1.234, 2.5, None],
        "mixed": [1.234, 1234, None],
        "long": [1.5e16, 2, 2],
        "day": [datetime(2024, 2, 1), datetime(2024, 4, 3), datetime(2024, 5, 6, 7)],
        "at": [timedelta(hours=9, minutes=5), timedelta(hours=10.5), timedelta(hours=23)],
        "y": list("abb"),
    }


def test_cells_merged_down_a_column_are_filled(load_book):
    rows = [
        ["Loans"],
        ["区", "n", "y"],
        ["东", 1, "a"],
        [None, 5, "b"],
        ["西", 2, "a"],
        [None, None, "b"],
    ]

    data = load_book(rows, merged=["A1:C1", "A3:A4", "A5:A6", "B5:B6"])

    assert cells(data) == {"区": list("东东西西"), "n": [1, 5, 2, 2], "y": list("abab")}


def test_cells_merged_in_an_opendocument_sheet_are_filled(load, tmp_path):
    def cell(text, more=""):
        attributes = f'office:value-type="string"{more}'
        return f"<table:table-cell {attributes}><text:p>{text}</text:p></table:table-cell>"

    rows = [
        cell("区") + cell("y"),
        cell("东", ' table:number-rows-spanned="2"') + cell("a"),
        "<table:covered-table-cell/>" + cell("b"),
    ]
    spaces = "".join(
        f' xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    with zipfile.ZipFile(tmp_path / "data.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content{spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="S">{body}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )

    assert cells(load(None, "data.ods")) == {"区": ["东", "东"], "y": ["a", "b"]}


def test_a_merged_header_of_two_rows_is_named_and_can_be_joined(load_book):
    rows = [["区", "收入", None, "y"], [None, "基本", "奖金"], ["东", 1, 5, "a"], ["西", 7, 2, "b"]]
    merged = ["A1:A2", "B1:C1", "D1:D2"]

    with pytest.raises(DtexpError, match=r"header.*two rows, 1 and 2.*dataset.header_row"):
        load_book(rows, merged)
    assert list(load_book(rows, merged, header_row=[1, 2]).table) == [
        "区",
        "收入 基本",
        "收入 奖金",
        "y",
    ]
    assert list(load_book(rows, merged, header_row=2).table) == ["区", "基本", "奖金", "y"]


def test_a_formula_needs_its_stored_value(load_book):
    rows = [["n", "twice", "y"], [1, "=A2*2", "a"], [4, "=A3*2", "b"]]

    def stored(value):
        return lambda xml: xml.replace(b"<v></v>", b"<v />").replace(b"<v />", b"<v>%d</v>" % value)

    for edit in (None, stored(0)):
        with pytest.raises(DtexpError, match="row 2, column 'twice' has a formula that was never"):
            load_book(rows, edit=edit)
    assert load_book(rows, drop=["twice"]).feature_names == ["n"]
    assert cells(load_book(rows, edit=stored(2)))["twice"] == [2, 2]


def test_parquet_keeps_far_dates_order_and_lists(load, tmp_path):
    table = pa.table(
        {
            "until": [datetime(9999, 12, 31), datetime(2024, 1, 1), datetime(1500, 1, 1)],
            "grade": pd.Categorical(list("hlm"), list("lmh"), ordered=True),
            "tags": [["a"], None, ["b", "c"]],
            "blob": [b"\xff", b"a", None],
            "at": [time(9), time(10), time(9)],
            "rate": pa.array([-9.99, 1.5, 2], pa.float32()),
            "y": list("aba"),
        }
    )
    parquet.write_table(table, tmp_path / "data.parquet", use_deprecated_int96_timestamps=True)

    data = load(None, "data.parquet", missing=[-9.99], decimal="comma")

    assert cells(data)["until"] == table["until"].to_pylist()
    assert cells(data)["rate"] == [None, 1.5, 2]
    assert data.feature_names == ["until", "grade", "at", "rate"]
    assert data.table.grade.cat.ordered
    assert load(None, "data.parquet", drop=["tags"]).digest


def test_a_folder_of_parquet_parts_is_one_table(load, tmp_path):
    table = pd.DataFrame({"x": [0.5, 1.5, 2.5], "y": list("aab"), "year": [2023, 2024, 2024]})
    table.to_parquet(tmp_path / "x.parquet", partition_cols=["year"])
    (tmp_path / "x.parquet" / "_SUCCESS").touch()

    assert cells(load(None, "x.parquet", target="y")) == table.to_dict("list")


ARFF = """% as Weka 3.6 reads it
@relation r
@attribute d date "yyyy-MM-dd HH:mm"
@attribute e DATE
@attribute n integer
@attribute 'a b' {x y, 'z,1'}
@attribute y {p,q}
@data
"2020-01-02 03:04",2021-02-03T04:05:06,1.7,x,p,{5}
?,?,2,'z,1',q, % a note
? ? 2  y,,q,
{2 3, 3 y}, {2}
"""


def test_arff_is_read_as_weka_reads_it(load):
    data = load(ARFF, "data.arff")

    assert cells(data) == {
        "instance weight": [5, 1, 1, 2],
        "d": [datetime(2020, 1, 2, 3, 4), None, None, None],
        "e": [datetime(2021, 2, 3, 4, 5, 6), None, None, None],
        "n": [1.7, 2, 2, 3],
        "a b": ["x", "z,1", "y", "y"],
        "y": list("pqqp"),
    }
    assert (data.weights.tolist(), data.feature_names) == ([5, 1, 1, 2], ["d", "e", "n", "a b"])


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("?,?,1,x", "row 13 has 4 values for 5"),
        ("?,?,1,w,p", "row 13, column 'a b' has 'w'"),
        ("?,?,one,x,p", "column 'n' has 'one'"),
        ("?,?,1,'x,p", "row 13 has a quote"),
        ("{9 1}", "row 13 is not pairs"),
    ],
)
def test_a_damaged_arff_row_is_named(load, row, message):
    with pytest.raises(DtexpError, match=message):
        load(ARFF + row, "data.arff")
