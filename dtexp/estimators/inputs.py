"""From what users pass to `fit` and `predict` to the engine's arrays."""

from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_array, check_consistent_length, column_or_1d

from dtexp.cells.notation import PLAIN, Notation
from dtexp.errors import DtexpError, abridge, unknown
from dtexp.grow.training import Training
from dtexp.jit import Array
from dtexp.tree import Feature, Schema
from dtexp.tree.feature import level_text
from dtexp.tree.schema import MOST_CLASSES, Table, may_have_gaps

LARGEST_TARGET = 1e60  # held-out errors are raised to the fourth power
# A column needs so many cases with a gap, or this share, to learn where gaps belong.
ENOUGH_GAPS, ENOUGH_GAP_SHARE = 10, 0.01


def as_table(features: Any) -> Table:
    """A frame, or a matrix of numbers. Anything else with text in it becomes a frame."""
    if isinstance(features, pd.DataFrame) and not features.empty:
        return features
    if (
        type(features) is np.ndarray
        and features.ndim == 2
        and features.size
        and features.dtype.kind == "f"
    ):
        return features
    if hasattr(features, "columns") and hasattr(features, "to_pandas"):  # polars, Arrow
        return as_table(features.to_pandas())
    cells = check_array(features, dtype=None, ensure_all_finite=False)
    if cells.dtype.kind in "fiub":
        return np.asarray(cells)
    if isinstance(features, list | tuple):  # numpy would turn the numbers in mixed rows into text
        cells = np.array(features, dtype=object)
    return pd.DataFrame(cells)


def notations_of(features: Any, schema: Schema) -> dict[str, Notation]:
    """What a table's types tell of its columns."""
    table = as_table(features)
    dtypes = [table.dtype] * table.shape[1] if isinstance(table, np.ndarray) else table.dtypes
    return {
        name: notation
        for name, dtype in zip(schema.columns, dtypes, strict=True)
        if dtype.kind in "fM"
        and dtype != np.float64
        and (notation := Notation.of_dtype(dtype)) != PLAIN
    }


def prepare(
    table: Table, y: Any, sample_weight: Any, class_weight: Any, regression: bool
) -> Training:
    declared = getattr(getattr(y, "dtype", None), "categories", None)
    if y is None:
        raise DtexpError("This estimator requires y to be passed, but the target y is None.")
    is_flat = isinstance(y, pd.Series) or (type(y) is np.ndarray and y.ndim == 1)
    labels = pd.Series(y if is_flat else column_or_1d(y, warn=True), copy=False)
    check_consistent_length(table, labels)
    if labels.dtype.kind == "c":
        raise DtexpError("Complex data not supported.")
    for row in np.flatnonzero(labels.isna())[:1]:
        raise DtexpError(
            f"The target y contains NaN or is missing in row {row + 1}. Drop such rows."
        )
    weights = _sample_weights(sample_weight, len(labels))
    counts = weights.copy() if sample_weight is not None and not (weights % 1).any() else None
    classes = None
    if regression:
        targets = _numbers(labels)
    else:
        classes, targets = _classes(labels, declared)
        weights *= class_weights(class_weight, classes, targets, weights)[targets]
    counted = weights > 0
    if not counted.any():
        raise DtexpError(
            "Every weight is zero. Sample weights must contain at least one non-zero number."
        )
    # AdaBoost's weights sum to 1, which would leave too few cases for any split.
    weights /= min(weights[counted].mean(), 1.0)
    schema = Schema.infer(table if counted.all() else table[counted], classes)
    n_declared = max(len(classes or ()), 0 if declared is None else len(declared))
    values = schema.encode(table)
    features = _with_gaps_noted(schema.features, values, weights)
    schema = replace(schema, features=features, is_weighted=bool((weights[counted] != 1).any()))
    return Training(schema, values, targets.astype(np.float64), weights, n_declared, counts=counts)


