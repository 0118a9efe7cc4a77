"""The best split of each node of one level of a boosted tree, from its histogram."""

from typing import NamedTuple

from dtexp.ensemble.binning import GAP_BIN, N_BINS, Binning
from dtexp.ensemble.histograms import LOW_HALF, PRESENT, lighter_branch
from dtexp.grow.levels import sort_by_rank
from dtexp.jit import Array, Record, kernel

CATEGORY_SMOOTHING = 10.0  # curvature added when levels are ranked, so rare ones rank mid-way


class Search(NamedTuple):
    """Curvatures are in packed units."""

    binning: Binning
    columns: Array  # those drawn for this tree
    l2: float
    unit_curvature: float
    least_curvature: float
    least_rows: float
    ranks: Array
    order: Array
    ordered: Array


@kernel
def split_level(
    search: Search,
    nodes: Array,
    sides: Array,
    first_parent: int,
    first: int,
    stop: int,
    ranges: Array,
    counted: Array,
    above: Array,
    level: Array,
) -> int:
    """Split what nodes of first:stop gain by it; return the new number of nodes.

    `ranges` and `counted` are each shard's. `above` has the histograms of the parents' level,
    and `level` receives this one's.
    """
    n_nodes = stop
    if first == 0:
        _add_shards(counted, 0, level[0])
        nodes[0].packed = 0
        for cell in level[0, :N_BINS]:
            nodes[0].packed += cell
        n_nodes = _split(search, nodes, sides, 0, ranges, level[0], n_nodes)
    for parent in range(first_parent, first):
        child = nodes[parent].first_child
        if child:
            branch = lighter_branch(nodes, child)
            lighter, heavier = level[child - first + branch], level[child - first + 1 - branch]
            _add_shards(counted, (child - first) // 2, lighter)
            whole = above[parent - first_parent]
            for cell in range(len(lighter)):
                heavier[cell] = whole[cell] - lighter[cell]
            for at in range(child, child + 2):
                n_nodes = _split(search, nodes, sides, at, ranges, level[at - first], n_nodes)
    return n_nodes


@kernel(inline=True)
def _add_shards(counted: Array, pair: int, histogram: Array) -> None:
    histogram[:] = 0
    for shard in range(len(counted)):
        cells = counted[shard, pair]
        for cell in range(len(histogram)):
            histogram[cell] += cells[cell]


@kernel(inner=True)
def _split(
    search: Search,
    nodes: Array,
    sides: Array,
    at: int,
    ranges: Array,
    histogram: Array,
    n_nodes: int,
) -> int:
    node, n_rows = nodes[at], 0
    for shard in range(len(ranges)):
        n_rows += ranges[shard, at, 1] - ranges[shard, at, 0]
    slope, curvature = float(node.packed >> 32), float(node.packed & LOW_HALF)
    if n_rows < max(2 * search.least_rows - 1e-6, 2) or n_nodes + 2 > len(nodes):
        return n_nodes
    # A side's rows are reckoned from its share of the curvature, as in LightGBM.
    least = max(search.least_curvature, (search.least_rows - 0.5) * curvature / n_rows, 1.0)
    unsplit = slope * slope / (curvature + search.l2)
    # Rounding each slope to a whole number could by itself gain about this much.
    best, best_column, best_count, best_gaps, best_left = unsplit + n_rows / curvature, -1, 0, 0, 0
    for column in search.columns:
        cells = histogram[column * N_BINS : (column + 1) * N_BINS]
        ordered = cells[: search.binning.n_bins[column]]
        if search.binning.is_category[column]:
            ordered = search.ordered[: _order_levels(search, column, cells)]
        for gaps_left in range(2 if cells[GAP_BIN] else 1):
            score, count, left = _scan(
                ordered, cells[GAP_BIN] * gaps_left, node.packed, least, search.l2, best
            )
            if count:
                best = score
                best_column = column
                best_count = count
                best_gaps = gaps_left
                best_left = left
    if best_column < 0:
        return n_nodes
    node.feature = best_column
    node.last_left_bin = best_count - 1
    node.first_child = n_nodes
    node.gain = best - unsplit
    nodes[n_nodes].packed, nodes[n_nodes + 1].packed = best_left, node.packed - best_left
    cells = histogram[best_column * N_BINS : (best_column + 1) * N_BINS]
    gap_side = 1 - best_gaps if cells[GAP_BIN] else 1 - lighter_branch(nodes, n_nodes)
    _write_sides(search, node, cells, gap_side, sides[at])
    return n_nodes + 2


@kernel(inner=True)
def _order_levels(search: Search, column: int, cells: Array) -> int:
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
    cells: Array, left: int, total: int, least: float, l2: float, best: float
) -> tuple[float, int, int]:
    """The best score above `best`, the cells on its left (0 if none), and their packed sum."""
    slope, curvature = float(total >> 32), float(total & LOW_HALF)
    best_count, best_left = 0, 0
    for at in range(len(cells)):
        left += cells[at]
        left_slope, left_curvature = float(left >> 32), float(left & LOW_HALF)
        right_slope, right_curvature = slope - left_slope, curvature - left_curvature
        left_divisor, right_divisor = left_curvature + l2, right_curvature + l2
        score = left_slope * left_slope * right_divisor + right_slope * right_slope * left_divisor
        if (
            score > best * (left_divisor * right_divisor)
            and min(left_curvature, right_curvature) >= least
        ):
            best = score / (left_divisor * right_divisor) * (1 + 1e-12)
            best_count = at + 1
            best_left = left
    return best, best_count, best_left


@kernel(inline=True)
def _write_sides(search: Search, node: Record, cells: Array, gap_side: int, sides: Array) -> None:
    if search.binning.is_category[node.feature]:
        sides[:] = gap_side
        for position in range(_order_levels(search, node.feature, cells)):
            sides[search.order[position]] = PRESENT | (position > node.last_left_bin)
        return
    for position in range(GAP_BIN):
        sides[position] = position > node.last_left_bin
    sides[GAP_BIN] = gap_side
