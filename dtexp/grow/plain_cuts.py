"""Thresholds that a person would have chosen: 4000, not 3913.5."""

import numpy as np

from dtexp.grow.constraints import check_amounts, snapped
from dtexp.grow.discretise import quantile_cuts
from dtexp.grow.thresholds import midpoints
from dtexp.grow.training import Training
from dtexp.jit import Array
from dtexp.tree import Feature
from dtexp.tree.splits import CODE_EDGE

MOST_SAMPLED_ROWS = 50_000
# Numbers from the roundest on: multiples of 10ⁿ, of half that, of a tenth, and so on.
_POWERS = np.arange(0, 13)


def with_plain_cuts(training: Training, n_bins: int) -> Training:
    """Each column of amounts may be cut in so many places at most, at round numbers."""
    check_amounts(training)
    rows = training.rows[:: 1 + len(training.rows) // MOST_SAMPLED_ROWS]
    raised = {}
    for at, feature in enumerate(training.schema.features):
        cells = training.values[:, at]
        sample = cells[rows]
        distinct, counts = np.unique(sample[np.abs(sample) < CODE_EDGE], return_counts=True)
        if feature.levels is None and len(distinct):
            is_fixed = feature.name in training.snapped
            edges = _edges(feature, distinct, counts, n_bins, is_fixed)
            raised[at] = np.append(edges, distinct[-1])[np.searchsorted(edges, cells)]
    return snapped(training, raised)


def _edges(feature: Feature, distinct: Array, counts: Array, n_bins: int, is_fixed: bool) -> Array:
    shares = counts.astype(np.float64)
    for _ in range(3):  # a common value, such as 0, must not use up the others' bins
        shares = np.minimum(counts, shares.sum() / n_bins)
    cuts = quantile_cuts(shares, n_bins)
    if is_fixed:
        return distinct[cuts]
    # A cut may move a third of the way to its neighbours.
    room = np.diff([-1, *cuts, len(distinct) - 1]) // 3
    low, high = distinct[cuts - room[:-1]], distinct[cuts + 1 + room[1:]]
    if feature.is_date or feature.is_time:
        return midpoints(distinct[cuts], distinct[cuts + 1], feature.is_date)
    wanted = midpoints(distinct[cuts], distinct[cuts + 1])
    edges = feature.held(_roundest(feature.written(low), feature.written(high), wanted))
    return np.where(edges < high, edges, low)


def _roundest(low: Array, high: Array, wanted: Array) -> Array:
    """For each range low ≤ t < high, its roundest number; of several, the nearest to `wanted`."""
    with np.errstate(all="ignore"):
        powers = np.ceil(np.log10(np.maximum(np.abs(low), np.abs(high))))[:, None] - _POWERS
        powers, fifths = np.repeat(powers, 2, axis=1), np.tile([10.0, 5.0], len(_POWERS))
        # Whole numbers over a power of ten are the doubles that their decimals are read as.
        up, down = 10.0 ** np.maximum(powers - 1, 0), 10.0 ** np.maximum(1 - powers, 0)
        near = np.rint(wanted[:, None] * down / up / fifths)[:, :, None] + [0, -1, 1]
        tried = near * (fifths * up)[:, :, None] / down[:, :, None]
    tried = tried.reshape(len(low), 6 * len(_POWERS))
    tried = np.column_stack([tried, wanted])
    fits = (low[:, None] <= tried) & (tried < high[:, None])
    return tried[np.arange(len(low)), fits.argmax(axis=1)] + 0.0
