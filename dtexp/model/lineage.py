"""Which node of the grown tree each node of a pruning sequence comes from."""

import numpy as np

from dtexp.jit import Array
from dtexp.model.model import Model
from dtexp.tree.pruned import Steps

# Whose searches a report keeps: every node of a small tree, and so many of a larger one.
SMALL_TREE, HEAVIEST = 127, 31
MOST_CANDIDATES = 20_000  # nodes × columns


def origins(steps: Steps) -> Array:
    """A stand-in's nodes are copies. Each comes from the nearest grown node with its split."""
    nodes, origin = steps.nodes, np.arange(steps.nodes.n_nodes)
    if not len(replaced := np.flatnonzero(steps.stand_in != origin)):
        return origin
    keys = nodes.splits[["kind", "feature", "threshold", "start", "stop"]].tolist()
    # A node's stand-in is stored after it, so by then its own origin is known.
    for node in replaced[np.argsort(steps.stand_in[replaced])].tolist():
        pairs = [(int(steps.stand_in[node]), int(origin[node]))]
        for copy, place in pairs:
            queue = [place] * (not nodes.is_leaf[copy])
            for each in queue:
                if keys[each] == keys[copy]:
                    place = each
                    pairs += zip(nodes.children(copy), nodes.children(each), strict=True)
                    break
                queue += nodes.children(each)
            origin[copy] = place
    return origin


def main_nodes(model: Model) -> Array:
    """Grown nodes: all of a small tree, else those of the chosen one, the heaviest first."""
    steps, nodes = model.pruned.steps, model.pruned.steps.nodes
    most = int(np.clip(MOST_CANDIDATES // len(nodes.schema.features), 3, SMALL_TREE))
    kept = nodes.remaining(np.zeros(nodes.n_nodes, bool))
    if len(kept) <= most:
        return kept
    kept = origins(steps)[steps.nodes_at(model.pruned.chosen)]
    most = most if len(kept) <= most else min(most, HEAVIEST)
    is_main = np.zeros(nodes.n_nodes)
    is_main[kept[np.argsort(-nodes.weight[kept], kind="stable")[:most]]] = 1
    return np.flatnonzero(nodes.sum_subtrees(is_main))
