"""What a branch asks of a row, in words."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from dtexp.errors import abridge, printable
from dtexp.jit import Record
from dtexp.tree import Feature, Schema, Tree
from dtexp.tree.splits import ANY_VALUE, BINS, MULTIWAY, REVERSED, SPREAD, SUBSET, Pools

Gaps = Literal["no", "by surrogate", "in part", "yes"]


def value_text(feature: Feature, value: float) -> str:
    """A threshold exactly as the model has it."""
    if feature.is_date:
        return (
            str(np.datetime64(math.floor(value), "s")).removesuffix("T00:00:00").replace("T", " ")
        )
    return repr(float(value)).removesuffix(".0")


@dataclass(frozen=True)
class Condition:
    """low < x ≤ high, or x among `levels`. `gaps` says whether a row without x gets through."""

    feature: Feature
    gaps: Gaps
    low: float = -math.inf
    high: float = math.inf
    levels: tuple[str, ...] | None = None

    def text(self, most_levels: int | None = None) -> str:
        name = self.feature.name
        if self.low >= min(self.high, ANY_VALUE) or self.levels == ():
            return printable(f"{name} is missing")
        if self.levels is not None:
            listed = abridge(self.levels, most_levels or len(self.levels))
            words = f"{name} = {listed}" if len(self.levels) == 1 else f"{name} in {{{listed}}}"
        elif self.high < ANY_VALUE:
            lower = f"{value_text(self.feature, self.low)} < " if self.low > -math.inf else ""
            words = f"{lower}{name} ≤ {value_text(self.feature, self.high)}"
        elif self.low > -math.inf:
            words = f"{name} > {value_text(self.feature, self.low)}"
        else:
            return printable(f"{name} is not missing")
        return printable(
            words + (" or missing" if self.gaps == "yes" and self.feature.had_gaps else "")
        )


def branch_condition(schema: Schema, split: Record, pools: Pools, branch: int) -> Condition:
    feature = schema.features[split.feature]
    gaps: Gaps = (
        "in part" if split.gap_branch == SPREAD else "yes" if split.gap_branch == branch else "no"
    )
    gaps = "by surrogate" if split.n_surrogates else gaps
    levels = feature.levels or ()
    if split.kind == MULTIWAY:
        return Condition(feature, gaps, levels=(levels[branch],))
    if split.kind == SUBSET:
        listed = pools.levels[split.start : split.stop].tolist()
        return Condition(
            feature, gaps, levels=tuple(levels[each >> 1] for each in listed if each & 1 == branch)
        )
    edges = (
        pools.edges[split.start : split.stop].tolist()
        if split.kind == BINS
        else [float(split.threshold)]
    )
    bounds, branch = [-math.inf, *edges, math.inf], 1 - branch if split.kind == REVERSED else branch
    return Condition(feature, gaps, bounds[branch], bounds[branch + 1])


def condition_into(tree: Tree, node: int) -> Condition:
    """The condition on the branch that leads to a node other than the root."""
    split = tree.splits[tree.parents[node]]
    return branch_condition(tree.schema, split, tree.pools, node - split.first_child)
