"""Growing one boosted tree, a level at a time, with each thread on its own shard of rows."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from dtexp.errors import DtexpError
from dtexp.grow.search.workspace import WEIGHT_TIE
from dtexp.grow.training import Training
from dtexp.jit import Array, kernel
from dtexp.learners.boosting import histograms
from dtexp.learners.boosting.binning import GAP_BIN, N_BINS, Binning
from dtexp.learners.boosting.histograms import LOW_HALF, NODE, PRESENT, Shard, Shards
from dtexp.learners.boosting.level_search import LevelSearch, split_level
from dtexp.learners.boosting.recipe import Recipe
from dtexp.parallel import Team
from dtexp.tree import Schema, Tree
from dtexp.tree.monotone import clip_monotone
from dtexp.tree.splits import SPLIT, SUBSET, THRESHOLD, Pools

MOST_HISTOGRAM_BYTES = 4 << 30


class Units(NamedTuple):
    """The fields of a LevelSearch that change with each tree's packing."""

    l2: float
    unit_curvature: float
    most_curvature: float
    noise: float


class TreeBuilder:
    """Holds the binned rows and every buffer, which all rounds share."""

    def __init__(
        self,
        binning: Binning,
        training: Training,
        parts: list[Array],
        recipe: Recipe,
        team: Team,
    ) -> None:
        values, n_rows, longest = training.values, sum(map(len, parts)), max(map(len, parts))
        cases = sum(training.weights[part].sum() for part in parts) * recipe.subsample
        self.binning, self.team, self.least_cases = binning, team, recipe.min_samples_leaf
        self.n_rows = n_rows
        self.expect(cases)
        self.max_depth = recipe.max_depth or n_rows
        self.is_guarded, self.directions = training.is_guarded, training.directions
        most_leaves = int(
            min(2 ** min(self.max_depth, 40), n_rows, 2 * n_rows / self.least_rows + 2)
        )
        self.widest = min(2 ** min(max(self.max_depth - 1, 1), 40), most_leaves)
        n_cells = values.shape[1] * N_BINS
        if self.widest * n_cells * 8 * (2 + len(parts) / 2) > MOST_HISTOGRAM_BYTES:
            raise DtexpError(
                f"algo.max_depth={recipe.max_depth or 'null'} on {values.shape[1]:,} columns "
                f"needs more than {MOST_HISTOGRAM_BYTES >> 30} GB of histograms. Lower it, or "
                "raise algo.min_samples_leaf."
            )
        self.most_nodes = 2 * most_leaves
        self.sides = np.empty((self.most_nodes, N_BINS), np.uint8)
        self.counted = np.zeros((len(parts), self.widest // 2 + 1, n_cells), np.int64)
        self.levels = np.zeros((2, self.widest + 1, n_cells), np.int64)
        self.scratch = [np.empty(N_BINS, kind) for kind in (float, np.int64, np.int64, float)]
        self.all = Shards(
            np.empty((len(parts), values.shape[1], longest), np.uint8),
            np.empty((len(parts), 2, longest), np.uint32),
            np.zeros((len(parts), self.most_nodes, 2), np.int64),
            np.empty((len(parts), longest)),
        )

        def shard(at: int) -> Shard:
            by_column, *others = (each[at] for each in self.all)
            by_row = binning.apply(values, parts[at], by_column)
            return Shard(by_column, by_row, np.empty(len(by_row), np.int64), *others)

        self.shards = team.each(shard)

    def expect(self, cases: float) -> None:
        """So many cases will grow each tree."""
        self.least_rows = self.least_cases * self.n_rows / cases

    def grow(
        self, columns: Array, draws: Array, units: Units, pack: Callable[[int], None]
    ) -> tuple[Array, Array]:
        """The nodes, breadth first, and their depths. `pack` fills a shard's packed slopes."""
        nodes, depths = np.zeros(self.most_nodes, NODE), np.zeros(self.most_nodes, np.int64)
        drawn = histograms.Drawn(columns, self.binning.n_bins)
        sizes = self.least_rows, self.least_cases - WEIGHT_TIE
        search = LevelSearch(
            self.binning,
            self.all,
            columns,
            self.is_guarded,
            self.directions,
            draws,
            *units,
            *sizes,
            *self.scratch,
        )
        first_parent, first, stop, depth = 0, 0, 1, 0

        def count(at: int) -> None:
            if depth == 0:
                pack(at)
            counted = self.counted[at] if depth < self.max_depth else self.counted[at, :0]
            histograms.count_level(
                self.shards[at], drawn, nodes, self.sides, first_parent, first, depth, counted
            )

        while first < stop:
            self.team.each(count)
            depths[first:stop] = depth
            if depth == self.max_depth:
                break
            # A level that is searched in its turn must fit the histograms.
            room = nodes if depth + 1 == self.max_depth else nodes[: stop + self.widest]
            above, level = self.levels[1 - depth % 2], self.levels[depth % 2]
            n_nodes = split_level(
                search,
                room,
                self.sides,
                first_parent,
                first,
                stop,
                depth,
                self.counted,
                above,
                level,
            )
            first_parent, first, stop, depth = first, stop, n_nodes, depth + 1
        ranges = self.all.ranges[:, :stop]
        nodes["n_rows"][:stop] = (ranges[:, :, 1] - ranges[:, :, 0]).sum(axis=0)
        return nodes[:stop], depths[:stop]

    def rows_of(self, node: int, depth: int) -> list[Array]:
        """The node's rows in each shard."""
        return [shard.rows[depth % 2, slice(*shard.ranges[node])] for shard in self.shards]

    def keep_monotone(self, nodes: Array) -> None:
        """Clip the steps, in place. The search only saw to it that each cut goes the right way."""
        splits = np.zeros(len(nodes), SPLIT)
        inner = nodes["first_child"] > 0
        splits["first_child"], splits["feature"] = nodes["first_child"], nodes["feature"]
        splits["kind"], splits["n_children"] = THRESHOLD * inner, 2 * inner
        splits["threshold"] = self.binning.keys[nodes["feature"], nodes["last_left_bin"]]
        nodes["step"] = clip_monotone(splits, self.directions, nodes["step"])

    def as_tree(self, nodes: Array, schema: Schema, gain_scale: float) -> Tree:
        """A node's value is its step, its weight its rows, its impurity the loss saved below.

        A divided row is shared by curvature, which keeps the mean probability, not the mean score.
        """
        splits, saved = np.zeros(len(nodes), SPLIT), np.zeros(len(nodes))
        levels = np.empty(len(nodes) * GAP_BIN // 2 * int(schema.is_category.any()), np.int32)
        n_levels = _write_splits(nodes, self.sides, self.binning, splits, levels, saved)
        pools = Pools(levels[:n_levels].copy(), np.empty(0), np.empty(0, SPLIT))
        weight = nodes["n_rows"].astype(np.float64)
        return Tree(
            schema,
            splits,
            pools,
            weight,
            nodes["step"][:, None].copy(),
            saved * gain_scale / np.maximum(weight, 1),
            spread_by=(nodes["packed"] & LOW_HALF).astype(np.float64),
        )


@kernel
def _write_splits(
    nodes: Array, sides: Array, binning: Binning, splits: Array, levels: Array, saved: Array
) -> int:
    n_levels = 0
    for at in range(len(nodes) - 1, -1, -1):
        node, split = nodes[at], splits[at]
        if node.first_child == 0:
            continue
        saved[at] = node.gain + saved[node.first_child] + saved[node.first_child + 1]
        split.feature, split.first_child, split.n_children = node.feature, node.first_child, 2
        split.gap_branch, keys = sides[at, GAP_BIN], binning.keys[node.feature]
        if not binning.is_category[node.feature]:
            split.kind, split.threshold = THRESHOLD, keys[node.last_left_bin]
            continue
        split.kind, split.start = SUBSET, n_levels
        for position in range(GAP_BIN):
            if sides[at, position] & PRESENT:
                levels[n_levels] = 2 * int(keys[position]) + (sides[at, position] & 1)
                n_levels += 1
        split.stop = n_levels
    return n_levels
