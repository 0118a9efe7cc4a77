"""A table made ready for learning: its features, target, task and positive class."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from dtexp.cells.names import find
from dtexp.cells.notation import Notation
from dtexp.data.copies import find_copies
from dtexp.data.leaks import telling_columns
from dtexp.data.weights import as_cases, check_amounts, weight_kind
from dtexp.errors import DtexpError, abridge, as_typed
from dtexp.jit import Array
from dtexp.language import tr
from dtexp.settings.checking import Task
from dtexp.tree.feature import level_text
from dtexp.tree.schema import MOST_CLASSES

MOST_WHOLE_NUMBER_CLASSES = 10


@dataclass(frozen=True)
class Source:
    """What a data set's loader returns. `left_out` has the reason for each non-feature."""

    table: pd.DataFrame
    target: str
    positive: Any = None
    name: str | None = None
    notices: list[str] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)
    weight: str | None = None  # a column of counts that comes with the data
    form: str = ""  # how the table was found in its file
    how: dict[str, str] = field(default_factory=dict)  # how each column's cells were read
    notations: dict[str, Notation] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Dataset:
    name: str
    table: pd.DataFrame
    feature_names: list[str]
    target_name: str
    task: Task
    positive: Any
    notices: list[str]
    weight_name: str | None = None
    weight_kind: str | None = None
    copies_kept: str | None = None
    form: str = ""
    how: dict[str, str] = field(default_factory=dict)
    notations: dict[str, Notation] = field(default_factory=dict)
    amount_name: str | None = None
    # Set where a test file's rows were appended, which turns declared levels into plain text.
    training_dtypes: dict[Any, Any] | None = None

    @cached_property
    def features(self) -> pd.DataFrame:
        return self.table[self.feature_names]

    def training_features(self, rows: Array) -> pd.DataFrame:
        features = self.features if len(rows) == len(self.table) else self.features.take(rows)
        return features.astype(self.training_dtypes) if self.training_dtypes else features

    @property
    def target(self) -> "pd.Series[Any]":
        return self.table[self.target_name]

    @cached_property
    def weights(self) -> Array | None:
        return None if self.weight_name is None else self.weights_of(np.arange(len(self.table)))

    def weights_of(self, rows: Array) -> Array:
        """In cases. Relative weights are scaled on those rows alone."""
        if self.weight_name is None:
            return np.ones(len(rows))
        weights = self.table[self.weight_name].to_numpy(float)[rows]
        return as_cases(weights) if self.weight_kind == "relative" else weights

    def amounts_of(self, rows: Array) -> Array | None:
        """The money at stake in each row, times its weight unless it is that."""
        if self.amount_name is None:
            return None
        amounts = self.table[self.amount_name].to_numpy(float)[rows]
        if self.weight_name in (None, self.amount_name):
            return amounts
        return amounts * self.weights_of(rows)

    @cached_property
    def classes(self) -> list[Any]:
        """The classes that occur, sorted as `classes_` is; none for regression."""
        return sorted(self.target.unique().tolist()) if self.task == "classification" else []

    def positions_of(self, labels: Iterable[Any]) -> Array:
        """In `classes`."""
        position = {label: at for at, label in enumerate(self.classes)}
        return np.array([position[label] for label in labels])

    @cached_property
    def truth(self) -> Array:
        """The target as numbers, or as positions in `classes`."""
        if self.task == "regression":
            return self.target.to_numpy(np.float64)
        return pd.Index(self.classes).get_indexer(pd.Index(self.target.astype(object)))

    @cached_property
    def copies(self) -> Array | None:
        """A number for each row that its copies share, if they are to stay in one fold."""
        if self.copies_kept == "apart":
            return None
        always = self.copies_kept == "together"
        return find_copies(self.features, self.truth, bool(self.classes), always)

    @cached_property
    def telling_columns(self) -> list[str]:
        return telling_columns(self.features, self.truth, bool(self.classes))

    @cached_property
    def digest(self) -> str:
        """Changes with any name, cell, row order or declared order of levels."""
        digest = hashlib.sha256()
        for name, cells in self.table.items():
            declared = getattr(cells.dtype, "categories", pd.Index([])).tolist()
            digest.update(repr((name, declared)).encode())
            digest.update(pd.util.hash_pandas_object(cells, index=False).to_numpy().tobytes())
        return digest.hexdigest()[:16]


