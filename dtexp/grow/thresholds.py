"""From the two codes on either side of a cut to the number that the tree tests."""

import numpy as np

from dtexp.grow.columns import Columns
from dtexp.grow.training import Training
from dtexp.jit import Array
from dtexp.tree.clock import DAY
from dtexp.tree.splits import ANY_VALUE, CODE, CODE_EDGE

DIGITS = 15  # any decimal this long survives the trip to a double and back
LARGEST_EXACT_POWER = 22  # of ten, in a double


def midpoints(low: Array, high: Array, is_date: Array | bool = False) -> Array:
    """For each pair a number t with low <= t < high: halfway, and free of float noise.

    Between dates it is a midnight if there is one, and else a whole second.
    """
    halfway = low / 2 + high / 2
    with np.errstate(all="ignore"):
        places = DIGITS - 1 - np.floor(np.log10(np.maximum(np.abs(low), np.abs(high))))
        scale = 10.0 ** np.abs(places)
        tidy = np.where(
            places >= 0, np.rint(halfway * scale) / scale, np.rint(halfway / scale) * scale
        )
    for at in np.flatnonzero(np.abs(places) > LARGEST_EXACT_POWER):
        tidy[at] = float(f"{halfway[at]:.{DIGITS}g}")
    if np.any(is_date):
        midnight = halfway // DAY * DAY
        tidy = np.where(is_date, np.where(low <= midnight, midnight, np.floor(halfway)), tidy)
    halfway = np.where((low <= halfway) & (halfway < high), halfway, low)
    return np.where((low <= tidy) & (tidy < high), tidy, halfway) + 0.0  # + 0.0 turns -0 into 0


def cuts_between(training: Training, features: Array | int, lower: Array, upper: Array) -> Array:
    """The thresholds that part neighbouring values of those features."""
    halfway = midpoints(lower, upper, training.schema.is_date[features])
    cuts = np.where(training.is_snapped[features], lower, halfway)
    coded = np.where(lower == -CODE, -CODE_EDGE, np.where(upper == CODE, CODE_EDGE, cuts))
    return np.where(training.schema.has_codes[features], coded, cuts)


def code_cuts(values: Array) -> Array:
    """After which of some distinct, ascending values the special codes end or begin."""
    return np.flatnonzero(np.abs(values[:-1]) + np.abs(values[1:]) > CODE_EDGE)


def thresholds_between(
    training: Training, features: Array, low: Array, high: Array, snap_to: Array | None
) -> Array:
    """The thresholds of cuts between codes. A cut below the gaps' code passes any value.

    With `snap_to`, each moves down to the nearest value that one of those rows has, as in C4.5.
    """
    columns = training.columns
    below_gaps = high == columns.n_codes[features]
    lower, upper = columns.values(features, low), columns.values(features, high - below_gaps)
    thresholds = cuts_between(training, features, lower, upper)
    is_free = np.abs(thresholds) != CODE_EDGE
    if training.snapped:  # the middle one of those that would do
        middle = columns.values(features, (low + high - 1) // 2)
        thresholds = np.where(is_free & training.is_snapped[features], middle, thresholds)
    if snap_to is not None:
        codes = last_codes_within(columns, features, low, high, thresholds)
        for feature in np.unique(features) if len(snap_to) < columns.codes.shape[1] else ():
            present = np.flatnonzero(np.bincount(columns.codes[feature, snap_to]))
            cuts = features == feature
            codes[cuts] = present[np.searchsorted(present, codes[cuts], "right") - 1]
        thresholds = np.where(is_free, columns.values(features, codes), thresholds)
    return np.where(below_gaps, ANY_VALUE, thresholds)


def last_codes_within(
    columns: Columns, features: Array, low: Array, high: Array, limits: Array
) -> Array:
    """By bisection, the last code from `low` and before `high` whose value is at most the limit."""
    while (high - low > 1).any():
        middle = low + (high - low) // 2
        within = columns.values(features, middle) <= limits
        low, high = np.where(within, middle, low), np.where(within, high, middle)
    return low.copy()
