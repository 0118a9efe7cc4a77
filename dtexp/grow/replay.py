"""Running the grower a node at a time, to keep the figures that a normal fit throws away."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from dtexp.errors import DtexpError
from dtexp.grow.criteria import Criterion
from dtexp.grow.grower import Grower
from dtexp.grow.search.workspace import FRACTIONAL, SCORE_TIE, Rules, Workspace
from dtexp.jit import Array
from dtexp.tree import Tree
from dtexp.tree.splits import MULTIWAY, SPLIT, SPREAD, SUBSET, THRESHOLD, Pools


class NodeSearch(NamedTuple):
    """One node's search. `candidates` and `tests` have an entry for each column."""

    candidates: Array
    tests: Array
    pools: Pools
    winner: int  # -1 if the node stayed a leaf
    tied: list[int]  # other columns that scored as well
    least_gain: float  # that a candidate needed to compete
    errors_if_kept: float | None  # of the subtree, where C4.5 collapsed it


@dataclass(frozen=True)
class Replay:
    """`searches` is keyed by the nodes of `tree`, the tree before pruning."""

    tree: Tree
    searches: dict[int, NodeSearch]
    criterion: Criterion
    rules: Rules
    max_leaves: int | None
    first_split: str | None
    is_taught: bool


def replay(grower: Grower, rows: Array, fitted: Tree, max_depth: int | None = None) -> Replay:
    """Raises an error if the rows do not give the fitted tree."""
    fitted = fitted.collapse(np.zeros(fitted.n_nodes, bool))
    if max_depth is not None:
        limit = min(max_depth + 1, grower.rules.max_depth)
        grower = replace(grower, rules=grower.rules._replace(max_depth=limit))
    seen: dict[int, tuple[Array, Array, Array, float]] = {}

    def watch(node: int, work: Workspace) -> None:
        seen[node] = (*_copy_candidates(work), float(work.least_gain[0]))

    grown = grower.grow_unordered(rows, watch=watch)
    rows, subtree_errors = grower.rows_used(rows), grown.sum_leaves(grown.errors)
    bins, searches, pairs = grower.bins(rows), {}, [(0, 0)]
    columns = bins.columns if bins else grower.training.columns
    is_collapsed = grower.collapsed_nodes(grown)
    stand_in = grower.larger_branches(grown, rows)
    for node, twin in pairs:
        while stand_in[twin] != twin:
            twin = int(stand_in[twin])
        _check_same(fitted, node, grown, twin, bool(grower.training.own_ranks or grower.real))
        if twin not in seen:
            continue
        candidates, tests, levels, least_gain = seen[twin]
        _fill_tests(tests, candidates, columns.is_category, columns.n_codes, grower.rules)
        grower.finish_tests(tests, rows, bins)
        winner = -1 if grown.is_leaf[twin] else int(grown.splits[twin].feature)
        tie = max(
            grower.rules.tolerance,
            SCORE_TIE * (grown.impurity[twin] if grower.criterion.regression else 1),
        )
        rivals = candidates["valid"] & (candidates["gain"] >= least_gain)
        rivals &= (winner >= 0) & (candidates["score"] >= candidates["score"][winner] - tie)
        collapsed = winner >= 0 and fitted.is_leaf[node] and is_collapsed[twin]
        searches[node] = NodeSearch(
            candidates,
            tests,
            grown.pools._replace(levels=levels),
            winner,
            [int(column) for column in np.flatnonzero(rivals) if column != winner],
            least_gain,
            float(subtree_errors[twin]) if collapsed else None,
        )
        pairs += zip(fitted.children(node), grown.children(twin), strict=False)
    asked = grower.max_leaves, grower.first_split, grower.real is not None
    return Replay(fitted, searches, grower.criterion, grower.rules, *asked)


def _copy_candidates(work: Workspace) -> tuple[Array, Array, Array]:
    """The candidates, and tests that so far only point at their subsets in a list of levels."""
    candidates, tests = work.candidates.copy(), np.zeros(len(work.candidates), SPLIT)
    sizes = np.where(candidates["valid"], candidates["n_listed"], 0)
    tests["stop"] = np.cumsum(sizes)
    tests["start"] = tests["stop"] - sizes
    subsets = [
        work.sides[start : start + size]
        for start, size in zip(work.side_offsets, sizes, strict=True)
    ]
    return candidates, tests, np.concatenate(subsets)


def _fill_tests(
    tests: Array, candidates: Array, is_category: Array, n_codes: Array, rules: Rules
) -> None:
    kinds = np.where(is_category, MULTIWAY if rules.multiway else SUBSET, THRESHOLD)
    tests["kind"], tests["feature"] = np.where(candidates["valid"], kinds, 0), np.arange(len(tests))
    tests["n_children"] = np.where(kinds == MULTIWAY, n_codes, 2)
    tests["gap_branch"] = SPREAD if rules.missing == FRACTIONAL else candidates["gap_branch"]
    tests["start"] = np.where(is_category, tests["start"], candidates["low"])
    tests["stop"] = np.where(is_category, tests["stop"], candidates["high"])


def _check_same(fitted: Tree, node: int, grown: Tree, twin: int, is_recounted: bool) -> None:
    same = fitted.schema.names == grown.schema.names and fitted.width == grown.width
    if same and not is_recounted:
        same = np.allclose(fitted.value_at(np.array([node])), grown.value_at(np.array([twin])))
    if same and not (fitted.is_leaf[node] or grown.is_leaf[twin]):
        same = all(
            fitted.splits[node][key] == grown.splits[twin][key] for key in ("feature", "threshold")
        )
    if not same:
        raise DtexpError(
            "These rows do not grow the model's tree. Pass the data that it was fitted on."
        )
