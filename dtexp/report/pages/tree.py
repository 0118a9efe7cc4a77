"""What the page's script needs to draw each tree that the slider reaches, and to list its rules."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from dtexp.analysis.nodes import Traffic
from dtexp.errors import printable
from dtexp.export.nodes import MOST_LEVELS
from dtexp.export.paths import Way, conditions_of, ways_onward
from dtexp.export.rates import Sample
from dtexp.jit import Array
from dtexp.language import tr
from dtexp.model import Model
from dtexp.report.colours import Legend, legend_of
from dtexp.report.formats import Exhibit
from dtexp.report.terms import cell, positive_name, positive_of, rows_of
from dtexp.report.text import top_of
from dtexp.tree import Tree
from dtexp.wording import plural

MOST_NODES = 20_000  # of the chosen tree; past that, its lightest branches are summed up
CARD_LEVELS = 4


class Words(NamedTuple):
    """All that the way to a node asks of the column that its parent tests."""

    column: int
    full: str
    brief: str
    has_alternatives: bool


class Shape(NamedTuple):
    """One tree, breadth first, as positions among the page's nodes."""

    nodes: list[int]
    n_children: list[int]
    numbers: list[int]  # as `predict` gives them
    hidden: dict[int, str]  # by place in `nodes`, the leaves below a node that the page lacks


