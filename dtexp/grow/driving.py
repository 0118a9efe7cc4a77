"""Driving the compiled loop: giving it buffers and, for a large tree, threads."""

import sys
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from dtexp.errors import DtexpError
from dtexp.grow.columns import Columns, threads_for
from dtexp.grow.criteria import Criterion
from dtexp.grow.discretise import Bins
from dtexp.grow.growth import Growth
from dtexp.grow.nodes import FINISHED, NEEDS_NODES, NEEDS_ROWS, grow_nodes
from dtexp.grow.partition import Arena
from dtexp.grow.search.workspace import SPARSE, Rules, TreeFacts, Workspace, allocate
from dtexp.grow.training import Training
from dtexp.jit import Array
from dtexp.language import phrase
from dtexp.parallel import stop_if_cancelled, thread_pool
from dtexp.progress import Task, task

CELLS_A_CALL = 20_000_000  # about a tenth of a second, after which Ctrl-C gets its turn
MOST_NODES = 30_000_000
# Past this, nearly all of a tree's branches are empty.
FREE_NODES, NODES_A_ROW = 2_000_000, 8

Watcher = Callable[[int, Workspace], None]
Pause = Callable[[Growth, Arena, Workspace], None]


class Root(NamedTuple):
    """Of a subtree: its depth, and the bounds on the mean targets in it."""

    depth: int = 0
    low: float = -np.inf
    high: float = np.inf


@dataclass(frozen=True)
class Driver:
    """Grows one tree, whose root holds `total_weight` cases."""

    training: Training
    bins: Bins | None
    criterion: Criterion
    rules: Rules
    max_surrogates: int | None
    least_depths: Array  # at which each feature may be split
    total_weight: float
    seed: int
    n_threads: int
    in_leaves: Task | None = None  # counts the cases that have reached one
    _sizes: dict[int, Array] = field(default_factory=dict)  # the `used` of each piece

    @property
    def columns(self) -> Columns:
        return (self.bins or self.training).columns

    def grow(self, rows: Array, weights: Array) -> Growth:
        with task(phrase("Growing"), self.total_weight) as in_leaves:
            driver = replace(self, in_leaves=in_leaves)
            if threads_for(len(rows) * len(self.columns.n_codes), self.n_threads) == 1:
                return driver._grow_subtree(rows, weights, Root(), budget=sys.maxsize)
            return driver._grow_in_pieces(rows, weights)

    def grow_watched(self, rows: Array, weights: Array, watch: Watcher) -> Growth:
        """Call `watch` after each node's search."""

        def report(growth: Growth, _: Arena, work: Workspace) -> None:
            if growth.used[0].last_searched >= 0:
                watch(int(growth.used[0].last_searched), work)

        return self._grow_subtree(rows, weights, Root(), 1, report)

    def _grow_in_pieces(self, rows: Array, weights: Array) -> Growth:
        """Large pending nodes go to other threads. Their size decides which, so timing cannot."""
        least_rows = max(len(rows) // (SPARSE * self.n_threads), 100)

        def grow_piece(rows: Array, weights: Array, root: Root) -> tuple[Growth, list[Any]]:
            handed_over: list[tuple[int, Future[Any]]] = []

            def hand_over(growth: Growth, arena: Arena, _: Workspace) -> None:
                for node in growth.take_pending(least_rows):
                    part = slice(node.start, node.stop)
                    cases = arena.rows[part].copy(), arena.weights[part].copy()
                    below = Root(root.depth + int(node.depth), node.low, node.high)
                    future = pool.submit(grow_piece, *cases, below)
                    handed_over.append((int(node.node), future))

            return self._grow_subtree(rows, weights, root, 2 * least_rows, hand_over), handed_over

        with thread_pool(self.n_threads) as pool:
            waiting, pieces, n_nodes = [(0, pool.submit(grow_piece, rows, weights, Root()))], [], 1
            for root, future in waiting:
                growth, handed_over = future.result()
                pieces.append((root, growth))
                waiting += [(n_nodes - 1 + node, later) for node, later in handed_over]
                n_nodes += int(growth.used[0].nodes) - 1
        return Growth.grafted(pieces)

    def _grow_subtree(
        self, rows: Array, weights: Array, root: Root, budget: int, pause: Pause | None = None
    ) -> Growth:
        """Call `pause` each time that `budget` rows have been searched, and at the end."""
        rules = self.rules._replace(max_depth=self.rules.max_depth - root.depth)
        work, arena, growth = self._buffers(rows, weights, root.depth)
        growth.pending[0].low, growth.pending[0].high = root.low, root.high
        budget = min(budget, max(CELLS_A_CALL // len(self.columns.n_codes), 1))
        fixed = self.columns, self.training.targets, self.criterion, rules, self.max_surrogates
        while True:
            stop_if_cancelled()
            waiting = growth.pending_weight(arena.weights)
            status = grow_nodes(*fixed, work, arena, growth, budget)
            if self.in_leaves:
                self.in_leaves.advance(waiting - growth.pending_weight(arena.weights))
            self._note_size(growth.used)
            if status == NEEDS_ROWS:
                arena = arena.doubled()
                continue
            if pause:
                pause(growth, arena, work)
            if status == FINISHED:
                return growth
            if status == NEEDS_NODES:
                growth = growth.enlarged(len(arena.shares))

    @cached_property
    def _facts(self) -> TreeFacts:
        return TreeFacts.of(
            self.training, self.columns, self.criterion, self.total_weight, self.least_depths
        )

    def _buffers(self, rows: Array, weights: Array, depth: int) -> tuple[Workspace, Arena, Growth]:
        columns, width, n_drawn = self.columns, self.training.width, self.rules.max_features
        # What has been copied stays with its thread.
        largest_copy = columns.codes.shape[1] // (SPARSE * max(self.n_threads // 2, 1))
        facts = self._facts.from_depth(depth) if depth else self._facts
        work = allocate(columns, facts, len(rows), width, n_drawn, largest_copy, self.seed)
        if len(work.copied_targets) and n_drawn < len(columns.n_codes):
            work = work._replace(codes_by_row=(self.bins or self.training).codes_by_row)
        most_branches = 2
        if self.rules.multiway:
            most_branches = int(np.max(columns.n_codes, initial=2, where=columns.is_category))
        n_nodes = min(2 * len(rows), 1 << 15) + 2 * most_branches
        n_levels = n_nodes * bool(len(work.sides)) + 2 * len(work.sides)
        n_surrogates = n_nodes * (self.max_surrogates or 0)
        growth = Growth.of_root(len(rows), width, n_nodes, n_levels, n_surrogates)
        return work, Arena.holding(rows, weights, most_branches, 3 * len(rows)), growth

    def _note_size(self, used: Array) -> None:
        self._sizes[id(used)] = used
        most = min(FREE_NODES + NODES_A_ROW * len(self.training.targets), MOST_NODES)
        if sum(each[0].nodes for each in list(self._sizes.values())) > most:
            widest = self.training.schema.names[
                np.argmax(self.columns.n_codes * self.columns.is_category)
            ]
            hint = (
                f"Leave out '{widest}', which has the most levels, or set algo.categorical=subset,"
                if self.rules.multiway and self.columns.is_category.any()
                else "Set"
            )
            raise DtexpError(
                f"The tree has passed the limit of {most:,} nodes for so many rows. "
                f"{hint} algo.max_depth or algo.min_samples_leaf."
            )
