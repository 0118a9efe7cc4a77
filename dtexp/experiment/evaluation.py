"""Which rows train and which test. That depends on the data, `eval` and `seed` alone."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from dtexp.cells.names import find
from dtexp.config.parsing import Config
from dtexp.data import Dataset
from dtexp.data.files import read_like
from dtexp.errors import DtexpError, abridge
from dtexp.estimators.inputs import sortable
from dtexp.jit import Array
from dtexp.language import phrase, tr
from dtexp.resampling import Split, Splitter
from dtexp.settings.run import MOST_ROWS_REPEATED, SWEEP_REPEATS, USUAL_FOLDS
from dtexp.tree.feature import level_text
from dtexp.wording import plural

LARGEST_LINKED_SHARE, FEW_LINKED_ROWS = 0.25, 30  # of a class, in groups that copies link


@dataclass(frozen=True)
class Plan:
    """With `tests_final`, the one split's model is the final model; else all rows train it."""

    data: Dataset
    splitter: Splitter
    splits: list[Split]
    description: str
    tests_final: bool = False
    repeats: int = 1
    notices: list[str] = field(default_factory=list)
    spans: list[tuple[str, str]] = field(default_factory=list)  # each window's first and last time
    thinned: Array | None = None  # the final model's rows, with eval.train_fraction
    noisy: Dataset | None = None  # what is learned from, with eval.label_noise

    @property
    def n_parts(self) -> int:
        """The splits of one repeat."""
        return len(self.splits) // self.repeats

    @property
    def tested_rows(self) -> Array:
        """Part after part, of the first repeat."""
        return np.concatenate([test for _, test in self.splits[: self.n_parts]])

    @property
    def test_groups(self) -> Array | None:
        """Of the tested rows. A test file's rows have none."""
        groups, is_file = self.splitter.groups, self.data.training_dtypes is not None
        return None if groups is None or is_file else groups[self.tested_rows]

    @property
    def final_rows(self) -> Any:
        if self.thinned is not None:
            return self.thinned
        return self.splits[0][0] if self.tests_final else np.arange(len(self.data.table))


def steering_columns(config: Config) -> dict[str, Any]:
    return {f"eval.{key}": config.eval.settings.get(key) for key in ("group", "column")}


def plan_evaluation(config: Config, data: Dataset, is_compared: bool = False) -> Plan:
    settings, n_rows = config.eval.settings, len(data.table)
    groups, times = (
        None if column is None else data.table[find(column, data.table.columns, key)]
        for key, column in steering_columns(config).items()
    )
    if times is not None and times.dtype.kind not in "Mfiu":
        raise DtexpError(
            f"eval.column: '{times.name}' must hold dates or numbers, not '{times.iloc[0]}'."
        )
    splitter = Splitter(
        n_rows,
        data.truth if data.classes else None,
        _merged(sortable(groups, n_rows, "eval.group"), data),
        sortable(times, n_rows, "eval.column"),
    )
    if (groups is not None or times is not None) and splitter.most_folds < (
        2 if times is None else 1
    ):
        raise DtexpError(
            "The column for eval.group or eval.column has one value, so nothing can be held out."
        )
    rng = np.random.default_rng(config.run.seed)
    if config.eval.name == "none":
        return Plan(data, splitter, [], tr("no test"))
    if config.eval.name == "cv":
        return _cross_validation(data, splitter, settings, rng, is_compared)
    if config.eval.name == "file":
        return _test_file(data, config, splitter.groups)
    if times is not None:
        return _out_of_time(data, splitter, settings, times, sortable(groups, n_rows, "eval.group"))
    split = splitter.hold_out(settings["test_fraction"], rng)
    return Plan(
        data, splitter, [split], tr("{count:,} test rows", count=len(split[1])), tests_final=True
    )


def _merged(groups: Array | None, data: Dataset) -> Array | None:
    """Groups that share a copy become one."""
    copies = data.copies
    if groups is None or copies is None:
        return copies if groups is None else groups
    from scipy.sparse import coo_array, csgraph

    size = groups.max() + copies.max() + 2
    links = coo_array((np.ones(len(groups)), (groups, groups.max() + 1 + copies)), (size, size))
    merged = csgraph.connected_components(links, directed=False)[1][groups]
    strata = data.truth if data.classes else np.zeros(len(groups))
    for rows in pd.Series(strata).groupby(strata).indices.values():
        before, after = (np.bincount(each[rows]).max() for each in (groups, merged))
        if after > max(2 * before, LARGEST_LINKED_SHARE * len(rows), FEW_LINKED_ROWS):
            raise DtexpError(
                "Copies of a row lie in different groups of eval.group, and link so many of them "
                "that no fair split keeps both together. Remove the copies, or set "
                "dataset.copies=apart."
            )
    return merged


