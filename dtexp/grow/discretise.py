"""Turning numeric columns into bins, from the rows that a tree is grown on."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import xlogy

from dtexp.grow.columns import Coded, Columns, threads_for
from dtexp.grow.search.workspace import SCORE_TIE, WEIGHT_TIE
from dtexp.grow.thresholds import code_cuts, last_codes_within, thresholds_between
from dtexp.grow.training import Training
from dtexp.jit import Array
from dtexp.parallel import map_threads

FINE_ENDS = "fine_ends"  # a forest's method, as rare outcomes often lie among the extreme values


@dataclass(frozen=True)
class Bins(Coded):
    """Column c's edges are edges[starts[c]:starts[c + 1]]; a categorical column has none."""

    columns: Columns
    edges: Array
    starts: Array


def discretise(training: Training, rows: Array, method: str, n_bins: int, multiway: bool) -> Bins:
    """Recode each numeric column as bins: levels for multiway splits, else ordered values."""
    original = training.columns
    codes, n_codes = np.empty_like(original.codes), original.n_codes.copy()
    holders = np.empty_like(original.holders)
    weights, width = training.weights[rows], training.width if method == "mdl" else 1
    labels = training.targets[rows].astype(np.intp) if width > 1 else 0

    def recode(column: int) -> Array:
        own = original.codes[column]
        if original.is_category[column]:
            codes[column] = own
            return np.empty(0)
        cells = own.take(rows).astype(np.intp) * width + labels
        counts = np.bincount(cells, weights, (n_codes[column] + 1) * width).reshape(-1, width)[:-1]
        present = np.flatnonzero(counts.any(axis=1))
        counts = counts.take(present, axis=0)
        if method == "mdl":
            cuts = _mdl_cuts(counts)
        else:
            cuts = quantile_cuts(counts[:, 0], n_bins, has_fine_ends=method == FINE_ENDS)
        if training.schema.features[column].special:
            cuts = np.union1d(cuts, code_cuts(original.values(column, present)))
        low, high = present[cuts], present[cuts + 1]
        features = np.full(len(cuts), column)
        edges = thresholds_between(training, features, low, high, None)
        lasts = last_codes_within(original, features, low, high, edges)
        # Each bin takes its stretch of codes, and one more bin takes the gaps' code.
        sizes = np.diff([-1, *lasts, n_codes[column] - 1, n_codes[column]])
        np.repeat(np.arange(len(sizes), dtype=np.uint32), sizes).take(own, out=codes[column])
        # A bin stands for its highest value.
        holders[column, : len(cuts) + 1] = original.holders[
            column, [*lasts, max(n_codes[column] - 1, 0)]
        ]
        n_codes[column] = len(cuts) + 1
        return edges

    edges = list(map_threads(recode, range(len(codes)), threads_for(codes.size, training.n_jobs)))
    columns = original._replace(
        codes=codes, n_codes=n_codes, holders=holders, is_category=original.is_category | multiway
    )
    return Bins(columns, np.concatenate(edges), np.cumsum([0, *map(len, edges)]))


def quantile_cuts(weights: Array, n_bins: int, has_fine_ends: bool = False) -> Array:
    """After which distinct values to cut, so that bins weigh the same, or less toward the ends."""
    if len(weights) <= n_bins:
        return np.arange(max(len(weights) - 1, 0))
    running = np.cumsum(weights)
    quantiles = running[-1] * np.arange(1, n_bins) / n_bins
    if has_fine_ends:
        quantiles = running[-1] * np.sin(quantiles / running[-1] * np.pi / 2) ** 2
    # A quantile inside the last value's run cuts just before that run.
    return np.unique(np.minimum(np.searchsorted(running, quantiles - WEIGHT_TIE), len(weights) - 2))


def _mdl_cuts(counts: Array) -> Array:
    """Fayyad and Irani's rule: cut at the best gain for as long as it pays for its description."""
    running = np.vstack([np.zeros(counts.shape[1]), np.cumsum(counts, axis=0)])
    cuts, pending = [], [(0, len(counts))]
    while pending:
        start, stop = pending.pop()
        whole, left = running[stop] - running[start], running[start + 1 : stop] - running[start]
        total = whole.sum()
        if stop - start < 2 or total <= 1:
            continue
        gains = (_information(whole) - _information(left) - _information(whole - left)) / total
        best = int(np.argmax(gains >= gains.max() - SCORE_TIE))
        parts = np.array([whole, left[best], whole - left[best]])
        n_classes = (parts > WEIGHT_TIE).sum(axis=1)
        terms = n_classes * _information(parts) / parts.sum(axis=1)
        delta = math.log2(max(3 ** int(n_classes[0]) - 2, 1)) - terms[0] + terms[1] + terms[2]
        if gains[best] > (math.log2(total - 1) + delta) / total + SCORE_TIE:
            cuts.append(start + best)
            pending += [(start, start + best + 1), (start + best + 1, stop)]
    return np.sort(np.array(cuts, np.intp))


def _information(counts: Array) -> Array:
    """Weight times entropy in bits, along the last axis."""
    counts = np.maximum(counts, 0)
    total = counts.sum(axis=-1)
    return np.asarray((xlogy(total, total) - xlogy(counts, counts).sum(axis=-1)) / np.log(2))
