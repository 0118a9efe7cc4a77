"""Exact Shapley values of a sum of products, for a block of rows at a time.

Let each column be known with chance t. Along a path, its factors then come to the blend
(1 − t) × share + t × part, where `share` is of the training cases and `part` of the row. Its
Shapley value is the integral over t of what knowing it adds (Owen 1972). That is a polynomial, so
Gauss–Legendre quadrature is exact with half as many points as a path has columns.

A factor's `excess` is by how much the row takes its branch more than the cases do, times the row's
part in the column's earlier factors. With the blend and the share of those earlier factors,

    it multiplies a product by      its own share + excess × t / blend
    it credits its column with      excess × share / blend² × the product above × the sum below
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from dtexp.instructions import either
from dtexp.jit import Array, Record, kernel, record
from dtexp.tree.splits import SPREAD, THRESHOLD, Matrix, Pools, branch_of
from dtexp.tree.terms import Terms

LANES = 128  # rows that go through the factors together

LEVEL = record(
    factor=np.int32,
    earlier=np.int32,  # the depth of the column's last factor above, or 0
    asked=np.int32,  # the node whose branches are held for this depth
    share=np.float64,  # over all of the column's factors so far
)


class Path(NamedTuple):
    """The factors that are open, by depth. Depth 0 is the empty product."""

    levels: Array
    latest: Array  # by column, the depth of its last factor, or 0
    branches: Array  # [depth, lane]
    parts: Array  # [depth, lane]: the row's part, over all of the column's factors so far
    excesses: Array  # [depth, lane]
    products: Array  # [depth, point, lane]
    sums: (
        Array  # [depth, point, lane]: of the terms from here down, without the factors down to here
    )


class Integral(NamedTuple):
    terms: Terms
    points: Array
    weights: Array
    depth: int

    @classmethod
    def of(cls, terms: Terms, n_columns: int) -> "Integral":
        depth = int(terms.factors["depth"].max(initial=0))
        scratch = np.zeros(depth + 1, np.int64), np.zeros(n_columns, np.int64)
        return cls(terms, *_quadrature(_most_columns(terms.factors, *scratch)), depth)

    @property
    def work(self) -> int:
        """For one row, in steps of about a nanosecond."""
        return len(self.terms.factors) * len(self.points)

    def add_to(self, values: Array, contributions: Array) -> None:
        """Add to contributions[column, row]. `values` is in column order."""
        n_levels, n_points = self.depth + 1, len(self.points)
        path = Path(
            np.zeros(n_levels, LEVEL),
            np.zeros(len(contributions), np.int32),
            _lanes(0, n_levels),
            _lanes(1, n_levels),
            _lanes(0, n_levels),
            _lanes(1, n_levels, n_points),
            _lanes(0, n_levels, n_points),
        )
        matrix = Matrix.of(values)._replace(row_step=1, column_step=len(values))
        _add_contributions(self.terms, self.points, self.weights, matrix, path, contributions)


def _lanes(value: float, *shape: int) -> Array:
    """They start on a cache line, since vectors that straddle two take twice as long."""
    room = np.full(math.prod(shape) * LANES + 8, value, np.float64)
    return room[-room.ctypes.data % 64 // 8 :][: len(room) - 8].reshape(*shape, LANES)


@cache
def _quadrature(n_columns: int) -> tuple[Array, Array]:
    points, weights = np.polynomial.legendre.leggauss((max(n_columns, 1) + 1) // 2)
    return (points + 1) / 2, weights / 2


@kernel
def _most_columns(factors: Array, columns: Array, counts: Array) -> int:
    """On any one path. Both buffers start at zero."""
    depth = n_columns = most = 0
    for factor in factors:
        while depth >= factor.depth:
            counts[columns[depth]] -= 1
            n_columns -= counts[columns[depth]] == 0
            depth -= 1
        depth += 1
        columns[depth] = factor.column
        n_columns += counts[factor.column] == 0
        counts[factor.column] += 1
        most = max(most, n_columns)
    return most


@kernel
def _add_contributions(
    terms: Terms, points: Array, weights: Array, matrix: Matrix, path: Path, contributions: Array
) -> None:
    factors, levels, n_rows = terms.factors, path.levels, contributions.shape[1]
    levels[0].share = 1.0
    for first in range(0, n_rows, LANES):
        n_lanes, are_whole = min(LANES, n_rows - first), True
        for level in levels:
            level.asked = -1
        for at in range(len(factors)):
            factor = factors[at]
            depth, level = factor.depth, levels[factor.depth]
            if level.asked != factor.node:
                branches = path.branches[depth, :n_lanes]
                are_whole &= _ask(terms.splits[factor.node], terms.pools, matrix, first, branches)
            level.factor, level.asked, level.earlier = at, factor.node, path.latest[factor.column]
            level.share = levels[level.earlier].share * factor.share
            path.latest[factor.column] = depth
            _pass(factor, path, n_lanes)
            next_depth = factors[at + 1].depth if at + 1 < len(factors) else 1
            if next_depth > depth:
                _open(factor, points, path, n_lanes, are_whole)
            for closing in range(depth, next_depth - 1, -1):
                factor = factors[levels[closing].factor]
                own = contributions[factor.column, first : first + n_lanes]
                _close(factor, closing == depth, points, weights, path, own, are_whole)
                path.latest[factor.column] = levels[closing].earlier


@kernel(inline=True)
def _ask(split: Record, pools: Pools, matrix: Matrix, first: int, branches: Array) -> bool:
    """Fill in the branches of the rows from `first` on. Return whether none is divided."""
    if split.kind == THRESHOLD and split.n_surrogates == 0:  # spelt out, so that it is vectorised
        cells = matrix.cells[split.feature * matrix.column_step + first :]
        threshold, gap_branch = split.threshold, 1.0 * split.gap_branch
        for lane in range(len(branches)):
            side = either(cells[lane] > threshold, 1.0, 0.0)
            branches[lane] = either(np.isnan(cells[lane]), gap_branch, side)
    else:
        for lane in range(len(branches)):
            branches[lane] = branch_of(split, pools, matrix, first + lane)
    n_divided = 0
    for lane in range(len(branches) if split.gap_branch == SPREAD else 0):
        n_divided += branches[lane] == SPREAD
    return n_divided == 0


@kernel(inline=True)
def _pass(factor: Record, path: Path, n_lanes: int) -> None:
    depth, branch, share = factor.depth, 1.0 * factor.branch, factor.share
    parts, excesses, branches = path.parts[depth], path.excesses[depth], path.branches[depth]
    old_parts = path.parts[path.levels[depth].earlier]
    for lane in range(n_lanes):
        passed = either(branches[lane] == SPREAD, share, either(branches[lane] == branch, 1.0, 0.0))
        old_part = old_parts[lane]
        parts[lane], excesses[lane] = old_part * passed, old_part * (passed - share)


@kernel(inline=True)
def _inverse(share: float, part: float, t: float) -> float:
    """Of a blend. A whole row's part is 1 wherever it has an excess, so one serves all such."""
    return 1 / ((1 - t) * share + t * either(part > 0, part, 1.0))


