"""Single passes over a tree's nodes. Parents precede children, so no pass recurses."""

from dtexp.jit import Array, kernel


@kernel
def trace_parents(splits: Array, parent: Array, depth: Array) -> None:
    """Fill in each node's parent and depth; the root's are left as they are."""
    for node in range(len(splits)):
        split = splits[node]
        for child in range(split.first_child, split.first_child + split.n_children):
            parent[child] = node
            depth[child] = depth[node] + 1


@kernel
def add_upward(parent: Array, amounts: Array) -> None:
    """Add to each node the amounts of all its descendants."""
    for node in range(len(parent) - 1, 0, -1):
        amounts[parent[node]] += amounts[node]


@kernel
def add_downward(parent: Array, amounts: Array) -> None:
    """Add to each row of a 2-D array the rows of all its ancestors."""
    for node in range(1, len(parent)):
        for column in range(amounts.shape[1]):
            amounts[node, column] += amounts[parent[node], column]


@kernel
def list_breadth_first(splits: Array, to_leaf: Array, stand_in: Array, listed: Array) -> int:
    """List the nodes that remain once some become leaves and others give way to a stand-in."""
    listed[0] = 0
    count, at = 1, 0
    while at < count:
        node = listed[at]
        while stand_in[node] != node:
            node = stand_in[node]
        listed[at] = node
        if not to_leaf[node]:
            for branch in range(splits[node].n_children):
                listed[count] = splits[node].first_child + branch
                count += 1
        at += 1
    return count
