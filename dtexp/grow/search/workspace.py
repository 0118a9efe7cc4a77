"""What the split search is told, and the buffers it works in."""

from typing import NamedTuple

import numpy as np

from dtexp.grow.columns import Columns
from dtexp.grow.criteria import CASE, ENTROPY, Criterion, log_table
from dtexp.grow.training import Training
from dtexp.instructions import GROUP
from dtexp.jit import Array, record
from dtexp.tree.splits import CODE_EDGE

# Ways to treat gaps.
FRACTIONAL, SIDE, SURROGATE = range(3)
MISSING = {"fractional": FRACTIONAL, "side": SIDE, "surrogate": SURROGATE}

WEIGHT_TIE = 1e-6  # weights closer than this are equal, as in J48
SCORE_TIE = 1e-11  # scores closer than this differ by rounding; relative to variance in regression
RADIX_BITS = 11
FEW_KEYS = 96  # up to here, counting the smaller keys beats a radix sort
MOST_BUCKETS = 512
CACHED_CODES = 1 << 17
SPARSE = 12  # a node with this many times fewer rows than its table reads a cache line a row


class Rules(NamedTuple):
    """The estimators' settings as kernels take them; docs/algorithms.md explains each."""

    max_depth: int = 2**31
    min_samples_split: float = 2.0
    min_samples_leaf: float = 1.0
    min_gain: float = 0.0
    max_purity: float = 1.0
    multiway: bool = False
    missing: int = SIDE
    small_branches: bool = False
    scale_min_leaf: bool = False
    cut_by_gain: bool = False
    mdl_correction: bool = False
    average_gain_filter: bool = False
    gaps_in_split_info: bool = False
    tolerance: float = 0.0
    min_gap: float = 0.0
    max_features: int = 2**31  # columns drawn at each node
    top_k: int = 1
    n_declared_classes: int = 1
    many_classes: bool = False  # more than two occur in the training rows
    dispersion: float = 1.0  # how much more sums of cases vary than if each were a row
    score_all: bool = False  # find every column's best split, even once it cannot win


class NodeFacts(NamedTuple):
    """What holds for every column of the node being searched."""

    criterion: Criterion
    width: int  # of its tallies
    tie: float  # the least difference of two gains per case that counts
    logs: Array
    variance: float  # of a regression's targets
    # How far a child's mean target may lie below and above the node's, times the node's weight.
    fall: float
    rise: float


# The best split on one column. Gains are per case of the node.
CANDIDATE = record(
    gain=np.float64,
    split_info=np.float64,
    score=np.float64,
    credit=np.float64,  # the share of a guarded subset's gain that chance does not explain
    impurity_after=np.float64,  # of the scored rows; only for classes, with score_all
    low=np.int64,  # a cut lies between these two codes
    high=np.int64,
    n_listed=np.int64,  # entries of a subset in Workspace.sides
    gap_branch=np.int64,  # where gaps do best, or -1 if that was not learned
    n_cuts=np.int64,
    form=np.int64,  # of the impurity that scored it
    valid=np.bool_,
)

# What is asked of one column. Only its codes from `first` to `last` are amounts, with a direction.
DEMAND = record(direction=np.int64, first=np.int64, last=np.int64, least_depth=np.int64)

# Rows of Workspace.tallies.
NODE, GAPS, SCORED, LEFT, RIGHT = range(5)


class Ordering(NamedTuple):
    """Buffers for putting a node's cases in the order of one column."""

    cases: Array  # the node's cases, then room for merged ones
    codes: Array  # of the node's cases
    slots: Array  # each case's class among those present, or 1 for a target above the mean
    cell_of: Array
    keys: Array  # code << 32 | position in `cases`
    spare: Array
    ranks: Array
    buckets: Array
    cell_weights: Array
    cell_sums: Array
    bounds: Array
    excess: Array  # one a class


class Workspace(NamedTuple):
    ordering: Ordering
    tallies: Array
    logs: Array
    candidates: Array  # one a column
    imitations: Array  # likewise, for surrogates
    in_average: Array  # whether a column counts toward C4.5's mean gain
    is_guarded: Array  # whether its subsets must beat chance
    demands: Array  # one a column
    copy_starts: Array  # of ever smaller parts of the copies, each for one node above the current
    copied_codes: Array
    copied_targets: Array
    codes_by_row: Array  # the table's codes transposed, from which copying is quicker; or empty
    column_order: Array
    random_state: Array  # one uint64
    path: Array  # the node at each depth above the current one
    constant_at: Array  # for each column, the depth and node at which it was last found constant
    level_tallies: Array  # one row for each level present at the node
    level_codes: Array
    level_ranks: Array
    level_order: Array
    sides: Array  # each column's best subset, from side_offsets[column]
    side_offsets: Array
    class_slots: Array
    least_gain: Array  # one number: what the last node's candidates needed to compete


