"""Settings that are valid alone, but cannot hold together or on a table."""

from collections.abc import Iterator, Mapping
from typing import Any

from dtexp.estimators.growers import first_split_of
from dtexp.grow.constraints import Constraints
from dtexp.registry import Unsuited
from dtexp.settings.algorithms import guards_levels
from dtexp.tree import Schema
from dtexp.tree.counts import MOST_DENSE_CLASSES

_FOR_CLASSES = {"class_weight": None, "cost_matrix": None, "max_purity": 1, "voting": "soft"}


def refuse_conflicts(settings: Mapping[str, Any], schema: Schema) -> None:
    for conflict in _conflicts(settings, schema):
        raise Unsuited(conflict)


def _conflicts(given: Mapping[str, Any], schema: Schema) -> Iterator[str]:
    for key, neutral in _FOR_CLASSES.items():
        if schema.is_regression and given.get(key, neutral) != neutral:
            yield f"algo.{key} needs classes, and this target's task is regression."
    if schema.is_regression and given.get("discretise") == "mdl":
        yield "algo.discretise=mdl needs classes. For regression use quantile."
    if (
        given.get("leaf_estimates") == "laplace"
        and not 0 < len(schema.classes or ()) <= MOST_DENSE_CLASSES
    ):
        yield f"algo.leaf_estimates=laplace needs up to {MOST_DENSE_CLASSES} classes. Use shrunk."
    if given.get("many_levels") == "guarded" and not guards_levels(given):
        yield "algo.many_levels=guarded needs algo.categorical=subset."
    least = given.get("min_samples_leaf")
    if isinstance(least, float) and least > 0.5:
        yield f"algo.min_samples_leaf={least} is a share that two branches cannot both have."
    if isinstance(least, float) and given.get("class_weight") is not None:
        yield (
            "A share in algo.min_samples_leaf would count rows by algo.class_weight, and so not "
            "hold for the rows themselves. Use algo.cost_matrix instead of class weights."
        )
    if Constraints.of(given, schema).monotone:
        if given.get("missing") == "surrogate":
            yield "algo.monotone cannot hold with algo.missing=surrogate. Use side or fractional."
        if given.get("discretise", "none") != "none":
            yield "algo.monotone needs thresholds, not bins. Set algo.discretise=none."
    has_no_room = given.get("max_leaves") == 1 or given.get("max_depth") == 0
    if first_split_of(given, schema) is not None and has_no_room:
        yield "algo.first_split needs room for a split. Raise algo.max_leaves or max_depth."
