"""Counts kept by entry, as for many classes, give what the plain matrix gives."""

import numpy as np
import pytest
from sklearn.base import clone

import dtexp
from dtexp import C45Classifier, CARTClassifier, DtexpError, ForestClassifier, ID3Classifier
from dtexp.tree import counts
from dtexp.tree import tree as trees
from tests.tables import assert_same_tree, cities, mixed

PRUNERS = ["none", "rep", "pep", "ccp", "ccp_shrink", "ebp", "mep", "entropy_cost"]
MODELS = [
    *(
        each(prune=name)
        for each in (ID3Classifier, C45Classifier, CARTClassifier)
        for name in PRUNERS
    ),
    CARTClassifier(missing="surrogate"),
    ForestClassifier(n_estimators=4),
    ForestClassifier(n_estimators=4, voting="hard", categorical="multiway", missing="fractional"),
]


@pytest.mark.parametrize("gaps", [0, 0.1])
@pytest.mark.parametrize("model", MODELS, ids=lambda model: "".join(repr(model).split()))
def test_entries_and_the_matrix_agree(model, gaps, monkeypatch, tmp_path):
    X, y = mixed(0, 300, 6, gaps)
    weights, new = np.arange(300) % 3 + 1, mixed(1, 200, 6, gaps=0.1)[0].replace("a", "unseen")
    dense = clone(model).fit(X, y, weights)
    monkeypatch.setattr(counts, "MOST_DENSE_CLASSES", 2)
    monkeypatch.setattr(trees, "CELLS_A_BLOCK", 200)

    clone(model).fit(X, y, weights).save(tmp_path / "model.json")
    sparse = dtexp.load(tmp_path / "model.json")

    np.testing.assert_allclose(sparse.predict_proba(new), dense.predict_proba(new), atol=1e-12)
    assert (sparse.predict(new) == dense.predict(new)).all()
    if hasattr(dense, "trees_"):
        assert not sparse.trees_[0].is_dense
        assert sparse.oob_score_ == pytest.approx(dense.oob_score_)
        return
    assert not sparse.tree_.is_dense
    assert_same_tree(sparse.tree_, dense.tree_)
    figures = (each.pruning_sequence_.to_numpy(float) for each in (sparse, dense))
    np.testing.assert_allclose(*figures, atol=1e-9)


def test_threads_and_ranks_work_with_many_classes():
    X, y = cities(0, 40_000, 200, effect=2, n_classes=40)

    one, two = (CARTClassifier(prune="ebp", max_depth=9, n_jobs=n).fit(X, y) for n in (1, 2))

    np.testing.assert_allclose(one.predict_proba(X[:500]), two.predict_proba(X[:500]))
    assert one.tree_.cases_at(0).tolist() == np.bincount(y).tolist()


def test_a_models_size_follows_its_rows(tmp_path):
    rng = np.random.default_rng(0)

    CARTClassifier().fit(rng.normal(size=(3000, 3)), np.arange(3000) % 1000).save(
        tmp_path / "m.json"
    )

    assert (tmp_path / "m.json").stat().st_size < 300 * 3000


def test_a_tree_of_empty_branches_is_refused():
    rng = np.random.default_rng(0)
    X = rng.integers(6000, size=(60_000, 2)).astype(str)

    with pytest.raises(DtexpError, match=r"limit of 2,480,000 nodes.*Leave out 'x\d'"):
        ID3Classifier(n_jobs=2).fit(X, rng.integers(2, size=60_000))
