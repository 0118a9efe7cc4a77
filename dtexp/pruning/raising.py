"""The compiled loop of error-based pruning.

No node is changed in place: a raised subtree is a copy with new counts that stands in for the
old one, so every step of the sequence can still be read off afterwards.
"""

from typing import NamedTuple

import numpy as np

from dtexp.grow.partition import Arena, divide, slide_down
from dtexp.grow.search.workspace import WEIGHT_TIE
from dtexp.instructions import prefetch
from dtexp.jit import Array, Record, kernel, record
from dtexp.tree import Tree
from dtexp.tree.pruned import NEVER
from dtexp.tree.splits import LEAF, SPLIT, SPREAD, Matrix, Pools, branch_of

SLACK = 0.1 + WEIGHT_TIE  # estimated errors by which C4.5 favours the smaller tree
AHEAD = 24  # rows whose cells are fetched early, as a node's are scattered
KEEP, PRUNE, RAISE = range(3)
FINISHED, PAUSED, NEEDS_NODES, NEEDS_ROWS = range(4)

NODE = record(
    weight=np.float64,
    errors=np.float64,
    as_leaf=np.float64,  # estimated errors, like the next three
    as_subtree=np.float64,
    raised=np.float64,
    best=np.float64,  # once pruned
    start=np.int64,  # its rows in the arena
    stop=np.int64,
    free=np.int64,  # the arena is unused from here on while this node is being pruned
    cut_at=np.int64,
    stand_in=np.int64,
    origin=np.int64,  # the node of the grown tree whose test it has
    source=np.int64,  # the node it is a copy of
    verdict=np.int64,
    opened=np.bool_,
)
USED = record(nodes=np.int64, stack=np.int64, steps=np.int64, decided=np.int64)


class Raising(NamedTuple):
    matrix: Matrix
    targets: Array
    pools: Pools
    confidence: float
    z: float
    raising: bool
    recounts: bool  # whether a raised branch's own rows must be counted again


class State(NamedTuple):
    splits: Array
    counts: Array  # for a tree that is not dense, one row that all nodes use in turn
    nodes: Array
    stack: Array
    decided: Array
    used: Array

    @classmethod
    def starting(cls, tree: Tree, n_rows: int, room: int) -> "State":
        state = cls(
            np.zeros(room, SPLIT),
            np.zeros((room if tree.is_dense else 1, tree.width)),
            np.zeros(room, NODE),
            np.zeros(room, np.int64),
            np.zeros(room, np.int64),
            np.zeros(1, USED),
        )
        grown, nodes = slice(tree.n_nodes), state.nodes
        state.splits[grown] = tree.splits
        if tree.is_dense:
            state.counts[grown] = tree.value
        nodes["weight"][grown], nodes["errors"][grown] = tree.weight, tree.errors
        nodes["stand_in"][grown] = nodes["origin"][grown] = np.arange(tree.n_nodes)
        nodes["cut_at"][grown] = NEVER
        nodes[0].stop = nodes[0].free = n_rows
        state.used[0].nodes, state.used[0].stack = tree.n_nodes, 1
        return state


@kernel
def estimated_errors(cases: float, errors: float, confidence: float, z: float) -> float:
    """J48's upper limit on a leaf's errors; z is the normal quantile of 1 - confidence."""
    if cases < WEIGHT_TIE:
        return 0.0
    whole = max(errors, 1.0)
    if whole + 0.5 >= cases:
        extra = max(cases - whole, 0.0)
    else:
        rate, squared = (whole + 0.5) / cases, z * z / cases
        spread = z * np.sqrt(rate * (1 - rate) / cases + squared / (4 * cases))
        extra = cases * (rate + squared / 2 + spread) / (1 + squared) - whole
    if errors < 1:  # between the exact limit for no errors and the limit for one
        exact = cases * (1 - confidence ** (1 / cases))
        extra = exact + errors * (extra - exact)
    return errors + extra


@kernel
def prune_nodes(task: Raising, state: State, arena: Arena, budget: int) -> int:
    """Visit each node twice: to hand its rows down, then, after its children, to decide."""
    used = state.used[0]
    while used.stack:
        if budget <= 0:
            return PAUSED
        at = state.stack[used.stack - 1]
        node, split = state.nodes[at], state.splits[at]
        budget -= node.stop - node.start
        if not node.opened:
            node.opened = True
            _estimate(node, task)
            if split.n_children == 0:
                used.stack -= 1
                continue
            if task.raising and not _hand_down(at, task, state, arena):
                return NEEDS_ROWS
            for branch in range(split.n_children):
                state.stack[used.stack] = split.first_child + split.n_children - 1 - branch
                used.stack += 1
            continue

        largest, most = split.first_child, 0.0
        node.as_subtree, node.raised, first_copy, n_copies = 0.0, np.inf, used.nodes, 0
        for child in range(split.first_child, split.first_child + split.n_children):
            current = state.nodes[_current(child, state)]
            node.as_subtree += current.best
            if current.weight > most - WEIGHT_TIE:  # ties go to the last branch
                largest, most = child, current.weight
        if task.raising:
            n_copies = _try_raising(at, largest, task, state, arena)
            if n_copies < 0:
                return -n_copies
        state.decided[used.decided] = at
        used.decided += 1
        used.stack -= 1
        if node.as_leaf < min(node.as_subtree, node.raised) + SLACK:
            node.verdict = PRUNE
        elif node.raised < node.as_subtree + SLACK:
            node.verdict, node.stand_in = RAISE, first_copy
            used.nodes += n_copies
            copy = state.nodes[first_copy]
            copy.start, copy.stop, copy.free = node.start, node.stop, node.free
            state.stack[used.stack] = first_copy  # to be pruned again
            used.stack += 1
        else:
            node.verdict, node.best = KEEP, node.as_subtree
            continue
        used.steps += 1
        node.cut_at = used.steps
    return FINISHED


