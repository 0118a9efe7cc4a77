"""Cost-complexity pruning (Breiman et al. 1984): choosing one tree of the weakest-link sequence."""

import warnings
from collections.abc import Callable

import numpy as np

from dtexp.errors import DtexpError, DtexpNotice
from dtexp.jit import Array
from dtexp.parallel import map_threads
from dtexp.pruning.bottom_up import COST_TIE
from dtexp.pruning.context import Context
from dtexp.pruning.result import NEVER, Pruned
from dtexp.pruning.weakest_link import Path, weakest_link_path
from dtexp.tree import Tree


def prune(
    tree: Tree,
    context: Context,
    *,
    risk: str,
    alpha: float | None,
    select: str,
    folds: int,
    rule: str,
) -> Pruned:
    def path_of(grown: Tree) -> Path:
        risks = grown.errors if risk == "error" else grown.weight * grown.impurity
        return weakest_link_path(grown, risks)

    return choose_step(tree, context, path_of, False, alpha, select, folds, rule)


def choose_step(
    tree: Tree,
    context: Context,
    path_of: Callable[[Tree], Path],
    brier: bool,
    alpha: float | None,
    select: str,
    folds: int,
    rule: str,
) -> Pruned:
    """Take the tree for `alpha`, or the smallest whose held-out loss is good enough for `rule`."""
    path = path_of(tree)
    columns = {"alpha": path.alphas}
    if alpha is not None or len(path.alphas) == 1:
        chosen = int(_step_at(path, np.array(alpha or 0.0)))
    else:
        if select == "validation":
            sums = _held_out_sums(path, context, context.validation_rows, brier)
        else:
            sums = _cross_validated_sums(path, context, path_of, folds, brier)
        loss, squares, weight = np.maximum(sums, 0)
        error, spread = loss / weight, np.sqrt(np.maximum(squares - loss**2 / weight, 0)) / weight
        columns |= {"estimated_error": error, "standard_error": spread}
        chosen = _smallest_within(error, error.min())
        if rule == "1se":
            chosen = _smallest_within(error, error[chosen] + spread[chosen])
    return Pruned(path.steps, chosen, columns, _working(path, chosen))


def _smallest_within(error: Array, limit: float) -> int:
    return int(np.flatnonzero(error <= limit + COST_TIE * max(limit, 1e-3 * error.max()))[-1])


def _step_at(path: Path, alphas: Array) -> Array:
    return np.searchsorted(path.alphas, alphas * (1 + COST_TIE), "right") - 1


def _held_out_sums(path: Path, context: Context, rows: Array, brier: bool) -> Array:
    """For each step: the sum of the rows' losses, of their squares, and of their weights."""
    losses = context.losses(path.steps.nodes, rows, brier)
    sums = [path.steps.total(losses.as_leaf[:, at], losses.stranded[:, at]) for at in (0, 1)]
    return np.array([*sums, np.full(len(path.alphas), losses.total_weight)])


def _cross_validated_sums(
    path: Path, context: Context, path_of: Callable[[Tree], Path], n_folds: int, brier: bool
) -> Array:
    """Each step stands for the geometric mean of its range of alpha."""
    folds = context.folds(n_folds)
    if not folds:
        raise DtexpError("Choosing alpha needs two groups or times. Set prune.alpha instead.")
    if len(folds) < n_folds:
        notice = f"The rows allow fewer inner folds than prune.folds={n_folds}, so fewer are used."
        warnings.warn(notice, DtexpNotice, stacklevel=1)
    typical = np.append(np.sqrt(path.alphas[:-1]) * np.sqrt(path.alphas[1:]), np.inf)

    def score(fold: tuple[Array, Array]) -> Array:
        inner = path_of(context.regrow(fold[0]))
        return _held_out_sums(inner, context, fold[1], brier)[:, _step_at(inner, typical)]

    return np.sum(list(map_threads(score, folds, context.n_jobs)), axis=0)


def _working(path: Path, chosen: int) -> dict[str, Array]:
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
