"""How often the verdict is right, with real fits on fresh samples."""

from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from benchmarks.common import print_table
from dtexp import C45Classifier, CARTClassifier
from dtexp.analysis.board import Board, board_of
from dtexp.analysis.pairing import FinishedRun
from dtexp.experiment.scores import Predictions, ranking_scores
from dtexp.resampling import Splitter
from tests.tables import loan_book

N_SAMPLES, N_FRESH = 100, 10_000
Sample = tuple[np.ndarray, np.ndarray]
Learner = tuple[Any, Any]  # an estimator, and the columns that it sees


def _columns(shifts: np.ndarray, rng: np.random.Generator, n_rows: int) -> Sample:
    y = rng.integers(2, size=n_rows)
    return rng.normal(size=(n_rows, len(shifts))) + y[:, None] * shifts, y


def _interactions(rng: np.random.Generator, n_rows: int) -> Sample:
    X = rng.normal(size=(n_rows, 6))
    odds = X[:, 0] + 1.5 * (X[:, 1] > 0) * X[:, 2] - (X[:, 3] > 1) - 0.5
    return X, (odds + rng.logistic(size=n_rows) > 0) * 1


def _loans(rng: np.random.Generator, n_rows: int) -> Sample:
    rows = loan_book(rng, n_rows)
    return rows.select_dtypes("number").to_numpy(), (rows["outcome"] == "bad").to_numpy() * 1


def _tree(**settings: Any) -> CARTClassifier:
    return CARTClassifier(**{"prune": "none"} | settings)


def _one_column_each(count: int) -> list[Learner]:
    return [(_tree(max_depth=3), [at]) for at in range(count)]


EVERY = slice(None)
PRUNED = [
    (kind(prune=prune), EVERY)
    for kind, prune in product((CARTClassifier, C45Classifier), ("none", "rep", "pep"))
]
PRUNED += [(_tree(max_depth=depth), EVERY) for depth in (1, 2, 3, 5)]
PRUNED += [(_tree(min_samples_leaf=least), EVERY) for least in (20, 50)]
GRID = [
    (_tree(max_depth=depth, min_samples_leaf=least), EVERY)
    for depth, least in product(range(1, 6), (1, 2, 3, 5, 8, 12, 16, 22, 30, 40))
]


class Study(NamedTuple):
    draw: Callable[[np.random.Generator, int], Sample]
    learners: list[Learner]
    n_rows: int


TWELVE = {
    "equal columns": Study(partial(_columns, np.ones(12)), _one_column_each(12), 1000),
    "graded columns": Study(
        partial(_columns, np.linspace(1.2, 0.55, 12)), _one_column_each(12), 1000
    ),
    "interactions": Study(_interactions, PRUNED, 1000),
    "loans": Study(_loans, PRUNED, 1000),
}
FIFTY = {
    "equal columns": Study(partial(_columns, np.ones(50)), _one_column_each(50), 300),
    "interactions": Study(_interactions, GRID, 300),
    "loans": Study(_loans, GRID, 300),
}


def _auc(learner: Learner, learned: Sample, tested: Sample) -> float:
    (estimator, columns), y = learner, tested[1]
    found = estimator.fit(learned[0][:, columns], learned[1]).predict_proba(tested[0][:, columns])
    return ranking_scores(Predictions(y, y, found, np.ones(len(y))), 1)["roc_auc"]


def _trial(study: Study, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Each learner's scores on 5 × 10 folds, and that of its final model on fresh rows."""
    rng = np.random.default_rng(seed)
    (X, y), fresh = study.draw(rng, study.n_rows), study.draw(rng, N_FRESH)
    folds = [each for _ in range(5) for each in Splitter(len(y), y).folds(10, rng)]
    parts = [((X[old], y[old]), (X[new], y[new])) for old, new in folds]
    scores = [[_auc(learner, *pair) for pair in parts] for learner in study.learners]
    return np.array(scores), np.array([_auc(learner, (X, y), fresh) for learner in study.learners])


def _trials(study: Study, count: int) -> list[tuple[np.ndarray, np.ndarray]]:
    with ProcessPoolExecutor() as pool:
        return list(pool.map(partial(_trial, study), range(count)))


def _board(scores: np.ndarray) -> Board:
    params = {
        "seed": "0",
        "eval.repeats": "5",
        "metric": "roc_auc",
        "dataset.task": "classification",
    }
    about = {"rows_digest": range(50), "train_rows": 9, "test_rows": 1, "leaves": 2}
    runs = [
        FinishedRun(
            str(at),
            "",
            "",
            params | {"algo": str(at)},
            {"train/roc_auc": 1},
            pd.DataFrame(about | {"roc_auc": own}),
        )
        for at, own in enumerate(scores)
    ]
    return board_of(runs, ["algo"], "roc_auc")


def rulings() -> None:
    """Twelve configurations on 1,000 rows: the share of samples in which one is ruled out."""

    def rows() -> Iterator[list[Any]]:
        for name, study in TWELVE.items():
            trials = _trials(study, N_SAMPLES)
            tables = (
                _board(scores).table.astype({"run": int}).sort_values("run") for scores, _ in trials
            )
            is_out = np.array([table["ruled_out"] for table in tables])
            truth = np.mean([fresh for _, fresh in trials], axis=0)
            gaps = (truth.max() - truth) * (name != "equal columns")
            bands = [
                (gaps > low) & (gaps <= high)
                for low, high in ((0.03, 0.06), (0.06, 0.09), (0.09, 0.11))
            ]
            found = (
                f"{is_out[:, own].mean():.0%} ({gaps[own].mean():.3f})" if own.any() else ""
                for own in bands
            )
            yield [
                name,
                f"{is_out[:, gaps == 0].mean():.1%}",
                *found,
                "" if gaps.any() else f"{is_out.any(axis=1).mean():.0%}",
            ]

    print_table(
        [
            "data",
            "the truly best",
            "0.03 to 0.06 behind",
            "0.06 to 0.09",
            "0.09 to 0.11",
            "any of equals",
        ],
        rows(),
    )


def optimism() -> None:
    """Fifty configurations on 300 rows: the winner's AUC, less that of its model on fresh rows."""

    def rows() -> Iterator[list[Any]]:
        for name, study in FIFTY.items():
            errors = []
            for scores, fresh in _trials(study, N_SAMPLES // 2):
                board = _board(scores)
                truth = fresh[int(board.table["run"][0])]
                errors.append([board.table["roc_auc"][0] - truth, board.expected - truth])
            means, spreads = np.mean(errors, axis=0), np.std(errors, axis=0) / len(errors) ** 0.5
            yield [
                name,
                *(
                    f"{mean:+.3f} ± {spread:.3f}"
                    for mean, spread in zip(means, spreads, strict=True)
                ),
            ]

    print_table(["data", "as scored", "corrected"], rows())
