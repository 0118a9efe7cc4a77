"""Every line of a file is used, left out with a count, or refused."""

import csv
import io
import re

import numpy as np
import pytest

from dtexp import DtexpError
from dtexp.data import csv_body
from dtexp.data.formats import open_sheet
from dtexp.settings.datasets import Reading
from tests.tables import cells

WORDS = ["ok", "late", "北京", "a, b", 'say "hi"', '12"', "#7", "x;y", "Total loss", "", "-"]
DAMAGES = {
    "opens a quote": lambda line, at, _: line[:at] + '"' + line[at:],
    "opens a cell with a quote": lambda line, at, sep: re.sub(
        f"^(.{{0,{at}}}{re.escape(sep)})", r'\1"', line
    ),
    "starts with a quote": lambda line, *_: '"' + line,
    "loses a quote": lambda line, *_: line[::-1].replace('"', "", 1)[::-1],
    "loses a character": lambda line, at, _: line[:at] + line[at + 1 :],
    "is cut short": lambda line, at, _: line[:at],
    "gains a cell": lambda line, at, sep: line[:at] + sep + line[at:],
    "loses its separators": lambda line, _, sep: line.replace(sep, " "),
    "is commented out": lambda line, *_: "#" + line,
    "is ragged behind a hash": lambda line, _, sep: f"#2{sep}{line}",
    "is a comment": lambda *_: "# checked",
    "is blank": lambda *_: "",
    "is spaces": lambda *_: "  ",
    "is separators": lambda line, _, sep: sep * line.count(sep),
    "is a total": lambda line, _, sep: "小计" + sep * line.count(sep),
    "has a control character": lambda line, at, _: line[:at] + "\x1a" + line[at:],
    "is doubled": lambda line, _, sep: line + sep + line,
}


def random_lines(rng):
    n_rows, separator = rng.choice([3, 12, 300]), str(rng.choice(list(",;\t|")))
    makers = [
        lambda: rng.integers(100),
        lambda: round(rng.normal(), 2),
        lambda: rng.choice(WORDS[:3]),
        lambda: rng.choice(WORDS),
    ]
    kinds = rng.integers(len(makers), size=rng.integers(2, 6))
    text = io.StringIO()
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_MINIMAL, csv.QUOTE_ALL]).item()
    writer = csv.writer(text, delimiter=separator, quoting=quoting)
    writer.writerow(f"c{at}" for at in range(len(kinds)))
    writer.writerows([makers[kind]() for kind in kinds] for _ in range(n_rows))
    return text.getvalue().splitlines(), separator


@pytest.mark.parametrize("damage", DAMAGES)
def test_rows_read_and_reported_are_the_rows_written_or_the_file_is_refused(
    damage, tmp_path, monkeypatch
):
    monkeypatch.setattr(csv_body, "BLOCK_BYTES", 1)  # several blocks for the longer tables
    rng, path = np.random.default_rng(list(DAMAGES).index(damage)), tmp_path / "data.csv"

    def accounted(lines, ending):
        path.write_bytes((ending.join(lines) + ending).encode())
        sheet = open_sheet(path, Reading(), lambda name: False)
        reported = re.findall(r"(?:: |; )([\d,]+) ", "".join(sheet.notices))
        return len(sheet.lines) + sum(int(count.replace(",", "")) for count in reported)

    for _ in range(60):
        (lines, separator), ending = random_lines(rng), str(rng.choice(["\n", "\r\n"]))
        assert accounted(lines, ending) == len(lines) - 1, lines
        at = rng.choice([0, 1, len(lines) - 1, *rng.integers(len(lines), size=5)])
        lines[at] = DAMAGES[damage](lines[at], rng.integers(len(lines[at]) + 1), separator)
        try:
            assert accounted(lines, ending) == len(lines) - 1, lines
        except DtexpError as refusal:
            assert "data.csv" in str(refusal)


