"""Every scorer gives the answers of `predict`, for every learner, on the hardest rows."""

import runpy
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import dtexp
from dtexp.cli import dispatch
from dtexp.tree.splits import CODE_EDGE
from tests.tables import assert_same_answers

COSTS = "algo.cost_matrix={good:{bad:3}}"
CODES = "dataset.special={tenure:[-1,9999,7777]}"  # training never meets the last
# A line is a target and a run's overrides.
LEARNERS = [
    "three algo=id3 algo.max_depth=3",
    "three algo=c45",
    f"two algo=c45 algo.categorical=subset {COSTS}",
    "two algo=cart",
    "three algo=c45 algo.leaf_estimates=laplace",
    f"three algo=cart prune=none algo.min_samples_leaf=3 {COSTS}",
    "two algo=cart prune=none algo.missing=surrogate algo.max_depth=5",
    f"two algo=cart algo.new_gaps=heaviest {COSTS}",
    "three algo=cart prune=ebp algo.missing=surrogate algo.categorical=multiway algo.max_depth=4",
    "two algo=cart algo.max_depth=0",
    "number algo=cart",
    "number algo=cart prune=none algo.missing=fractional algo.max_depth=5",
    "two algo=forest algo.n_estimators=4 algo.min_samples_leaf=8",
    f"three algo=forest algo.n_estimators=4 algo.max_depth=5 algo.voting=hard {COSTS}",
    "number algo=forest algo.n_estimators=3 algo.max_depth=5",
    f"two algo=gbdt algo.n_estimators=5 {COSTS}",
    "three algo=gbdt algo.n_estimators=3",
    "number algo=gbdt algo.n_estimators=5",
    "two algo=distilled",
    f"three algo=distilled algo.max_leaves=30 {COSTS}",
    "number algo=distilled",
    "two algo=scorecard",
    f"two algo=rules {COSTS}",
    f"two algo=scorecard dataset.positive=good {COSTS} {CODES}",
    f"two algo=rules algo.max_rules=20 {CODES}",
    f"number algo=cart prune=none algo.max_leaves=40 {CODES}",
    f"three algo=id3 algo.max_depth=4 {CODES}",
    f"two algo=gbdt algo.n_estimators=8 algo.colsample=1.0 {CODES}",
    "two algo=cart prune=none algo.max_depth=4 algo.new_gaps=heaviest cutoff.share=0.2",
    "two algo=forest algo.n_estimators=4 algo.voting=hard algo.max_depth=4 cutoff.probability=0.25",
    "two algo=scorecard dataset.positive=good cutoff.share=0.8",
]
AMOUNT, COUNT, COLOUR = '月收入 "税后"', "n'; DROP TABLE t; --", "收入[元] {x}"
COLOURS = ["O'Neil", "甲<乙>&", "企业(本地)", "=1+1", "back\\", "south", "${env:HOME}"]
TARGETS = ("two", "three", "number")


def table(seed, n_rows):
    """Only `count` and `code` have no gaps."""
    rng = np.random.default_rng(seed)
    effects = rng.normal(size=(n_rows, 9))

    def levels(at, names):
        return pd.qcut(effects[:, at], len(names), names).astype(object)

    rows = pd.DataFrame(
        {
            AMOUNT: effects[:, 0] * 1000,
            COUNT: (effects[:, 1] * 2).round(1),
            COLOUR: levels(2, COLOURS),
            "owner": pd.array(effects[:, 3] > 0, "boolean"),
            "day": pd.Timestamp("2024-02-28") + pd.to_timedelta((effects[:, 4] * 3e6).round(), "s"),
            "clock": [
                f"{int(m) // 60}:{int(m) % 60:02}" for m in 720 + effects[:, 5].clip(-3, 3) * 230
            ],
            "city": levels(6, [f"c{at * 7 % 40}" for at in range(40)]),
            "code": levels(7, [3, 1, 20, 4]).astype(int),
            "tenure": np.select(
                [effects[:, 8] > 1.2, abs(effects[:, 8] + 0.9) < 0.3],
                [-1, 9999],
                (effects[:, 8] * 9 + 40).round(),
            ),
        }
    )
    gaps = (rng.random(rows.shape) < 0.1) & ~rows.columns.isin([COUNT, "code"])
    rows = rows.mask(gaps)
    rows.loc[rng.random(n_rows) < 0.08, AMOUNT] = -999
    rows.loc[rng.random(n_rows) < 0.08, COLOUR] = "unknown"
    signal = pd.Series(effects.sum(axis=1) + rng.normal(size=n_rows))
    return rows.assign(
        two=np.where(signal > 1, "bad", "good"),
        three=pd.qcut(signal, 3, ["good", "it's <=50K", "bad"]).astype(str),
        number=signal,
    )


