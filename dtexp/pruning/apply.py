"""Growing a tree and pruning it by a named method."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from dtexp.errors import DtexpError
from dtexp.grow.grower import Grower
from dtexp.grow.recount import count_classes
from dtexp.grow.training import Training
from dtexp.jit import Array
from dtexp.pruning.context import Context
from dtexp.pruning.leaves import with_estimates
from dtexp.registry import PRUNERS
from dtexp.settings.checking import Task, check
from dtexp.settings.pruners import Pruner, ValidationPart
from dtexp.tree import Tree
from dtexp.tree.monotone import with_monotone_estimates
from dtexp.tree.pruned import Pruned


def resolve(prune: Any, task: Task) -> dict[str, Any]:
    """A pruner's name and all its settings, from a name, a Pruner, a dict with a name, or None."""
    if isinstance(prune, Pruner):
        given = {"name": prune.name, **prune.get_params()}
    else:
        given = dict(prune) if isinstance(prune, Mapping) else {"name": prune or "none"}
    entry = PRUNERS.get(given.pop("name", None), task)
    return {"name": entry.name, **check(entry.settings, given, "prune.")}


def context_for(grower: Grower, method: dict[str, Any], seed: int, n_jobs: int | None) -> Context:
    """Hold validation rows back from the grower, if the method needs them."""
    rows, traits = grower.training.rows, PRUNERS.get(method["name"]).traits
    grower = replace(grower, budgets_entropy=traits.get("risks_entropy", False))
    needs = traits.get("needs_validation", False)
    held = np.zeros(len(rows), bool)
    if needs(method) if callable(needs) else needs:
        held = _validation_part(grower.training, vars(ValidationPart()) | method, seed)
        if not held.any() and len(rows) > 1:
            raise DtexpError(f"prune={method['name']} needs two groups or times, to hold one back.")
    return Context(grower, rows[~held], rows[held], seed, n_jobs)


def grow(context: Context) -> Tree:
    grower = context.grower
    tree = context.grown(context.rows, context.n_jobs)
    tree = grower.with_least_leaves(tree, grower.rows_used(context.rows))
    grower.check_first_split(tree)
    return tree


def prune(
    tree: Tree, context: Context, method: dict[str, Any], estimates: str, shrinkage: float
) -> Pruned:
    """By the method, and then as the constraints ask."""
    grower, training = context.grower, context.training
    pruned = prune_by(tree, context, method)
    if grower.first_split is not None:
        pruned = pruned.keeping_root()
    nodes, stand_in = pruned.steps.nodes, pruned.steps.stand_in
    if estimates != "auto":
        nodes = with_estimates(nodes, estimates, shrinkage)
    if training.monotone and (
        training.own_ranks or nodes.fitted is not None or estimates != "auto"
    ):
        nodes = with_monotone_estimates(nodes, training.directions)
    if training.own_ranks:
        values, rows, weights = (
            training.own_values,
            grower.rows_used(context.rows),
            training.weights,
        )
        nodes = replace(
            nodes, reached=count_classes(nodes, training, values, rows, weights, stand_in)
        )
    return pruned if nodes is pruned.steps.nodes else pruned.with_nodes(nodes)


def prune_by(tree: Tree, context: Context, method: dict[str, Any]) -> Pruned:
    apart = {"name", *vars(ValidationPart())}
    options = {key: value for key, value in method.items() if key not in apart}
    pruned = PRUNERS.get(method["name"]).load()(tree, context, **options)
    if not isinstance(pruned, Pruned):
        raise DtexpError(f"prune={method['name']} must return a Pruned, as Pruned.by_cuts does.")
    return pruned


def _validation_part(training: Training, method: dict[str, Any], seed: int) -> Array:
    rows, named = training.rows, method["validation_rows"]
    if named is None:
        splitter, rng = training.splitter.of(rows), np.random.default_rng(seed)
        return np.isin(
            np.arange(len(rows)), splitter.hold_out(method["validation_fraction"], rng)[1]
        )
    held, n_rows = np.isin(rows + 1, named), len(training.targets)
    if max(named) > n_rows or held.all():
        raise DtexpError(
            f"prune.validation_rows must be row numbers from 1 to {n_rows}, "
            f"and leave some rows to grow on; it has {len(named)}, up to {max(named)}."
        )
    return held