@kernel(inline=True)
def _current(at: int, state: State) -> int:
    while state.nodes[at].stand_in != at:
        at = state.nodes[at].stand_in
    return at


@kernel(inner=True)
def _estimate(node: Record, task: Raising) -> None:
    node.best = node.as_leaf = estimated_errors(node.weight, node.errors, task.confidence, task.z)


@kernel(inner=True)
def _hand_down(at: int, task: Raising, state: State, arena: Arena) -> bool:
    """Give each child its rows: within the node's own stretch, unless fractions lengthen it."""
    node, split = state.nodes[at], state.splits[at]
    rows, spreads = arena.rows[node.start : node.stop], False
    matrix = task.matrix
    for position in range(len(rows)):
        soon = rows[min(position + AHEAD, len(rows) - 1)]
        prefetch(matrix.cells, soon * matrix.row_step + split.feature * matrix.column_step)
        arena.branches[position] = branch_of(split, task.pools, matrix, rows[position])
        spreads |= arena.branches[position] == SPREAD
    if not divide(arena, node.start, node.stop, split.n_children, node.free):
        return False
    if not spreads:
        slide_down(arena, split.n_children, node.start)
    for branch in range(split.n_children):
        child = state.nodes[split.first_child + branch]
        child.start, child.stop = arena.bounds[branch], arena.bounds[branch + 1]
        child.free = arena.bounds[split.n_children] if spreads else node.free
    return True


@kernel(inline=True)
def _try_raising(at: int, largest: int, task: Raising, state: State, arena: Arena) -> int:
    """Copy the largest branch past the used nodes, and send all the node's rows down the copy.

    Sets the node's `raised`. Returns the number of nodes copied, or minus a NEEDS_ status.
    Where no row is ever divided, the branch's own rows would land as before, so the copy
    starts with their counts and only the others are sent.
    """
    node, used, branch = state.nodes[at], state.used[0], state.nodes[largest]
    if used.nodes == len(state.nodes):
        return -NEEDS_NODES
    if node.free + node.stop - node.start > len(arena.rows):
        return -NEEDS_ROWS
    stop = node.free
    for position in range(node.start, node.stop):
        if task.recounts or not branch.start <= position < branch.stop:
            arena.rows[stop], arena.weights[stop] = arena.rows[position], arena.weights[position]
            stop += 1
    root = state.nodes[used.nodes]
    root.source, root.start, root.stop, root.free = largest, node.free, stop, stop
    state.stack[used.stack] = used.nodes
    top, n_nodes, node.raised = used.stack + 1, used.nodes + 1, 0.0
    while top > used.stack:
        top -= 1
        copy_at = state.stack[top]
        copy, split = state.nodes[copy_at], state.splits[copy_at]
        _copy(_current(copy.source, state), copy_at, task, state, arena)
        if split.n_children == 0:
            node.raised += copy.as_leaf
            continue
        if n_nodes + split.n_children > len(state.nodes):
            return -NEEDS_NODES
        for offset in range(split.n_children):
            state.nodes[n_nodes + offset].source = split.first_child + offset
            state.stack[top + offset] = n_nodes + offset
        split.first_child = n_nodes
        n_nodes, top = n_nodes + split.n_children, top + split.n_children
        if not _hand_down(copy_at, task, state, arena):
            return -NEEDS_ROWS
    return n_nodes - used.nodes


@kernel(inline=True)
def _copy(source_at: int, at: int, task: Raising, state: State, arena: Arena) -> None:
    """Make node `at` a copy of a pruned node, and count the rows that it has been handed."""
    source, copy = state.nodes[source_at], state.nodes[at]
    counts = state.counts[min(at, len(state.counts) - 1)]
    state.splits[at] = state.splits[source_at]
    if source.cut_at != NEVER:
        state.splits[at].kind, state.splits[at].n_children = LEAF, 0
    copy.origin, copy.stand_in, copy.cut_at, copy.opened = source.origin, at, NEVER, False
    for label in range(len(counts)):
        counts[label] = 0.0 if task.recounts else state.counts[source_at, label]
    for position in range(copy.start, copy.stop):
        counts[int(task.targets[arena.rows[position]])] += arena.weights[position]
    if task.recounts or copy.stop > copy.start:
        total = majority = 0.0
        for weight in counts:
            total, majority = total + weight, max(majority, weight)
        copy.weight, copy.errors = total, total - majority
        _estimate(copy, task)
    else:
        copy.weight, copy.errors, copy.as_leaf = source.weight, source.errors, source.as_leaf
