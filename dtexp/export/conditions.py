"""What a branch asks of a row, in words."""

import math
from collections.abc import Container
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from dtexp.errors import abridge, printable
from dtexp.language import tr
from dtexp.tree import Feature, Schema, Tree
from dtexp.tree.clock import clock_text
from dtexp.tree.forks import Fork, Question
from dtexp.tree.splits import ANY_VALUE, CODE, CODE_EDGE, SPREAD

Gaps = Literal["no", "by surrogate", "in part", "yes"]


def value_text(feature: Feature, value: float) -> str:
    """A threshold exactly as the model has it."""
    if feature.is_time:
        return clock_text(value)
    if feature.is_date:
        return (
            str(np.datetime64(math.floor(value), "s")).removesuffix("T00:00:00").replace("T", " ")
        )
    return repr(float(feature.written(value))).removesuffix(".0")


@dataclass(frozen=True)
class Condition:
    """low < x ≤ high, or x among `levels`. `gaps` says whether a row without x gets through."""

    feature: Feature
    gaps: Gaps
    low: float = -math.inf
    high: float = math.inf
    levels: tuple[str, ...] | None = None
    bars_new_levels: bool = False
    codes: tuple[float, ...] | None = None  # the special ones that pass, if the bounds do not tell

    @property
    def listed(self) -> tuple[str, ...] | None:
        """The levels that pass, of ranked levels too."""
        is_cut = self.levels is None and self.feature.ranks is not None
        return self.feature.levels_ranked(self.low, self.high) if is_cut else self.levels

    @property
    def takes_new_levels(self) -> bool:
        rank = self.feature.unseen_rank
        return rank is not None and self.low < rank <= self.high and not self.bars_new_levels

    @property
    def passing_codes(self) -> tuple[float, ...]:
        if self.codes is not None:
            return self.codes
        return tuple(
            code
            for code, side in self.feature.special
            if (self.low < side * CODE <= self.high if side else self.gaps == "yes")
        )

    def also(self, other: "Condition") -> "Condition":
        """Both, where each cuts an order of one column's levels, or a placing of its codes."""
        gaps = other.gaps if self.gaps == "yes" else self.gaps
        is_same_order = other.feature is self.feature or self.feature.levels is None
        if is_same_order and other.levels is self.levels is None:
            codes = tuple(code for code in self.passing_codes if code in other.passing_codes)
            low, high = max(self.low, other.low), min(self.high, other.high)
            return replace(self, gaps=gaps, low=low, high=high, codes=codes)
        passing = set(other.listed or ())
        return replace(
            self,
            gaps=gaps,
            levels=tuple(level for level in self.listed or () if level in passing),
            bars_new_levels=not (self.takes_new_levels and other.takes_new_levels),
        )

    @property
    def _is_for_gaps(self) -> bool:
        return self.feature.is_category or (self.gaps == "yes" and not self.takes_new_levels)

    def text(self, most_levels: int | None = None, whole: Container[str] = ()) -> str:
        return printable(tr(" or ").join(self.alternatives(most_levels, whole)))

    def alternatives(self, most_levels: int | None = None, whole: Container[str] = ()) -> list[str]:
        """Ways to meet it; the first names the column. A `whole` one reads ≥ 6, not > 5.5."""
        name, levels = self.feature.name, self.listed
        or_missing = [tr("missing")] if self.gaps == "yes" and self.feature.had_gaps else []
        if self.feature.special and (ways := self._amounts_and_codes(name in whole)):
            first, *others = ways + or_missing
            return [f"({first})" if others and self._barred_codes else first, *others]
        has_no_value = self.feature.special or self.low >= min(self.high, ANY_VALUE)
        if has_no_value or (levels == () and self._is_for_gaps):
            return [tr("{name} is missing", name=name)]
        if self.levels is None and self.low == -math.inf and self.high >= ANY_VALUE:
            return [tr("{name} is not missing", name=name)]
        if levels is None:
            return [self._range(self.low, self.high, name in whole), *or_missing]
        listed = abridge(levels, most_levels or len(levels))
        words = f"{name} = {listed}"
        if len(levels) != 1:
            words = tr("{name} in {{{levels}}}", name=name, levels=listed)
        return [words, *([tr("a new level")] if self.takes_new_levels else ()), *or_missing]

    def _range(self, low: float, high: float, is_whole: bool) -> str:
        name, edge = self.feature.name, CODE_EDGE if self.feature.special else ANY_VALUE
        below, above, first = "<", ">", low // 1 + 1
        if is_whole and not first > high:
            high = float(np.floor(high))
            # "> 2100" reads better than "≥ 2101".
            if low > -edge and (low % 10 or not low or first == high):
                low, below, above = first, "≤", "≥"
        if high >= edge:
            return f"{name} {above} {value_text(self.feature, low)}"
        if low == high:
            return f"{name} = {value_text(self.feature, low)}"
        lower = f"{value_text(self.feature, low)} {below} " if low > -edge else ""
        return f"{lower}{name} ≤ {value_text(self.feature, high)}"

    @property
    def _barred_codes(self) -> list[str]:
        """Those that a reader would wrongly take to lie in the range."""
        codes = (code for code, _ in self.feature.special if code not in self.passing_codes)
        return [value_text(self.feature, code) for code in codes if self.low < code <= self.high]

    def _amounts_and_codes(self, is_whole: bool) -> list[str]:
        name, low, high = self.feature.name, max(self.low, -CODE_EDGE), min(self.high, CODE_EDGE)
        passing = [f"{name} = {value_text(self.feature, code)}" for code in self.passing_codes]
        if low >= high:
            return passing
        amounts = tr("{name} is known", name=name)
        if high - low != 2 * CODE_EDGE:
            amounts = self._range(low, high, is_whole)
        if barred := self._barred_codes:
            amounts = tr("{range} except {values}", range=amounts, values=", ".join(barred))
        return [amounts, *passing]


def answer_condition(
    schema: Schema, question: Question, branch: int, gaps: Gaps = "no"
) -> Condition:
    feature = schema.features[question.feature]
    if question.kind == "edges":
        return Condition(feature, gaps, *question.bounds(branch))
    names = feature.levels or ()
    return Condition(feature, gaps, levels=tuple(names[at] for at in question.levels(branch)))


def branch_condition(schema: Schema, fork: Fork, branch: int) -> Condition:
    ways: dict[int, Gaps] = {SPREAD: "in part", branch: "yes"}
    gaps = "by surrogate" if fork.has_surrogates else ways.get(fork.gap_branch, "no")
    return answer_condition(schema, fork.question, branch, gaps)


def condition_into(tree: Tree, node: int) -> Condition:
    """The condition on the branch that leads to a node other than the root."""
    fork = tree.fork(tree.parents[node])
    condition = branch_condition(tree.schema, fork, node - fork.children.start)
    return among_those_at(tree, int(tree.parents[node]), condition)


def among_those_at(tree: Tree, node: int, condition: Condition) -> Condition:
    """A cut in ranked levels, or among special codes, without those that never reach the node."""
    needs_ancestors = condition.feature.ranks is not None or condition.feature.special
    while needs_ancestors and tree.parents[node] != node:
        fork = tree.fork(tree.parents[node])
        if tree.schema.names[fork.question.feature] == condition.feature.name:
            above = branch_condition(tree.schema, fork, node - fork.children.start)
            gaps = above.gaps if condition.feature.special else condition.gaps
            condition = condition.also(replace(above, gaps=gaps))
        node = int(tree.parents[node])
    return condition
