"""The bins of a distribution, in words."""

from collections.abc import Callable
from itertools import pairwise
from math import inf

from dtexp.analysis.tallies import Subject
from dtexp.export.conditions import value_text
from dtexp.export.paths import rule_text, ways_to_leaves
from dtexp.export.rule_list import rule_words
from dtexp.language import phrase, tr
from dtexp.model import Model
from dtexp.model.profile import Distribution
from dtexp.wording import figure

MOST_LEVELS, MOST_WORDED_LEAVES = 6, 5000
OTHERS, MISSING = phrase("(the others)"), phrase("(missing)")


def bin_names(model: Model, subject: Subject) -> list[str]:
    known = subject.distribution
    if subject.kind == "score":
        return _of_numbers(known, figure)
    if subject.kind == "column":
        return column_bin_names(model, model.schema.columns.index(subject.name), known)
    names = _answer_names(model, subject.kind)
    return [*(names.get(int(at), f"{at:.0f}") for at in known.values), tr(OTHERS), "", ""]


def column_bin_names(model: Model, at: int, known: Distribution) -> list[str]:
    feature = model.columns[at].feature
    if feature.levels is None:
        return _of_numbers(known, lambda value: value_text(feature, value))
    own = [feature.levels[int(each)] for each in known.values]
    return [*own, tr("(other levels)"), tr("(unseen levels)"), tr(MISSING)]


def _of_numbers(known: Distribution, text: Callable[[float], str]) -> list[str]:
    ranges = []
    for low, high in pairwise([-inf, *(known.edges or ()), inf]):
        bounds = [
            tr(words, value=text(end))
            for words, end in ((phrase("over {value}"), low), (phrase("up to {value}"), high))
            if abs(end) < inf
        ]
        ranges.append(" ".join(bounds) or tr("any value"))
        if apart := ", ".join(text(value) for value in known.values if low < value <= high):
            ranges[-1] = tr("{range} except {values}", range=ranges[-1], values=apart)
    outside = tr("(outside {bounds})", bounds=tr(" to ").join(map(text, known.bounds or ())))
    own = (tr("exactly {value}", value=text(value)) for value in known.values)
    return [*ranges, *own, outside, tr(MISSING)]


def _answer_names(model: Model, kind: str) -> dict[int, str]:
    if kind == "prediction":
        return dict(enumerate(map(str, model.schema.classes or ())))
    if kind == "rule":
        return {
            at: f"{at}: {rule_words(tree, MOST_LEVELS)}" for at, tree in enumerate(model.trees, 1)
        }
    ways = ways_to_leaves(model.tree) if model.n_leaves <= MOST_WORDED_LEAVES else ()
    return {way.node: f"{way.node}: {rule_text(way.gates.values(), MOST_LEVELS)}" for way in ways}
