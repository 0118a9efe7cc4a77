"""A tree as a TreeModel, which every engine can run and show. It takes each row one way."""

from collections.abc import Sequence

import numpy as np

from dtexp.errors import DtexpError
from dtexp.export.language import Operator
from dtexp.export.paths import Way, firing_way, steps_from
from dtexp.export.pmml.words import COMPARISONS, Pmml, derived, element, text
from dtexp.export.tree_formula import branch_formula, gate_test
from dtexp.model import Model
from dtexp.tree import Tree

MOST_DEPTH = 200  # engines read XML by recursion


class Predicates(Pmml):
    """The same tests as a Node's predicates. A value is then a field's name."""

    def __init__(self, pmml: Pmml) -> None:
        vars(self).update(vars(pmml))

    def number(self, value: float) -> str:
        return repr(float(value))

    def apply(self, operator: Operator, *terms: str) -> str:
        if operator in COMPARISONS:
            field, value = terms
            return element(
                "SimplePredicate", field=field, operator=COMPARISONS[operator], value=value
            )
        return (
            terms[0]
            if len(terms) == 1
            else element("CompoundPredicate", *terms, booleanOperator=operator)
        )

    def is_gap(self, value: str, holds: bool = True) -> str:
        return element(
            "SimplePredicate", field=value, operator="isMissing" if holds else "isNotMissing"
        )

    def has_level(self, at: int, levels: Sequence[int], holds: bool = True) -> str:
        listed = " ".join(f'"{self.tokens(at)[level]}"' for level in levels)
        array, test = element("Array", text(listed), type="string"), "isIn" if holds else "isNotIn"
        return element(
            "SimpleSetPredicate", array, field=self.feature_field(at), booleanOperator=test
        )


def tree_model(model: Model, pmml: Pmml, tree: Tree, *head: str, column: int | None) -> str:
    """With the value in that `column` of each node's outputs, or else with its classes.

    `head` is the MiningSchema and any Output.
    """
    if tree.depth > MOST_DEPTH:
        raise DtexpError(
            f"A tree is {tree.depth:,} deep; PMML's limit is {MOST_DEPTH}. Set algo.max_depth."
        )
    predicates, branches, lines = Predicates(pmml), list[str](), list[str]()
    outputs = model.combination.outputs(tree, np.arange(tree.n_nodes))
    branch_fields: dict[int, str] = {}  # of nodes with surrogates
    pending: list[Way | None] = [Way(0, {})]
    while pending:
        if (way := pending.pop()) is None:
            lines.append("</Node>")
            continue
        node, test = way.node, element("True")
        for subject, gate in way.gates.items():
            field = pmml.feature_field(subject) if subject >= 0 else branch_fields[~subject]
            test = gate_test(predicates, subject, field, gate, gate.shares)
        score, shares = _contents(model, tree, node, outputs[node].tolist(), column)
        opening = element("Node", id=node, score=score, recordCount=repr(float(tree.weight[node])))
        lines.append("".join([opening.removesuffix("/>"), ">", test, *shares]))
        pending.append(None)
        if not tree.is_leaf[node]:  # a row that takes no branch keeps this node's score
            pending += [step for step in reversed(steps_from(tree, node)) if not step.stops]
            if tree.fork(node).has_surrogates:
                branch_fields[node] = pmml.names.new(f"branch({node})")
                branches.append(derived(branch_fields[node], branch_formula(pmml, tree, node)))
    return element(
        "TreeModel",
        *head,
        *[element("LocalTransformations", *branches)] * bool(branches),
        *lines,
        functionName="classification" if column is None else "regression",
        missingValueStrategy="none",
        noTrueChildStrategy="returnLastPrediction",
    )


def rule_list_model(model: Model, pmml: Pmml, *head: str) -> str:
    """A root with a child for each rule, as a row takes the first child whose test it meets."""
    predicates, nodes = Predicates(pmml), []
    for number, rule in enumerate(model.trees, 1):
        way = firing_way(rule)
        tests = [
            gate_test(predicates, at, pmml.feature_field(at), gate, {1})
            for at, gate in way.gates.items()
        ]
        score, shares = _contents(model, rule, way.node, rule.estimate[way.node].tolist(), None)
        test = predicates.apply("and", *tests or [element("True")])
        nodes.append(element("Node", test, *shares, id=number, score=score))
    root = element("Node", element("True"), *nodes, id=0)
    return element(
        "TreeModel", *head, root, functionName="classification", missingValueStrategy="none"
    )


def _contents(
    model: Model, tree: Tree, node: int, outputs: list[float], column: int | None
) -> tuple[object, list[str]]:
    if column is not None:
        return repr(outputs[column]), []
    classes, cases = model.schema.classes or (), tree.cases_at(node).tolist()
    shares = [
        element("ScoreDistribution", value=label, recordCount=repr(count), probability=repr(share))
        for label, count, share in zip(classes, cases, outputs, strict=True)
    ]
    return classes[model.decision.choose(np.array([outputs]))[0]], shares
