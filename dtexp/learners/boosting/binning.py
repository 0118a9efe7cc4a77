"""Each column as one byte a row, for boosting's histograms."""

from typing import NamedTuple

import numpy as np

from dtexp.grow.columns import threads_for
from dtexp.grow.discretise import quantile_cuts
from dtexp.grow.thresholds import code_cuts, cuts_between
from dtexp.grow.training import Training
from dtexp.jit import Array, kernel, uint32
from dtexp.parallel import map_threads
from dtexp.tree.splits import ANY_VALUE, CODE_EDGE, Matrix

N_BINS = 256
GAP_BIN = N_BINS - 1
MOST_SAMPLED_ROWS = 50_000  # from which the edges are found


class Binning(NamedTuple):
    """Bin b holds the numbers up to keys[column, b], or the level keys[column, b].

    Keys ascend, and end in ANY_VALUE. Levels too rare to get a bin count as gaps.
    """

    keys: Array
    n_bins: Array
    is_category: Array

    def apply(self, values: Array, rows: Array, by_column: Array) -> Array:
        """The rows' bins twice: into `by_column`, for splitting, and row by row, for counting."""
        by_row = np.empty((len(rows), values.shape[1]), np.uint8)
        scratch = np.empty(256), np.empty(256, np.uint32)
        _find_bins(self, Matrix.of(values), rows, by_column, by_row, *scratch)
        return by_row


def find_binning(
    training: Training, rows: Array, max_bins: int, rng: np.random.Generator
) -> Binning:
    schema = training.schema
    keys = np.full((len(schema.features), N_BINS), ANY_VALUE)
    n_bins = np.ones(len(schema.features), np.int64)
    sampled = (
        np.sort(rng.choice(rows, MOST_SAMPLED_ROWS, replace=False))
        if len(rows) > MOST_SAMPLED_ROWS
        else rows
    )

    def bin_column(column: int) -> None:
        feature = schema.features[column]
        cells = training.values[rows if feature.is_category else sampled, column]
        if feature.special and len(sampled) < len(rows):  # the sample may lack a rare code
            whole = training.values[rows, column]
            cells = np.append(cells, np.unique(whole[np.abs(whole) > CODE_EDGE]))
        distinct, counts = np.unique(cells[~np.isnan(cells)], return_counts=True)
        if not feature.is_category:
            forced = code_cuts(distinct) if feature.special else np.empty(0, np.intp)
            cuts = np.union1d(quantile_cuts(counts, min(max_bins, GAP_BIN - len(forced))), forced)
            keys[column, : len(cuts)] = cuts_between(
                training, column, distinct[cuts], distinct[cuts + 1]
            )
            n_bins[column] = len(cuts) + 1
        else:
            commonest = np.sort(distinct[np.argsort(-counts, kind="stable")[:GAP_BIN]])
            keys[column, : len(commonest)], n_bins[column] = commonest, len(commonest)

    n_threads = threads_for(len(sampled) * len(keys), training.n_jobs)
    list(map_threads(bin_column, range(len(keys)), n_threads))
    return Binning(keys, n_bins, schema.is_category)


@kernel
def _find_bins(
    binning: Binning,
    matrix: Matrix,
    rows: Array,
    by_column: Array,
    by_row: Array,
    cells: Array,
    bins: Array,
) -> None:
    """A binary search, a block of rows in lockstep so that no step waits for the last."""
    for first in range(0, len(rows), len(cells)):
        block = rows[first : first + len(cells)]
        for column in range(len(by_column)):
            keys, step = binning.keys[column], N_BINS // 2
            for at in range(len(block)):
                cells[at] = matrix.cells[block[at] * matrix.row_step + column * matrix.column_step]
                bins[at] = 0
            while step:
                probed = keys[step - 1 :]
                for at in range(len(block)):
                    bins[at] += uint32(step * (probed[bins[at]] < cells[at]))
                step >>= 1
            for at in range(len(block)):
                unbinned = np.isnan(cells[at]) or (
                    binning.is_category[column] and keys[bins[at]] != cells[at]
                )
                by_column[column, first + at] = by_row[first + at, column] = (
                    GAP_BIN if unbinned else bins[at]
                )
