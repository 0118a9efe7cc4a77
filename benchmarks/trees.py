"""Single trees on one thread, encoding included."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import dtexp
from benchmarks import peers
from benchmarks.common import print_table, quickest, reference, synthetic, versus
from dtexp.pruning import CCP
from dtexp.pruning.apply import context_for, resolve
from dtexp.registry import PRUNERS


def _shapes() -> Iterator[tuple[Any, ...]]:
    """A name, training and test parts, a criterion, and any weights."""
    X, y, X_test, y_test = synthetic(100_000, 20)
    rng = np.random.default_rng(0)
    yield "100,000 × 20", X, y, X_test, y_test, "gini", None
    yield "entropy", X, y, X_test, y_test, "info_gain", None
    yield "weights", X, y, X_test, y_test, "gini", rng.uniform(1, 3, len(y))
    yield "few distinct values", X.round(), y, X_test.round(), y_test, "gini", None
    gappy = [np.where(rng.random(each.shape) < 0.3, np.nan, each) for each in (X, X_test)]
    yield "30 % gaps", gappy[0], y, gappy[1], y_test, "gini", None
    targets = [
        each[:, 0] * each[:, 1] + each[:, 2] + rng.normal(size=len(each)) for each in (X, X_test)
    ]
    yield "regression", X, targets[0], X_test, targets[1], "squared_error", None
    yield "30 classes, 50,000 × 20", *synthetic(50_000, 20, 30), "gini", None
    yield "5,000 × 1,000", *synthetic(5000, 1000), "gini", None
    yield "1,000 × 20", *synthetic(1000, 20), "gini", None
    yield "150 × 20", *synthetic(150, 20), "gini", None


def against_scikit_learn() -> None:
    """Full CART trees."""

    def rows() -> Iterator[list[Any]]:
        for name, X, y, X_test, y_test, criterion, weights in _shapes():
            if criterion == "squared_error":
                models = dtexp.CARTRegressor(prune="none"), DecisionTreeRegressor(random_state=0)
            else:
                theirs = DecisionTreeClassifier(
                    criterion=criterion.replace("info_gain", "entropy"), random_state=0
                )
                models = dtexp.CARTClassifier(prune="none", criterion=criterion), theirs
            models[0].fit(X[:100], y[:100])
            fits = [quickest(partial(model.fit, X, y, weights), 1.5) for model in models]
            batch, one = (
                [quickest(partial(model.predict, rows), 0.2) for model in models]
                for rows in (X_test, X_test[:1])
            )
            scores = " / ".join(f"{model.score(X_test, y_test):.3f}" for model in models)
            yield [name, *versus(*fits), scores, versus(*batch)[2], versus(*one)[2]]

    header = [
        "data",
        "dtexp s",
        "scikit-learn s",
        "fit",
        "test score",
        "predict 20,000",
        "predict 1",
    ]
    print_table(header, rows())


def against_j48_and_rpart() -> None:
    """C4.5 with pruning, and CART with cross-validated pruning at rpart's node sizes."""
    X, y, *_ = synthetic(100_000, 20)
    large = pd.DataFrame(X.round(4)), pd.Series(y)

    def rows() -> Iterator[list[Any]]:
        for name, data in (
            ("100,000 × 20", large),
            ("letter", reference("letter")),
            ("adult", reference("adult")),
        ):
            model = dtexp.C45Classifier().fit(*data)
            seconds, size = peers.fit_seconds("j48", *data, 3)
            yield [
                f"C4.5 / J48, {name}",
                *versus(quickest(partial(model.fit, *data), 2), seconds),
                f"{model.tree_.n_nodes} / {size} nodes",
            ]
        for name, prune, folds in (("alone", CCP(alpha=0), 0), ("with 10-fold CCP", CCP(), 10)):
            model = dtexp.CARTClassifier(
                min_samples_split=20, min_samples_leaf=7, max_depth=30, prune=prune
            ).fit(*large)
            seconds, size = peers.fit_seconds("rpart", *large, folds, 20, 7)
            leaves = model.pruning_sequence_.leaves[0]
            yield [
                f"CART / rpart, 100,000 × 20, {name}",
                *versus(quickest(partial(model.fit, *large)), seconds),
                f"{leaves} / {size} leaves",
            ]

    print_table(["work", "dtexp s", "peer s", "ratio", "size"], rows())


def pruners() -> None:
    """Each pruner's own time, in milliseconds, as the tree grows fourfold and fourfold again."""
    times: dict[str, list[float]] = {name: [] for name in PRUNERS if name != "none"}
    sizes = []
    for n_rows in (25_000, 100_000, 400_000):
        X, y, *_ = synthetic(n_rows, 20)
        model = dtexp.CARTClassifier()
        grower = model._plan(
            model._checked_settings(), model._read_training(X, y, None, None, None)
        )[0].grower
        context = context_for(grower, resolve("rep", model.task), 0, 1)
        tree = context.regrow(context.rows)
        sizes.append(f"{tree.n_nodes:,} nodes")
        for name, found in times.items():
            options = resolve(
                {"name": name} | ({"select": "validation"} if "ccp" in name else {}), model.task
            )
            options = {
                key: value
                for key, value in options.items()
                if key != "name" and "validation" not in key
            }
            prune = PRUNERS.get(name).load()
            found.append(1000 * quickest(lambda: prune(replace(tree), context, **options).tree, 1))  # noqa: B023
    print_table(["pruner", *sizes], ([name, *found] for name, found in times.items()))
