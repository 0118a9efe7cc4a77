"""The document: one TreeModel where that is exact, and else a chain that ends in the decision.

No PMML engine in common use divides a row among branches. So a model that does has its trees
twice: as TreeModels for whole rows, and as formulas for the others.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from dtexp import __version__
from dtexp.errors import printable
from dtexp.export import formulas
from dtexp.export.contract import conversion, decision_notes, expectation, used_columns
from dtexp.export.pmml.cells import Derivation, data_field
from dtexp.export.pmml.trees import rule_list_model, tree_model
from dtexp.export.pmml.words import Pmml, derived, element, reference, text
from dtexp.model import Model
from dtexp.tree import Tree
from dtexp.tree.forks import Question
from dtexp.tree.splits import UNSEEN

_NAMESPACES = {
    "xmlns": "http://www.dmg.org/PMML-4_4",
    "xmlns:data": "http://jpmml.org/jpmml-model/InlineTable",
}
_LABEL_TYPES = {str: "string", bool: "boolean", int: "integer", float: "double"}
_NODE_CHARACTERS = 100  # at least


def to_pmml(model: Model, title: str = "") -> str:
    """`title` names the model's run."""
    pmml, columns = Pmml(model), used_columns(model)
    pmml.check_size(_NODE_CHARACTERS * sum(tree.n_nodes * tree.width for tree in model.trees))
    writer = _Writer(model, pmml)
    notes = decision_notes(model) + [
        f"{column.name}: {'; '.join(filter(None, [expectation(column), conversion(column)]))}."
        for column in columns
    ]
    header = element(
        "Header",
        element("Application", name="dtexp", version=__version__),
        *(element("Annotation", text(printable(note))) for note in notes),
        description=printable(title) or None,
    )
    fields = [
        field
        for at in model.tested_features
        for field in Derivation(pmml, model.columns[model.schema.sources[at]], at).fields()
    ]
    is_bare = model.combination.kind == "first" or (
        model.is_one_tree and not model.tree.divides_rows
    )
    document = element(
        "PMML",
        header,
        element("DataDictionary", *map(data_field, columns), writer.target_field()),
        element("TransformationDictionary", *fields),
        writer.bare_tree() if is_bare else writer.chain(),
        **_NAMESPACES,
        version="4.4",
    )
    pmml.check_size(len(document))
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{document}\n'


