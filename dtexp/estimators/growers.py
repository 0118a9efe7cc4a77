"""From an estimator's settings to the grower that they describe."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from dtexp.cells.names import find
from dtexp.grow.criteria import build_criterion
from dtexp.grow.grower import Grower
from dtexp.grow.probing import check_is_defined
from dtexp.grow.search.workspace import MISSING, Rules
from dtexp.grow.training import Training
from dtexp.tree import Schema


def build_grower(settings: dict[str, Any], training: Training) -> Grower:
    """A setting goes to the field of Rules or Grower that has its name."""
    given: dict[str, Any] = settings | {
        "multiway": settings["categorical"] == "multiway",
        "missing": MISSING[settings["missing"]],
        "min_samples_leaf": training.least_cases(settings["min_samples_leaf"]),
    }
    if isinstance(settings["min_samples_leaf"], float):  # a share holds for every branch
        given["small_branches"] = False
    given["first_split"] = first_split_of(settings, training.schema)
    # Exact types, because each other combination would be compiled anew.
    rules = Rules._make(
        default if given.get(name) is None else type(default)(given[name])
        for name, default in Rules._field_defaults.items()
    )
    shared = {each.name for each in fields(Grower)} & settings.keys() - {"criterion"}
    criterion = build_criterion(settings["criterion"], training.schema.task)
    check_is_defined(criterion, training)
    return Grower(training, criterion, rules, **{name: given[name] for name in shared})


def first_split_of(settings: Mapping[str, Any], schema: Schema) -> str | None:
    name = settings.get("first_split")
    return None if name is None else find(name, schema.columns, "algo.first_split")
