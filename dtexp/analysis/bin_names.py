"""The bins of a distribution, in words."""

from collections.abc import Callable
from itertools import pairwise
from math import inf

from dtexp.analysis.tallies import Subject
from dtexp.export.conditions import value_text
from dtexp.export.paths import rule_text, ways_to_leaves
from dtexp.export.rule_list import rule_words
from dtexp.model import Model
from dtexp.model.profile import Distribution
from dtexp.wording import figure

MOST_LEVELS, MOST_WORDED_LEAVES = 6, 5000
OTHERS, MISSING, UNSEEN_LEVELS, OUTSIDE = "(the others)", "(missing)", "(unseen levels)", "(outside"


def bin_names(model: Model, subject: Subject) -> list[str]:
    known = subject.distribution
    if subject.kind == "score":
        return _of_numbers(known, figure)
    if subject.kind != "column":
        names = _answer_names(model, subject.kind)
        own = [names.get(int(at), f"{at:.0f}") for at in known.values]
        return [*own, OTHERS, "", ""]
    feature = model.columns[model.schema.columns.index(subject.name)].feature
    if feature.levels is not None:
        own = [feature.levels[int(at)] for at in known.values]
        return [*own, "(other levels)", UNSEEN_LEVELS, MISSING]
    return _of_numbers(known, lambda value: value_text(feature, value))


def _of_numbers(known: Distribution, text: Callable[[float], str]) -> list[str]:
    ranges = []
    for low, high in pairwise([-inf, *(known.edges or ()), inf]):
        bounds = [
            f"{word} {text(end)}"
            for word, end in (("over", low), ("up to", high))
            if abs(end) < inf
        ]
        apart = ", ".join(text(value) for value in known.values if low < value <= high)
        ranges.append((" ".join(bounds) or "any value") + f" except {apart}" * bool(apart))
    outside = f"{OUTSIDE} {' to '.join(map(text, known.bounds or ()))})"
    return [*ranges, *(f"exactly {text(value)}" for value in known.values), outside, MISSING]


def _answer_names(model: Model, kind: str) -> dict[int, str]:
    if kind == "prediction":
        return dict(enumerate(map(str, model.schema.classes or ())))
    if kind == "rule":
        return {
            at: f"{at}: {rule_words(tree, MOST_LEVELS)}" for at, tree in enumerate(model.trees, 1)
        }
    ways = ways_to_leaves(model.tree) if model.n_leaves <= MOST_WORDED_LEAVES else ()
    return {way.node: f"{way.node}: {rule_text(way.gates.values(), MOST_LEVELS)}" for way in ways}
