"""Growing one boosted tree, a level at a time, with each thread on its own shard of rows."""

from collections.abc import Callable

import numpy as np

from dtexp.ensemble import histograms
from dtexp.ensemble.binning import GAP_BIN, N_BINS, Binning
from dtexp.ensemble.histograms import NODE, PRESENT, Shard
from dtexp.ensemble.level_search import Search, split_level
from dtexp.errors import DtexpError
from dtexp.jit import Array, kernel
from dtexp.parallel import Team
from dtexp.tree import Schema, Tree
from dtexp.tree.splits import SPLIT, SUBSET, THRESHOLD, Pools

MOST_HISTOGRAM_BYTES = 4 << 30


class TreeBuilder:
    """Holds the binned rows and every buffer, which all rounds share."""

    def __init__(
        self,
        binning: Binning,
        values: Array,
        parts: list[Array],
        max_depth: int,
        least_rows: float,
        team: Team,
    ) -> None:
        n_rows, n_cells = sum(map(len, parts)), values.shape[1] * N_BINS
        widest = int(min(2 ** max(max_depth - 1, 1), n_rows, 2 * n_rows / max(least_rows, 1) + 2))
        if widest * n_cells * 8 * (2 + len(parts) / 2) > MOST_HISTOGRAM_BYTES:
            raise DtexpError(
                f"algo.max_depth={max_depth} on {values.shape[1]:,} columns needs more than "
                f"{MOST_HISTOGRAM_BYTES >> 30} GB of histograms. Lower it, or raise "
                "algo.min_samples_leaf."
            )
        self.binning = binning
        self.max_depth = max_depth
        self.least_rows = least_rows
        self.team = team
        self.widest = widest
        self.most_nodes = min(2 ** (max_depth + 1), 2 * n_rows)
        self.ranges = np.zeros((len(parts), self.most_nodes, 2), np.int64)
        self.sides = np.empty((self.most_nodes, N_BINS), np.uint8)
        self.counted = np.empty((len(parts), widest // 2 + 1, n_cells), np.int64)
        self.levels = np.empty((2, widest + 1, n_cells), np.int64)

        def shard(at: int) -> Shard:
            size = len(parts[at])
            return Shard(
                *binning.apply(values, parts[at]),
                np.empty(size, np.int64),
                np.empty((2, size), np.uint32),
                self.ranges[at],
            )

        self.shards = team.each(shard)

    def grow(
        self, columns: Array, l2: float, unit_curvature: float, pack: Callable[[int], None]
    ) -> tuple[Array, Array]:
        """The nodes, breadth first, and their depths. `pack` fills a shard's packed slopes."""
        nodes, depths = np.zeros(self.most_nodes, NODE), np.zeros(self.most_nodes, np.int64)
        scratch = np.empty(N_BINS), np.empty(N_BINS, np.int64), np.empty(N_BINS, np.int64)
        search = Search(
            self.binning,
            columns,
            l2 * unit_curvature,
            unit_curvature,
            1e-3 * unit_curvature,
            self.least_rows,
            *scratch,
        )
        first_parent, first, stop, depth = 0, 0, 1, 0

        def count(at: int) -> None:
            if depth == 0:
                pack(at)
            counted = self.counted[at] if depth < self.max_depth else self.counted[at, :0]
            histograms.count_level(
                self.shards[at], nodes, self.sides, first_parent, first, depth, counted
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
                self.ranges,
                self.counted,
                above,
                level,
            )
            first_parent, first, stop, depth = first, stop, n_nodes, depth + 1
        nodes["n_rows"][:stop] = (self.ranges[:, :stop, 1] - self.ranges[:, :stop, 0]).sum(axis=0)
        return nodes[:stop], depths[:stop]

    def rows_of(self, node: int, depth: int) -> list[Array]:
        """The node's rows in each shard."""
        return [shard.rows[depth % 2, slice(*shard.ranges[node])] for shard in self.shards]

    def as_tree(self, nodes: Array, schema: Schema, gain_scale: float) -> Tree:
        """A node's value is its step, its weight its rows, its impurity the loss saved below."""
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
