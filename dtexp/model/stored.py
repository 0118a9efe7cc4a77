"""model.json: a Model as plain data. Loading one runs no code from it."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from dtexp.cells.notation import Notation
from dtexp.errors import DtexpError
from dtexp.files import written_whole
from dtexp.model.combination import Combination
from dtexp.model.decision import Decision
from dtexp.model.model import Model, Origin
from dtexp.model.profile import Profile
from dtexp.settings.versions import FORMAT_VERSION, VERSION_1_ALGO, VERSION_1_FOREST, VERSION_1_PEP
from dtexp.tree import Schema, Tree
from dtexp.tree.format import Damaged, Index, StoredTree, require, restore_tree, store_tree
from dtexp.tree.pruned import NEVER, Pruned, Steps

FORMAT = "dtexp-model"

Figures = dict[str, list[int | float | str | None]]


class FormatHeader(msgspec.Struct):
    format: str
    version: int


class StoredPruning(msgspec.Struct, forbid_unknown_fields=True):
    """The sequence over the stored tree's nodes; a `cut_at` of -1 means never."""

    chosen: Index
    cut_at: list[Index]
    stand_in: list[Index]
    columns: Figures
    decisions: Figures


class StoredModel(FormatHeader, forbid_unknown_fields=True):
    estimator: str
    params: dict[str, Any]
    seed: int
    schema: Schema
    named_features: bool
    trees: list[msgspec.Raw]  # each a StoredTree
    combination: Combination = Combination()
    decision: Decision = Decision()
    notations: dict[str, Notation] = {}
    pruning: StoredPruning | None = None  # of a single tree
    curves: dict[str, list[float | None]] = {}
    chosen: dict[str, bool | int | float] = {}
    profile: Profile | None = None


class StoredVersion1(StoredModel):
    start: list[float] = []


def as_json(model: Model) -> bytes:
    pruned = model.pruning
    stored = StoredModel(
        FORMAT,
        FORMAT_VERSION,
        model.origin.estimator,
        model.origin.params,
        model.origin.seed,
        model.schema,
        model.is_named,
        # Each tree is encoded at once, since its lists take many times the room of its text.
        [
            msgspec.Raw(msgspec.json.encode(store_tree(tree.uncached())))
            for tree in ([pruned.steps.nodes] if pruned else model.trees)
        ],
        model.combination,
        model.decision,
        model.notations,
        _store_pruning(pruned) if pruned else None,
        {name: curve.tolist() for name, curve in model.curves.items()},
        model.chosen,
        model.profile,
    )
    return msgspec.json.encode(stored)


def write_model(model: Model, path: str | PathLike[str]) -> None:
    with written_whole(Path(path)) as file:
        file.write(as_json(model))


def read_model(path: str | PathLike[str]) -> Model:
    try:
        content = Path(path).expanduser().read_bytes()
        header = msgspec.json.decode(content, type=FormatHeader)
        require(header.format == FORMAT and header.version > 0, "it is some other kind of file")
        if header.version > FORMAT_VERSION:
            raise DtexpError(
                f"{path} has format version {header.version}, and this dtexp reads up to "
                f"{FORMAT_VERSION}. Upgrade dtexp."
            )
        if header.version == 1:
            return _restore(_from_version_1(msgspec.json.decode(content, type=StoredVersion1)))
        return _restore(msgspec.json.decode(content, type=StoredModel))
    except OSError as problem:
        raise DtexpError(f"The model {path} cannot be read: {problem.strerror}.") from None
    except (msgspec.DecodeError, Damaged, RecursionError, UnicodeError) as problem:
        raise DtexpError(f"{path} is not a whole dtexp model: {problem}.") from None