def _with_gaps_noted(
    features: tuple[Feature, ...], values: Array, weights: Array
) -> tuple[Feature, ...]:
    if not may_have_gaps(values):
        return features
    is_gap, noted = np.isnan(values), list(features)
    enough = min(ENOUGH_GAPS, ENOUGH_GAP_SHARE * weights.sum())
    for at in np.flatnonzero(is_gap.any(axis=0)).tolist():
        knows_gaps = bool(weights.sum(where=is_gap[:, at]) >= enough)
        noted[at] = replace(noted[at], had_gaps=True, knows_gaps=knows_gaps)
    return tuple(noted)


def sortable(keys: Any, n_rows: int, name: str) -> Array | None:
    """Groups or times as whole numbers in their own order."""
    if keys is None:
        return None
    codes = pd.factorize(keys if isinstance(keys, pd.Series) else np.asarray(keys), sort=True)[0]
    if codes.shape != (n_rows,) or (codes < 0).any():
        raise DtexpError(f"{name} must have a value for each of the {n_rows:,} rows.")
    return codes


def _numbers(labels: "pd.Series[Any]") -> Array:
    targets = pd.to_numeric(labels.to_numpy(), errors="coerce").astype(np.float64)
    for row in np.flatnonzero(~(np.abs(targets) <= LARGEST_TARGET))[:1]:
        raise DtexpError(
            f"Regression needs a target of numbers within ±{LARGEST_TARGET:g}, not text or "
            f"infinity, but row {row + 1} has {labels.iloc[row]!r}."
        )
    return targets


def _classes(labels: "pd.Series[Any]", declared: Any) -> tuple[list[Any], Array]:
    """The classes that occur, in declared or else sorted order, and each row's position."""
    codes, found = labels.array.factorize()
    distinct = [each.item() if isinstance(each, np.generic) else each for each in found.tolist()]
    if (
        any(isinstance(label, float) and not label.is_integer() for label in distinct)
        and declared is None
    ):
        raise DtexpError(
            "Unknown label type: continuous. A classifier needs classes; for a target of "
            "numbers use a regressor."
        )
    if len(distinct) > MOST_CLASSES:
        raise DtexpError(
            f"The target has {len(distinct):,} classes; the limit is {MOST_CLASSES:,}."
        )
    if len({isinstance(label, str) for label in distinct}) > 1:
        raise DtexpError(f"The target mixes text and numbers: {abridge(map(repr, distinct), 6)}.")
    classes = sorted(distinct, key=None if declared is None else list(declared).index)
    positions = {label: position for position, label in enumerate(classes)}
    return classes, np.array([positions[label] for label in distinct])[codes]


def _sample_weights(sample_weight: Any, n_rows: int) -> Array:
    if sample_weight is None:
        return np.ones(n_rows)
    weights = np.array(np.asarray(sample_weight), np.float64)
    if weights.ndim == 0:
        weights = np.full(n_rows, weights)
    if weights.shape != (n_rows,):
        raise DtexpError(f"sample_weight has shape {weights.shape}, but there are {n_rows} rows.")
    for row in np.flatnonzero(~((weights >= 0) & (weights < np.inf)))[:1]:
        raise DtexpError(
            f"Weights must be finite and not negative; row {row + 1} has {weights[row]}."
        )
    return weights


def class_weights(
    class_weight: Any, classes: list[Any], targets: Array, weights: Array | None
) -> Array:
    if class_weight is None:
        return np.ones(len(classes))
    if class_weight == "balanced":
        totals = np.bincount(targets, weights, len(classes))
        return np.divide(
            totals[totals > 0].mean(), totals, out=np.ones(len(classes)), where=totals > 0
        )
    if not isinstance(class_weight, dict) or not all(
        isinstance(each, Real) for each in class_weight.values()
    ):
        raise DtexpError(
            f"class_weight={class_weight!r} must be 'balanced' or a weight for each class."
        )
    given = {level_text(label): weight for label, weight in class_weight.items()}
    names = [level_text(label) for label in classes]
    strays, unnamed = sorted(given.keys() - set(names)), set(names) - given.keys()
    # A fold may lack a class, so a stray name is a slip only if some class goes unnamed.
    if strays and unnamed:
        raise unknown("class in class_weight", strays[0], names)
    return _sample_weights([given.get(name, 1.0) for name in names], len(names))
