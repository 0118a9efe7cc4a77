"""A short ordered list of rules for the positive class, mined from many trees on taught rows."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import scipy  # which imports its parts on use
from scipy.linalg import block_diag

from dtexp.grow.criteria import INFO_GAIN, SQUARED_ERROR
from dtexp.grow.grower import Grower
from dtexp.grow.recount import recounted, with_impurities
from dtexp.grow.search.workspace import WEIGHT_TIE, Rules
from dtexp.instructions import lowest_bit
from dtexp.jit import Array, kernel, uint64
from dtexp.learners.teaching import Lesson
from dtexp.tree import Tree
from dtexp.tree.chains import Link, chain, end_of
from dtexp.tree.splits import CODE_EDGE, SUBSET

Rule = tuple[Link, ...]

TREES_A_RULE = 8
LEAST_WORTH = 1e-3  # of a condition, as a share of the teacher's variance


def mine_rules(lesson: Lesson, positive: int | None, settings: Mapping[str, Any]) -> list[Tree]:
    """A tree of one path for each rule, then a single leaf for all other rows.

    Rules are added one at a time, each where it does most. Then each may give way to a better.
    """
    miner, rules = _Miner(lesson, positive or 0, settings), list[Rule]()
    for _ in range(settings["max_rules"] if lesson.beats_chance and positive is not None else 0):
        n_before, rules = len(rules), miner.with_best_added(rules, TREES_A_RULE)
        if len(rules) == n_before:
            break
    for rule in 2 * rules:
        if rule in rules:  # it stays in the pool, so the list gets no worse
            rules = miner.with_best_added([each for each in rules if each != rule], 2)
    return miner.as_trees(rules)


class _Miner:
    def __init__(self, lesson: Lesson, positive: int, settings: Mapping[str, Any]) -> None:
        real, self.positive, self.lesson = lesson.real, positive, lesson
        risks, self.n_taught = lesson.estimates[:, positive].copy(), len(lesson.weights)
        self.least = real.least_cases(settings["min_samples_leaf"])
        self.directions = real.directions * (1 if positive else -1)
        self.rng = np.random.default_rng([settings["random_state"], 5])
        taught = lesson.as_training(slice(None), risks, 1.0)
        taught = replace(taught, schema=replace(real.schema, classes=None), monotone={})
        depth, least = settings["max_conditions"], self.least / 2  # the real rows are counted later
        limits = Rules(max_depth=depth, min_samples_leaf=least, min_gain=1e-12)
        self.grower = Grower(taught, SQUARED_ERROR, limits, new_gaps="heaviest")
        self.mean = float(np.average(risks, weights=lesson.weights))
        self.price = LEAST_WORTH * float(lesson.weights @ (risks - self.mean) ** 2)
        # Taught rows, then real ones. A row has a weight and a positive part in its own columns.
        cases, is_hit = real.weights[real.rows], real.targets[real.rows] == positive
        self.amounts = block_diag(
            np.column_stack([lesson.weights, lesson.weights * risks]),
            np.column_stack([cases, cases * is_hit]),
        )
        self.real_mean = float(np.average(is_hit, weights=cases))
        self.passes = cache(self._passes)
        self.pool: dict[Rule, Array] = {}  # each candidate's rows, as bits

    def with_best_added(self, rules: list[Rule], n_trees: int) -> list[Rule]:
        """The list with one more rule, if any is worth its conditions. More are mined first."""
        deciding = self._deciding(rules)
        open_rows = np.flatnonzero(deciding[: self.n_taught] == len(rules)).astype(np.uint32)
        for rule in (rule for at in range(n_trees) for rule in self._mined(open_rows, at)):
            for each in (rule, *(rule[:at] + rule[at + 1 :] for at in range(len(rule)))):
                if each and each not in self.pool and self._is_monotone(each):
                    self.pool[each] = np.bitwise_and.reduce(list(map(self.passes, each)))
        if not self.pool:
            return rules
        candidates, whole = list(self.pool), self._sums(deciding, len(rules))
        inside = np.zeros((len(candidates), *whole.shape))
        for bits, sums in zip(self.pool.values(), inside, strict=True):
            _add_rows(bits, deciding, self.amounts, sums)
        prices = self.price * np.array(list(map(len, candidates)))
        merits = np.array([self._merits(_inserted(whole, inside, at)) for at in range(len(whole))])
        place, best = np.unravel_index(np.argmax(merits - prices), merits.shape)
        if merits[place, best] - prices[best] <= self._merits(whole[None])[0]:
            return rules
        return [*rules[:place], candidates[best], *rules[place:]]

    def _sums(self, deciding: Array, n_rules: int) -> Array:
        return np.column_stack(
            [np.bincount(deciding, each, n_rules + 1) for each in self.amounts.T]
        )

    def _merits(self, lists: Array) -> Array:
        """For lists[list, rule, amount], the squared error saved; -∞ if a list breaks a limit.

        Rates must fall down the list, and each rule's must be above that of all rows.
        """
        weight, hits, cases, real_hits = np.moveaxis(lists, 2, 0)
        rates = hits / np.maximum(weight, 1e-12)
        is_risky = (rates > self.mean) & (real_hits > cases * self.real_mean)
        is_valid = (cases >= self.least - WEIGHT_TIE).all(axis=1) & is_risky[:, :-1].all(axis=1)
        is_valid &= (np.diff(rates) < 0).all(axis=1)
        return np.where(is_valid, (hits * rates).sum(axis=1), -np.inf)

    def _mined(self, rows: Array, number: int) -> Iterator[Rule]:
        """The ways to a tree's risky nodes. All but the first tree draw their columns."""
        grower, n_columns = self.grower, len(self.directions)
        if number:
            drawn = max(round(n_columns * self.rng.uniform(0.15, 0.6)), 1)
            grower = replace(grower, rules=grower.rules._replace(max_features=drawn))
        if not len(rows):
            return
        tree = grower.grow(rows, seed=int(self.rng.integers(2**63)))
        ways: dict[int, Rule] = {0: ()}
        for node in tree.internal_nodes.tolist():
            for branch, child in enumerate(tree.children(node)):
                ways[child] = (*ways[node], _link(tree, node, branch))
                if tree.value[child, 0] > max(tree.value[node, 0], self.mean):
                    yield ways[child]

    def _is_monotone(self, rule: Rule) -> bool:
        """Rates fall down the list, so it is enough that no rule stops firing as risk rises."""
        return all(
            self.directions[link.feature] * (2 * link.onward - 1) >= 0
            or abs(link.threshold) >= CODE_EDGE
            for link in rule
        )

    def _passes(self, link: Link) -> Array:
        real, router = self.lesson.real, chain(self.lesson.real.schema, [link]).router
        ends = [router.land_all(self.lesson.values), router.land_all(real.own_values)[real.rows]]
        passing = np.concatenate(ends) == end_of([link])
        return np.packbits(np.pad(passing, (0, -len(passing) % 64)), bitorder="little").view("<u8")

    def _deciding(self, rules: list[Rule]) -> Array:
        """For each taught row and each real one, the first rule that fires."""
        deciding = np.full(len(self.amounts), len(rules))
        for at, rule in reversed(list(enumerate(rules))):
            fires = np.unpackbits(
                self.pool[rule].view(np.uint8), count=len(deciding), bitorder="little"
            )
            deciding[fires.view(bool)] = at
        return deciding

    def as_trees(self, rules: list[Rule]) -> list[Tree]:
        """Each is counted on the real rows that no earlier rule took."""
        real = replace(self.lesson.real, values=self.lesson.real.own_values)
        deciding = self._deciding(rules)
        weight, hits, cases, real_hits = self._sums(deciding, len(rules)).T
        trust = self.lesson.trust(cases)
        rates = trust * real_hits / cases + (1 - trust) * hits / weight
        rates = np.clip(
            scipy.optimize.isotonic_regression(rates, weights=cases, increasing=False).x, 0, 1
        )
        trees = []
        for at, (rule, rate) in enumerate(zip([*rules, ()], rates, strict=True)):
            rows = real.rows[deciding[self.n_taught :] >= at]
            tree = with_impurities(
                recounted(chain(real.schema, rule), real, rows, real.weights), INFO_GAIN
            )
            estimate = np.where(np.arange(real.width) == self.positive, rate, 1 - rate)
            marks = 1.0 * (np.arange(tree.n_nodes) == end_of(rule))
            trees.append(replace(tree, fitted=np.tile(estimate, (tree.n_nodes, 1)), marks=marks))
        return trees


