"""The best split of each node of one level of a boosted tree, from its histogram."""

from typing import NamedTuple

from dtexp.grow.search.chance import credit
from dtexp.grow.search.levels import sort_by_rank
from dtexp.jit import Array, Record, kernel, uint64
from dtexp.learners.boosting.binning import GAP_BIN, N_BINS, Binning
from dtexp.learners.boosting.histograms import (
    LOW_HALF,
    PRESENT,
    Shards,
    count_cases,
    has_cases_on_both_sides,
    lighter_branch,
)
from dtexp.tree.splits import CODE_EDGE

CATEGORY_SMOOTHING = 10.0  # curvature added when levels are ranked, so rare ones rank mid-way
FEW_ROWS = 256  # counting so few costs less than a second search


class LevelSearch(NamedTuple):
    """Slopes and curvatures are in packed units."""

    binning: Binning
    shards: Shards
    columns: Array  # those drawn for this tree
    is_guarded: Array  # whether a column's subsets must beat chance
    directions: Array  # of monotone columns
    draws: Array  # numbers in [0, 1) that pick each cut; none if the best cut is wanted
    l2: float
    unit_curvature: float
    most_curvature: float  # of one case
    noise: float  # the variance of a sum of slopes, for each unit of its curvature
    least_rows: float  # that so many cases take, on average
    least_cases: float
    ranks: Array
    order: Array
    ordered: Array
    cases: Array  # by bin


class BinCut(NamedTuple):
    score: float
    column: int  # -1 if there is none
    n_left: int  # bins, in the order of the scan
    gaps_left: int
    packed_left: int


