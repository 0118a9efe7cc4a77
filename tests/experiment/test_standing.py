"""The scores of a sequence's other trees, against scikit-learn's on each fold's own tree."""

import numpy as np
import pytest
from sklearn import metrics

from dtexp.config.composing import compose
from dtexp.experiment.job import prepare_job
from dtexp.experiment.runner import run_job
from tests.tables import mixed


def scored(model, X, y, weights):
    predicted = model.predict(X)
    if not len(model.classes):
        return {"mae": metrics.mean_absolute_error(y, predicted, sample_weight=weights)}
    shares = model.predict_proba(X).round(12)
    areas = [
        metrics.roc_auc_score(y == at, own, sample_weight=weights)
        for at, own in enumerate(shares.T)
    ]
    return {
        "accuracy": metrics.accuracy_score(y, predicted, sample_weight=weights),
        "roc_auc": np.mean(areas),
    }


@pytest.mark.parametrize(
    ("n_classes", "settings"),
    [
        (2, "algo=cart"),
        (3, "algo=c45"),
        (0, "prune=ccp"),
        (2, "algo=distilled"),
        (2, "cutoff.probability=0.3"),
    ],
)
def test_each_size_scores_as_the_folds_trees_of_that_size_do(workdir, n_classes, settings):
    (X, y), weights = mixed(0, 600, n_classes, gaps=0.1), np.tile([1, 2, 3], 200)
    X.assign(w=weights, y=y).to_csv("data.csv", index=False)
    data = "dataset=file", "dataset.path=data.csv", "dataset.weight=w", "dataset.copies=apart"
    job = prepare_job(compose([*data, "eval.folds=3", settings]))
    X = job.data.features

    result = run_job(job)

    folds = [
        (job.new_learner(1).fit(X.iloc[old], y[old], weights[old]).model_, new)
        for old, new in job.plan.splits
    ]
    assert len(result.others) > 5
    for standing in result.others[::3]:
        size, found = standing.model.n_leaves, []
        for model, new in folds:
            model = model.with_leaves(max(size, model.pruned.steps.n_leaves.min()))
            model = model.with_cutoff(0.3) if "cutoff" in settings else model
            found.append(scored(model, X.iloc[new], y[new], weights[new]))
        for name, trained in scored(result.model.with_leaves(size), X, y, weights).items():
            assert standing.metrics[f"train/{name}"] == pytest.approx(trained)
            assert standing.metrics[f"test/{name}"] == pytest.approx(
                np.mean([own[name] for own in found])
            )


def test_many_folds_score_fewer_sizes(workdir):
    job = prepare_job(
        compose(["dataset=diabetes", "eval.folds=200", "prune=ccp", "prune.alpha=50"])
    )

    assert 2 < len(run_job(job).others) < 10
