"""The worked values of Zhou Zhihua, Li Hang, Quinlan, and Tan, Steinbach and Kumar."""

import pytest

from dtexp import C45Classifier, CARTClassifier, ID3Classifier
from tests.tables import outline, textbook

# For each column: gain, split information, gain ratio, Gini after, and any threshold.
ROOTS = {
    "watermelon3": (0.997503, [
        (0.108125, 1.579863, 0.068440, 0.427451), (0.142675, 1.402081, 0.101759, 0.422269),
        (0.140781, 1.332820, 0.105627, 0.423529), (0.380592, 1.446648, 0.263085, 0.277124),
        (0.289159, 1.548565, 0.186727, 0.344538), (0.006046, 0.873981, 0.006918, 0.494118),
        (0.262439, 0.787127, 0.333414, 0.361991, 0.3815),
        (0.349294, 0.873981, 0.399658, 0.313725, 0.126),
    ]),
    "watermelon2_missing": (0.997503, [
        (0.251966, 1.954247, 0.128932, 0.333333), (0.171178, 1.783859, 0.095960, 0.390476),
        (0.144803, 1.757484, 0.082392, 0.410000), (0.423560, 1.851227, 0.228800, 0.220952),
        (0.288825, 1.872670, 0.154232, 0.323810), (0.005713, 1.332820, 0.004286, 0.493333),
    ]),
    "loan": (0.970951, [
        (0.083007, 1.584963, 0.052372, 0.426667), (0.323650, 0.918296, 0.352447, 0.320000),
        (0.419973, 0.970951, 0.432538, 0.266667), (0.362990, 1.565596, 0.231854, 0.284444),
    ]),
    "weather_nominal": (0.940286, [
        (0.246750, 1.577406, 0.156428, 0.342857), (0.029223, 1.556657, 0.018773, 0.440476),
        (0.151836, 1.000000, 0.151836, 0.367347), (0.048127, 0.985228, 0.048849, 0.428571),
    ]),
    "weather": (0.940286, [
        (0.246750, 1.577406, 0.156428, 0.342857), (0.113401, 0.371232, 0.305471, 0.395604, 84),
        (0.151836, 1.000000, 0.151836, 0.367347, 82.5), (0.048127, 0.985228, 0.048849, 0.428571),
    ]),
    "debt": (0.881291, [
        (0.191631, 0.881291, 0.217444, 0.342857), (0.281291, 1.521928, 0.184825, 0.300000),
        (0.281291, 0.970951, 0.289707, 0.300000, 97.5),
    ]),
}  # fmt: skip
PLAIN = dict.fromkeys(
    ["scale_min_leaf", "mdl_correction", "average_gain_filter", "snap_thresholds", "collapse"],
    False,
) | {"min_samples_leaf": 1, "prune": "none", "tolerance": 0}


def near(value):
    return pytest.approx(value, abs=6e-7)


def replayed(model, name):
    X, y = textbook(name)
    return model.fit(X, y).replay(X, y)


@pytest.mark.parametrize("name", ROOTS)
def test_figures_at_the_root(name):
    entropy, columns = ROOTS[name]
    X, y = textbook(name)

    replay = replayed(C45Classifier(**PLAIN), name)

    assert replay.tree.impurity[0] == near(entropy)
    for at, (gain, split_info, ratio, gini, *threshold) in enumerate(columns):
        found, test = replay.searches[0].candidates[at], replay.searches[0].tests[at]
        assert [found.gain, found.split_info, found.score] == near([gain, split_info, ratio])
        assert threshold in ([], [test.threshold])
        branches = X.iloc[:, at] <= test.threshold if threshold else X.iloc[:, at]
        assert gini_after(branches, y) == near(gini)


@pytest.mark.parametrize(("name", "gini"), [("watermelon2", 0.498270), ("debt", 0.42)])
def test_gini_at_the_root(name, gini):
    assert CARTClassifier().fit(*textbook(name)).tree_.impurity[0] == near(gini)


HAZY = {"触感 = 硬滑": "否", "触感 = 软粘": "是"}


def test_id3_on_watermelon_2():
    replay = replayed(ID3Classifier(), "watermelon2")

    dark = {"触感 = 硬滑": "是", "触感 = 软粘": "否"}
    slight = {"色泽 = 青绿": "是", "色泽 = 乌黑": dark, "色泽 = 浅白": "是"}
    clear = {"根蒂 = 蜷缩": "是", "根蒂 = 稍蜷": slight, "根蒂 = 硬挺": "否"}
    assert outline(replay.tree) == {"纹理 = 清晰": clear, "纹理 = 稍糊": HAZY, "纹理 = 模糊": "否"}
    assert replay.tree.n_leaves == 9
    under_clear, under_slight = replay.searches[1], replay.searches[5]
    gains = under_clear.candidates["gain"][[0, 1, 2, 4, 5]].tolist()
    assert gains == near([0.043068, 0.458106, 0.330856, 0.458106, 0.458106])
    assert (under_clear.winner, under_clear.tied) == (1, [4, 5])
    assert (under_slight.winner, under_slight.tied) == (0, [5])
    assert under_slight.candidates[0].gain == near(0.251629)


