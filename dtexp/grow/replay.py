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
    drawn: Array  # the columns that were looked at
    tied: list[int]  # other columns that scored as well
    least_gain: float  # that a candidate needed to compete
    errors_if_kept: float | None  # of the subtree, where C4.5 collapsed it


class Draw(NamedTuple):
    """What one tree grows on. `weights`, for all the table's rows, replace its own."""

    rows: Array
    weights: Array | None = None
    seed: int = 0  # which draws the columns


@dataclass(frozen=True)
class Replay:
    """`searches` is keyed by the nodes of `tree`, the tree before pruning."""

    tree: Tree
    searches: dict[int, NodeSearch]
    grower: Grower
    cases: Draw

    @property
    def criterion(self) -> Criterion:
        return self.grower.criterion

    @property
    def rules(self) -> Rules:
        return self.grower.rules

    @property
    def draws_columns(self) -> bool:
        return self.grower.draws_columns

    @property
    def is_taught(self) -> bool:
        return self.grower.real is not None


def replay(grower: Grower, cases: Draw, fitted: Tree, wanted: Array | None = None) -> Replay:
    """Keep the searches of the `wanted` nodes, which include their ancestors, or of all.

    Raises an error if the cases do not give the fitted tree.
    """
    fitted = fitted.collapse(np.zeros(fitted.n_nodes, bool))
    is_wanted = np.isin(nodes := np.arange(fitted.n_nodes), nodes if wanted is None else wanted)
    seen: dict[int, tuple[Array, Array, Array, float]] = {}

    def watch(node: int, work: Workspace) -> None:
        seen[node] = (*_copy_candidates(work), float(work.least_gain[0]))
        work.candidates["valid"], work.candidates["credit"] = False, 0  # until it is drawn again

    grown = _going_no_further(grower, fitted, is_wanted).grow_unordered(*cases, watch=watch)
    rows, subtree_errors = grower.rows_used(cases.rows), grown.sum_leaves(grown.errors)
    bins, searches, pairs = grower.bins(rows), {}, [(0, 0)]
    columns = bins.columns if bins else grower.training.columns
    is_collapsed = grower.collapsed_nodes(grown)
    # A forest's members keep the branches that they grew.
    is_member = cases.weights is not None
    stand_in = np.arange(grown.n_nodes) if is_member else grower.larger_branches(grown, rows)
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
        rivals &= (winner >= 0) & (grower.rules.top_k == 1)
        rivals &= candidates["score"] >= candidates["score"][winner] - tie
        collapsed = winner >= 0 and fitted.is_leaf[node] and is_collapsed[twin]
        searches[node] = NodeSearch(
            candidates,
            tests,
            grown.pools._replace(levels=levels),
            winner,
            np.flatnonzero(candidates["credit"] > 0),
            [int(column) for column in np.flatnonzero(rivals) if column != winner],
            least_gain,
            float(subtree_errors[twin]) if collapsed else None,
        )
        below = zip(fitted.children(node), grown.children(twin), strict=False)
        pairs += (pair for pair in below if is_wanted[pair[0]])
    return Replay(fitted, searches, grower, cases)


def _going_no_further(grower: Grower, fitted: Tree, is_wanted: Array) -> Grower:
    """Than the deepest and the lightest wanted node, where the others cannot affect those."""
    rules = grower.rules
    draws = rules.top_k > 1 or grower.draws_columns
    branches_move_up = grower.real or (grower.training.own_ranks and rules.min_samples_leaf > 1)
    if is_wanted.all() or draws or branches_move_up:
        return grower
    lightest = float(fitted.weight[is_wanted].min()) * (1 - 1e-6)
    rules = rules._replace(
        max_depth=min(int(fitted.depths[is_wanted].max()) + 1, rules.max_depth),
        min_samples_split=max(lightest, rules.min_samples_split),
    )
    return replace(grower, rules=rules)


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
        raise other_rows()


def other_rows() -> DtexpError:
    return DtexpError(
        "These rows do not grow the model's tree. Pass the data that it was fitted on."
    )
