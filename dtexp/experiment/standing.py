"""How a run's model fares, and the other trees of its pruning sequence."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from dtexp.experiment.fitting import Fitted, from_estimates, weights_of
from dtexp.experiment.job import Job
from dtexp.experiment.scores import Predictions, score, summarised
from dtexp.experiment.typical import with_cutoff
from dtexp.jit import Array
from dtexp.language import phrase
from dtexp.model import Model
from dtexp.model.decision import Decision
from dtexp.parallel import map_threads
from dtexp.progress import counted

EVERY_SIZE_UP_TO, N_LARGER = 32, 8  # leaves; and how many sizes past that
LARGEST_OTHER, LARGEST_SMALLER = 500, 5000  # leaves of a tree above, or below, the chosen one
MOST_ESTIMATES = 2_000_000  # rows × classes, for a tree that is not dense
MOST_TRIALS, MOST_NODES_HELD = 2000, 3_000_000  # sizes × folds; over all the folds
ROWS_WORTH_THREADS = 100_000
MOST_DOTS = 600  # of a regression's rows


class Standing(NamedTuple):
    """`stakes` has the predictions on "train" and "test" rows, and for two classes the same with
    money as the weight, under "train_amount" and "test_amount". Like rows may be merged, and a
    regression's may be only some.
    """

    model: Model | None
    decision: Decision  # over the data's classes
    metrics: dict[str, float]
    pooled: list[str]  # scores that single folds could not define
    stakes: dict[str, Predictions]
    typical: Predictions | None = None  # of how new rows will be scored, if unlike training's

    @property
    def predictions(self) -> Predictions:
        """On test rows, if there are any."""
        return self.stakes.get("test") or self.stakes["train"]


class Trial(NamedTuple):
    """One tree on one part of the rows."""

    fitted: Fitted
    scores: dict[str, float]
    stakes: dict[str, Predictions]


def stakes_of(job: Job, part: str, rows: Array, predictions: Predictions) -> dict[str, Predictions]:
    if job.positive is None or (amounts := job.data.amounts_of(rows)) is None:
        return {part: predictions}
    return {part: predictions, f"{part}_amount": predictions._replace(weights=amounts)}


def other_sizes(model: Model | None, n_rows: int, n_folds: int) -> list[int]:
    """Of the trees that are scored beside the chosen one: every small one, and fewer further up."""
    if not (model and model.is_one_tree):
        return []
    if not model.tree.is_dense and n_rows * model.tree.width > MOST_ESTIMATES:
        return []
    if model.pruned.steps.nodes.n_nodes * n_folds > MOST_NODES_HELD:
        return []
    sizes = np.unique(model.pruned.steps.n_leaves)
    sizes = sizes[sizes <= np.clip(model.n_leaves, LARGEST_OTHER, LARGEST_SMALLER)]
    if len(large := sizes[sizes > EVERY_SIZE_UP_TO]) > N_LARGER:
        spread = np.searchsorted(large, np.geomspace(large[0], large[-1], N_LARGER).round())
        sizes = np.union1d(sizes[sizes <= EVERY_SIZE_UP_TO], large[spread])
    sizes = sizes[sizes != model.n_leaves]
    count = min(len(sizes), MOST_TRIALS // (n_folds + 1))
    return sizes[np.linspace(0, len(sizes) - 1, count).round().astype(int)].tolist()


def other_standings(
    job: Job, final: Fitted, folds: Sequence[Fitted], sizes: Sequence[int], n_threads: int
) -> list[Standing]:
    """`folds` are the fits of the plan's first splits."""
    if not sizes:
        return []
    work: list[Callable[[], list[Trial]]] = [
        partial(_try_sizes, job.learning, final, sizes, job.plan.final_rows)
    ]
    work += (
        partial(_try_sizes, job, own, sizes, *split)
        for own, split in zip(folds, job.plan.splits, strict=False)
    )
    n_threads = n_threads if len(job.data.truth) >= ROWS_WORTH_THREADS else 1
    trials = counted(phrase("Other sizes"), map_threads(operator.call, work, n_threads), len(work))
    return [_standing_of(job, trained, tests) for trained, *tests in zip(*trials, strict=True)]


