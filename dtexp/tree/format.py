"""A tree as JSON values, and back. What is read is checked, because kernels trust their input."""

from typing import Annotated

import msgspec
import numpy as np

from dtexp.jit import Array
from dtexp.settings.checking import NonNegative
from dtexp.tree.counts import ClassCounts
from dtexp.tree.schema import Schema
from dtexp.tree.splits import (
    BINS,
    LEAF,
    MULTIWAY,
    REVERSED,
    SPLIT,
    SPREAD,
    SUBSET,
    THRESHOLD,
    Pools,
)
from dtexp.tree.tree import Tree

Index = Annotated[int, msgspec.Meta(ge=SPREAD, lt=2**30)]


class Damaged(Exception):
    """Stored values that no fitted model has."""


def require(holds: object, what: str) -> None:
    if not np.all(holds):  # type: ignore[call-overload]
        raise Damaged(what)


class StoredSplits(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True):
    """One entry a split in each list; a list of nothing but zeros is left out."""

    kind: list[Index]
    feature: list[Index] = []
    threshold: list[float] = []
    first_child: list[Index] = []
    n_children: list[Index] = []
    gap_branch: list[Index] = []
    start: list[Index] = []
    stop: list[Index] = []
    first_surrogate: list[Index] = []
    n_surrogates: list[Index] = []
    usual: list[Index] = []


class StoredCounts(msgspec.Struct, forbid_unknown_fields=True):
    """A ClassCounts."""

    start: list[Index]
    stop: list[Index]
    labels: list[Index]
    weights: list[float]


class StoredTree(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True):
    """`splits` describes the nodes listed in `internal`. `value` and `fitted` run node by node."""

    internal: list[Index]
    splits: StoredSplits
    weight: list[float]
    value: list[float] | StoredCounts
    impurity: list[float]
    fitted: list[float] | None = None
    levels: list[Index] = []
    edges: list[float] = []
    surrogates: StoredSplits | None = None
    shrinkage: NonNegative | None = None
    spread_by: list[NonNegative] | None = None
    reached: StoredCounts | None = None
    marks: list[float] | None = None


def store_tree(tree: Tree) -> StoredTree:
    pools = tree.pools
    return StoredTree(
        internal=tree.internal_nodes.tolist(),
        splits=_store_splits(tree.splits.take(tree.internal_nodes)),
        weight=tree.weight.tolist(),
        value=_store_counts(tree.tallies)
        if isinstance(tree.tallies, ClassCounts)
        else tree.tallies.ravel().tolist(),
        impurity=tree.impurity.tolist(),
        fitted=None if tree.fitted is None else tree.fitted.ravel().tolist(),
        levels=pools.levels.tolist(),
        edges=pools.edges.tolist(),
        surrogates=_store_splits(pools.surrogates) if len(pools.surrogates) else None,
        shrinkage=tree.shrinkage,
        spread_by=None if tree.spread_by is None else tree.spread_by.tolist(),
        reached=None if tree.reached is None else _store_counts(tree.reached),
        marks=None if tree.marks is None else tree.marks.tolist(),
    )


def _store_counts(counts: ClassCounts) -> StoredCounts:
    return StoredCounts(*(part.tolist() for part in counts))


def _store_splits(splits: Array) -> StoredSplits:
    used = [name for name in SPLIT.names or () if name == "kind" or splits[name].any()]
    return StoredSplits(**{name: splits[name].tolist() for name in used})


def restore_tree(stored: StoredTree, schema: Schema, other_roots: Array | None = None) -> Tree:
    """Raises Damaged unless the nodes form a tree, with more trees under `other_roots`."""
    n_nodes, width = len(stored.weight), 1 if schema.classes is None else len(schema.classes)
    internal, tests = np.array(stored.internal, np.int64), _restore_splits(stored.splits)
    surrogates = _restore_splits(stored.surrogates or StoredSplits([]))
    pools = Pools(np.array(stored.levels, np.int32), np.array(stored.edges, np.float64), surrogates)
    require(n_nodes > 0 and len(internal) == len(tests), "the lists of nodes differ in length")
    require(
        np.diff(internal, prepend=-1, append=n_nodes) > 0, "its internal nodes are out of order"
    )
    _check_tests(tests, (THRESHOLD, MULTIWAY, SUBSET, BINS), schema, pools)
    _check_tests(surrogates, (THRESHOLD, REVERSED, SUBSET), schema, pools)
    _check_branches(tests, internal, n_nodes, schema, pools, other_roots)
    splits = np.zeros(n_nodes, SPLIT)
    splits[internal] = tests
    weight = _figures(stored.weight, n_nodes, 1)[:, 0]
    impurity = _figures(stored.impurity, n_nodes, 1)[:, 0]
    require((weight >= 0).all() and weight[0] > 0, "a node's weight is impossible")
    tallies: Array | ClassCounts
    if isinstance(stored.value, StoredCounts):
        require(schema.classes and stored.fitted is None, "its counts do not suit its tree")
        tallies = _restore_counts(stored.value, n_nodes, width)
        totals = tallies.totals()
    else:
        tallies = _figures(stored.value, n_nodes, width)
        totals = np.where((tallies >= 0).all(axis=1), tallies.sum(axis=1), -1)
    fitted = None if stored.fitted is None else _figures(stored.fitted, n_nodes, width)
    if schema.classes is not None:
        require(np.allclose(totals, weight, atol=1e-8 * weight[0]), "class weights do not add up")
        require(
            fitted is None or ((fitted >= 0).all() and np.allclose(fitted.sum(axis=1), 1)),
            "probabilities do not add up",
        )
    spread_by = None if stored.spread_by is None else _figures(stored.spread_by, n_nodes, 1)[:, 0]
    reached = None if stored.reached is None else _restore_counts(stored.reached, n_nodes, width)
    return Tree(
        schema,
        splits,
        pools,
        weight,
        tallies,
        impurity,
        fitted,
        stored.shrinkage,
        spread_by,
        reached,
        None if stored.marks is None else _figures(stored.marks, n_nodes, 1)[:, 0],
    )