@pytest.mark.parametrize("later", ["fine", '"quoted"', '"a, b"', '12"'])
@pytest.mark.parametrize("n_rows", [1000, 40_000])
def test_a_stray_quote_is_refused_by_its_row(load, n_rows, later):
    notes = ["fine"] * n_rows
    notes[299], notes[n_rows * 9 // 10] = '"urgent', later
    content = "x,y,note\n" + "".join(f"{at % 7},{at % 2},{note}\n" for at, note in enumerate(notes))

    with pytest.raises(DtexpError, match="row 301 opens a quote"):
        load(content, target="y")


@pytest.mark.parametrize("row", [2000, 19_990, 30_000, 59_999])
@pytest.mark.parametrize("line", ['"1,2,a', '1,"2,a', '1,2,"a'])
def test_a_stray_quote_is_refused_in_any_block_of_a_long_file(load, monkeypatch, row, line):
    monkeypatch.setattr(csv_body, "BLOCK_BYTES", 120_000)
    lines = ["x,z,y", *["1,2,a", "3,4,b"] * 30_000]
    lines[row - 1] = line

    with pytest.raises(DtexpError, match=f"row {row} "):
        load("\n".join(lines) + "\n")


def test_long_notes_with_separators_are_one_cell_each(load):
    notes = ['"one, two,\nthree"', '"first\n\nsecond, third"', '"a,b,c\nd,e,f\ng"', "plain"]

    data = load("x,note,y\n" + "".join(f"{at % 3},{notes[at % 4]},{at % 2}\n" for at in range(40)))

    assert (len(data.table), data.table.note.nunique()) == (40, 4)


def test_a_ragged_row_behind_a_hash_is_refused_and_a_comment_is_counted(load):
    with pytest.raises(DtexpError, match="row 3 has 4 cells"):
        load("id,x,y\n#1,5,a\n#2,6,7,b\n#3,5,a\n#4,7,b\n")

    data = load("Loans\nx,y\n5,a\n# checked\n\n7,b\nx,y\n6,b\n", target="y")

    assert data.notices[0] == (
        "Rows of data.csv left out: 1 above the header (row 1); 1 of comments (row 4); "
        "1 empty (row 5); 1 repeating the header (row 7)."
    )


def test_a_header_one_name_short_is_refused(load):
    with pytest.raises(DtexpError, match=r"2 names, and its rows have 3 cells.*write\.table"):
        load('"x","y"\n"1",0.5,"a"\n"2",0.7,"b"\n"3",0.1,"a"\n')


@pytest.mark.parametrize(
    "rows",
    [
        "东,1,a|东,2,b|东,4,a|小计,7,|西,8,b|西,9,a|小计,17,|合计,24,",
        "东,1,a|东,2,b|东,4,a|东区小计,7,a|西,8,b|西,9,a|西区小计,17,b",
        "东,1,a|东,2,b|东,4,a|小 计,7,a|西,8,b|西,9,a|合\u3000\u3000计,24,b",
        "东,1,a|东,2,b|东,4,a|西,8,b|西,9,a|累  计：,24,b",
        "东,1,a|东,2,b|东,4,a|East Total,7,|西,8,b|西,9,a|West Total,17,",
        "东,1,a|东,2,b|东,4,a|西,8,b|西,9,a|Total,24,2||制表人：张三,,",
    ],
)
def test_totals_and_the_notes_under_them_are_left_out(load, rows):
    data = load("区,n,y\n" + rows.replace("|", "\n") + "\n")

    assert cells(data) == {"区": list("东东东西西"), "n": [1, 2, 4, 8, 9], "y": list("ababa")}
    assert "of totals (row" in data.notices[0]


def test_total_may_be_a_level(load):
    data = load("loss,n,y\nPartial,1,a\nNone,2,b\nTotal,9,a\nPartial,4,b\nTotal,5,a\n")

    assert len(data.table) == 5


@pytest.mark.parametrize(
    "header", ["客户,收入,收入,标签\n,基本,奖金,\n", "age,pay,bonus,y\nyears,元,元,class\n"]
)
def test_a_header_of_two_rows_is_named_and_can_be_joined(load, header):
    content = header + "30,1,5,a\n40,3,6,b\n35,2,9,a\n"

    with pytest.raises(DtexpError, match=r'two rows, 1 and 2.*"dataset.header_row=\[1,2\]"'):
        load(content)
    data = load(content, header_row=[1, 2])
    assert (len(data.table), data.table.columns[1]) in [(3, "收入 基本"), (3, "pay 元")]


def test_header_row_settles_a_header_of_numbers(load):
    data = load("report\n2023,2024\n2023,1\n5,0\n", header_row=2)

    assert cells(data) == {"2023": [2023, 5], "2024": [1, 0]}
