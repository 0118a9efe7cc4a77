"""A model as one Python function that needs nothing but the standard library."""

from collections.abc import Iterable
from importlib import resources
from string import Template
from typing import Any

from dtexp.ensemble.bagging import votes
from dtexp.errors import DtexpError
from dtexp.estimators.ensemble import Ensemble
from dtexp.estimators.gbdt import Boosting
from dtexp.jit import Array, Record
from dtexp.tree import Tree
from dtexp.tree.splits import BINS, MULTIWAY, REVERSED, SPREAD, STOP, SUBSET
from dtexp.tree.tree import CLASS_TIE

MOST_NODES = 200_000  # past which Python needs gigabytes to compile the file


def to_python(model: Any) -> str:
    trees = model.trees_ if isinstance(model, Ensemble) else [model.tree_]
    if sum(tree.n_nodes for tree in trees) > MOST_NODES:
        raise DtexpError(
            f"The model has more than {MOST_NODES:,} nodes, the limit for Python. Use model.json."
        )
    is_boosted, schema = isinstance(model, Boosting), model.schema_
    lines = []
    for tree in trees:
        estimates = (
            tree.value if is_boosted else votes(tree, getattr(model, "voting", None) == "hard")
        )
        lines += [
            "    [",
            *(f"        {_node(tree, node, estimates)!r}," for node in range(tree.n_nodes)),
            "    ],",
        ]
    template = resources.files(__package__).joinpath("predict.py.template").read_text("utf-8")
    return Template(template).substitute(
        classes=repr(schema.classes and list(schema.classes)),
        dates=repr([feature.name for feature in schema.features if feature.is_date]),
        costs=repr(
            None if model.costs_ is None else (model.costs_ / (model.costs_.max() or 1)).tolist()
        ),
        start=repr(model.start_.tolist() if is_boosted else None),
        tie=repr(CLASS_TIE),
        trees="\n".join(lines),
    )


def _node(tree: Tree, node: int, estimates: Array) -> dict[str, Any]:
    described: dict[str, Any] = {
        "weight": float(tree.weight[node]),
        "estimate": estimates[node].tolist(),
    }
    if not tree.is_leaf[node]:
        split = tree.splits[node]
        surrogates = tree.pools.surrogates[split.first_surrogate :][: split.n_surrogates]
        described["tests"] = [_test(tree, each) for each in (split, *surrogates)]
        described["gaps"] = {STOP: "stop", SPREAD: "spread"}.get(
            split.gap_branch, int(split.gap_branch)
        )
        described["children"] = list(tree.children(node))
    return described


def _test(tree: Tree, test: Record) -> dict[str, Any]:
    feature = tree.schema.features[test.feature]
    levels = feature.levels or ()
    column: dict[str, Any] = {"column": feature.name}

    def branches(pairs: Iterable[tuple[int, str]]) -> dict[str, int]:
        return {text: branch for branch, level in pairs for text in feature.spellings(level)}

    if test.kind == MULTIWAY:
        return column | {"levels": branches(enumerate(levels)), "unseen": "stop"}
    if test.kind == SUBSET:
        listed = tree.pools.levels[test.start : test.stop].tolist()
        sides = ((each & 1, levels[each >> 1]) for each in listed)
        return column | {"levels": branches(sides), "unseen": None}
    edges = (
        tree.pools.edges[test.start : test.stop].tolist()
        if test.kind == BINS
        else [float(test.threshold)]
    )
    return column | {"edges": edges, "reversed": bool(test.kind == REVERSED)}