def _link(tree: Tree, node: int, branch: int) -> Link:
    """A gap that training hardly met says nothing, and so meets no condition."""
    split = tree.splits[node]
    sides = tree.pools.levels[split.start : split.stop] if split.kind == SUBSET else ()
    gap_branch = int(split.gap_branch) if tree.schema.knows_gaps[split.feature] else 1 - branch
    return Link(
        int(split.feature), float(split.threshold), tuple(map(int, sides)), gap_branch, branch
    )


def _inserted(whole: Array, inside: Array, place: int) -> Array:
    """Each candidate's list, were it put at that place: it takes its rows from the later rules."""
    earlier = np.broadcast_to(whole[:place], (len(inside), *whole[:place].shape))
    taken = inside[:, place:]
    return np.concatenate(
        [earlier, taken.sum(axis=1, keepdims=True), whole[place:] - taken], axis=1
    )


@kernel
def _add_rows(bits: Array, deciding: Array, amounts: Array, sums: Array) -> None:
    """Add the amounts of the marked rows, by the rule that decides them so far."""
    for word in range(len(bits)):
        rest = bits[word]
        while rest:
            row = uint64(64 * word) + lowest_bit(rest)
            rest &= rest - uint64(1)
            for at in range(4):
                sums[deciding[row], at] += amounts[row, at]
