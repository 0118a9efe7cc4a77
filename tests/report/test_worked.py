"""Worked solutions: of boosting, of a forest's tree, of every cut, and of a bearable length."""

import re

import numpy as np
import pandas as pd
import pytest

import dtexp
from dtexp import (
    C45Classifier,
    CARTClassifier,
    CARTRegressor,
    ForestClassifier,
    ForestRegressor,
    GBDTClassifier,
    GBDTRegressor,
    ID3Classifier,
)
from tests.tables import mixed


def figures(text, pattern):
    return np.array(re.findall(pattern, text, re.M), float)


def test_li_hangs_boosting_tree_ends_at_a_squared_loss_of_0_17(cli):
    cli("experiment=boosting_tree")

    solution, first = cli("explain", "last"), cli("explain", "last", "--round", 1, "--cuts", "x")

    losses = [1.930008, 0.800675, 0.478008, 0.305559, 0.228915, 0.172178]
    assert figures(solution, r"after it: squared loss ([\d.]+),").tolist() == losses
    assert figures(solution, r"x ≤ ([\d.]+)").tolist() == [6.5, 3.5, 6.5, 4.5, 6.5, 2.5]
    values = figures(solution, r"x [≤>] .* (\S+)$")[2:]
    assert values[:4].tolist() == [-0.513333, 0.22, 0.146667, -0.22]
    assert solution.splitlines()[-1].startswith("RESULT: squared loss 0.17")
    by_cut = [15.7231, 12.0834, 8.3656, 5.7755, 3.9113, 1.93, 8.0098, 11.7354, 15.7386]
    assert figures(first, r"x ≤ \S+(?: +\S+){4} +(\S+) +\d").round(4).tolist() == by_cut


@pytest.mark.parametrize("n_classes", [0, 2, 3])
@pytest.mark.parametrize("settings", [{}, {"early_stopping": 5, "l2_regularization": 3.0}])
def test_a_rounds_leaves_follow_from_its_residuals(n_classes, settings):
    (X, y), weights = mixed(1, 300, n_classes, gaps=0.1), np.tile([1, 2, 3], 100)
    model = (GBDTClassifier if n_classes else GBDTRegressor)(**settings).fit(X, y, weights)
    used = model.get_params() | model.chosen_

    text = dtexp.explain(model, X, y, round=3, brief=False, sample_weight=weights)

    number = r" +(-?[\d,.]+(?:e-\d+)?)"
    found = re.findall(rf"^ +[a-z].*?{number * (4 if n_classes else 3)}$", text, re.M)
    leaves = np.char.replace([row for row in found if "." in row[1]], ",", "").astype(float)
    sizes = leaves[:, 2 if n_classes else 0] + used["l2_regularization"]
    assert len(leaves) >= 2
    assert leaves[:, -1] == pytest.approx(used["learning_rate"] * leaves[:, 1] / sizes, abs=2e-6)
    (mean,) = figures(text, r"after it: .* or ([\d.]+) a case")
    assert mean == pytest.approx(model.curves_["boosting/train_loss"][2], abs=1e-6)


@pytest.mark.parametrize("seed", range(8))
def test_a_forests_tree_is_grown_again_with_its_own_draws(seed):
    n_classes, settings = (
        seed % 4 and seed % 4 + 1,
        [{}, {"top_k": 2}, {"bootstrap": False}][seed % 3],
    )
    X, y = mixed(seed, 150, n_classes, gaps=0.1 * (seed > 3))
    kind = ForestClassifier if n_classes else ForestRegressor
    model = kind(n_estimators=3, max_features=2, random_state=seed, **settings).fit(X, y)
    tree = model.trees_[2]

    text = dtexp.explain(model, X, y, tree=3, brief=False)

    steps = re.findall(r"Columns drawn: (.*)\.\n(?:    .*\n|  No adm.*\n)*  Split on (\w+)", text)
    assert len(steps) == len(tree.internal_nodes)
    assert all(column in drawn.split(", ") for drawn, column in steps)
    assert len(steps[0][0].split(", ")) == 2
    if model.bootstrap:
        drawn = re.findall(r"(\d+)(?: ×(\d+))?", re.search(r"Drawn \(\d+\): (.*)", text)[1])
        sample = y[[int(row) - 1 for row, times in drawn for _ in range(int(times or 1))]]
        assert len(sample) == 150
        assert tree.value[0] == pytest.approx(np.bincount(sample) if n_classes else sample.mean())


@pytest.mark.parametrize("gaps", [0, 0.2])
@pytest.mark.parametrize("column", ["real", "count", "colour"])
@pytest.mark.parametrize(
    ("model", "n_classes"),
    [
        (CARTClassifier(), 3),
        (CARTClassifier(missing="surrogate"), 2),
        (CARTClassifier(criterion="info_gain", missing="fractional"), 2),
        (CARTRegressor(), 0),
    ],
)
def test_the_best_of_the_listed_cuts_is_the_engines_candidate(model, n_classes, column, gaps):
    X, y = mixed(3, 200, n_classes, gaps)
    weights = np.tile([1.0, 2.0], 100)
    model.set_params(prune="none", max_depth=2, min_samples_leaf=1).fit(X, y, weights)

    for node, search in model.replay(X, y, weights).searches.items():
        text = dtexp.explain(model, X, y, 0, node=node, cuts=column, sample_weight=weights)

        own = search.candidates[list(X).index(column)]
        if own["valid"]:
            assert figures(text, r"(\S+)  ← most gain")[0] == pytest.approx(own["gain"], abs=1e-6)