def _try_sizes(
    job: Job, fitted: Fitted, sizes: Sequence[int], learned: Array, tested: Array | None = None
) -> list[Trial]:
    """On the `tested` rows, or else on the `learned` ones. A fold that has no tree of a size takes
    the next smaller one, or its smallest.
    """
    assert fitted.model is not None
    data, model = job.data, fitted.model
    part, rows = ("train", learned) if tested is None else ("test", tested)
    features = data.training_features(rows) if tested is None else data.features.take(rows)
    values, truth = model.schema.encode(features), data.truth[rows]
    blank = Predictions(
        truth, truth, None, data.weights_of(rows) if tested is None else weights_of(job, rows)
    )
    weights = {name: own.weights for name, own in stakes_of(job, part, rows, blank).items()}
    steps = [model.step_with(max(size, model.pruned.steps.n_leaves.min())) for size in sizes]

    def trial(step: int) -> Trial:
        own = _at_step(job, fitted, step, learned)
        stakes = _merged(job, own, values, truth, weights)
        scores = score(stakes[part], job.decision)
        if not data.classes:
            stakes[part] = thinned(stakes[part], MOST_DOTS * len(rows) // len(data.truth))
        # A fold's trees are many, and are not needed again.
        return Trial(
            own if tested is None else own._replace(model=None, learner=None), scores, stakes
        )

    trials = {step: trial(step) for step in dict.fromkeys(steps)}
    return [trials[step] for step in steps]


def _standing_of(job: Job, trained: Trial, tests: Sequence[Trial]) -> Standing:
    parts = [each.stakes["test"] for each in tests]
    summary = summarised(parts, job.decision, [each.scores for each in tests])
    metrics = {f"train/{name}": value for name, value in trained.scores.items()}
    metrics |= {f"test/{name}": value for name, value in (summary.means | summary.spreads).items()}
    if not job.data.classes:  # only some of its rows are left to pool
        metrics = {name: value for name, value in metrics.items() if name[5:] not in summary.pooled}
    stakes = {
        name: Predictions.pooled([each.stakes[name] for each in tests])
        for name in (tests[0].stakes if tests else ())
    }
    fitted = trained.fitted
    return Standing(fitted.model, fitted.decision, metrics, summary.pooled, trained.stakes | stakes)


def thinned(predictions: Predictions, most: int) -> Predictions:
    """Of a regression's: the largest errors, and an even sample of the rest."""
    n_rows, n_largest = len(predictions.truth), max(most // 6, 5)
    if n_rows <= max(most, 2 * n_largest):
        return predictions
    errors = np.abs(predictions.truth - predictions.predicted)
    largest = np.argpartition(-errors, n_largest)[:n_largest]
    even = np.linspace(0, n_rows - 1, max(most - n_largest, n_largest)).astype(np.intp)
    return predictions.of(np.union1d(largest, even))


def _at_step(job: Job, fitted: Fitted, step: int, learned: Array) -> Fitted:
    assert fitted.model is not None
    model = fitted.model.at_step(step)
    own = fitted._replace(model=model)
    if model.profile is None:  # a fold's, which cannot set its cut-off by itself
        return with_cutoff(job.learning, own, learned, 1)
    return own._replace(decision=replace(fitted.decision, cutoff=model.decision.cutoff))


def _merged(
    job: Job, fitted: Fitted, values: Array, truth: Array, weights: dict[str, Array]
) -> dict[str, Predictions]:
    """Rows of one class that end whole at one node count as one, with the sum of their weights."""
    assert fitted.model is not None
    tree, n_classes = fitted.model.tree, len(job.data.classes)
    if n_classes and len(truth) > 4 * tree.n_nodes:
        ends, n_cells = tree.router.land_all(values), tree.n_nodes * n_classes
        cells = np.where(ends >= 0, ends * n_classes + truth, n_cells + np.arange(len(truth)))
        examples = np.full(n_cells + len(truth), -1)
        examples[cells] = np.arange(len(truth))
        rows = examples[is_met := examples >= 0]
        values, truth = values[rows], truth[rows]
        weights = {
            name: np.bincount(cells, own, len(is_met))[is_met] for name, own in weights.items()
        }
    found = from_estimates(job, fitted, tree.predict(values), truth, truth)
    return {name: found._replace(weights=own) for name, own in weights.items()}
