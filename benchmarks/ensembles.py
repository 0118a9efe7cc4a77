"""Forests and boosting, on one thread and on two, encoding included."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import log_loss

import dtexp
from benchmarks.common import PLAIN_BOOSTING, print_table, quickest, synthetic, versus
from dtexp.model.figures import measures

HEADER = ["peer", "threads", "dtexp s", "peer s", "fit", "predict", "accuracy", "log loss"]


def _race(ours: Any, rivals: dict[str, Any], n_rows: int, n_columns: int) -> Iterator[list[Any]]:
    X, y, X_test, y_test = synthetic(n_rows, n_columns)
    ours().fit(X[:2000], y[:2000]).predict(X[:10])

    def measure(model: Any) -> tuple[float, ...]:
        fit = quickest(partial(model.fit, X, y), 6)
        predict = quickest(partial(model.predict_proba, X), 1.5)
        return (
            fit,
            predict,
            model.score(X_test, y_test),
            log_loss(y_test, model.predict_proba(X_test)),
        )

    for n_jobs in (1, 2):
        mine = measure(ours(n_jobs=n_jobs))
        for name, rival in rivals.items():
            theirs = measure(rival(n_jobs=n_jobs))
            scores = (f"{mine[at]:.4f} / {theirs[at]:.4f}" for at in (2, 3))
            yield [
                name,
                n_jobs,
                *versus(mine[0], theirs[0]),
                versus(mine[1], theirs[1])[2],
                *scores,
            ]


def forest() -> None:
    """100 full trees on 100,000 × 20. None keeps an out-of-bag score."""
    from sklearnex.ensemble import RandomForestClassifier as OneDAL

    rivals = {
        "scikit-learn": partial(RandomForestClassifier, random_state=0),
        "oneDAL": partial(OneDAL, random_state=0),
    }
    print_table(
        HEADER, _race(partial(dtexp.ForestClassifier, oob_score=False), rivals, 100_000, 20)
    )


def boosting() -> None:
    """100 rounds at depth 6 and rate 0.1, with 255 bins, on 200,000 × 28."""
    from lightgbm import LGBMClassifier
    from xgboost import XGBClassifier

    rivals = {
        "LightGBM": partial(LGBMClassifier, max_depth=6, num_leaves=64, verbose=-1),
        "XGBoost": partial(XGBClassifier, max_depth=6, learning_rate=0.1),
    }
    print_table(HEADER, _race(partial(dtexp.GBDTClassifier, **PLAIN_BOOSTING), rivals, 200_000, 28))


def storage() -> None:
    """model.json for 500 full trees on 20,000 × 20, beside the time to grow them."""
    X, y, *_ = synthetic(20_000, 20)
    model = dtexp.ForestClassifier(n_estimators=500)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.json")
        steps = partial(model.fit, X, y), partial(model.save, path), partial(dtexp.load, path)
        row = [
            *map(quickest, steps),
            f"{measures(model.model_)['tree/nodes']:,}",
            round(path.stat().st_size / 1e6),
        ]
    print_table(["fit s", "save s", "load s", "nodes", "MB"], [row])
