"""The compiled loop that takes pending nodes and splits them."""

from dtexp.grow.columns import Columns
from dtexp.grow.criteria import ERROR, QUADRATIC, Criterion
from dtexp.grow.describing import describe_node
from dtexp.grow.growth import Growth, assign_branches, heaviest_branch, write_primary
from dtexp.grow.partition import Arena, divide, slide_down
from dtexp.grow.search.monotone import direction_of
from dtexp.grow.search.node import search_node
from dtexp.grow.search.workspace import NODE, WEIGHT_TIE, NodeFacts, Rules, Workspace
from dtexp.grow.surrogates import add_surrogates
from dtexp.instructions import prefetch
from dtexp.jit import Array, Record, kernel, uint64
from dtexp.tree.splits import MULTIWAY, SPREAD, THRESHOLD

FINISHED, PAUSED, NEEDS_NODES, NEEDS_ROWS = range(4)  # why grow_nodes returned


@kernel
def grow_nodes(
    all_columns: Columns,
    all_targets: Array,
    criterion: Criterion,
    rules: Rules,
    max_surrogates: int | None,
    work: Workspace,
    arena: Arena,
    growth: Growth,
    budget: int,
) -> int:
    """Split pending nodes until `budget` rows have been searched, or a buffer is too small.

    With `max_surrogates` None, numba leaves the surrogate search out of the compilation.
    """
    used = growth.used[0]
    used.last_searched = -1
    while used.pending:
        if budget <= 0:
            return PAUSED
        if not _has_room(len(arena.shares), len(work.sides), max_surrogates, growth):
            return NEEDS_NODES
        # Invariant: the top node's rows are the arena's last, so all past `stop` is free.
        top = growth.pending[used.pending - 1]
        node, start, stop, depth = top.node, top.start, top.stop, top.depth
        rows, weights = arena.rows[start:stop], arena.weights[start:stop]
        n_copies = _copy_if_sparse(top.n_copies, rows, all_columns.codes, all_targets, work)
        top.n_copies = n_copies
        codes = work.copied_codes if n_copies else all_columns.codes
        targets = work.copied_targets if n_copies else all_targets
        columns = Columns(
            codes,
            all_columns.n_codes,
            all_columns.is_category,
            all_columns.holders,
            all_columns.table,
        )
        low, high = top.low, top.high
        facts = describe_node(top, rows, weights, targets, criterion, rules.tolerance, work, growth)
        column = -1
        if _may_split(depth, rules, facts, work):
            budget, used.last_searched = budget - len(rows), node
            work.path[depth] = node
            column = search_node(columns, rows, depth, rules, facts, work)
        if column >= 0 and criterion.form == ERROR and work.candidates[column].gain <= 0:
            # Gini picks among the tied cuts, since the first would peel off one row a level.
            gini = Criterion(QUADRATIC, False, False, 0, 0.0)
            by_gini = NodeFacts(gini, *facts[1:])
            column = search_node(columns, rows, depth, rules, by_gini, work)
        if column < 0:
            used.pending -= 1
            continue

        split, branches = growth.splits[node], arena.branches[: len(rows)]
        write_primary(split, column, columns, rules, work, growth)
        assign_branches(split, columns, growth.levels, rows, branches, work.ordering.spare)
        if max_surrogates is not None:
            split.gap_branch = heaviest_branch(branches, weights, arena.shares[: split.n_children])
            if split.kind != MULTIWAY and max_surrogates:
                add_surrogates(split, max_surrogates, columns, rows, branches, work, growth)
        last_resort = split.gap_branch
        for at in range(len(branches)):
            branches[at] = last_resort if branches[at] == SPREAD else branches[at]
        if not divide(arena, start, stop, split.n_children, stop):
            return NEEDS_ROWS
        slide_down(arena, split.n_children, start)
        used.pending -= 1
        _push_children(split, depth + 1, n_copies, low, high, arena.bounds, growth)
        if split.kind == THRESHOLD:
            direction = direction_of(work.demands[column], split.start, split.stop)
            if direction:
                _bound_children(direction, targets, arena, growth.pending[used.pending - 2 :])
    return FINISHED


@kernel(inline=True)
def _has_room(n_branches: int, n_levels: int, max_surrogates: int | None, growth: Growth) -> bool:
    """For the largest split that a node could get."""
    used = growth.used[0]
    if max_surrogates is not None and used.surrogates + max_surrogates > len(growth.surrogates):
        return False
    return (
        used.nodes + n_branches <= len(growth.splits)
        and used.pending + n_branches <= len(growth.pending)
        and used.levels + n_levels <= len(growth.levels)
    )


@kernel(inner=True)
def _copy_if_sparse(
    n_copies: int, rows: Array, codes: Array, targets: Array, work: Workspace
) -> int:
    """Gather and renumber a node's scattered rows once they fit a smaller part of the copies.

    Its subtree then reads whole cache lines. Returns the part's number from 1, or 0 for none.
    """
    starts, part = work.copy_starts, n_copies
    while part + 1 < len(starts) and len(rows) <= starts[part + 1] - starts[part]:
        part += 1
    if part == n_copies:
        return part
    if n_copies:
        codes, targets = work.copied_codes, work.copied_targets
    start = starts[part - 1]
    if len(work.codes_by_row) and not n_copies:
        for at in range(len(rows)):
            prefetch(work.codes_by_row, rows[min(at + 8, len(rows) - 1)] * len(codes))
            source, place = work.codes_by_row[rows[at]], uint64(start + at)
            for column in range(len(codes)):
                work.copied_codes[column, place] = source[column]
    else:
        for column in range(len(codes)):
            source, copy = codes[column], work.copied_codes[column, start:]
            for at in range(len(rows)):
                copy[at] = source[rows[at]]
    for at in range(len(rows)):
        work.copied_targets[start + at], rows[at] = targets[rows[at]], start + at
    return part


@kernel(inline=True)
def _push_children(
    split: Record, depth: int, n_copies: int, low: float, high: float, bounds: Array, growth: Growth
) -> None:
    used = growth.used[0]
    split.first_child = used.nodes
    used.nodes += split.n_children
    for branch in range(split.n_children):
        if bounds[branch + 1] > bounds[branch]:
            child = growth.pending[used.pending]
            child.node, child.depth, child.n_copies = split.first_child + branch, depth, n_copies
            child.start, child.stop = bounds[branch], bounds[branch + 1]
            child.low, child.high = low, high
            used.pending += 1


@kernel(inner=True)
def _bound_children(direction: int, targets: Array, arena: Arena, children: Array) -> None:
    """Keep all that lies below the two on either side of the middle of their means."""
    middle = 0.0
    for child in children[:2]:
        weight = target_sum = 0.0
        for at in range(child.start, child.stop):
            weight += arena.weights[at]
            target_sum += arena.weights[at] * targets[arena.rows[at]]
        middle += target_sum / weight / 2
    children[int(direction < 0)].high = children[int(direction > 0)].low = middle


@kernel(inline=True)
def _may_split(depth: int, rules: Rules, node: NodeFacts, work: Workspace) -> bool:
    total = work.tallies[NODE, 0]
    least = max(rules.min_samples_split, 2 * rules.min_samples_leaf)
    if depth >= rules.max_depth or total < least - WEIGHT_TIE:
        return False
    if node.criterion.regression:
        return node.variance > 0
    majority = 0.0
    for slot in range(1, node.width):
        majority = max(majority, work.tallies[NODE, slot])
    return majority < rules.max_purity * total - WEIGHT_TIE
