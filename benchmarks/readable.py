"""Small models and default boosting against their peers, on the same folds and one thread."""

import time
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, log_loss, r2_score, roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

import dtexp
from benchmarks.common import print_table, quickest, synthetic
from benchmarks.yardstick import CREDIT_SETS, SETS, Fold, folds

Learner = Callable[[Fold], tuple[Any, Fold]]  # an unfitted estimator, and the fold as it needs it


def _as_it_is(make: Callable[[], Any]) -> Learner:
    return lambda fold: (make(), fold)


def _on_dummies(make: Callable[[], Any]) -> Learner:
    return lambda fold: (make(), fold.with_dummies().coded(pd.DataFrame.to_numpy))


def _categories(fold: Fold) -> list[str]:
    return fold.X.select_dtypes("category").columns.tolist()


def _catboost(fold: Fold) -> tuple[Any, Fold]:
    from catboost import CatBoostClassifier

    names, quiet = _categories(fold), {"verbose": 0, "allow_writing_files": False}
    coded = fold.coded(lambda X: X.assign(**{name: X[name].cat.codes for name in names}))
    return CatBoostClassifier(cat_features=names, thread_count=1, **quiet), coded


def _optbinning(fold: Fold) -> tuple[Any, Fold]:
    from optbinning import BinningProcess

    filled = fold.X.columns[fold.X.notna().any()]  # it refuses an empty column
    fold = fold.coded(lambda X: X[filled])
    names = _categories(fold)
    gaps = {name: {"metric_missing": "empirical"} for name in fold.X}
    binning = BinningProcess(
        list(fold.X), categorical_variables=names, binning_transform_params=gaps
    )
    coded = fold.coded(lambda X: X.astype(dict.fromkeys(names, object)))
    return make_pipeline(binning, LogisticRegression(max_iter=1000)), coded


def _learners() -> dict[str, Learner]:
    from imodels import HSTreeClassifier
    from lightgbm import LGBMClassifier

    def best_first(size: int) -> Any:
        return DecisionTreeClassifier(max_leaf_nodes=size, random_state=0)

    learners = {}
    for size in (8, 16):
        learners |= {
            f"distilled, {size}": _as_it_is(partial(dtexp.DistilledClassifier, max_leaves=size)),
            f"CART, {size}": _as_it_is(partial(dtexp.CARTClassifier, max_leaves=size)),
            f"scikit-learn, {size}": _on_dummies(partial(best_first, size)),
            f"imodels' shrunken tree, {size}": _on_dummies(
                lambda size=size: HSTreeClassifier(best_first(size), reg_param=10)
            ),
        }
    return learners | {
        "CART": _as_it_is(dtexp.CARTClassifier),
        "scorecard": _as_it_is(dtexp.ScorecardClassifier),
        "optbinning": _optbinning,
        "forest": _as_it_is(dtexp.ForestClassifier),
        "GBDT": _as_it_is(dtexp.GBDTClassifier),
        "LightGBM": _as_it_is(partial(LGBMClassifier, verbose=-1, n_jobs=1)),
        "CatBoost": _catboost,
    }


def _measured(learner: Learner, fold: Fold) -> list[float]:
    model, own = learner(fold)
    start = time.perf_counter()
    model.fit(own.X, own.y)
    seconds, found = time.perf_counter() - start, model.predict_proba(own.test_X)[:, 1]
    size = model.model_.n_leaves if hasattr(model, "model_") else np.nan
    return [roc_auc_score(own.test_y, found), log_loss(own.test_y, found), size, seconds]


@threadpool_limits.wrap(1)
def _race(names: Iterable[str], n_repeats: int) -> None:
    learners, found = _learners(), {}
    for learner in learners.values():  # so that no time is spent compiling
        _measured(learner, next(folds("colic")))
    for name in names:
        by_fold = [
            [_measured(each, fold) for each in learners.values()] for fold in folds(name, n_repeats)
        ]
        found[name] = np.mean(by_fold, axis=0)
    means = np.mean(list(found.values()), axis=0)
    print_table(
        ["learner", "AUC", "log loss", "leaves or lines", "s a fit"],
        (
            [name, f"{auc:.4f}", f"{loss:.3f}", "" if np.isnan(size) else f"{size:,.0f}", seconds]
            for name, (auc, loss, size, seconds) in zip(learners, means.tolist(), strict=True)
        ),
    )
    shown = ["distilled, 16", "CART, 16", "scorecard", "optbinning", "GBDT", "CatBoost"]
    places = [list(learners).index(name) for name in shown]
    print_table(
        ["set", *shown],
        (
            [name, *(f"{auc:.3f} in {s:.2f} s" for auc, *_, s in own[places])]
            for name, own in found.items()
        ),
    )


def yardstick() -> None:
    """The 17 sets, over 2 × 5 folds."""
    _race(SETS, 2)


def credit() -> None:
    """Nine tables of credit and churn, over 5 folds."""
    _race(CREDIT_SETS, 1)


def other_targets() -> None:
    """The distilled tree against CART, at 16 leaves each: R², or accuracy and log loss."""

    def scores(name: str) -> list[Any]:
        found = []
        for fold in folds(name, 1, two_classes=False):
            is_number = fold.y.dtype.kind == "f"
            kind = "Regressor" if is_number else "Classifier"
            for family in ("Distilled", "CART"):
                model = getattr(dtexp, family + kind)(max_leaves=16).fit(fold.X, fold.y)
                score = (r2_score if is_number else accuracy_score)(
                    fold.test_y, model.predict(fold.test_X)
                )
                loss = (
                    np.nan
                    if is_number
                    else log_loss(
                        fold.test_y, model.predict_proba(fold.test_X), labels=model.classes_
                    )
                )
                found.append([score, loss])
        means = np.reshape(found, (-1, 2, 2)).mean(axis=0).T.ravel()
        return [name, *("" if np.isnan(each) else f"{each:.3f}" for each in means)]

    names = """abalone auto-mpg cpu servo anneal autos balance-scale glass iris segment soybean
    vehicle waveform letter""".split()  # noqa: SIM905
    print_table(
        ["set", "distilled", "CART", "log loss distilled", "log loss CART"], map(scores, names)
    )


@threadpool_limits.wrap(1)
def rows() -> None:
    """Seconds for a default fit on 20 columns of numbers."""
    makers = [
        dtexp.DistilledClassifier,
        dtexp.ScorecardClassifier,
        dtexp.RuleListClassifier,
        dtexp.GBDTClassifier,
    ]

    def seconds(n_rows: int) -> list[Any]:
        X, y, *_ = synthetic(n_rows, 20)
        X = pd.DataFrame(X).add_prefix("x")
        ours = [quickest(partial(make().fit, X, y)) for make in makers]
        theirs = (
            quickest(partial(_catboost(Fold(X, y, X, y))[0].fit, X, y)) if n_rows <= 100_000 else ""
        )
        return [f"{n_rows:,}", *ours, theirs]

    seconds(200)  # compiles
    header = ["rows", "distilled", "scorecard", "rules", "GBDT", "CatBoost"]
    print_table(header, map(seconds, (1000, 10_000, 100_000, 1_000_000)))