def test_the_books_tables_of_cuts(cli):
    cli("dataset=loan", "prune=none", "eval=none")
    ages = cli("explain", "last", "--cuts", "age", "--depth", 0)
    assert figures(ages, r"age = \w+(?: +\S+){4} +(\S+)").tolist() == [0.44, 0.48, 0.44]

    cli("dataset=watermelon3", "algo=id3", "algo.discretise=none", "eval=none")
    densities = cli("explain", "last", "--cuts", "密度", "--depth", 0).partition("Every cut")[2]
    assert len(figures(densities, r"密度 ≤ (\S+)")) == 16
    assert re.search(r"密度 ≤ 0.3815 .* 0.262439  ← most gain", densities)
    levels = cli("explain", "last", "--cuts", "色泽", "--depth", 0)
    assert figures(levels, r"色泽 = \w+ +\d+ +(\S+)").round(3).tolist() == [1, 0.918, 0.722]


def test_a_long_solution_is_cut_short_and_says_how_to_get_the_rest(cli):
    cli("algo=c45", "eval=none")

    brief, whole = cli("explain", "last"), cli("explain", "last", "--all")

    assert brief.count("\n") < 340 < 2000 < whole.count("\n")
    node = re.search(r"Not shown: .* from (\d+).*--node N .* --all", brief)[1]
    block = cli("explain", "last", "--node", node).split("\n\n")[1]
    assert block.startswith(f"Node {node}:") and block in whole and block not in brief


@pytest.mark.parametrize(
    "settings", ["dataset=watermelon2_missing algo=id3", "dataset=watermelon3 prune=ccp"]
)
def test_a_textbooks_solution_is_whole(cli, settings):
    cli(*settings.split(), "eval=none")

    assert cli("explain", "last") == cli("explain", "last", "--all")


def test_the_watermelon_exercise_prints_its_validation_accuracies(cli):
    board = cli("experiment=watermelon_pruning")
    assert re.search(r"none .* 42.9%", board) and re.search(r"rep_strict .* 71.4%", board)
    book = (
        "dataset=watermelon2",
        "algo=id3",
        "eval=none",
        "dataset.features=[脐部,色泽,根蒂,敲声,纹理,触感]",
    )
    book += ("prune.validation_rows=[4,5,8,9,11,12,13]",)

    assert "validation accuracy: 42.9%\n" in cli(*book, "prune=none")
    assert "validation accuracy: 42.9%" in cli("explain", "last")
    for prune in ("pre_validation", "rep_strict"):
        assert "42.9% before pruning, 71.4% after" in cli(*book, f"prune={prune}")
        assert "42.9% before pruning, 71.4% after" in cli("explain", "last")


@pytest.mark.parametrize(
    ("model", "asked", "message"),
    [
        (ID3Classifier(), {"tree": 1}, "--tree is for a forest"),
        (ForestClassifier(n_estimators=2), {"tree": 3}, "from 1 to 2"),
        (GBDTClassifier(n_estimators=2), {"node": 1}, "use --round"),
        (C45Classifier(), {"node": 9999}, "the grown tree has nodes 0 to"),
        (C45Classifier(), {"cuts": "color"}, "colour"),
    ],
)
def test_a_part_that_the_model_lacks_is_refused(model, asked, message):
    X, y = mixed(0)

    with pytest.raises(dtexp.DtexpError, match=message):
        dtexp.explain(model.fit(X, y), X, y, **asked)


@pytest.mark.parametrize(
    "model", [ForestClassifier(n_estimators=2), GBDTClassifier(n_estimators=2)]
)
def test_other_rows_than_the_models_are_refused(model):
    X, y = mixed(0, 200)

    with pytest.raises(dtexp.DtexpError, match="do not grow the model's tree"):
        dtexp.explain(model.fit(X, y), X, pd.Series(y).sample(frac=1, random_state=0).to_numpy())


def test_boostings_score_is_for_the_positive_class_even_if_that_is_the_first(cli):
    cli("dataset=watermelon3", "algo=gbdt", "eval=none")

    text = cli("explain", "last", "--round", 1)

    assert f"log odds of 是, and starts at {np.log(8 / 9):.6f}" in text
    assert re.search(rf"1 +是 +\S+ +{8 / 17:.6f} +{9 / 17:.6f}", text)


def test_a_column_with_special_codes_is_one_candidate():
    X, y = mixed(0, 200)
    X.loc[::9, "real"] = -999

    text = dtexp.explain(CARTClassifier(special={"real": [-999]}).fit(X, y), X, y, 0).split(
        "PRUNING"
    )[0]

    assert len(re.findall(r"^    \(?real", text, re.M)) == 1 and "Tie with real" not in text
