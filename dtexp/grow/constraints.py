"""What is asked of columns, made part of the training table, so that every learner obeys it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

import numpy as np

from dtexp.cells.names import find
from dtexp.errors import DtexpError
from dtexp.grow.training import Training
from dtexp.jit import Array
from dtexp.registry import Unsuited
from dtexp.tree import Feature, Schema
from dtexp.tree.feature import level_text
from dtexp.tree.splits import CODE_EDGE


@dataclass(frozen=True)
class Constraints:
    """By the columns' exact names. Directions are those of the schema's second class."""

    monotone: dict[str, int]
    steps: dict[str, float]
    codes: dict[str, list[float]]

    @classmethod
    def of(cls, settings: Mapping[str, Any], schema: Schema) -> "Constraints":
        def by_column(key: str, setting: str, takes_ranks: bool = False) -> dict[str, Any]:
            given = settings.get(key) or {}
            found = {find(name, schema.columns, setting): each for name, each in given.items()}
            for feature in (each for each in schema.features if each.name in found):
                is_other = feature.levels is not None or feature.is_date or feature.is_time
                if feature.is_category or (is_other and not takes_ranks):
                    needed = "numbers, dates or ordered levels" if takes_ranks else "numbers"
                    raise DtexpError(f"{setting}: '{feature.name}' must be a column of {needed}.")
            return {name: each for name, each in found.items() if each}

        monotone = by_column("monotone", "algo.monotone", takes_ranks=True)
        if monotone and len(schema.classes or ()) > 2:
            raise Unsuited("algo.monotone needs two classes, or a target of numbers.")
        sign = -1 if positive_of(schema, settings.get("positive")) == 0 else 1
        codes = by_column("special", "dataset.special")
        return cls(
            {name: sign * direction for name, direction in monotone.items()},
            by_column("round", "algo.round"),
            {name: [_code(name, each) for each in own] for name, own in codes.items()},
        )

    def imposed_on(self, training: Training) -> Training:
        if not (self.monotone or self.steps or self.codes):
            return training
        check_amounts(training)
        training = replace(training, monotone=self.monotone)
        if self.codes:
            training = _with_codes_placed(training, self.codes)
        rounded = {}
        for at, feature in enumerate(training.schema.features):
            if step := self.steps.get(feature.name):
                _check_step(feature.name, training.values[training.rows, at], step)
                rounded[at] = _multiples_above(feature, training.values[:, at], step)
        return snapped(training, rounded)


def positive_of(schema: Schema, positive: Any) -> int | None:
    """Its place among the schema's classes. Of two, it is by default the second in sorted order."""
    names = [level_text(label) for label in schema.classes or ()]
    if positive is not None and level_text(positive) in names:
        return names.index(level_text(positive))
    if len(names) != 2:  # a fold may lack it
        return None
    if positive is not None:
        return names.index(find(level_text(positive), names, "positive", "class"))
    return int(np.argmax(np.array(schema.classes, object)))


def check_amounts(training: Training) -> None:
    """No amount may be so large as to pass for a special code."""
    is_vast = (np.abs(training.values) >= CODE_EDGE).any(axis=0) & ~training.schema.has_codes
    for at in np.flatnonzero(is_vast)[:1]:
        raise DtexpError(
            f"Column '{training.schema.names[at]}' has a number beyond ±{CODE_EDGE:g}. If it "
            "stands for a gap, name it in dataset.missing."
        )


def snapped(training: Training, raised: dict[int, Array]) -> Training:
    """With those features' amounts raised, each to the least threshold that it would pass."""
    if not raised:
        return training
    values = training.values.copy("F")
    for at, cells in raised.items():
        values[:, at] = np.where(np.abs(values[:, at]) < CODE_EDGE, cells, values[:, at])
    names = {training.schema.names[at] for at in raised}
    return replace(training, values=values, snapped=training.snapped | names)


def _code(column: str, code: Any) -> float:
    try:
        number = float(code)
    except ValueError:
        number = math.nan
    if not abs(number) < CODE_EDGE:
        raise DtexpError(
            f"dataset.special: {code!r}, for '{column}', is not a number. Words that stand for "
            "a gap go in dataset.missing."
        )
    return number


def _check_step(column: str, cells: Array, step: float) -> None:
    amounts = cells[np.abs(cells) < CODE_EDGE]
    low, high = amounts.min(initial=np.inf), amounts.max(initial=-np.inf)
    if 0 < high - low < step and (math.floor(low / step) + 1) * step >= high:
        raise DtexpError(
            f"algo.round: '{column}' runs from {low:g} to {high:g}, so no multiple of {step:g} "
            "cuts it. Give a smaller step. A percentage is a fraction: 5% is 0.05."
        )


def _multiples_above(feature: Feature, cells: Array, step: float) -> Array:
    """The least multiple that is no less, as its decimal is read: 0.3, not 3 × 0.1."""
    whole, parts = map(float, Decimal(repr(float(step))).as_integer_ratio())
    with np.errstate(all="ignore"):
        count = np.ceil(cells / step)
        count -= feature.held((count - 1) * whole / parts) >= cells
        count += feature.held(count * whole / parts) < cells
        return np.maximum(feature.held(count * whole / parts), cells) + 0.0


def _with_codes_placed(training: Training, codes: dict[str, list[float]]) -> Training:
    """A feature for each way to put a column's codes below and above its amounts.

    The best of them then sends each code to its own side of a threshold.
    """
    features, cells = list(training.schema.features), list(training.values.T)
    for name, own in codes.items():
        at = training.schema.columns.index(name)
        held = np.unique(features[at].held(own)).tolist()
        first, *others = _placings(features[at], held, cells[at][training.rows])
        cells += [other.placed(cells[at]) for other in others]
        features[at], cells[at] = first, first.placed(cells[at])
        features += others
    schema = replace(training.schema, features=tuple(features))
    return replace(training, schema=schema, values=np.array(cells).T)


def _placings(feature: Feature, codes: list[float], cells: Array) -> list[Feature]:
    """All codes on one side, or all but one. Up to three codes, that is every way."""
    met = frozenset(code for code in codes if (cells == code).any())
    alone = [frozenset([code]) for code in sorted(met)]
    lows = dict.fromkeys([met, frozenset[float](), *alone, *(met - each for each in alone)])
    return [
        replace(
            feature,
            special=tuple((code, -1 if code in low else 1 if code in met else 0) for code in codes),
        )
        for low in lows
    ]