@dataclass
class _Writer:
    model: Model
    pmml: Pmml

    @property
    def _classes(self) -> Sequence[object]:
        return self.model.schema.classes or ()

    def target_field(self) -> str:
        values = (element("Value", value=label) for label in self._classes)
        return element(
            "DataField", *values, name=self.pmml.field("prediction"), **self._target_type
        )

    @property
    def _target_type(self) -> dict[str, str]:
        if not self._classes:
            return {"optype": "continuous", "dataType": "double"}
        return {"optype": "categorical", "dataType": _LABEL_TYPES[type(self._classes[0])]}

    @property
    def _predicted(self) -> str:
        """The target again, for engines that give only the outputs."""
        return self._output("predicted", feature="predictedValue", **self._target_type)

    @cached_property
    def _inputs(self) -> list[str]:
        return [element("MiningField", name=column.name) for column in used_columns(self.model)]

    def _schema(self, *earlier: str, has_target: bool = False) -> str:
        target = element("MiningField", name=self.pmml.field("prediction"), usageType="target")
        others = (element("MiningField", name=name) for name in earlier)
        return element("MiningSchema", *[target] * has_target, *self._inputs, *others)

    def _output(self, name: str, *expression: str, **attributes: object) -> str:
        kind = {"optype": "continuous", "dataType": "double"} | attributes
        return element("OutputField", *expression, name=self.pmml.field(name), **kind)

    def bare_tree(self) -> str:
        outputs = [
            self._output(f"p_{self._classes[at]}", feature="probability", value=self._classes[at])
            for at in self.model.class_order
        ]
        tag = self.model.combination.tag or ""
        outputs.append(
            self._output(tag, feature="entityId", optype="categorical", dataType="string")
        )
        head = self._schema(has_target=True), element("Output", self._predicted, *outputs)
        if not self.model.is_one_tree:
            return rule_list_model(self.model, self.pmml, *head)
        return tree_model(
            self.model, self.pmml, self.model.tree, *head, column=None if self._classes else 0
        )

    def chain(self) -> str:
        n_totals = formulas.count_totals(self.model)
        names = [self.pmml.field(f"total_{at + 1}") for at in range(n_totals)]
        sums = [self._sum(at, n_totals) for at in range(n_totals)]
        segments = _segmentation("modelChain", [*sums, self._decision(names)])
        function = "classification" if self._classes else "regression"
        return element(
            "MiningModel", self._schema(has_target=True), segments, functionName=function
        )

    def _sum(self, at: int, n_totals: int) -> str:
        """One of the totals, for a row that goes whole."""
        model, is_by_turns = self.model, bool(self.model.combination.start)
        trees = model.trees[at::n_totals] if is_by_turns else model.trees
        column = 0 if is_by_turns else at - n_totals
        members = [
            tree_model(model, self.pmml, tree.uncached(), self._schema(), column=column)
            for tree in trees
        ]
        total = self._output(f"total_{at + 1}", feature="predictedValue", isFinalResult=False)
        parts = self._schema(), element("Output", total), _segmentation("sum", members)
        return element("MiningModel", *parts, functionName="regression")

    def _decision(self, totals: list[str]) -> str:
        pmml, classes = self.pmml, self._classes
        values = list(map(reference, totals))
        if tests := list(self._tests_of_division()):
            divided = pmml.apply("or", *tests)
            exact = formulas.total_formulas(self.model, pmml)
            values = [pmml.cases([(divided, e)], v) for e, v in zip(exact, values, strict=True)]
        steps, estimates, merits = formulas.finish(self.model, pmml, values)
        fields = [derived(pmml.field(name), each) for step in steps for name, each in step.items()]
        schema = self._schema(*totals, has_target=True)
        if not classes:
            term = element("NumericPredictor", name=pmml.field("score_1"), coefficient=1)
            parts = (
                element("LocalTransformations", *fields),
                element("RegressionTable", term, intercept=0),
            )
            return element(
                "RegressionModel",
                schema,
                element("Output", self._predicted),
                *parts,
                functionName="regression",
            )
        choice = formulas.first_best(pmml, merits, list(map(pmml.number, range(len(classes)))))
        fields.append(derived(pmml.field("choice"), choice))
        outputs = [
            self._output(f"p_{classes[at]}", estimates[at], feature="transformedValue")
            for at in self.model.class_order
        ]
        if self.model.combination.scale:
            score = pmml.working("score_1")
            outputs.append(self._output("score", score, feature="transformedValue"))
        nodes = [
            element(
                "Node",
                element("SimplePredicate", field=pmml.field("choice"), operator="equal", value=at),
                score=label,
            )
            for at, label in enumerate(classes)
        ]
        parts = (
            element("Output", self._predicted, *outputs),
            element("LocalTransformations", *fields),
        )
        root = element("Node", element("True"), *nodes)
        return element("TreeModel", schema, *parts, root, functionName="classification")

    def _tests_of_division(self) -> Iterator[str]:
        """One is true for any row that a split may divide, for a gap or a level that it omits."""
        omitted: dict[int, set[int]] = defaultdict(set)
        for tree in (each.uncached() for each in self.model.trees if each.divides_rows):
            for fork in map(tree.fork, tree.internal_nodes):
                if len(fork.gap_shares) > 1:
                    omitted[fork.question.feature] |= _unplaced_levels(tree, fork.question)
        for at, levels in omitted.items():
            yield self.pmml.is_gap(self.pmml.feature(at))
            if levels:
                yield self.pmml.has_level(at, sorted(levels))


def _unplaced_levels(tree: Tree, question: Question) -> set[int]:
    if question.sides is None:
        return set()
    known = range(len(tree.schema.features[question.feature].levels or ()))
    return {int(UNSEEN), *(known if question.usual is None else ())} - question.sides.keys()


def _segmentation(method: str, models: list[str]) -> str:
    segments = (
        element("Segment", element("True"), each, id=at + 1) for at, each in enumerate(models)
    )
    return element("Segmentation", *segments, multipleModelMethod=method)
