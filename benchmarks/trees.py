"""Single trees on one thread, encoding included."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import dtexp
from benchmarks import peers
from benchmarks.common import (
    extra_megabytes,
    in_turns,
    print_table,
    quickest,
    reference,
    synthetic,
    versus,
)
from dtexp.estimators.inputs import prepare
from dtexp.grow.criteria import GINI
from dtexp.grow.grower import Grower
from dtexp.pruning import CCP
from dtexp.pruning.apply import context_for, prune_by, resolve
from dtexp.registry import PRUNERS

LONG_FIT = 7  # seconds; a longer one outlasts the machine's slow spells, and is timed once


class Shape(NamedTuple):
    name: str
    X: Any
    y: Any
    X_test: Any
    y_test: Any
    criterion: str = "gini"
    weights: Any = None


def _as_levels(tables: list[np.ndarray], columns: range, cut: Any) -> list[pd.DataFrame]:
    frames = [pd.DataFrame(table).add_prefix("x") for table in tables]
    for frame, at in product(frames, columns):
        frame[f"x{at}"] = cut(frame[f"x{at}"], tables[0][:, at])
    return frames


def _shapes() -> Iterator[Shape]:
    plain = Shape("100,000 × 20", *synthetic(100_000, 20))
    both, rng = [plain.X, plain.X_test], np.random.default_rng(0)
    names = rng.permutation(1000)

    def changed(name: str, tables: list[Any]) -> Shape:
        return plain._replace(name=name, X=tables[0], X_test=tables[1])

    def into(n_levels: int) -> Any:
        def cut(cells: pd.Series, training: np.ndarray) -> pd.Categorical:
            edges = np.quantile(training, np.arange(1, n_levels) / n_levels)
            return pd.Categorical(names[np.searchsorted(edges, cells)], sorted(names[:n_levels]))

        return cut

    yield plain
    for criterion in ("info_gain", "gain_ratio", "error"):
        yield plain._replace(name=f"criterion={criterion}", criterion=criterion)
    yield plain._replace(name="weights", weights=rng.uniform(1, 3, len(plain.y)))
    yield changed("few distinct values", [each.round() for each in both])
    yield changed("30 % gaps", [np.where(rng.random(X.shape) < 0.3, np.nan, X) for X in both])
    yield changed("all categories, of 8 levels", _as_levels(both, range(20), into(8)))
    yield changed("4 columns of 1,000 levels", _as_levels(both, range(4), into(1000)))
    y, y_test = (X[:, 0] * X[:, 1] + X[:, 2] + rng.normal(size=len(X)) for X in both)
    yield plain._replace(name="regression", y=y, y_test=y_test, criterion="squared_error")
    yield Shape("30 classes, 50,000 × 20", *synthetic(50_000, 20, 30))
    for n_rows, n_columns in ((150, 20), (1500, 20), (5000, 1000), (2_000_000, 20)):
        yield Shape(f"{n_rows:,} × {n_columns:,}", *synthetic(n_rows, n_columns))
    for name in ("credit-g", "segment", "hypothyroid", "letter", "adult"):
        X, y = reference(name)
        parts = train_test_split(X, y.cat.codes.to_numpy(), random_state=0)
        yield Shape(name, parts[0], parts[2], parts[1], parts[3])


def _race(model: Any, shape: Shape) -> tuple[float, ...]:
    fit, seconds = partial(model.fit, shape.X, shape.y, shape.weights), []
    memory = extra_megabytes(lambda: seconds.append(quickest(fit, 1.5)))
    batch, one = (
        quickest(partial(model.predict, X), 0.2) for X in (shape.X_test, shape.X_test[:1])
    )
    return seconds[0], batch, one, model.score(shape.X_test, shape.y_test), memory


def against_scikit_learn() -> None:
    """Full CART trees. scikit-learn gets ready-made dummy columns, and the nearest criterion."""

    def rows() -> Iterator[list[Any]]:
        for shape in _shapes():
            if shape.criterion == "squared_error":
                models = dtexp.CARTRegressor(prune="none"), DecisionTreeRegressor(random_state=0)
            else:
                nearest = "entropy" if "gain" in shape.criterion else "gini"
                models = (
                    dtexp.CARTClassifier(prune="none", criterion=shape.criterion),
                    DecisionTreeClassifier(criterion=nearest, random_state=0),
                )
            models[0].fit(shape.X[:100], shape.y[:100]).predict(shape.X_test[:100])
            coded = shape
            if isinstance(shape.X, pd.DataFrame):
                X, X_test = (pd.get_dummies(each) for each in (shape.X, shape.X_test))
                coded = shape._replace(X=X, X_test=X_test)
            ours, theirs = _race(models[0], shape), _race(models[1], coded)
            seconds = [ours[0], theirs[0]]
            if max(seconds) < LONG_FIT:
                pairs = zip(models, (shape, coded), strict=True)
                fits = [partial(model.fit, own.X, own.y, own.weights) for model, own in pairs]
                seconds = list(map(min, seconds, in_turns(fits, 0.5)))
            yield [
                shape.name,
                *versus(*seconds),
                *(versus(ours[at], theirs[at])[2] for at in (1, 2)),
                f"{ours[3]:.3f} / {theirs[3]:.3f}",
                f"{ours[4]:.0f} / {theirs[4]:.0f}",
            ]

    header = "data, dtexp s, scikit-learn s, fit, predict, predict one row, test score, extra MB"
    print_table(header.split(", "), rows())


def against_ydf() -> None:
    """Unpruned trees by information gain, with at least 5 rows a leaf."""
    import ydf

    ydf.verbose(0)

    def rows() -> Iterator[list[Any]]:
        for n_rows, n_columns in ((1000, 20), (100_000, 20), (5000, 1000)):
            X, y, X_test, y_test = synthetic(n_rows, n_columns)
            table, test = (pd.DataFrame(each).add_prefix("x") for each in (X, X_test))
            ours = dtexp.CARTClassifier(criterion="info_gain", min_samples_leaf=5, prune="none")
            learner = ydf.CartLearner("y", max_depth=-1, validation_ratio=0.0, num_threads=1)
            fits = partial(ours.fit, table, y), partial(learner.train, table.assign(y=y))
            accuracy = np.mean((fits[1]().predict(test) > 0.5) == y_test)
            scores = f"{fits[0]().score(test, y_test):.3f} / {accuracy:.3f}"
            yield [f"{n_rows:,} × {n_columns:,}", *versus(*map(quickest, fits)), scores]

    print_table(["data", "dtexp s", "YDF s", "fit", "test score"], rows())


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

    def pruned(tree: Any, context: Any, given: dict[str, str]) -> Any:
        # A twin, which has nothing cached.
        return prune_by(replace(tree), context, resolve(given, "classification")).tree

    for n_rows in (25_000, 100_000, 400_000):
        X, y, *_ = synthetic(n_rows, 20)
        grower = Grower(prepare(X, y, None, None, regression=False), GINI)
        context = context_for(grower, resolve("rep", "classification"), 0, 1)
        tree = context.regrow(context.rows)
        sizes.append(f"{tree.n_nodes:,} nodes")
        for name, found in times.items():
            given = {"name": name} | ({"select": "validation"} if "ccp" in name else {})
            found.append(1000 * quickest(partial(pruned, tree, context, given), 1))
    print_table(["pruner", *sizes], ([name, *found] for name, found in times.items()))
