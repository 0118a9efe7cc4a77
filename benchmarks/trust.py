"""What the defaults make of tables that could mislead them, or fill the memory."""

import os
import tempfile
from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import KFold
from sklearn.preprocessing import TargetEncoder

import dtexp
from benchmarks.common import PLAIN_BOOSTING, command, print_table, reference
from dtexp.resampling import Splitter

N_TEST, N_SEEDS = 30_000, 5
LEARNERS = (
    dtexp.CARTClassifier,
    dtexp.ForestClassifier,
    partial(dtexp.GBDTClassifier, **PLAIN_BOOSTING),
)
SHAPES = [  # rows, levels, log odds of a positive, whether a few levels hold most rows
    (3000, 50, -1, False),
    (20_000, 50, -1, False),
    (20_000, 50, -3.3, False),
    (20_000, 300, -1, False),
    (20_000, 300, -3.3, False),
    (20_000, 1000, -2, True),
    (20_000, 2000, -1, False),
    (20_000, 5000, -1, False),
    (20_000, 5000, -3.3, False),
]


def _cities(shape: tuple[Any, ...], effect: float, seed: int) -> tuple[pd.DataFrame, np.ndarray]:
    n_rows, n_levels, offset, is_skewed = shape
    rng, sizes = np.random.default_rng([seed, 7]), np.arange(1.0, n_levels + 1) ** -int(is_skewed)
    X = rng.normal(size=(n_rows + N_TEST, 5))
    city = rng.choice(n_levels, len(X), p=sizes / sizes.sum())
    odds = (
        X @ [0.5, -0.4, 0.3, 0, 0] + 0.5 * (X[:, 3] > 1) + effect * rng.normal(size=n_levels)[city]
    )
    table = pd.DataFrame(X).add_prefix("x").assign(city=city.astype(str))
    return table, (odds + offset + rng.logistic(size=len(X)) > 0) * 1


def many_levels() -> None:
    """Test AUC with a column of levels, less that without it or with its cross-fitted mean."""

    def differences(shape: tuple[Any, ...], effect: float, seed: int) -> list[float]:
        (X, y), n = _cities(shape, effect, seed), shape[0]
        yardstick, encoder = X.drop(columns="city"), TargetEncoder(cv=KFold(5))
        if effect:
            known, new = X[["city"]][:n], X[["city"]][n:]
            yardstick["mean"] = np.r_[encoder.fit_transform(known, y[:n]), encoder.transform(new)]

        def auc(learner: Any, table: pd.DataFrame) -> float:
            model = learner(n_jobs=-1).fit(table[:n], y[:n])
            return roc_auc_score(y[n:], model.predict_proba(table[n:])[:, 1])

        return [auc(learner, X) - auc(learner, yardstick) for learner in LEARNERS]

    def rows() -> Iterator[list[Any]]:
        for effect, shape in product((0, 0.7), SHAPES):
            found = np.array([differences(shape, effect, seed) for seed in range(N_SEEDS)])
            yield [
                effect or "noise",
                f"{shape[0]:,}",
                f"{shape[1]:,}{', skewed' * shape[3]}",
                f"{_cities(shape, effect, 0)[1].mean():.0%}",
                *(f"{each.mean():+.3f}, {each.min():+.3f}" for each in found.T),
            ]

    print_table(["effect", "rows", "levels", "positives", "CART", "forest", "GBDT"], rows())


def single_leaves() -> None:
    """The core combinations that end as one leaf, where another beats the majority by 0.03."""
    algorithms = {
        "id3": dtexp.ID3Classifier,
        "c45": dtexp.C45Classifier,
        "cart": dtexp.CARTClassifier,
    }
    combinations = list(product(algorithms, ("none", "rep", "pep", "ccp")))

    def rows() -> Iterator[list[Any]]:
        for path in sorted(Path(os.environ["DTEXP_REFERENCE_DATA"]).glob("*.arff.gz")):
            X, y = reference(name := path.name.removesuffix(".arff.gz"))
            if y.dtype != "category":
                continue
            models = [algorithms[algo](prune=prune).fit(X, y) for algo, prune in combinations]
            stumps = [at for at, model in enumerate(models) if model.tree_.n_leaves == 1]
            if not stumps:
                continue
            folds = Splitter(len(y), y.cat.codes.to_numpy()).folds(10, np.random.default_rng(0))
            right = [
                sum(
                    (m.fit(X.iloc[a], y.iloc[a]).predict(X.iloc[b]) == y.iloc[b]).sum()
                    for a, b in folds
                )
                for m in models
            ]
            majority, best = y.value_counts().max() / len(y), max(right) / len(y)
            if best > majority + 0.03:
                ends = ", ".join(" ".join(combinations[at]) for at in stumps)
                yield [name, len(y), ends, majority, best, " ".join(combinations[np.argmax(right)])]

    print_table(["set", "rows", "one leaf", "majority", "best accuracy", "by"], rows())


def many_classes() -> None:
    """1,000 random classes on 20,000 × 3, with 10 folds (boosting: 2): the run, then `predict`."""

    def rows(folder: str) -> Iterator[list[Any]]:
        rng = np.random.default_rng(0)
        table = pd.DataFrame(rng.normal(size=(20_000, 3)).round(4)).add_prefix("x")
        table.assign(y=rng.integers(1000, size=20_000)).to_csv(
            Path(folder, "data.csv"), index=False
        )
        data = "dataset=file", "dataset.path=data.csv", "dataset.task=classification"
        for algo in ("id3", "c45", "cart", "forest", "gbdt"):
            folds = f"eval.folds={2 if algo == 'gbdt' else 10}"
            plain = [f"algo.{key}={each}" for key, each in PLAIN_BOOSTING.items() if algo == "gbdt"]
            run = command(folder, "-m", "dtexp", *data, f"algo={algo}", folds, *plain)
            scoring = command(folder, "-m", "dtexp", "predict", "last", "data.csv", "-o", "out.csv")
            command(folder, "-m", "dtexp", "export", "last", "--format", "json", "-o", "model.json")
            size = Path(folder, "model.json").stat().st_size / 1e6
            yield [algo, *(f"{each:,.0f}" for each in (*run, *scoring)), f"{size:.1f}"]

    with tempfile.TemporaryDirectory() as folder:
        print_table(
            ["algo", "run s", "peak MB", "predict s", "peak MB", "model.json MB"], rows(folder)
        )
