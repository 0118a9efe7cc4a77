"""Accuracy and AUC of the default learners against their peers, on the same folds."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score

import dtexp
from benchmarks import peers
from benchmarks.common import PLAIN_BOOSTING, print_table, reference
from dtexp.analysis.statistics import gaps_behind
from dtexp.experiment.scores import Predictions, score
from dtexp.model.decision import Decision
from dtexp.resampling import Splitter

TREE_SETS = """anneal anneal-orig autos balance-scale breast-w colic credit-a credit-g diabetes
glass heart-c heart-h hepatitis hypothyroid iris labor letter segment sick sonar vehicle waveform
vote soybean mushroom kr-vs-kp adult""".split()  # noqa: SIM905
ENSEMBLE_SETS = """breast-w colic credit-a credit-g diabetes heart-c ionosphere kr-vs-kp sick sonar
vehicle vote""".split()  # noqa: SIM905


def _folds(y: pd.Series) -> np.ndarray:
    folds = np.empty(len(y), int)
    for fold, (_, test) in enumerate(
        Splitter(len(y), y.cat.codes.to_numpy()).folds(10, np.random.default_rng(0))
    ):
        folds[test] = fold
    return folds


def _held_out(make: Any, X: pd.DataFrame, y: pd.Series, folds: np.ndarray) -> np.ndarray:
    labels = np.unique(y.cat.codes, return_inverse=True)[1]
    probabilities = np.zeros((len(y), labels.max() + 1))
    for fold in range(10):
        model = make().fit(X[folds != fold], labels[folds != fold])
        probabilities[np.ix_(folds == fold, model.classes_)] = model.predict_proba(X[folds == fold])
    return probabilities


def _by_fold(probabilities: np.ndarray, y: pd.Series, folds: np.ndarray) -> np.ndarray:
    """Accuracy and AUC (rows) in each fold; the AUC is the mean over the classes that it has."""
    labels, scores = np.unique(y.cat.codes, return_inverse=True)[1], []
    for fold in range(10):
        truth, found = labels[folds == fold], probabilities[folds == fold]
        part = Predictions(truth, found.argmax(axis=1), found, np.ones(len(truth)))
        scores.append(
            [
                np.mean(truth == part.predicted),
                np.mean([score(part, Decision(positive=k))["roc_auc"] for k in set(truth)]),
            ]
        )
    return np.transpose(scores)


def _with_mean(rows: Iterator[list[Any]]) -> Iterator[list[Any]]:
    seen = []
    for name, *figures in rows:
        seen.append(figures)
        yield [name, *(f"{figure:.3f}" for figure in figures)]
    yield ["**mean**", *(f"**{figure:.3f}**" for figure in np.mean(seen, axis=0))]


def trees() -> None:
    """Default CART against the defaults of J48 and rpart."""

    def rows() -> Iterator[list[Any]]:
        for name in TREE_SETS:
            X, y = reference(name)
            folds = _folds(y)
            found = [
                _held_out(
                    partial(dtexp.CARTClassifier, n_jobs=-1 if len(X) > 3000 else 1), X, y, folds
                )
            ]
            found += [peers.held_out_probabilities(peer, X, y, folds) for peer in ("j48", "rpart")]
            yield [
                name,
                *np.transpose([_by_fold(each, y, folds).mean(axis=1) for each in found]).ravel(),
            ]

    learners = ("CART", "J48", "rpart")
    print_table(
        ["set", *(f"{what} {who}" for what in ("accuracy", "AUC") for who in learners)],
        _with_mean(rows()),
    )


def ensembles() -> None:
    """AUC at matched settings, with the corrected t-test's p-value for each difference."""
    from lightgbm import LGBMClassifier

    def rows() -> Iterator[list[Any]]:
        for name in ENSEMBLE_SETS:
            X, y = reference(name)
            X = X.set_axis([f"x{at}" for at in range(X.shape[1])], axis=1)
            folds = _folds(y)
            row = [name]
            lightgbm = partial(LGBMClassifier, max_depth=6, num_leaves=64, verbose=-1, n_jobs=1)
            for ours, theirs, their_table in (
                (
                    dtexp.ForestClassifier,
                    partial(RandomForestClassifier, random_state=0),
                    pd.get_dummies(X),
                ),
                (partial(dtexp.GBDTClassifier, **PLAIN_BOOSTING), lightgbm, X),
            ):
                pairs = (ours, X), (theirs, their_table)
                areas = np.array(
                    [_by_fold(_held_out(*pair, y, folds), y, folds)[1] for pair in pairs]
                )
                one_sided = gaps_behind(areas, areas.mean(axis=1).argmax(), 1 / 9).p_value.min()
                row += [*areas.mean(axis=1), min(2 * one_sided, 1.0)]
            yield row

    print_table(["set", "forest", "scikit-learn", "p", "GBDT", "LightGBM", "p"], _with_mean(rows()))


TRUE_RISKS = {
    "rules": lambda X: 0.02 + 0.13 * (X[:, 0] > 1) + 0.2 * ((X[:, 1] > 1) & (X[:, 2] > 0.5)),
    "smooth in 1 column": lambda X: expit(X[:, 0] - 3.4),
    "smooth in 2 columns": lambda X: expit(X[:, :2] @ [1, 0.6] - 3.5),
    "smooth in 3 columns": lambda X: expit(X[:, :3] @ [1, 0.8, 0.6] - 3.8),
}


def rare_positives() -> None:
    """Default CART's AUC below that of the true risk, with 5 % positives: mean, worst of 5."""

    def shortfall(risk: Any, n_rows: int, seed: int) -> float:
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(n_rows + 50_000, 8))
        y = rng.random(len(X)) < risk(X)
        ranked = (
            dtexp.CARTClassifier(n_jobs=-1).fit(X[:n_rows], y[:n_rows]).predict_proba(X[n_rows:])
        )
        return roc_auc_score(y[n_rows:], risk(X[n_rows:])) - roc_auc_score(y[n_rows:], ranked[:, 1])

    def cell(risk: Any, n_rows: int) -> str:
        found = [shortfall(risk, n_rows, seed) for seed in range(5)]
        return f"{np.mean(found):.3f}, {max(found):.3f}"

    rows = ([name, cell(risk, 5000), cell(risk, 20_000)] for name, risk in TRUE_RISKS.items())
    print_table(["true risk", "5,000 rows", "20,000 rows"], rows)