def prepare(
    source: Source, name: str, settings: dict[str, Any], reserved: dict[str, Any]
) -> Dataset:
    """Apply the settings that every data set takes.

    `reserved` has, by setting, the columns that steer evaluation and so are not features.
    """
    table = source.table.rename(columns=str)
    target = str(source.target)
    notices = list(source.notices)
    unlabelled = table[target].isna()
    if unlabelled.any():
        notices.append(tr("Rows dropped for lacking a target: {count:,}.", count=unlabelled.sum()))
        table = table[~unlabelled]
    table = table.reset_index(drop=True)
    if len(table) < 2:
        raise DtexpError(
            f"The data has {len(table)} rows with a value for '{target}'; learning needs 2."
        )
    weighing = {
        "dataset.weight": source.weight if settings["weight"] is None else settings["weight"],
        "dataset.amount": settings["amount"],
    }
    steering = {
        key: _complete_column(table, column, key)
        for key, column in (reserved | weighing).items()
        if column is not None
    }
    weight, kind = steering.get("dataset.weight"), settings["weight_kind"]
    if weight:
        kind = weight_kind(table[weight], kind or ("count" if weight == source.weight else None))
    elif kind:
        raise DtexpError("dataset.weight_kind needs a column of weights: set dataset.weight.")
    features = _choose_features(
        source, list(table.columns), set(steering.values()), settings, notices
    )
    if amount := steering.get("dataset.amount"):
        check_amounts(table[amount], "dataset.amount")
        if amount in (*features, target):
            raise DtexpError(
                f"dataset.amount: '{amount}' cannot be a feature or the target too. To learn "
                "from it, add a copy of the column."
            )
    task = settings["task"] or (
        "classification" if settings["classes"] else _infer_task(table[target])
    )
    table[target] = _typed_target(table[target], task)
    if settings["classes"]:
        table[target] = _in_order(table[target], task, settings["classes"])
    positive = _choose_positive(table[target], task, settings["positive"], source.positive)
    return Dataset(
        source.name or name,
        table,
        features,
        target,
        task,
        positive,
        notices,
        weight,
        kind,
        settings["copies"],
        source.form,
        source.how,
        source.notations,
        amount,
    )


def _complete_column(table: pd.DataFrame, wanted: Any, setting: str) -> str:
    name = find(wanted, table.columns, setting)
    if n_gaps := table[name].isna().sum():
        raise DtexpError(
            f"{setting}: column '{name}' is empty in {n_gaps:,} rows. Fill or drop them."
        )
    return name


def _choose_features(
    source: Source,
    columns: list[str],
    steering: set[str],
    settings: dict[str, Any],
    notices: list[str],
) -> list[str]:
    target = str(source.target)
    dropped = {find(name, columns, "dataset.drop") for name in settings["drop"] or ()}
    named = [find(name, columns, "dataset.features") for name in settings["features"] or ()]
    if target in named:
        raise DtexpError(f"dataset.features names the target, '{target}'. Take it out of the list.")
    dropped |= steering - set(named)
    features = [name for name in dict.fromkeys(named or columns) if name not in {target, *dropped}]
    if not features:
        hint = " Part cells by commas, semicolons, tabs or bars." if len(columns) == 1 else ""
        raise DtexpError(f"No column is left to learn '{target}' from.{hint}")
    kept = [name for name in features if name not in source.left_out]
    if named or not kept:
        return features
    notices += [
        tr(
            "Column '{name}' is left out: {reason}. To use it, name it in dataset.features.",
            name=name,
            reason=source.left_out[name],
        )
        for name in features
        if name in source.left_out
    ]
    return kept


def _infer_task(target: "pd.Series[Any]") -> Task:
    if target.dtype.kind not in "fiu":
        return "classification"
    few = target.nunique() <= MOST_WHOLE_NUMBER_CLASSES
    return "classification" if few and (target % 1 == 0).all() else "regression"


def _typed_target(target: "pd.Series[Any]", task: Task) -> "pd.Series[Any]":
    if target.dtype.kind in "Mm":
        raise DtexpError(
            f"The target '{target.name}' holds dates or times. Choose another with "
            f"dataset.target, or read them as classes with "
            f"{as_typed('dataset.categorical', [target.name])}."
        )
    if task == "regression":
        numbers = pd.to_numeric(target.astype(object), errors="coerce").astype(float)
        for cell in target[~np.isfinite(numbers)].head(1):
            raise DtexpError(
                f"Regression needs numbers, but the target '{target.name}' holds '{cell}'."
            )
        return numbers
    n_classes = target.nunique()
    if not 2 <= n_classes <= MOST_CLASSES:
        raise DtexpError(
            f"Classification needs 2 to {MOST_CLASSES:,} classes, but the target '{target.name}' "
            f"has {n_classes:,}. Check dataset.target and dataset.task."
        )
    if target.dtype.kind == "f":
        return target.astype(np.int64) if (target % 1 == 0).all() else target.map(level_text)
    return target


def _in_order(target: "pd.Series[Any]", task: Task, wanted: list[Any]) -> "pd.Series[Any]":
    if task == "regression":
        raise DtexpError("dataset.classes needs classes, and dataset.task is regression.")
    by_text = {level_text(label): label for label in target.unique().tolist()}
    named = [find(level_text(each), by_text, "dataset.classes", "class") for each in wanted]
    if sorted(named) != sorted(by_text):
        raise DtexpError(f"dataset.classes must name each class once: {abridge(by_text)}.")
    return target.astype(object).astype(pd.CategoricalDtype([by_text[name] for name in named]))


def _choose_positive(target: "pd.Series[Any]", task: Task, given: Any, own: Any) -> Any:
    counts = target.value_counts(sort=False)
    labels = sorted(counts.index[counts > 0].tolist()) if task == "classification" else []
    if len(labels) != 2:
        if given is not None:
            raise DtexpError(f"dataset.positive={given} needs a target with exactly two classes.")
        return None
    if given is None and own is None:  # the rarer; of equals the later, such as 1 or yes
        return labels[0] if counts[labels[0]] < counts[labels[1]] else labels[1]
    by_text = {level_text(label): label for label in labels}
    wanted = level_text(own if given is None else given)
    return by_text[find(wanted, by_text, "dataset.positive", "class")]
