"""Choosing one tree of a weakest-link sequence, by a given alpha or on held-out rows."""

import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from dtexp.errors import DtexpError, DtexpNotice
from dtexp.jit import Array
from dtexp.language import phrase, tr
from dtexp.parallel import map_threads
from dtexp.progress import counted
from dtexp.pruning.bottom_up import COST_TIE
from dtexp.pruning.context import Context
from dtexp.pruning.weakest_link import WeakestLinks, weakest_link_path
from dtexp.tree import Tree
from dtexp.tree.pruned import NEVER, Pruned


class Selection(NamedTuple):
    risk: Callable[[Tree], Array]  # each node's, as a leaf
    loss_sums: Callable[[Tree, Array], Array]  # as Context.loss_sums; its variants compete
    alpha: float | None
    select: str
    folds: int
    rule: str


def select_step(tree: Tree, context: Context, how: Selection) -> tuple[Pruned, int]:
    """The result, and the variant of the loss that did best."""
    path = weakest_link_path(tree, how.risk(tree), context.counted_as_leaf(tree))
    columns, variant = {"alpha": path.alphas}, 0
    if how.alpha is not None or len(path.alphas) == 1:
        chosen = int(_step_at(path, np.array(how.alpha or 0.0)))
    else:
        if how.select == "validation":
            sums, weight = _held_out_sums(path, context, context.validation_rows, how)
        else:
            sums, weight = _cross_validated_sums(path, context, how)
        least = sums[:, :, 0].min(axis=0)
        variant = int(np.argmax(least <= least.min() + COST_TIE * abs(least.min())))
        loss, squares = np.maximum(sums[:, variant].T, 0)
        error, spread = loss / weight, np.sqrt(np.maximum(squares - loss**2 / weight, 0)) / weight
        columns |= {"estimated_error": error, "standard_error": spread}
        chosen = _smallest_within(error, error.min())
        if how.rule == "1se":
            chosen = _smallest_within(error, error[chosen] + spread[chosen])
    return Pruned(path.steps, chosen, columns, _working(path, chosen)), variant


def _smallest_within(error: Array, limit: float) -> int:
    return int(np.flatnonzero(error <= limit + COST_TIE * max(limit, 1e-3 * error.max()))[-1])


def _step_at(path: WeakestLinks, alphas: Array) -> Array:
    return np.searchsorted(path.alphas, alphas * (1 + COST_TIE), "right") - 1


def _held_out_sums(
    path: WeakestLinks, context: Context, rows: Array, how: Selection
) -> tuple[Array, float]:
    """sums[step, variant, loss or loss²] over the rows, and their weight."""
    as_leaf, stranded = how.loss_sums(path.steps.nodes, rows)
    return path.steps.total(as_leaf, stranded), float(context.training.weights[rows].sum())


def _cross_validated_sums(
    path: WeakestLinks, context: Context, how: Selection
) -> tuple[Array, float]:
    """Each step stands for the geometric mean of its range of alpha."""
    folds = context.folds(how.folds)
    if not folds:
        raise DtexpError("Choosing alpha needs two groups or times. Set prune.alpha instead.")
    if len(folds) < how.folds:
        notice = tr(
            "The rows allow fewer inner folds than prune.folds={folds}, so fewer are used.",
            folds=how.folds,
        )
        warnings.warn(notice, DtexpNotice, stacklevel=1)
    typical = np.append(np.sqrt(path.alphas[:-1]) * np.sqrt(path.alphas[1:]), np.inf)

    def score(fold: tuple[Array, Array]) -> tuple[Array, float]:
        grown = context.regrow(fold[0])
        inner = weakest_link_path(grown, how.risk(grown), context.counted_as_leaf(grown))
        sums, weight = _held_out_sums(inner, context, fold[1], how)
        return sums[_step_at(inner, typical)], weight

    scored = counted(phrase("Pruning"), map_threads(score, folds, context.n_jobs), len(folds))
    sums, weights = zip(*scored, strict=True)
    return np.sum(sums, axis=0), sum(weights)


def _working(path: WeakestLinks, chosen: int) -> dict[str, Array]:
    cut_at = path.steps.cut_at
    nodes = np.flatnonzero(cut_at != NEVER)
    nodes = nodes[np.argsort(cut_at[nodes], kind="stable")]
    links = path.links.take(nodes)
    return {
        "node": nodes,
        "step": cut_at[nodes],
        "risk_saved": links["saving"],
        "extra_leaves": links["extra_leaves"],
        "alpha": path.alphas[cut_at[nodes]],
        "verdict": np.where(cut_at[nodes] <= chosen, "prune", "keep"),
    }