@kernel
def split_level(
    search: LevelSearch,
    nodes: Array,
    sides: Array,
    first_parent: int,
    first: int,
    stop: int,
    depth: int,
    counted: Array,
    above: Array,
    level: Array,
) -> int:
    """Split what nodes of first:stop gain by it; return the new number of nodes.

    `counted` is each shard's. `above` has the histograms of the parents' level, and `level`
    receives this one's.
    """
    n_nodes = stop
    if first == 0:
        _add_shards(search, counted, 0, level[0])
        nodes[0].packed = 0
        for cell in level[0, search.columns[0] * N_BINS :][:N_BINS]:
            nodes[0].packed += cell
    for parent in range(first_parent, first):
        child = nodes[parent].first_child
        if child:
            branch = lighter_branch(nodes, child)
            lighter, heavier = level[child - first + branch], level[child - first + 1 - branch]
            _add_shards(search, counted, (child - first) // 2, lighter)
            _combine(search, heavier, above[parent - first_parent], -1, lighter)
    for at in range(first, stop):
        n_nodes = _split(search, nodes, sides[at], at, depth, level[at - first], n_nodes)
    return n_nodes


@kernel(inline=True)
def _add_shards(search: LevelSearch, counted: Array, pair: int, histogram: Array) -> None:
    for shard in range(len(counted)):
        _combine(search, histogram, counted[shard, pair], int(shard > 0), histogram)


@kernel(inner=True)
def _combine(search: LevelSearch, histogram: Array, first: Array, sign: int, second: Array) -> None:
    """histogram = first + sign * second, in the drawn columns."""
    for column in search.columns:
        start, gaps = uint64(column * N_BINS), uint64(column * N_BINS + GAP_BIN)
        for cell in range(start, start + uint64(search.binning.n_bins[column])):
            histogram[cell] = first[cell] + sign * second[cell]
        histogram[gaps] = first[gaps] + sign * second[gaps]


@kernel(inner=True)
def _split(
    search: LevelSearch,
    nodes: Array,
    sides: Array,
    at: int,
    depth: int,
    histogram: Array,
    n_nodes: int,
) -> int:
    """Histograms hold no cases, so a large node's are counted only if its cut is too small."""
    node, n_rows, ranges = nodes[at], 0, search.shards.ranges
    for shard in range(len(ranges)):
        n_rows += ranges[shard, at, 1] - ranges[shard, at, 0]
    if n_rows < max(2 * search.least_rows - 1e-6, 2) or n_nodes + 2 > len(nodes):
        return n_nodes
    for counts_cases in range(int(n_rows <= FEW_ROWS), 2):
        cut = _best_cut(search, node.packed, n_rows, at, depth, histogram, counts_cases)
        if cut.column < 0:
            return n_nodes
        node.feature, node.last_left_bin, node.gain = cut.column, cut.n_left - 1, cut.score
        nodes[n_nodes].packed = cut.packed_left
        nodes[n_nodes + 1].packed = node.packed - cut.packed_left
        lighter = lighter_branch(nodes, n_nodes)
        cells = histogram[cut.column * N_BINS : (cut.column + 1) * N_BINS]
        _write_sides(search, node, cells, 1 - (cut.gaps_left if cells[GAP_BIN] else lighter), sides)
        least_curvature = (nodes[n_nodes + lighter].packed & LOW_HALF) - n_rows  # rows round up
        if least_curvature >= search.least_cases * search.most_curvature or has_cases_on_both_sides(
            search.shards, at, depth, cut.column, sides, search.least_cases
        ):
            break
    node.first_child = n_nodes
    return n_nodes + 2


@kernel(inline=True)
def _best_cut(
    search: LevelSearch,
    packed: int,
    n_rows: int,
    at: int,
    depth: int,
    histogram: Array,
    counts_cases: int,
) -> BinCut:
    """Its score is the gain over not splitting."""
    slope, curvature = float(packed >> 32), float(packed & LOW_HALF)
    # A side's rows are first reckoned from its share of the curvature, as in LightGBM.
    least = max(1e-3 * search.unit_curvature, (search.least_rows - 0.5) * curvature / n_rows, 1.0)
    unsplit = slope * slope / (curvature + search.l2)
    # Rounding each slope to a whole number could by itself gain about this much.
    best = BinCut(n_rows / curvature, -1, 0, 0, 0)
    for column in search.columns:
        cells = histogram[column * N_BINS : (column + 1) * N_BINS]
        share = (
            _credit(cells, slope / curvature, search.noise) if search.is_guarded[column] else 1.0
        )
        if share <= 0:
            continue
        ordered = cells[: search.binning.n_bins[column]]
        if search.binning.is_category[column]:
            ordered = search.ordered[: _order_levels(search, column, cells)]
        only_cut = -1
        if len(search.draws):
            draw = search.draws[(at * len(search.directions) + column) % len(search.draws)]
            only_cut = _drawn_cut(ordered, draw)
        for gaps_left in range(2 if cells[GAP_BIN] else 1):
            gaps, to_beat = cells[GAP_BIN] * gaps_left, unsplit + best.score / share
            first, stop, score, n_left, left = 0, len(ordered), 0.0, 0, 0
            for is_counted in range(1 + counts_cases):
                if is_counted:
                    first, stop = _large_enough(search, at, depth, column, len(ordered), gaps_left)
                    if first < n_left <= stop:
                        break
                score, n_left, left = _scan(
                    ordered[:stop], first, gaps, packed, least, to_beat, search, column, only_cut
                )
                if not n_left:
                    break
            if n_left:
                best = BinCut((score - unsplit) * share, column, n_left, gaps_left, left)
    return best


@kernel(inline=True)
def _drawn_cut(cells: Array, draw: float) -> int:
    """One of those between the node's lowest and highest bin."""
    low, high = 0, len(cells) - 1
    while low < high and not cells[low]:
        low += 1
    while high > low and not cells[high]:
        high -= 1
    return low + int(draw * (high - low))


@kernel(inner=True)
def _credit(cells: Array, mean_step: float, noise: float) -> float:
    chi_square, n_levels = 0.0, 0
    for cell in cells:
        if cell & LOW_HALF:
            chi_square += ((cell >> 32) - mean_step * (cell & LOW_HALF)) ** 2 / (cell & LOW_HALF)
            n_levels += 1
    return credit(chi_square / noise, n_levels - 1)


@kernel(inner=True)
def _large_enough(
    search: LevelSearch, at: int, depth: int, column: int, n_scanned: int, gaps_left: int
) -> tuple[int, int]:
    """The range of positions in the scan after which a cut leaves enough cases on both sides."""
    count_cases(search.shards, at, depth, column, search.cases)
    left, right = search.cases[GAP_BIN] * gaps_left, search.cases[GAP_BIN] * (1 - gaps_left)
    is_category = search.binning.is_category[column]
    first, stop = 0, n_scanned
    while first < n_scanned:
        left += search.cases[search.order[first] if is_category else first]
        if left >= search.least_cases:
            break
        first += 1
    while stop > first and right < search.least_cases:
        stop -= 1
        right += search.cases[search.order[stop] if is_category else stop]
    return first, stop


@kernel(inner=True)
def _order_levels(search: LevelSearch, column: int, cells: Array) -> int:
    """List the levels that occur, by the step that each would take; return their number."""
    n_bins = search.binning.n_bins[column]
    count = 0
    for level in range(n_bins):
        if cells[level]:
            smoothed = (cells[level] & LOW_HALF) + CATEGORY_SMOOTHING * search.unit_curvature
            search.order[count], search.ranks[level] = level, (cells[level] >> 32) / smoothed
            count += 1
    sort_by_rank(search.order[:count], search.ranks)
    for position in range(count):
        search.ordered[position] = cells[search.order[position]]
    return count


@kernel(inline=True)
def _scan(
    cells: Array,
    first: int,
    left: int,
    total: int,
    least: float,
    best: float,
    search: LevelSearch,
    column: int,
    only_cut: int,
) -> tuple[float, int, int]:
    """Of the cuts after cells from `first` on: the best score above `best`, the cells on its left
    (0 if none), and their packed sum. Beside `only_cut`, gaps may still be parted from the rest.
    """
    slope, curvature = float(total >> 32), float(total & LOW_HALF)
    best_count, best_left, l2, direction = 0, 0, search.l2, search.directions[column]
    for at in range(len(cells)):
        left += cells[at]
        if only_cut >= 0 and at != only_cut and at != len(cells) - 1:
            continue
        left_slope, left_curvature = float(left >> 32), float(left & LOW_HALF)
        right_slope, right_curvature = slope - left_slope, curvature - left_curvature
        left_divisor, right_divisor = left_curvature + l2, right_curvature + l2
        score = left_slope * left_slope * right_divisor + right_slope * right_slope * left_divisor
        if (
            score > best * (left_divisor * right_divisor)
            and min(left_curvature, right_curvature) >= least
            and at >= first
        ):
            fall = direction * (left_slope * right_divisor - right_slope * left_divisor)
            if fall > 0 and abs(search.binning.keys[column, at]) < CODE_EDGE:
                continue
            best = score / (left_divisor * right_divisor) * (1 + 1e-12)
            best_count = at + 1
            best_left = left
    return best, best_count, best_left


@kernel(inline=True)
def _write_sides(
    search: LevelSearch, node: Record, cells: Array, gap_side: int, sides: Array
) -> None:
    if search.binning.is_category[node.feature]:
        sides[:] = gap_side
        for position in range(_order_levels(search, node.feature, cells)):
            sides[search.order[position]] = PRESENT | (position > node.last_left_bin)
        return
    for position in range(GAP_BIN):
        sides[position] = position > node.last_left_bin
    sides[GAP_BIN] = gap_side
