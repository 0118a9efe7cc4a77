"""What a cell of text means."""

from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import pytest

from dtexp import DtexpError
from tests.tables import cells


def column(*texts, separator=","):
    return f"x{separator}y\n" + "".join(
        f"{text}{separator}{'ab'[at % 2]}\n" for at, text in enumerate(texts)
    )


@pytest.mark.parametrize(
    ("texts", "settings", "expected"),
    [
        (["-999.0", "-999", "-9.99e2", "2.5"], {"missing": [-999]}, [None, None, None, 2.5]),
        (['"-999,00"', '"2,5"', "-999.0"], {"missing": ["-999"]}, [None, 2.5, None]),
        (["-999.0", "5%", "7%"], {"missing": {"X": [-999]}}, [None, 0.05, 0.07]),
        (["-1.0", "n", "s", "n"], {"missing": [-1]}, [None, "n", "s", "n"]),
        (["007", "7", "01", "01"], {"missing": [7]}, ["007", None, "01", "01"]),
        (["31/12/9999", "13/01/2024"], {"missing": ["9999-12-31"]}, [None, datetime(2024, 1, 13)]),
        (["inf", "1.5", "Inf", "2"], {"missing": ["inf"]}, [None, 1.5, None, 2]),
        (["#DIV/0!", "1.5", "#VALUE!"], {}, [None, 1.5, None]),
        (["#N/A", "n", "s", "n"], {}, [None, "n", "s", "n"]),
        (["¥100", "200元", "5"], {}, [100, 200, 5]),
        (["9:05", "10:30:15", "1:00 PM"], {}, [timedelta(0, n) for n in (32700, 37815, 46800)]),
        (
            ["Jan-2022", "Dec 2021", "Mar-21"],
            {},
            [datetime(*m, 1) for m in [(2022, 1), (2021, 12), (2021, 3)]],
        ),
        (["15/06/70", "15/06/02"], {}, [datetime(1970, 6, 15), datetime(2002, 6, 15)]),
        (
            ["15/06/50", "15/06/02"],
            {"latest_year": 2010},
            [datetime(1950, 6, 15), datetime(2002, 6, 15)],
        ),
    ],
)
def test_cells_are_read_by_their_value(load, texts, settings, expected):
    assert cells(load(column(*texts), **settings))["x"] == expected


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (["$100", "¥100"], r"'¥100', but other cells of the column are in \$"),
        (["15/06/50", "15/06/02"], r"'15/06/50', whose two-digit year may be 1950 or 2050"),
        (["1.5", "inf", "inf", "inf"], r"'inf', which no threshold.*\n.*missing=\[inf\]"),
        (["-inf", "2", "∞"], r"missing=\[-inf,inf\]"),
        ([*range(30), *["refused"] * 70], r"'refused', but the column holds numbers"),
    ],
)
def test_what_reads_two_ways_is_refused(load, texts, message):
    with pytest.raises(DtexpError, match=message):
        load(column(*texts))


def test_one_message_lists_every_column_and_its_advice_works(load):
    content = "kids,doors,n,y\n0,2,1,a\n1,4,2,b\n3+,5more,4,a\n2,3,5,b\n"

    with pytest.raises(DtexpError) as refusal:
        load(content)

    assert all(part in str(refusal.value) for part in ("'3+'", "'5more'"))
    assert '"dataset.categorical=[kids,doors]"' in str(refusal.value)
    assert cells(load(content, categorical=["kids", "doors"]))["kids"] == ["0", "1", "3+", "2"]


def test_markers_of_one_column_leave_the_others_alone(load):
    content = "score,balance,y\n-999,-999,a\n5,7,b\n"

    data = load(content, missing={"score": [-999]})

    assert (cells(data)["score"], cells(data)["balance"]) == ([None, 5], [-999, 7])
    assert "No cell matches dataset.missing." in load(content, missing=[-1]).notices
    with pytest.raises(DtexpError, match="Did you mean 'score'"):
        load(content, missing={"scor": [-999]})


def test_a_bare_na_in_a_text_target_must_be_settled(load):
    content = "x,y\n1,good\n5,NA\n3,bad\n9,good\n"

    with pytest.raises(DtexpError, match=r"row 3, column 'y' has 'NA'(.|\n)*missing=\[NA\]"):
        load(content)
    assert load(content, missing=["NA"]).classes == ["bad", "good"]
    assert load(content, categorical=["y"]).classes == ["NA", "bad", "good"]
    assert load("x,y\n1,+\n5,-\n3,+\n", target="y").notices == []


def test_a_dash_among_levels_is_mentioned(load):
    data = load(column("青绿", "-", "乌黑", "青绿"), target="y")

    assert data.notices == [
        """Read as a level, not as a gap: '-' in x. For gaps, set "dataset.missing=[-]"."""
    ]


@pytest.mark.parametrize(
    ("name", "step", "n_rows"), [("", 1, 9), ("", 3, 9), ("Unnamed: 0", 2, 9), ("nr", 1, 60)]
)
def test_row_numbers_are_left_out_however_they_are_shuffled(load, name, step, n_rows):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.normal(size=n_rows), "y": np.arange(n_rows) > n_rows // 2})

    data = load(
        table.set_axis(step * table.index).sample(frac=1, random_state=0).to_csv(index_label=name)
    )

    assert data.feature_names == ["x"]
    assert "it numbers the rows" in data.notices[-1]


def test_classes_are_put_in_the_order_that_settles_ties(load):
    content = "x,y\n1,否\n1,是\n"

    assert load(content, classes=["是", "否"]).target.cat.categories.tolist() == ["是", "否"]
    with pytest.raises(DtexpError, match="Unknown class '对'"):
        load(content, classes=["是", "对"])
    with pytest.raises(DtexpError, match="each class once"):
        load(content, classes=["是", "是"])
