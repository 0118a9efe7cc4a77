"""A model as steps of formulas: its trees' totals, then its estimates, then its decision."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from dtexp.export.language import Language
from dtexp.export.paths import firing_way
from dtexp.export.tree_formula import TreeFormulas, gate_test
from dtexp.jit import Array
from dtexp.model import Model
from dtexp.tree import Feature, Tree
from dtexp.tree.tree import CLASS_TIE

SINGLE_SPLITTER = 2.0**29 + 1  # Veltkamp's, which leaves a double its first 24 bits
LARGEST_POWER = 300  # of e; PostgreSQL takes an overflow, and an underflow too, for an error
FEWEST_CHARACTERS = 5  # that a node takes in a formula

Step = dict[str, str]  # formulas by name, which use only earlier steps


class Finish(NamedTuple):
    steps: list[Step]
    estimates: list[str]  # a number, or each class's probability in the schema's order
    merits: list[str]  # the class with the most is chosen


def count_totals(model: Model) -> int:
    """The first class's probability needs none, as it is what the others leave."""
    n_classes = len(model.schema.classes or ())
    return len(model.combination.start) or max(n_classes - 1, 1)


def total_formulas(model: Model, language: Language) -> list[str]:
    n_totals, n_nodes = count_totals(model), model.n_nodes
    language.check_size(FEWEST_CHARACTERS * n_nodes)
    if model.combination.kind == "first":
        return [_first_that_fires(model, language, [tree.estimate[0, -1] for tree in model.trees])]
    terms, n_characters = [list[str]() for _ in range(n_totals)], 0
    for at, tree in enumerate(map(Tree.uncached, model.trees)):
        writer = TreeFormulas(language, tree, _outputs_of(model, tree), n_characters)
        formulas = writer.write()
        n_characters = writer.n_characters
        for place, formula in enumerate(formulas):  # a sum's trees take turns at its totals
            terms[(at * len(formulas) + place) % n_totals].append(formula)
    return [language.apply("+", *own) for own in terms]


def _outputs_of(model: Model, tree: Tree) -> Callable[[Array], Array]:
    return lambda nodes: model.combination.outputs(tree, nodes)[:, -count_totals(model) :]


def _first_that_fires(model: Model, language: Language, results: Sequence[float]) -> str:
    def test(rule: Tree) -> str:
        gates = firing_way(rule).gates.items()
        parts = (gate_test(language, at, language.feature(at), gate, {1}) for at, gate in gates)
        return language.apply("and", *parts)

    *numbers, otherwise = map(language.number, results)
    return language.cases(list(zip(map(test, model.trees[:-1]), numbers, strict=True)), otherwise)


def tag_formula(model: Model, language: Language) -> str | None:
    """As `Model.tags`, after the steps of `finish`. A tree must give every row one leaf."""
    if model.combination.kind == "points":
        return language.working("score_1")
    if model.combination.kind == "first":
        return _first_that_fires(model, language, range(1, len(model.trees) + 1))
    if not model.is_one_tree or model.tree.naming.divides_rows:
        return None
    numbers = TreeFormulas(language, model.tree.naming, lambda nodes: nodes[:, None] * 1.0)
    return numbers.write()[0]


def finish(model: Model, language: Language, totals: Sequence[str]) -> Finish:
    """As `Combination.finish` and `Decision.choose`."""
    apply, number, steps = language.apply, language.number, list[Step]()

    def step(name: str, formulas: Sequence[str]) -> list[str]:
        steps.append({f"{name}_{at + 1}": formula for at, formula in enumerate(formulas)})
        return [language.working(name) for name in steps[-1]]

    n_classes, start = len(model.schema.classes or ()), model.combination.start
    if start:
        totals = [apply("+", each, number(at)) for each, at in zip(totals, start, strict=True)]
    elif len(model.trees) > 1 and model.combination.kind != "first":
        totals = [apply("/", each, number(len(model.trees))) for each in totals]
    estimates = step("score", totals)
    if scale := model.combination.scale:
        change = apply("*", estimates[0], number(scale[1]))
        estimates = step("log_odds", [apply("+", change, number(scale[0]))])
    if n_classes == 1:
        estimates = [number(1)]
    elif n_classes and not start:
        rest = apply("-", number(1), apply("+", *estimates))
        estimates = [*step("rest", [_at_least(language, rest, 0)]), *estimates]
    elif n_classes:
        scores = [number(0), *estimates] if n_classes == 2 else estimates
        (top,) = step("top", [first_best(language, scores, scores, 0)])
        powers = (_at_least(language, apply("-", each, top), -LARGEST_POWER) for each in scores)
        odds = step("odds", list(map(language.exp, powers)))
        estimates = step("probability", [apply("/", each, apply("+", *odds)) for each in odds])
    merits = estimates
    if model.decision.merits is not None:
        merits = step("merit", list(_merits(language, estimates, model.decision.merits)))
    return Finish(steps, estimates, merits)


def _merits(language: Language, probabilities: list[str], table: Array) -> Iterator[str]:
    for column in table.T:
        terms = [
            language.apply("*", probabilities[at], language.number(column[at]))
            for at in np.flatnonzero(column)
        ]
        yield language.apply("+", *terms) if terms else language.number(0)


def first_best(
    language: Language, merits: Sequence[str], results: Sequence[str], tie: float = CLASS_TIE
) -> str:
    """The result of the first merit that no later one beats."""
    language.check_size(10 * len(merits) ** 2)
    bars = [language.apply("-", each, language.number(tie)) if tie else each for each in merits]
    tests = [
        language.apply("and", *(language.apply(">=", merit, bar) for bar in bars[at + 1 :]))
        for at, merit in enumerate(merits[:-1])
    ]
    return language.cases(list(zip(tests, results, strict=False)), results[-1])


def _at_least(language: Language, value: str, least: float) -> str:
    floor = language.number(least)
    return language.cases([(language.apply(">", value, floor), value)], floor)


def as_single(language: Language, value: str) -> str:
    """The nearest float32, in arithmetic that every language has."""
    scaled = language.apply("*", value, language.number(SINGLE_SPLITTER))
    return language.apply("-", scaled, language.apply("-", scaled, value))


def codes_placed(language: Language, feature: Feature, value: str) -> str:
    """As `Feature.placed`. A code that is held as a gap is one that no case takes."""
    apply, number = language.apply, language.number
    whens, others = [], []
    for code, stand_in in feature.stand_ins.items():
        sides = [apply(">", value, number(code)), apply(">", number(code), value)]
        if np.isnan(stand_in):
            others.append(apply("or", *sides))
        else:
            whens.append((apply("=", value, number(code)), number(stand_in)))
    if not others:
        return language.cases(whens, value)
    return language.cases([*whens, (apply("and", *others), value)], None)
