"""How time and memory follow threads and rows."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import dtexp
from benchmarks.common import (
    PLAIN_BOOSTING,
    extra_megabytes,
    in_turns,
    print_table,
    synthetic,
    versus,
)
from dtexp.config.composing import compose
from dtexp.experiment.job import prepare_job
from dtexp.experiment.runner import run_job
from dtexp.parallel import map_threads

LEARNERS = {
    "ID3": dtexp.ID3Classifier,
    "C4.5": dtexp.C45Classifier,
    "CART, unpruned": partial(dtexp.CARTClassifier, prune="none"),
    "CART": dtexp.CARTClassifier,
    "forest of 20": partial(dtexp.ForestClassifier, n_estimators=20),
    "GBDT of 20": partial(dtexp.GBDTClassifier, **PLAIN_BOOSTING | {"n_estimators": 20}),
}


def threads() -> None:
    """Two threads against one: fits on 400,000 × 20, and a run's 10 folds on 50,000 × 20."""
    X, y, *_ = synthetic(400_000, 20)

    def table() -> Iterator[list[Any]]:
        for name, learner in LEARNERS.items():
            learner().fit(X[:2000], y[:2000])
            fits = [partial(learner(n_jobs=n_jobs).fit, X, y) for n_jobs in (2, 1)]
            yield [name, *versus(*in_turns(fits))]
        run = ["dataset=synthetic", "dataset.n_rows=50000", "prune=none"]
        jobs = (prepare_job(compose([*run, f"threads={n_jobs}"])) for n_jobs in (2, 1))
        yield ["cross-validation", *versus(*in_turns([partial(run_job, job) for job in jobs]))]
        fit, pair = lambda _: LEARNERS["CART, unpruned"]().fit(X, y), range(2)
        apart = [lambda n=n_jobs: list(map_threads(fit, pair, n)) for n_jobs in (2, 1)]
        yield ["two separate fits: what the machine allows", *versus(*in_turns(apart))]

    print_table(["work", "two s", "one s", "ratio"], table())


def rows() -> None:
    """Ten times the rows, with 20 columns at depth 8. Memory is a share of the float64 input."""
    X, y, *_ = synthetic(2_000_000, 20)

    def table() -> Iterator[list[Any]]:
        for name, learner in LEARNERS.items():
            model = learner(max_depth=8).fit(X[:2000], y[:2000])
            fits = [partial(model.fit, X[:size], y[:size]) for size in (20_000, 200_000, len(X))]
            small, medium, large = in_turns(fits)
            memory = extra_megabytes(fits[-1]) / (X.nbytes / 1e6)
            yield [
                name,
                small,
                *(f"{ratio:.1f}×" for ratio in (medium / small, large / medium, memory)),
            ]

    header = ["learner", "20,000 rows, s", "to 200,000", "to 2,000,000", "extra memory"]
    print_table(header, table())
