"""Columns that give the target away, as one recorded after the outcome does."""

import numpy as np
import pandas as pd

from dtexp.jit import Array

NEARLY = 0.85  # of the way from guessing to always being right
FEWEST_ROWS, MOST_CELLS = 50, 1_000_000
N_BINS = 32


def telling_columns(features: pd.DataFrame, truth: Array, has_classes: bool) -> list[str]:
    """Each column alone learns on every other row, and is tested on the rest."""
    order = np.lexsort((np.random.default_rng(0).random(len(truth)), truth))
    if has_classes:  # as many of each class, so that a rare one counts
        place = np.arange(len(order)) - np.searchsorted(truth[order], truth[order])
        order = order[place < max(MOST_CELLS // features.shape[1] // (truth.max() + 1), 20)]
    else:
        order = order[:: 1 + len(order) // max(MOST_CELLS // features.shape[1], 200)]
    if len(order) < FEWEST_ROWS:
        return []
    skill = _skill_at_classes if has_classes else _skill_at_numbers
    return [
        str(name)
        for name, cells in features.take(order).items()
        if skill(_bins(cells), truth[order]) >= NEARLY
    ]


def _bins(cells: "pd.Series[float]") -> Array:
    if cells.dtype.kind not in "fiuM":
        return pd.factorize(cells, use_na_sentinel=False)[0]
    ranks = cells.rank(method="min", pct=True).to_numpy(float, na_value=np.nan)
    bins = np.nan_to_num(ranks * min(N_BINS, len(cells) // 8), nan=N_BINS + 1)
    return bins.astype(np.intp)


def _skill_at_classes(bins: Array, truth: Array) -> float:
    """The mean recall above chance, which for two classes is KS."""
    sizes = np.bincount(truth)
    pairs, counts = np.unique(bins[::2] * len(sizes) + truth[::2], return_counts=True)
    order = np.argsort(counts / sizes[pairs % len(sizes)], kind="stable")
    guesses = np.full(bins.max() + 1, -1)
    guesses[pairs[order] // len(sizes)] = pairs[order] % len(sizes)  # the likeliest comes last
    tested = np.bincount(truth[1::2], minlength=len(sizes))
    right = np.bincount(truth[1::2], guesses[bins[1::2]] == truth[1::2], len(sizes))
    recall = np.mean(right[tested > 0] / tested[tested > 0])
    return float((recall - 1 / len(sizes)) / (1 - 1 / len(sizes)))


def _skill_at_numbers(bins: Array, truth: Array) -> float:
    """R², squared: real columns often explain most of a number."""
    centred, n_bins = truth - truth.mean(), bins.max() + 1
    sums, counts = (
        np.bincount(bins[::2], centred[::2], n_bins),
        np.bincount(bins[::2], None, n_bins),
    )
    errors = centred[1::2] - (sums / np.maximum(counts, 1))[bins[1::2]]
    return (
        max(1 - float(errors @ errors) / (float(centred[1::2] @ centred[1::2]) or np.nan), 0) ** 2
    )