def _from_version_1(stored: StoredVersion1) -> StoredModel:
    """Settings that are new take the values that grow such a model again."""
    if stored.estimator.startswith("GBDT"):
        stored.combination = Combination("sum", tuple(stored.start))
    elif stored.estimator.startswith("Forest"):
        stored.combination = Combination(
            "vote" if stored.params.get("voting") == "hard" else "mean"
        )
    stored.decision = Decision.by_costs(stored.params.get("cost_matrix"), stored.schema.classes)
    stored.notations = dict.fromkeys(stored.schema.names, Notation(precision=None))
    features = tuple(replace(each, knows_gaps=each.had_gaps) for each in stored.schema.features)
    is_weighted = stored.params.get("class_weight") is not None
    stored.schema = replace(stored.schema, features=features, is_weighted=is_weighted)
    stored.params |= VERSION_1_ALGO | (VERSION_1_FOREST if "bootstrap" in stored.params else {})
    prune = stored.params.get("prune")
    if "pep" in (prune, isinstance(prune, dict) and prune.get("name")):
        given = prune if isinstance(prune, dict) else {"name": prune}
        stored.params["prune"] = given | VERSION_1_PEP
    if errors := stored.curves.get("forest/oob_mse"):
        # It lacks the target's variance, which each tree's root has for its own sample.
        roots = (msgspec.json.decode(raw, type=StoredTree).impurity[:1] for raw in stored.trees)
        variance = np.mean([each for root in roots for each in root] or 1) or 1
        stored.curves["forest/oob_r2"] = [
            None if each is None else 1 - each / variance for each in errors
        ]
    return stored


def _restore(stored: StoredModel) -> Model:
    schema, pruned = stored.schema, None
    _check_schema(schema)
    _check_decision(stored.decision, len(schema.classes or ()))
    if stored.profile:
        _check_profile(stored.profile, schema, stored.combination)
    require(all(stored.curves.values()), "a curve is empty")
    if stored.combination.kind == "one":
        if len(stored.trees) != 1 or stored.pruning is None:
            raise Damaged("it does not hold one tree")
        nodes = msgspec.json.decode(stored.trees[0], type=StoredTree)
        pruned = _restore_pruning(stored.pruning, nodes, schema)
    return Model(
        schema,
        (pruned.tree,) if pruned else _restore_members(stored),
        stored.combination,
        stored.decision,
        Origin(stored.estimator, stored.params, stored.seed),
        stored.named_features,
        stored.notations,
        pruned,
        _arrays(stored.curves),
        stored.chosen,
        stored.profile,
    )


def _restore_members(stored: StoredModel) -> tuple[Tree, ...]:
    schema, n_scores, n_classes = stored.schema, 0, len(stored.schema.classes or ())
    if stored.combination.kind == "sum":
        schema, n_scores = replace(schema, classes=None), n_classes if n_classes > 2 else 1
    n_scores += stored.combination.kind == "points"
    has_whole_rounds = stored.trees and len(stored.trees) % (n_scores or 1) == 0
    fits = len(stored.combination.start) == n_scores and has_whole_rounds
    require(fits and (n_classes or stored.combination.kind != "vote"), "its trees do not add up")
    trees = (msgspec.json.decode(raw, type=StoredTree) for raw in stored.trees)
    members = tuple(restore_tree(tree, schema) for tree in trees)
    require(len({tree.is_dense for tree in members}) == 1, "its trees differ in their counts")
    _check_marks(stored.combination, stored.decision, members)
    return members


def _check_marks(combination: Combination, decision: Decision, trees: tuple[Tree, ...]) -> None:
    require((combination.kind == "points") == bool(combination.scale), "its scale is amiss")
    if combination.tag is None:
        return
    n_classes = len(trees[0].schema.classes or ())
    require(
        n_classes == 1 or (n_classes == 2 and decision.positive is not None), "it needs two classes"
    )
    for tree in trees:
        if tree.marks is None or tree.divides_rows or not tree.is_dense:
            raise Damaged("a tree is no rule, and has no points")
        require(tree.marks % 1 == 0, "its points are not whole")
        fires_once = tree.marks[tree.is_leaf].sum() == np.abs(tree.marks).sum() == 1
        require(combination.scale or (fires_once and trees[-1].n_nodes == 1), "a rule cannot fire")