def _cross_validation(
    data: Dataset,
    splitter: Splitter,
    settings: dict[str, Any],
    rng: np.random.Generator,
    is_compared: bool,
) -> Plan:
    wanted = settings["folds"] or USUAL_FOLDS
    n_folds, notices = min(wanted, splitter.most_folds), []
    if n_folds < 2:
        raise DtexpError("The rows are all copies of one. Set dataset.copies=apart.")
    leaves_one_out = settings["folds"] == splitter.most_folds
    if data.classes and not leaves_one_out:
        sizes = _units_by_class(data, splitter)
        second_largest = int(np.sort(sizes)[-2])
        if second_largest > 1:  # then every fold can hold two classes
            n_folds = min(n_folds, second_largest)
        if rare := [data.classes[at] for at in np.flatnonzero(sizes < n_folds)]:
            lack = (
                phrase("Class {classes}: fewer rows than folds, so some folds lack it.")
                if splitter.groups is None
                else phrase("Class {classes}: fewer groups than folds, so some folds lack it.")
            )
            notices.append(tr(lack, classes=abridge(rare, 8)))
    if n_folds < wanted:
        notices.append(
            tr("The data allows {n_folds} folds, not {wanted}.", n_folds=n_folds, wanted=wanted)
        )
    gains = is_compared and n_folds < splitter.most_folds and splitter.n_rows <= MOST_ROWS_REPEATED
    repeats = settings["repeats"] or (SWEEP_REPEATS if gains else 1)
    splits = [split for _ in range(repeats) for split in splitter.folds(n_folds, rng)]
    times = f"{repeats} × " if repeats > 1 else ""
    kind = (
        phrase("{folds}-fold cross-validation")
        if splitter.groups is None
        else phrase("{folds}-fold grouped cross-validation")
    )
    description = times + tr(kind, folds=n_folds)
    return Plan(data, splitter, splits, description, False, repeats, notices)


def _units_by_class(data: Dataset, splitter: Splitter) -> Array:
    """How many rows, or groups if there are any, have each class."""
    units = np.arange(len(data.truth)) if splitter.groups is None else splitter.groups
    return np.bincount(np.unique(units * len(data.classes) + data.truth) % len(data.classes))


def _out_of_time(
    data: Dataset,
    splitter: Splitter,
    settings: dict[str, Any],
    times: "pd.Series[Any]",
    groups: Array | None,
) -> Plan:
    assert splitter.times is not None
    by_time, wanted = Splitter(len(times), times=splitter.times), settings["windows"]
    if settings["start"] is None:
        later = by_time.hold_out(settings["test_fraction"], np.random.default_rng(0))[1]
    else:
        later = _split_at(times, settings["start"])[1]
    splits, notices = by_time.periods(_window_starts(splitter.times[later], wanted)), []
    if len(splits) < wanted:
        notices.append(
            tr(
                "The test part has {times}, and so not {wanted} windows. For more, raise "
                "eval.test_fraction or set an earlier eval.start.",
                times=plural(len(splits), "time"),
                wanted=wanted,
            )
        )
    if groups is not None:
        splits = [(old, new[~np.isin(groups[new], groups[old])]) for old, new in splits]
        if not all(len(new) for _, new in splits):
            raise DtexpError(
                "A test period has only groups of eval.group that came before it. To test on "
                "their later rows, leave out eval.group."
            )
    n_tested = sum(len(new) for _, new in splits)
    if n_known := len(later) - n_tested:
        notices.append(
            tr(
                "Later rows that are not tested, as training has their group: {count:,}.",
                count=n_known,
            )
        )
    spans = [
        (_time_text(times.iloc[new].min()), _time_text(times.iloc[new].max())) for _, new in splits
    ]
    windows = tr(", in {count} windows", count=len(splits)) * (len(splits) > 1)
    description = tr(
        "{count:,} test rows from {time} on{windows}",
        count=n_tested,
        time=spans[0][0],
        windows=windows,
    )
    return Plan(data, splitter, splits, description, len(splits) == 1, 1, notices, spans)


def _window_starts(times: Array, wanted: int) -> Array:
    """So that the windows have about equal numbers of rows, and each a time of its own."""
    distinct, counts = np.unique(times, return_counts=True)
    n_windows, before, starts = min(wanted, len(distinct)), np.cumsum(counts) - counts, [0]
    for window in range(1, n_windows):
        nearest = np.argmin(np.abs(before - window * len(times) / n_windows))
        starts.append(int(np.clip(nearest, starts[-1] + 1, len(distinct) - n_windows + window)))
    return distinct[starts]


def _time_text(time: Any) -> str:
    return level_text(time).removesuffix(" 00:00:00")


def _split_at(times: "pd.Series[Any]", start: Any) -> Split:
    try:
        first = (
            pd.to_datetime(str(start), format="ISO8601")
            if times.dtype.kind == "M"
            else float(start)
        )
    except ValueError:
        raise DtexpError(
            f"eval.start={start} must be a number, or a date such as 2024-07-01."
        ) from None
    later = (times >= first).to_numpy()
    if later.all() or not later.any():
        raise DtexpError(
            f"eval.start={start} must lie after {times.min()} and not after {times.max()}."
        )
    return np.flatnonzero(~later), np.flatnonzero(later)


def _test_file(data: Dataset, config: Config, groups: Array | None) -> Plan:
    test, notices = read_like(data, config.dataset.settings | config.eval.settings)
    target = data.target_name
    if data.classes:
        labels = (
            test[target].map(level_text).map({level_text(label): label for label in data.classes})
        )
        if labels.isna().any():
            new = abridge(test[target][labels.isna()].unique())
            raise DtexpError(f"eval.path has classes that the training data lacks: {new}.")
        test[target] = labels.astype(data.target.dtype)
    table = pd.concat([data.table[test.columns], test], ignore_index=True)
    both = replace(data, table=table, training_dtypes=data.features.dtypes.to_dict())
    rows = np.arange(len(both.table))
    split = rows[: len(data.table)], rows[len(data.table) :]
    if both.copies is not None and (
        n_seen := np.isin(both.copies[split[1]], both.copies[split[0]]).sum()
    ):
        notices.append(
            tr(
                "Test rows that are copies of training rows, which flatters the scores: {count:,}.",
                count=n_seen,
            )
        )
    splitter = Splitter(
        len(rows), groups=None if groups is None else np.pad(groups, (0, len(test)))
    )
    return Plan(
        both,
        splitter,
        [split],
        tr("{count:,} rows of a test file", count=len(test)),
        True,
        1,
        notices,
    )
