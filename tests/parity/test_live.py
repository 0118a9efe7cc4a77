"""Parity with the J48 and rpart that are installed, on Weka's example sets and on random ones."""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from dtexp import C45Classifier, CARTClassifier, CARTRegressor
from dtexp.pruning import CCP, EBP
from tests.parity import j48
from tests.parity.sets import WEKA_EXAMPLES, load
from tests.tables import mixed

WEKA = Path("/usr/share/java/weka.jar")
needs_weka = pytest.mark.skipif(
    not (WEKA.exists() and WEKA_EXAMPLES.exists() and shutil.which("java")),
    reason="Debian's weka is not installed",
)
needs_rpart = pytest.mark.skipif(
    not shutil.which("Rscript"), reason="Debian's r-cran-rpart is not installed"
)

CLASSES = """breast-cancer contact-lenses credit-g diabetes glass ionosphere iris iris.2D labor
segment-test supermarket unbalanced vote weather.nominal weather.numeric""".split()  # noqa: SIM905
# rpart settles some exact ties in these by rounding, so it serves as no oracle for them.
WITH_TIES = ["segment-challenge", "soybean"]
SETTINGS = {
    "": {},
    "-U": {"prune": "none"},
    "-S -M 5 -C 0.1": {"prune": EBP(confidence=0.1, raising=False), "min_samples_leaf": 5},
}


def assert_matches_j48(path, flags):
    def weka(*more):
        command = [
            "java",
            "-cp",
            WEKA,
            "weka.classifiers.trees.J48",
            "-t",
            path,
            *flags.split(),
            *more,
        ]
        return subprocess.check_output(command, text=True)

    X, y = load(path)
    model = C45Classifier(min_gap=1e-5, **SETTINGS[flags]).fit(X, y)

    assert j48.describe(model.tree_) == j48.parse(weka("-no-cv"))
    predicted = re.findall(r"^ *\d+ +\d+:.*? (\d+):", weka("-T", path, "-p", "0"), re.MULTILINE)
    assert model.predict(X).tolist() == [y.cat.categories[int(number) - 1] for number in predicted]


@needs_weka
@pytest.mark.parametrize("flags", ["", "-U"])
@pytest.mark.parametrize("name", CLASSES + WITH_TIES)
def test_c45_is_j48_on_wekas_examples(name, flags):
    assert_matches_j48(WEKA_EXAMPLES / f"{name}.arff", flags)


@needs_weka
@pytest.mark.parametrize("flags", SETTINGS)
@pytest.mark.parametrize("seed", range(4))
def test_c45_is_j48_on_random_sets_with_gaps(seed, flags, tmp_path):
    X, y = mixed(seed, 300, 2 + seed, gaps=0.12 * seed)
    kinds = ["real", "real", "{a,b,c,d,e,unused}", "{on,off}", "real", "{0,1,2,3,4}"]
    header = [f"@attribute {name} {kind}" for name, kind in zip([*X, "y"], kinds, strict=True)]
    rows = X.round(3).assign(y=y).to_csv(header=False, index=False, na_rep="?")
    (tmp_path / "data.arff").write_text("\n".join(["@relation data", *header, "@data", rows]))

    assert_matches_j48(tmp_path / "data.arff", flags)


@needs_weka
@needs_rpart
@pytest.mark.parametrize("name", [*CLASSES, "cpu", "cpu.with.vendor"])
def test_cart_is_rpart(name, tmp_path):
    X, y = load(WEKA_EXAMPLES / f"{name}.arff")
    table = X.set_axis([f"x{at}" for at in range(X.shape[1])], axis=1).assign(y=y)
    for column in table.select_dtypes("category"):  # codes that R sorts in their declared order
        table[column] = table[column].cat.rename_categories(
            [f"v{at:03}" for at in range(len(table[column].cat.categories))]
        )
    table.to_csv(tmp_path / "data.csv", index=False)
    printed = subprocess.check_output(
        ["Rscript", Path(__file__).with_name("rpart_tree.R"), tmp_path / "data.csv"], text=True
    )
    nodes, predictions = (part.splitlines() for part in printed.split("predictions\n"))

    model = (CARTRegressor if y.dtype.kind == "f" else CARTClassifier)(
        missing="surrogate",
        min_samples_split=20,
        min_samples_leaf=7,
        min_gain=1e-12,
        max_depth=30,
        prune=CCP(alpha=0),
    ).fit(table.drop(columns="y"), table.y)

    tree = model.tree_
    names = np.where(tree.is_leaf, "<leaf>", np.array(tree.schema.names)[tree.splits["feature"]])
    assert sorted(
        f"{d} {name} {n:.0f}" for d, name, n in zip(tree.depths, names, tree.weight, strict=True)
    ) == sorted(nodes)
    expected = pytest.approx(list(map(float, predictions))) if y.dtype.kind == "f" else predictions
    assert model.predict(table).tolist() == expected