def _restore_counts(stored: StoredCounts, n_nodes: int, width: int) -> ClassCounts:
    start, stop, labels = (np.array(part, np.int32) for part in msgspec.structs.astuple(stored)[:3])
    weights = _figures(stored.weights, len(labels), 1)[:, 0]
    require(len(start) == len(stop) == n_nodes, "the lists of nodes differ in length")
    require((start >= 0) & (start <= stop) & (stop <= len(labels)), "a count is out of range")
    require((labels >= 0) & (labels < width) & (weights >= 0), "a count is impossible")
    return ClassCounts(start, stop, labels.astype(np.uint16), weights)


def _figures(values: list[float], n_nodes: int, width: int) -> Array:
    require(len(values) == n_nodes * width, "the lists of nodes differ in length")
    return np.fromiter(values, np.float64, len(values)).reshape(n_nodes, width)


def _restore_splits(stored: StoredSplits) -> Array:
    splits = np.zeros(len(stored.kind), SPLIT)
    for name, values in msgspec.structs.asdict(stored).items():
        require(len(values) in (0, len(splits)), "the lists of splits differ in length")
        if values:
            splits[name] = np.fromiter(values, SPLIT[name], len(values))
    return splits


def _check_tests(tests: Array, kinds: tuple[int, ...], schema: Schema, pools: Pools) -> None:
    kind, feature, start, stop = tests["kind"], tests["feature"], tests["start"], tests["stop"]
    require(np.isin(kind, kinds) & (kind != LEAF), "a split is of no known kind")
    require((feature >= 0) & (feature < len(schema.features)), "a split tests an unknown feature")
    on_levels = (kind == MULTIWAY) | (kind == SUBSET)
    require(on_levels == schema.is_category[feature], "a split does not suit its feature")
    require((tests["usual"] >= 0) & (tests["usual"] <= tests["n_children"]), "a branch is unknown")
    room = np.where(kind == SUBSET, len(pools.levels), len(pools.edges))
    require(
        (start >= 0) & (start <= stop) & (stop <= room),
        "a split points outside its levels or edges",
    )
    for test in tests[(kind == SUBSET) | (kind == BINS)]:
        n_levels = len(schema.features[test.feature].levels or ()) * (test.kind == SUBSET)
        listed = (
            pools.levels[test.start : test.stop] >> 1
            if n_levels
            else pools.edges[test.start : test.stop]
        )
        known = len(listed) and (not n_levels or 0 <= listed[0] <= listed[-1] < n_levels)
        require(
            known and (listed[1:] > listed[:-1]).all(), "a split's levels or edges are out of order"
        )


def _check_branches(
    tests: Array,
    internal: Array,
    n_nodes: int,
    schema: Schema,
    pools: Pools,
    other_roots: Array | None,
) -> None:
    kind, first, count = tests["kind"], tests["first_child"], tests["n_children"]
    by_feature = np.array([len(feature.levels or ()) for feature in schema.features])
    n_levels = by_feature[tests["feature"]]
    expected = np.select(
        [kind == MULTIWAY, kind == BINS], [n_levels, tests["stop"] - tests["start"] + 1], 2
    )
    require(
        (count == expected) & (count >= 2) & (tests["gap_branch"] < count),
        "a split has the wrong number of branches",
    )
    require((first > internal) & (first + count <= n_nodes), "a node's children are out of range")
    starts = np.bincount(first, minlength=n_nodes + 1)
    ends = np.bincount(first + count, minlength=n_nodes + 1)
    n_parents = np.cumsum(starts - ends)[:-1]
    np.add.at(
        n_parents, np.append(0, [] if other_roots is None else other_roots).astype(np.intp), 1
    )
    require(n_parents == 1, "its nodes do not form a tree")
    first, count = tests["first_surrogate"], tests["n_surrogates"]
    in_range = (first >= 0) & (count >= 0) & (first + count <= len(pools.surrogates))
    require(in_range, "a split points outside its surrogates")
