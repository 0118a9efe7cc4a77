"""Surrogate splits as rpart finds them: other columns' best imitations of a binary split."""

import numpy as np

from dtexp.grow.columns import Columns
from dtexp.grow.criteria import QUADRATIC, Criterion
from dtexp.grow.growth import Growth, assign_branches, write_binary
from dtexp.grow.search.bounds import NO_SCREEN
from dtexp.grow.search.levels import tally_levels
from dtexp.grow.search.ordering import POSITION, order_cases
from dtexp.grow.search.workspace import NODE, WEIGHT_TIE, Workspace
from dtexp.jit import Array, Record, kernel
from dtexp.tree.splits import REVERSED, THRESHOLD

UNPLACED = 2  # the "side" of a row that the primary split cannot place
LEAST_CASES = 2 - WEIGHT_TIE


@kernel(inner=True)
def add_surrogates(
    split: Record,
    most: int,
    columns: Columns,
    rows: Array,
    branches: Array,
    work: Workspace,
    growth: Growth,
) -> None:
    """Give the split its best surrogates, and let them place the rows it could not."""
    used = growth.used[0]
    _search(columns, split.feature, rows, branches, work)
    split.first_surrogate, split.n_surrogates = used.surrogates, 0
    while split.n_surrogates < most:
        column = _take_best(work.imitations)
        if column < 0:
            break
        surrogate = growth.surrogates[used.surrogates]
        write_binary(surrogate, work.imitations[column], column, columns, work, growth)
        if surrogate.kind == THRESHOLD and work.imitations[column].gap_branch == 1:
            surrogate.kind = REVERSED
        imitated = work.ordering.keys
        assign_branches(surrogate, columns, growth.levels, rows, imitated, work.ordering.spare)
        for at in range(len(rows)):
            branches[at] = imitated[at] if branches[at] < 0 else branches[at]
        split.n_surrogates += 1
        used.surrogates += 1


@kernel(inline=True)
def _search(columns: Columns, primary: int, rows: Array, branches: Array, work: Workspace) -> None:
    """Make work.imitations the surrogates that beat the majority; a score is an agreement.

    A numeric one's gap_branch is the branch of its low values. Overwrites targets and slots.
    """
    cases = work.ordering.cases
    left = right = left_sum = right_sum = 0.0
    for at in range(len(rows)):
        weight, target = cases[at].weight, cases[at].target
        if branches[at] == 0:
            left, left_sum = left + weight, left_sum + weight * target
        elif branches[at] == 1:
            right, right_sum = right + weight, right_sum + weight * target
        cases[at].target = work.ordering.slots[at] = branches[at] if branches[at] >= 0 else UNPLACED
    higher_side = 0 if left_sum * right > right_sum * left else 1  # rpart's "right"

    for column in range(len(work.imitations)):
        found, gap_code = work.imitations[column], columns.n_codes[column]
        found.valid, found.score = False, max(left, right)
        if column == primary:
            continue
        codes = columns.codes[column]
        n_known = order_cases(
            codes, gap_code, rows, 3, NO_SCREEN, work.tallies[NODE], work.logs, work.ordering
        )
        keys = work.ordering.keys
        known_left, known_right = left, right
        while n_known and keys[n_known - 1] >> 32 == gap_code:
            n_known -= 1
            case = cases[keys[n_known] & POSITION]
            known_left -= case.weight * (case.target == 0)
            known_right -= case.weight * (case.target == 1)
        if columns.is_category[column]:
            tied = abs(known_left - known_right) < WEIGHT_TIE
            tie_side = higher_side if tied else int(known_right > known_left)
            sides = work.sides[work.side_offsets[column] :]
            _imitate_by_levels(found, keys[:n_known], tie_side, sides, work)
        else:
            _imitate_by_cut(found, keys[:n_known], cases, known_left, known_right)


@kernel(inline=True)
def _imitate_by_cut(found: Record, keys: Array, cases: Array, left: float, right: float) -> None:
    low_left = low_right = 0.0
    for at in range(len(keys) - 1):
        case = cases[keys[at] & POSITION]
        low_left += case.weight * (case.target == 0)
        low_right += case.weight * (case.target == 1)
        straight, crossed = low_left + right - low_right, low_right + left - low_left
        if max(straight, crossed) > found.score + WEIGHT_TIE:
            low = low_left + low_right
            if keys[at] >> 32 != keys[at + 1] >> 32 and min(low, left + right - low) >= LEAST_CASES:
                found.valid, found.score = True, max(straight, crossed)
                found.low, found.high = keys[at] >> 32, keys[at + 1] >> 32
                found.gap_branch = int(crossed > straight)


@kernel(inline=True)
def _imitate_by_levels(
    found: Record, keys: Array, tie_side: int, sides: Array, work: Workspace
) -> None:
    agreeing = disagreeing = 0.0
    found.n_listed = 0
    for level in range(tally_levels(Criterion(QUADRATIC, False, False, 0, 0.0), keys, 4, work)):
        left, right = work.level_tallies[level, 1], work.level_tallies[level, 2]
        if left + right > 0:
            side = tie_side if abs(left - right) < WEIGHT_TIE else int(right > left)
            sides[found.n_listed] = 2 * work.level_codes[level] + side
            found.n_listed += 1
            agreeing += max(left, right)
            disagreeing += min(left, right)
    # rpart also wants two rows to disagree, so it drops a perfect categorical surrogate.
    if agreeing > found.score + WEIGHT_TIE and min(agreeing, disagreeing) >= LEAST_CASES:
        found.valid, found.score = True, agreeing


@kernel(inline=True)
def _take_best(candidates: Array) -> int:
    """The valid candidate that agrees most, the first on ties, made invalid; else -1."""
    best, to_beat = -1, -np.inf
    for column in range(len(candidates)):
        if candidates[column].valid and candidates[column].score > to_beat:
            best, to_beat = column, candidates[column].score + WEIGHT_TIE
    if best >= 0:
        candidates[best].valid = False
    return best