@kernel(inline=True)
def _open(factor: Record, points: Array, path: Path, n_lanes: int, are_whole: bool) -> None:
    """Multiply a factor in, for those below it."""
    depth, share, earlier = factor.depth, factor.share, path.levels[factor.depth].earlier
    old_share, old_parts, excesses = (
        path.levels[earlier].share,
        path.parts[earlier],
        path.excesses[depth],
    )
    for point, t in enumerate(points):
        above, products = path.products[depth - 1, point], path.products[depth, point]
        sums, value, usual = path.sums[depth, point], factor.value, t * _inverse(old_share, 1.0, t)
        for lane in range(n_lanes):
            slope = usual if are_whole else t * _inverse(old_share, old_parts[lane], t)
            products[lane], sums[lane] = above[lane] * (share + excesses[lane] * slope), value


@kernel(inline=True)
def _close(
    factor: Record,
    is_last: bool,
    points: Array,
    weights: Array,
    path: Path,
    own: Array,
    are_whole: bool,
) -> None:
    """Credit a factor's column, now that the terms below are summed, and pass the sum up."""
    depth, share, earlier = factor.depth, factor.share, path.levels[factor.depth].earlier
    old_share, old_parts, excesses = (
        path.levels[earlier].share,
        path.parts[earlier],
        path.excesses[depth],
    )
    for point, t in enumerate(points):
        above, sums, upper = (
            path.products[depth - 1, point],
            path.sums[depth, point],
            path.sums[depth - 1, point],
        )
        usual, value, weight = _inverse(old_share, 1.0, t), factor.value, weights[point] * old_share
        if are_whole and is_last:  # the commonest case, with its constants gathered
            start, slope, credit = value * share, value * t * usual, value * weight * usual**2
            for lane in range(len(own)):
                excess = excesses[lane]
                own[lane] += above[lane] * excess * credit
                upper[lane] += start + excess * slope
            continue
        for lane in range(len(own)):
            inverse = usual if are_whole else _inverse(old_share, old_parts[lane], t)
            below, excess = value if is_last else sums[lane], excesses[lane]
            own[lane] += above[lane] * below * excess * (weight * inverse**2)
            upper[lane] += below * (share + excess * (t * inverse))