@dataclass(frozen=True)
class TreeView:
    """`models` differ in their step of `chosen`'s sequence. Each node is worded only once."""

    chosen: Model
    models: list[Model]
    samples: dict[str, Sample]

    @cached_property
    def legend(self) -> Legend | None:
        return legend_of(self.chosen)

    @cached_property
    def traffic(self) -> dict[str, Traffic]:
        return {part: Traffic(self.chosen, sample) for part, sample in self.samples.items()}

    @cached_property
    def _walked(self) -> tuple[dict[int, int], list[Words], list[Shape]]:
        """The page's position for each node of the sequence, their words, and each tree's shape."""
        positions, ways, words, shapes = dict[int, int](), list[Way](), list[Words](), []
        for model in self.models:
            tree, opened = model.tree, top_of(model.tree, MOST_NODES)
            places = self.chosen.pruned.steps.nodes_at(model.pruned.chosen).tolist()
            if places[0] not in positions:
                positions[places[0]] = len(ways)
                ways.append(Way(0, {}))
                words.append(Words(-1, tr("all rows"), "", False))
            n_children = (tree.splits["n_children"] * opened).tolist()
            firsts, shown = tree.splits["first_child"].tolist(), [0]
            for node in shown:
                children = range(firsts[node], firsts[node] + n_children[node])
                shown += children
                if all(places[child] in positions for child in children):
                    continue
                for way in ways_onward(tree, ways[positions[places[node]]]._replace(node=node)):
                    if positions.setdefault(places[way.node], len(ways)) == len(ways):
                        ways.append(way)
                        words.append(self._words(tree, node, way))
            is_cut, n_leaves = ~(opened | tree.is_leaf), tree.sum_leaves(1)
            hidden = {
                at: plural(n_leaves[shown[at]], "leaf", "leaves")
                for at in np.flatnonzero(is_cut[shown]).tolist()
            }
            nodes = [positions[places[node]] for node in shown]
            shapes.append(Shape(nodes, [n_children[node] for node in shown], shown, hidden))
        return positions, words, shapes

    def _words(self, tree: Tree, parent: int, way: Way) -> Words:
        schema, whole = tree.schema, self.chosen.whole_columns
        column = int(schema.sources[tree.splits["feature"][parent]])
        name = schema.columns[column]
        (condition,) = conditions_of(own for own in way.gates.values() if own.feature.name == name)
        ways = condition.alternatives(MOST_LEVELS, whole)
        is_long = len(condition.listed or ()) > CARD_LEVELS
        brief = condition.text(CARD_LEVELS, whole) if is_long else ""
        return Words(column, printable(tr(" or ").join(ways)), brief, len(ways) > 1)

    @property
    def shapes(self) -> list[Shape]:
        return self._walked[2]

    @cached_property
    def places(self) -> Array:
        """Of the page's nodes, among those of the sequence."""
        return np.array(list(self._walked[0]))

    @cached_property
    def split_nodes(self) -> set[int]:
        """Those of the page that some tree splits."""
        pairs = (zip(shape.nodes, shape.n_children, strict=True) for shape in self.shapes)
        return {node for own in pairs for node, count in own if count}

    @cached_property
    def _everything(self) -> Model:
        return self.chosen.with_tree(self.chosen.pruned.steps.nodes)

    @cached_property
    def figures(self) -> dict[str, Any]:
        """By the names that rules.csv has for them, for each of the page's nodes."""
        tree, positive, places = self._everything.tree, self.chosen.decision.positive, self.places
        found, counted, rate = {}, None, "mean"
        if tree.schema.is_regression:
            found["prediction"] = tree.estimate[places, 0]
        else:
            labels, name, rate = self._everything.node_labels, "probability", "precision"
            if positive is not None:
                name, rate = f"p_{positive_of(self.chosen)}", "positive_rate"
                labels = np.full(tree.n_nodes, positive)
            found[name], counted = tree.estimates_of(labels)[places], labels[places]
        for part, traffic in self.traffic.items():
            figures = traffic.figures(places, counted)
            found |= {f"{part}_{key}": figures[key] for key in ("rows", "weight") if key in figures}
            found[f"{part}_{rate}"] = figures["rate"]
            found |= {f"{part}_lift": figures["lift"]} if "lift" in figures else {}
            found |= {f"{part}.{key}": figures[key] for key in ("rate", "coverage")}
        return found

    @cached_property
    def _cells(self) -> list[list[str]]:
        keys = [key for key in self.figures if not key.startswith(("train.", "test."))]
        return rows_of(self.figures, keys, positive_name(self.chosen))

    def _answers(self, model: Model) -> list[str]:
        """Of each of the page's nodes, by that model's decision."""
        classes = self.chosen.schema.classes
        if classes is None:
            return [row[0] for row in self._cells[1:]]
        labels = model.with_tree(self._everything.tree).node_labels[self.places]
        return [printable(classes[label]) for label in labels.tolist()]

    @cached_property
    def _ranks(self) -> Array:
        """Rules are listed by this: the riskiest, or the highest, first; else by class and size."""
        figures, estimates = self.figures, next(iter(self.figures.values()))
        keys = [
            -figures["train.coverage"],
            -np.nan_to_num(figures["train.rate"]).round(12),
            -estimates.round(12),
        ]
        if not self.is_scale:
            keys[1:] = [self._everything.node_labels[self.places]]
        return np.argsort(np.lexsort(keys))

    def rules(self, at: int) -> list[tuple[int, int]]:
        """That tree's leaves in order: each one's place in its shape and in the page."""
        shape = self.shapes[at]
        leaves = (
            (place, node)
            for place, node in enumerate(shape.nodes)
            if not shape.n_children[place] and place not in shape.hidden
        )
        return sorted(leaves, key=lambda leaf: self._ranks[leaf[1]])

    def rule(self, at: int, place: int, is_brief: bool = False) -> tuple[int, str]:
        """The number and the words of a node of that tree. The script joins words the same way."""
        _, words, shapes = self._walked
        shape, path, number = shapes[at], [], shapes[at].numbers[place]
        ends = np.cumsum(shape.n_children)
        while place:
            path.append(words[shape.nodes[place]])
            place = int(np.searchsorted(ends, place))
        last = {own.column: own for own in reversed(path)}.values()
        texts = ((is_brief and own.brief) or own.full for own in last)
        parts = (
            f"({text})" if own.has_alternatives and len(last) > 1 else text
            for own, text in zip(last, texts, strict=True)
        )
        return number, tr(" and ").join(parts) or tr("all rows")

    def exhibit(self, at: int, most: int) -> Exhibit:
        """The first rules, for a reader without scripts."""
        answers, skipped = self._answers(self.models[at]), int(self.legend is None)
        rows = [[tr("leaf"), tr("rule"), tr("prediction"), *self._cells[0][skipped:]]]
        for place, node in self.rules(at)[:most]:
            number, words = self.rule(at, place)
            rows.append([str(number), words, answers[node], *self._cells[node + 1][skipped:]])
        return Exhibit("", rows, (1, 2) if self.legend else (1,))

    def data(self) -> dict[str, Any]:
        _, words, shapes = self._walked
        answers, figures = self._answers(self.chosen), self.figures
        # The small nodes of a large tree have few different figures, and each set is written once.
        looks: dict[Any, int] = {}
        nodes = [
            [own.column, own.full, rank, looks.setdefault(look, len(looks))]
            + [own.brief, own.has_alternatives] * bool(own.brief or own.has_alternatives)
            for own, rank, look in zip(
                words, self._ranks.tolist(), self._looks(answers), strict=True
            )
        ]
        steps = [
            {"nodes": shape.nodes, "children": shape.n_children, "hidden": shape.hidden}
            | ({"numbers": shape.numbers} if shape.hidden else {})
            | ({"answers": self._answers(model)} if model.decision != self.chosen.decision else {})
            for model, shape in zip(self.models, shapes, strict=True)
        ]
        classes = self.legend.names if self.legend else []
        counted = [
            tr("weight of {label}", label=name) if "train_weight" in figures else name
            for name in classes
        ]
        return {
            "nodes": nodes,
            "looks": list(looks),
            "answers": answers,
            "steps": steps,
            "classes": classes,
            "counts": [tr("{what} (training)", what=name) for name in counted],
            "isScale": self.is_scale,
        }

    @property
    def is_scale(self) -> bool:
        """Whether nodes are coloured from low to high, and not by their class."""
        return self.legend is None or self.chosen.decision.positive is not None

    def _looks(self, answers: list[str]) -> Iterator[tuple[Any, ...]]:
        weights: list[tuple[float, ...]] = [()] * len(answers)
        if self.legend:
            found = self.traffic["train"].class_weights(self.places, self.legend.of_classes)
            weights = [
                tuple(int(own) if own % 1 == 0 else own for own in row)
                for row in found.round(2).tolist()
            ]
        return zip(
            self._headlines(answers),
            (plural(own, "row") for own in self.figures["train_rows"].round(2).tolist()),
            np.nan_to_num(self.figures["train.coverage"]).round(4).tolist(),
            self._tones().round(2).tolist(),
            weights,
            (tuple(row[self.legend is None :]) for row in self._cells[1:]),
            strict=True,
        )

    def _headlines(self, answers: list[str]) -> list[str]:
        rates = self.figures["train.rate"].tolist()
        if self.legend is None:
            return [tr("mean {mean}", mean=cell("amount", own)) for own in rates]
        names = [positive_name(self.chosen)] * len(rates) if self.is_scale else answers
        pairs = zip(rates, names, strict=True)
        return [
            tr("{positive}: {share}", share=cell("percent", rate), positive=name) * (rate == rate)
            for rate, name in pairs
        ]

    def _tones(self) -> Array:
        """A class's colour or, on a scale, from -1 to 1, where 0 is the rate of all rows."""
        if not self.is_scale:
            assert self.legend is not None
            return self.legend.of_classes[self._everything.node_labels[self.places]]
        rates, shares = self.figures["train.rate"], self.figures["train.coverage"]
        gaps = np.nan_to_num(rates - rates[0])
        sizeable = gaps[shares >= 0.01]
        ends = np.where(gaps > 0, sizeable.max(initial=0), -sizeable.min(initial=0))
        ends = np.where(ends > 0, ends, np.abs(gaps).max() or 1)
        return np.sign(gaps) * np.minimum(np.abs(gaps) / ends, 1) ** 0.6  # so that small gaps show
