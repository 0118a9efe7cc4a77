"""Parity with the recorded results of J48 and rpart in DTEXP_REFERENCE_DATA."""

import numpy as np
import pytest

from dtexp import C45Classifier, CARTClassifier, CARTRegressor
from dtexp.pruning import CCP
from tests.parity import j48
from tests.parity.sets import EXPECTED, REFERENCE, load

pytestmark = pytest.mark.skipif(not EXPECTED, reason="DTEXP_REFERENCE_DATA is not set")


def reference_set(name):
    return load(REFERENCE / f"{name}.arff.gz")


@pytest.mark.parametrize("name", EXPECTED)
def test_set_loads_with_its_recorded_counts(name):
    X, y = reference_set(name)
    expected = EXPECTED[name]
    nominal = sum(dtype == "category" for dtype in X.dtypes)
    assert (len(X), nominal, X.shape[1] - nominal, X.isna().sum().sum(), y.name) == tuple(
        expected[key] for key in ("rows", "nominal", "numeric", "missing_cells", "target")
    )


@pytest.mark.parametrize("form", ["pruned", "unpruned"])
@pytest.mark.parametrize("name", [name for name in EXPECTED if "j48" in EXPECTED[name]])
def test_c45_grows_j48s_tree(name, form):
    X, y = reference_set(name)
    expected = EXPECTED[name]["j48"][form]

    model = C45Classifier(min_gap=1e-5, prune="ebp" if form == "pruned" else "none").fit(X, y)

    if expected["text"]:
        printed = (REFERENCE.parent / "j48-trees" / expected["text"]).read_text()
        assert j48.describe(model.tree_) == j48.parse(printed)
    assert (model.tree_.n_leaves, model.tree_.n_nodes) == (expected["leaves"], expected["nodes"])
    assert (model.predict(X) != y).sum() == expected["errors"]


RPART_CASES = [
    (name, depth)
    for name, results in EXPECTED.items()
    for depth, result in results.get("rpart", {}).items()
    if result["tie_free"]
]


@pytest.mark.parametrize(("name", "depth"), RPART_CASES)
def test_cart_grows_rparts_tree_and_exact_table(name, depth):
    X, y = reference_set(name)
    expected = EXPECTED[name]["rpart"][depth]
    regression = EXPECTED[name]["task"] == "regression"
    if not regression and y.nunique() > 2 and X.select_dtypes("category").nunique().max() > 16:
        pytest.skip("past 16 levels the subset search is a heuristic")

    model = (CARTRegressor if regression else CARTClassifier)(
        missing="surrogate",
        min_samples_split=20,
        min_samples_leaf=7,
        min_gain=1e-12,
        max_depth=3 if depth == "depth3" else 30,
        prune=CCP(alpha=0.0),
    ).fit(X, y)

    tree, predicted = model.tree_, model.predict(X)
    error = ((predicted - y) ** 2).sum() if regression else (predicted != y).sum()
    assert (tree.weight[0], tree.n_leaves) == (expected["rows_used"], expected["leaves"])
    assert error == pytest.approx(expected["train_error"])
    if expected["root_risk"]:
        steps, per_row = model.pruning_sequence_[::-1], expected["root_risk"] / tree.weight[0]
        table = np.column_stack(
            [steps.alpha / per_row, steps.leaves - 1, steps.train_error / per_row]
        )
        assert table == pytest.approx(np.array(expected["exact_cp_table"]), rel=1e-7, abs=1e-11)
