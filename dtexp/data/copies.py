"""Rows that are copies of each other. Parted between folds, they let a model test on its memory."""

import numpy as np
import pandas as pd

from dtexp.jit import Array

LEAST_SHARE = 0.02  # of some class; fewer copies move no score
FEWEST_ORIGINALS = 30
BEYOND_CHANCE = 10  # times the pairs of equal rows that independent columns would give
LEAST_AGREEMENT = 0.5  # of equal rows' targets, on a scale from chance to always


def find_copies(
    features: pd.DataFrame, truth: Array, has_classes: bool, always: bool
) -> Array | None:
    """A number for each row that its copies share; None if chance can explain the equal rows.

    Chance makes equal rows where values are few, and then makes more that differ in one column.
    """
    if _differ_in_first_numbers(features):
        return None
    rng = np.random.default_rng(0)
    codes = [pd.factorize(cells, use_na_sentinel=False)[0] for _, cells in features.items()]
    # A row's key is a sum over its cells, so leaving a column out is one subtraction.
    keys_by_column = [rng.integers(2**63, size=own.max() + 1, dtype=np.uint64) for own in codes]
    keys = np.zeros(len(truth), np.uint64)
    for own, key_of in zip(codes, keys_by_column, strict=True):
        keys += key_of[own]
    _, firsts, groups, sizes = np.unique(keys, True, True, True)
    is_repeat = firsts[groups] != np.arange(len(groups))
    if always or not is_repeat.any():
        return groups if is_repeat.any() else None

    strata = truth if has_classes else np.zeros(len(truth), np.intp)
    repeats = np.bincount(strata, is_repeat)
    are_many = repeats >= np.maximum(LEAST_SHARE * np.bincount(strata), 3)
    if len(sizes) < FEWEST_ORIGINALS or not are_many.any():
        return None
    shares = np.unique(truth, return_counts=True)[1] / len(truth)
    agreeing = np.mean(truth[is_repeat] == truth[firsts[groups[is_repeat]]])
    if agreeing - shares @ shares < LEAST_AGREEMENT * (1 - shares @ shares):
        return None
    chances = [_chance_of_a_match(cells.iloc[firsts]) for _, cells in features.items()]
    if sizes @ (sizes - 1.0) < BEYOND_CHANCE * len(groups) ** 2 * np.prod(chances):
        return None
    if np.gcd.reduce(sizes) > 1:  # the whole table, over again
        return groups
    has_neighbour = np.zeros(len(firsts), bool)
    for own, key_of in zip(codes, keys_by_column, strict=True) if len(codes) > 1 else ():
        has_neighbour |= (
            pd.Series(keys[firsts] - key_of[own[firsts]]).duplicated(keep=False).to_numpy()
        )
    return groups if has_neighbour[sizes > 1].mean() < 0.25 else None


def _differ_in_first_numbers(features: pd.DataFrame) -> bool:
    """A quick way out for tables of measurements, even rounded ones."""
    numbers = [at for at, dtype in enumerate(features.dtypes) if dtype.kind == "f"][:3]
    return bool(numbers) and not features.iloc[:, numbers].duplicated().any()


def _chance_of_a_match(cells: "pd.Series[float]") -> float:
    """That two different rows have the same value. Where none do, the closest two say how fine
    the values are.
    """
    counts, n_rows = cells.value_counts(dropna=False).to_numpy(float), len(cells)
    if matches := counts @ (counts - 1):
        return float(matches) / (n_rows * (n_rows - 1))
    if cells.dtype.kind != "f" or cells.count() < 3:
        return 1 / n_rows
    steps = np.diff(np.sort(cells.dropna().to_numpy()))
    return float(steps.min() / np.median(steps)) ** 2 / n_rows