def test_gain_on_watermelon_3():
    replay = replayed(ID3Classifier(discretise="none"), "watermelon3")

    clear = {"密度 ≤ 0.3815": "否", "密度 > 0.3815": "是"}
    assert outline(replay.tree) == {"纹理 = 清晰": clear, "纹理 = 稍糊": HAZY, "纹理 = 模糊": "否"}
    assert (replay.searches[2].tied, replay.searches[2].candidates[6].gain) == ([6], near(0.721928))


@pytest.mark.parametrize("prune", ["none", "ebp"])
@pytest.mark.parametrize(
    ("name", "clear"),
    [
        ("watermelon2", {"触感 = 硬滑": "是", "触感 = 软粘": "否"}),
        ("watermelon3", {"密度 ≤ 0.36": "否", "密度 > 0.36": "是"}),
    ],
)
def test_real_c45_on_the_watermelons(name, clear, prune):
    tree = C45Classifier(prune=prune).fit(*textbook(name)).tree_

    assert outline(tree) == {"纹理 = 清晰": clear, "纹理 = 稍糊": "否", "纹理 = 模糊": "否"}


def test_rows_with_gaps_go_down_in_fractions():
    tree = C45Classifier().fit(*textbook("watermelon2_missing")).tree_

    assert tree.weight[1:].tolist() == near([7.933333, 5.666667, 3.4])


def test_textbook_ratio_with_gaps_is_the_known_rows_ratio_times_their_share():
    X, y = textbook("watermelon2_missing")
    known = X["纹理"].notna()
    model = C45Classifier(**PLAIN, gaps_in_split_info=False, cut_by_gain=False)

    with_gaps = model.fit(X, y).replay(X, y).searches[0].candidates[3].score
    without = (
        model.fit(X[known], y[known]).replay(X[known], y[known]).searches[0].candidates[3].score
    )

    assert with_gaps == pytest.approx(without * 15 / 17)


@pytest.mark.parametrize("model", [ID3Classifier(), C45Classifier()])
def test_loan_tree(model):
    replay = replayed(model, "loan")

    assert outline(replay.tree) == {
        "house = no": {"job = no": "no", "job = yes": "yes"},
        "house = yes": "yes",
    }
    assert replay.searches[1].candidates["gain"][[0, 1, 3]].tolist() == near(
        [0.251629, 0.918296, 0.473851]
    )


def gini_after(column, y):
    X = column.to_frame()
    model = ID3Classifier(criterion="gini").fit(X, y)
    return model.replay(X, y).searches[0].candidates[0].impurity_after


@pytest.mark.parametrize(
    ("name", "column", "expected"),
    [
        ("loan", "age", {"young": 0.44, "middle": 0.48, "old": 0.44}),
        ("loan", "job", {"yes": 0.32}),
        ("loan", "house", {"yes": 0.266667}),
        ("loan", "credit", {"excellent": 0.363636, "good": 0.474074, "fair": 0.32}),
        ("debt", "marital_status", {"married": 0.3, "single": 0.366667, "divorced": 0.4}),
    ],
)
def test_gini_of_one_level_against_the_rest(name, column, expected):
    X, y = textbook(name)

    assert {level: gini_after(X[column] == level, y) for level in expected} == near(expected)


def test_debt_cuts_tie_and_j48():
    X, y = textbook("debt")
    cuts = [65, 72.5, 80, 87.5, 92.5, 97.5, 110, 122.5, 172.5]

    after = [gini_after(X.income <= cut, y) for cut in cuts]

    assert after == near([0.4, 0.375, 0.342857, 0.416667, 0.4, 0.3, 0.342857, 0.375, 0.4])
    for model in (CARTClassifier(prune="none"), ID3Classifier(discretise="none")):
        root = replayed(model, "debt").searches[0]
        assert (root.winner, root.tied) == (1, [2])
    assert C45Classifier().fit(X, y).tree_.n_leaves == 1


@pytest.mark.parametrize(
    ("model", "name", "sunny"),
    [
        (ID3Classifier(), "weather_nominal", {"humidity = high": "no", "humidity = normal": "yes"}),
        (C45Classifier(), "weather", {"humidity ≤ 75": "yes", "humidity > 75": "no"}),
        (C45Classifier(prune="none"), "weather", {"humidity ≤ 75": "yes", "humidity > 75": "no"}),
        (
            C45Classifier(snap_thresholds=False),
            "weather",
            {"humidity ≤ 77.5": "yes", "humidity > 77.5": "no"},
        ),
    ],
)
def test_weather_tree(model, name, sunny):
    rainy = {"windy = TRUE": "no", "windy = FALSE": "yes"}

    tree = model.fit(*textbook(name)).tree_

    assert outline(tree) == {
        "outlook = sunny": sunny,
        "outlook = overcast": "yes",
        "outlook = rainy": rainy,
    }


def test_weather_estimated_error():
    sequence = C45Classifier().fit(*textbook("weather")).pruning_sequence_

    assert sequence.estimated_error.tolist() == [pytest.approx(0.385, abs=5e-4)]