NOT_CONSTANT = 2**62


class TreeFacts(NamedTuple):
    """The parts of a Workspace that depend on the root, and are never written."""

    logs: Array
    in_average: Array
    is_guarded: Array
    demands: Array

    @classmethod
    def of(
        cls,
        training: Training,
        columns: Columns,
        criterion: Criterion,
        total_weight: float,
        least_depths: Array,
    ) -> "TreeFacts":
        least_levels = 0.3 * total_weight - WEIGHT_TIE
        many_valued = columns.is_category & (columns.n_codes > least_levels)
        for column in np.flatnonzero(many_valued & training.schema.is_category).tolist():
            many_valued[column] = np.count_nonzero(training.level_cases[column]) > least_levels
        logs = log_table(total_weight) if criterion.form == ENTROPY else np.empty(0)
        demands = np.zeros(len(columns.n_codes), DEMAND)
        demands["least_depth"] = least_depths
        for column in np.flatnonzero(training.directions * columns.n_codes).tolist():
            last = columns.n_codes[column] - 1
            lowest, highest = columns.values(column, np.array([0, last]))
            amounts = lowest < -CODE_EDGE, last - (highest > CODE_EDGE)
            demands[column] = training.directions[column], *amounts, least_depths[column]
        return cls(logs, ~many_valued | many_valued.all(), training.is_guarded, demands)

    def from_depth(self, depth: int) -> "TreeFacts":
        """For a subtree whose root lies so deep."""
        demands = self.demands.copy()
        demands["least_depth"] -= depth
        return self._replace(demands=demands)


def _copy_sizes(largest: int, n_columns: int) -> list[int]:
    """Falling sizes, down to one that stays in cache."""
    cached, sizes = max(CACHED_CODES // n_columns, 256), []
    while largest > 3 * cached:
        sizes.append(largest)
        largest //= SPARSE
    return [*sizes, cached if sizes else min(largest, cached)] if largest else []


def allocate(
    columns: Columns,
    facts: TreeFacts,
    n_rows: int,
    width: int,
    max_features: int,
    largest_copy: int,
    seed: int,
) -> Workspace:
    n_columns = len(columns.n_codes)
    level_counts = np.where(columns.is_category, columns.n_codes + 1, 0)
    most_levels = min(int(level_counts.max()), n_rows)
    tally_width = max(width, 3) + 1  # surrogates tally three sides
    # A copy pays if the table overflows the cache, and a subtree reads most of its columns.
    worth_copying = columns.codes.size > 2 * CACHED_CODES and n_columns <= 8 * max_features
    copy_starts = np.cumsum([0, *_copy_sizes(largest_copy * worth_copying, n_columns)])
    # Padded, as a loop is slowed by buffers that lie whole pages apart.
    codes, slots, cell_of = np.empty((3, (n_rows | 1023) + 321), np.uint32)[:, :n_rows]
    cell_weights, cell_sums = np.zeros((2, (2 * n_rows | 511) + 257))
    ordering = Ordering(
        cases=np.empty(2 * n_rows, CASE),
        codes=codes,
        slots=slots,
        cell_of=cell_of,
        keys=np.empty(n_rows, np.int64),
        spare=np.empty(n_rows + GROUP, np.int64),
        ranks=np.empty(FEW_KEYS + GROUP, np.int64),
        buckets=np.empty(2 << RADIX_BITS, np.uint32),
        cell_weights=cell_weights,
        cell_sums=cell_sums,
        bounds=np.empty(4 * MOST_BUCKETS),
        excess=np.empty(width),
    )
    return Workspace(
        ordering=ordering,
        tallies=np.empty((5, tally_width)),
        logs=facts.logs,
        candidates=np.zeros(n_columns, CANDIDATE),
        imitations=np.zeros(n_columns, CANDIDATE),
        in_average=facts.in_average,
        is_guarded=facts.is_guarded,
        demands=facts.demands,
        copy_starts=copy_starts,
        copied_codes=np.empty((n_columns, copy_starts[-1]), np.uint32),
        copied_targets=np.empty(copy_starts[-1]),
        codes_by_row=np.empty((0, n_columns), np.uint32),
        column_order=np.arange(n_columns),
        random_state=np.array([seed], np.uint64),
        path=np.empty(n_rows + 1, np.int64),
        constant_at=np.full((n_columns, 2), NOT_CONSTANT),
        level_tallies=np.empty((most_levels, tally_width)),
        level_codes=np.empty(most_levels, np.int64),
        level_ranks=np.empty(most_levels),
        level_order=np.empty(most_levels, np.int64),
        sides=np.empty(level_counts.sum(), np.int32),
        side_offsets=np.cumsum(level_counts) - level_counts,
        least_gain=np.zeros(1),
        class_slots=np.empty(width, np.int64),
    )