def hard_rows(model):
    rows = table(1, 120).drop(columns=list(TARGETS))
    rng, some = np.random.default_rng(0), rows[:4]
    odd = {
        COUNT: [np.nan, -999],
        COLOUR: ["unseen", " south", "SOUTH\u3000", "企业（本地）", "", "#N/A"],
        "city": ["new", "C7", "unknown"],
        "code": [5, -999],
        "tenure": [-1, 9999, 7777, -2, 10_000],
    }
    parts = [rows, rows.mask(rng.random(rows.shape) < 0.4)]
    parts += [rows[:12].assign(**{name: cell}) for name, cells in odd.items() for cell in cells]
    forks = [tree.fork(node) for tree in model.trees[:2] for node in tree.internal_nodes[:15]]
    for question in (each for fork in forks for each in (fork.question, *fork.surrogates())):
        feature = model.schema.features[question.feature]
        for edge in question.edges if feature.levels is None else ():
            near = (
                [edge, np.nextafter(edge, np.inf), np.nextafter(edge, -np.inf)]
                if abs(edge) < CODE_EDGE
                else []
            )
            if near and (feature.is_date or feature.is_time):
                near = pd.to_datetime([edge * 1000 + ms for ms in (-1, 0, 999, 1000)], unit="ms")
                near = near.strftime("%H:%M:%S") if feature.is_time else near
            parts += [some.assign(**{feature.name: value}) for value in near]
    return pd.concat(parts, ignore_index=True).astype({"code": "Int64"})


@dataclass
class Case:
    folder: Path  # of the run's artifacts
    model: dtexp.Model
    rows: pd.DataFrame
    expected: pd.DataFrame


@pytest.fixture(scope="module")
def place(tmp_path_factory):
    folder = tmp_path_factory.mktemp("conformance")
    table(0, 900).to_csv(folder / "train.csv", index=False)
    return folder


@pytest.fixture(scope="module", params=LEARNERS)
def case(request, place):
    target, *overrides = request.param.split()
    data = f"dataset.path='{(place / 'train.csv').as_posix()}'", f"dataset.target={target}"
    result = dtexp.run(
        "dataset=file",
        *data,
        f"dataset.drop=[{','.join(set(TARGETS) - {target})}]",
        "dataset.missing=[-999,unknown]",
        "dataset.categorical=[code]",
        "eval=none",
        f"tracking.dir='{place.as_posix()}'",
        *overrides,
    )
    folder, rows = place / "artifacts" / result.run_id / "artifacts", hard_rows(result.model)
    rows.to_csv(place / "new.csv", index=False)
    command = ["predict", folder / "model.json", place / "new.csv", "-o", place / "scored.parquet"]
    assert dispatch(list(map(str, command))) == 0
    expected = pd.read_parquet(place / "scored.parquet").drop(columns=rows.columns)
    return Case(folder, dtexp.Model.load(folder / "model.json"), rows, expected)


def test_a_marker_is_a_gap_and_a_respelt_level_is_that_level(case):
    clean = case.rows.replace({-999: None, "unknown": None, "": None, "#N/A": None})
    clean = clean.replace(
        {" south": "south", "SOUTH\u3000": "south", "企业（本地）": "企业(本地)", "C7": "c7"}
    )

    assert_same_answers(
        case.model.answers_for(
            case.model.schema.encode(clean.assign(owner=clean.owner.astype("str")))
        ),
        case.expected,
    )


def test_dtexp_load(case):
    estimator = dtexp.load(case.folder / "model.json")

    found = pd.DataFrame({"prediction": estimator.predict(case.rows)})
    if hasattr(estimator, "classes_"):
        found[[f"p_{each}" for each in estimator.classes_]] = estimator.predict_proba(case.rows)

    assert_same_answers(found, case.expected)


@pytest.mark.parametrize("as_text", [False, True])
def test_the_mlflow_model(case, as_text):
    import mlflow.pyfunc

    served = mlflow.pyfunc.load_model(str(case.folder / "model"))

    assert_same_answers(
        served.predict(case.rows.astype("str") if as_text else case.rows), case.expected
    )


@pytest.mark.parametrize("as_text", [False, True])
def test_python(case, as_text, tmp_path):
    command = ["export", case.folder / "model.json", "--format", "python", "-o", tmp_path / "m.py"]
    assert dispatch(list(map(str, command))) == 0
    predict, rows = (
        runpy.run_path(tmp_path / "m.py")["predict"],
        case.rows.astype("str") if as_text else case.rows,
    )

    assert_same_answers(pd.DataFrame(map(predict, rows.to_dict("records"))), case.expected)


def test_sql_and_pmml(case, engine):
    assert_same_answers(engine.score(case.model, case.rows), case.expected)