def _check_decision(decision: Decision, n_classes: int) -> None:
    sizes = [] if decision.costs is None else [len(decision.costs), *map(len, decision.costs)]
    require(all(size == n_classes > 0 for size in sizes), "its costs do not match its classes")
    require(decision.positive in (None, *range(n_classes)), "its positive class is unknown")
    can_cut = n_classes == 2 and decision.positive is not None and decision.cutoff is not None
    require(can_cut or decision.cutoff is decision.share is None, "its cut-off needs two classes")


def _check_profile(profile: Profile, schema: Schema, combination: Combination) -> None:
    n_classes, outcomes = len(schema.classes or ()), profile.outcomes
    fits = len(profile.columns) == len(schema.columns) and all(
        (feature.levels is None) != (own.edges is None)
        and (own.edges is not None or set(own.values) <= set(range(len(feature.levels or ()))))
        for feature, own in zip(schema.features, profile.columns, strict=False)
    )
    fits &= all(
        len(own.shares) == own.n_bins and own.size > 0 and any(own.shares)
        for own in (*profile.columns, *profile.answers.values())
    )
    fits &= all(
        (own.edges is not None)
        if name == "score"
        else own.edges is None and name in (combination.tag, "prediction" if n_classes else None)
        for name, own in profile.answers.items()
    )
    fits &= profile.tested.size > 0 or not profile.tested.scores
    if outcomes:
        fits &= len(outcomes.actual) == len(outcomes.expected) == (n_classes or 1)
        fits &= outcomes.size > 0
    require(fits, "its training distributions do not match it")


def _check_schema(schema: Schema) -> None:
    require(bool(schema.features) and schema.classes != (), "it has no features or no classes")
    require(
        len({isinstance(label, str) for label in schema.classes or ()}) < 2, "its classes are mixed"
    )
    for names in (schema.classes, *(feature.levels for feature in schema.features)):
        require(len(set(names or ())) == len(names or ()), "a name is repeated")
    require(schema.names[: len(schema.columns)] == schema.columns, "a name is repeated")
    for at, feature in enumerate(schema.features):
        n_kinds = (feature.levels is not None) + feature.is_date + feature.is_time
        require(n_kinds + bool(feature.special) < 2, "a feature is of two kinds")
        ranks_fit = feature.levels is not None and len(feature.ranks or ()) == len(feature.levels)
        require(
            ranks_fit
            or (feature.ranks is None and (bool(feature.special) or at < len(schema.columns))),
            "a feature's ranks do not match its levels",
        )


def _store_pruning(pruned: Pruned) -> StoredPruning:
    steps = pruned.steps
    return StoredPruning(
        pruned.chosen,
        np.where(steps.cut_at == NEVER, -1, steps.cut_at).tolist(),
        steps.stand_in.tolist(),
        {name: column.tolist() for name, column in pruned.columns.items()},
        {name: column.tolist() for name, column in pruned.working.items()},
    )


def _restore_pruning(stored: StoredPruning, tree: StoredTree, schema: Schema) -> Pruned:
    own = np.arange(len(tree.weight))
    cut_at, stand_in = np.array(stored.cut_at, np.int64), np.array(stored.stand_in, np.int64)
    require(len(cut_at) == len(stand_in) == len(own), "its pruning steps do not match its nodes")
    require(
        (stand_in >= own) & (stand_in < len(own)) & (cut_at <= len(own)),
        "a pruning step is out of range",
    )
    nodes = restore_tree(tree, schema, other_roots=stand_in[stand_in != own])
    steps = Steps(nodes, np.where(cut_at < 0, NEVER, cut_at), stand_in)
    require(0 <= stored.chosen < steps.count, "the chosen step is out of range")
    require(
        {len(column) for column in stored.columns.values()} <= {steps.count},
        "its steps differ in number",
    )
    require(
        len({len(column) for column in stored.decisions.values()}) < 2,
        "its decisions differ in number",
    )
    return Pruned(steps, stored.chosen, _arrays(stored.columns), _arrays(stored.decisions))


def _arrays(columns: Mapping[str, list[Any]]) -> dict[str, Any]:
    """JSON has null for a figure that does not apply."""
    return {
        name: np.array([np.nan if cell is None else cell for cell in cells])
        for name, cells in columns.items()
    }
