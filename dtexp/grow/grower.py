"""The one grower behind every algorithm: from rows and settings to a finished tree."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from dtexp.errors import DtexpError
from dtexp.grow.columns import Columns
from dtexp.grow.criteria import INFO_GAIN, Criterion
from dtexp.grow.discretise import Bins, discretise
from dtexp.grow.driving import Driver, Watcher
from dtexp.grow.growth import heaviest
from dtexp.grow.new_gaps import share_new_gaps
from dtexp.grow.recount import count_classes, recounted, with_impurities
from dtexp.grow.search.chance import dispersion
from dtexp.grow.search.workspace import SCORE_TIE, SIDE, SURROGATE, WEIGHT_TIE, Rules
from dtexp.grow.thresholds import thresholds_between
from dtexp.grow.training import Training
from dtexp.jit import Array, kernel
from dtexp.parallel import count_threads
from dtexp.tree import Tree
from dtexp.tree.splits import ANY_VALUE, BINS, CODE, MULTIWAY, REVERSED, STOP, THRESHOLD, Pools
from dtexp.tree.subtrees import Subtrees

COLLAPSE_SLACK = 1e-3  # cases that a subtree must save to survive C4.5's collapsing


class RealRows(NamedTuple):
    """Those that a table of taught rows was made from, and the fewest that a leaf may have."""

    training: Training
    least: float


@dataclass(frozen=True)
class Grower:
    """Grows trees on any rows of one training table."""

    training: Training
    criterion: Criterion
    rules: Rules = field(default_factory=Rules)
    max_surrogates: int = 5
    discretise: str = "none"
    n_bins: int = 4
    coarse: Bins | None = None  # found once, for all the trees of a forest
    snap_thresholds: bool = False
    collapse: bool = False
    new_gaps: str = "shared"
    max_leaves: int | None = None
    budgets_entropy: bool = False  # to choose within `max_leaves`, whatever the criterion
    first_split: str | None = None
    real: RealRows | None = None
    monotone_depth: int = 0  # above which no monotone column is split

    @property
    def draws_columns(self) -> bool:
        return self.rules.max_features < len(self.training.schema.features)

    def grow(
        self, rows: Array, weights: Array | None = None, seed: int = 0, n_jobs: int | None = None
    ) -> Tree:
        """Grow a tree on the given rows, which must ascend and have weight.

        `weights`, one for each row of the table, replace its own. `seed` draws the columns.
        """
        tree = self.grow_unordered(rows, weights, seed, n_jobs)
        return self.within_budget(tree.collapse(self.collapsed_nodes(tree)))

    def collapsed_nodes(self, tree: Tree) -> Array:
        """C4.5 drops subtrees that save no training error, even when it does not prune."""
        if not self.collapse:
            return np.zeros(tree.n_nodes, bool)
        saves_nothing = np.greater_equal(tree.sum_leaves(tree.errors), tree.errors - COLLAPSE_SLACK)
        saves_nothing[0] &= self.first_split is None
        return saves_nothing

    def within_budget(self, tree: Tree) -> Tree:
        """The subtree of at most `max_leaves` with the least impurity."""
        if self.max_leaves is None or tree.n_leaves <= self.max_leaves:
            return tree
        judged = with_impurities(tree, INFO_GAIN) if self.budgets_entropy else tree
        costs = judged.weight * judged.impurity
        tie = SCORE_TIE * costs[0]
        if self.first_split is not None:
            costs[0] = np.inf
        subtrees = Subtrees.of(tree, costs, self.max_leaves)
        return tree.collapse(subtrees.leaves(subtrees.smallest_best(tie)))

    def larger_branches(self, tree: Tree, rows: Array) -> Array:
        """For each node, itself or, if a branch is reached by too few cases, its other branch.

        That happens where a tree grows on taught rows, or by ranks found without each case.
        """
        stand_in, least = np.arange(tree.n_nodes), self.rules.min_samples_leaf
        if not (self.real or (self.training.own_ranks and least > 1)):
            return stand_in
        training, least = self.real or (self.training, least)
        rows = training.rows if self.real else rows
        sizes = count_classes(tree, training, training.own_values, rows, training.weights).totals()
        inner = tree.internal_nodes
        first = tree.splits["first_child"][inner]
        too_small = np.minimum(sizes[first], sizes[first + 1]) < least - WEIGHT_TIE
        stand_in[inner[too_small]] = (first + (sizes[first + 1] > sizes[first]))[too_small]
        return stand_in

    def with_least_leaves(self, tree: Tree, rows: Array) -> Tree:
        stand_in, training = self.larger_branches(tree, rows), self.training
        if (stand_in == np.arange(tree.n_nodes)).all():
            return tree
        tree = recounted(tree.collapse(tree.is_leaf, stand_in), training, rows, training.weights)
        return with_impurities(tree, self.criterion)

    def check_first_split(self, tree: Tree) -> None:
        found = None if tree.is_leaf[0] else tree.schema.names[tree.fork(0).question.feature]
        if self.first_split not in (None, found):
            raise DtexpError(
                f"algo.first_split: no split on '{self.first_split}' meets the other settings, "
                "such as algo.monotone, min_samples_leaf or max_leaves. Loosen those, or choose "
                "another column."
            )

    def grow_unordered(
        self,
        rows: Array,
        weights: Array | None = None,
        seed: int = 0,
        n_jobs: int | None = None,
        watch: Watcher | None = None,
    ) -> Tree:
        """The tree with its nodes in order of creation. `watch` is called after each search."""
        rows, bins = self.rows_used(rows), self.bins(rows)
        all_weights = self.training.weights if weights is None else weights
        weights = all_weights.take(rows)
        driver = self._driver(bins, rows, weights, seed, n_jobs, watch is not None)
        growth = driver.grow_watched(rows, weights, watch) if watch else driver.grow(rows, weights)
        used = growth.used[0]
        splits, surrogates = growth.splits[: used.nodes], growth.surrogates[: used.surrogates]
        weight, value = growth.weight[: used.nodes], growth.value[: used.nodes]
        for tests in (splits, surrogates):
            self.finish_tests(tests, rows, bins)
        edges = bins.edges if bins and bins is not self.coarse else np.empty(0)
        pools = Pools(growth.levels[: used.levels].copy(), edges, surrogates.copy())
        tree = Tree(
            self.training.schema, splits, pools, weight, value, growth.impurity[: used.nodes]
        )
        if not growth.keeps_values:
            tree = recounted(tree, self.training, rows, all_weights)
        if self.rules.missing in (SIDE, SURROGATE):
            _send_gaps_with_majority(splits, weight, self.rules.missing == SURROGATE)
        if self.rules.missing == SIDE and self.new_gaps == "shared":
            share_new_gaps(tree)
        return tree

    def rows_used(self, rows: Array) -> Array:
        """With surrogates, rows that have no value at all are left out, as in rpart."""
        if self.rules.missing != SURROGATE or not self.training.has_gaps:
            return rows
        has_value = ~np.isnan(self.training.values[rows]).all(axis=1)
        return rows[has_value] if has_value.any() else rows

    def bins(self, rows: Array) -> Bins | None:
        if self.discretise == "none" or self.training.schema.is_category.all():
            return self.coarse
        return discretise(self.training, rows, self.discretise, self.n_bins, self.rules.multiway)

    def finish_tests(self, tests: Array, rows: Array, bins: Bins | None) -> None:
        """Restate tests on codes as tests on values, in place."""
        kinds = tests["kind"]
        cuts = np.flatnonzero((kinds == THRESHOLD) | (kinds == REVERSED))
        features, low, high = tests["feature"][cuts], tests["start"][cuts], tests["stop"][cuts]
        if bins:
            below_gaps = high == bins.columns.n_codes[features]
            edges = np.append(bins.edges, ANY_VALUE)
            if bins is self.coarse:
                low = _middle_edges(bins.columns, features, low, high - below_gaps)
            tests["threshold"][cuts] = edges[np.where(below_gaps, -1, bins.starts[features] + low)]
            numeric = ~self.training.schema.is_category[tests["feature"]]
            binned = np.flatnonzero((kinds == MULTIWAY) & numeric)
            kinds[binned] = BINS
            tests["start"][binned] = bins.starts[tests["feature"][binned]]
            tests["stop"][binned] = bins.starts[tests["feature"][binned] + 1]
        elif len(cuts):
            snap_to = rows if self.snap_thresholds else None
            tests["threshold"][cuts] = thresholds_between(
                self.training, features, low, high, snap_to
            )
        tests["start"][cuts] = tests["stop"][cuts] = 0

    def _driver(
        self,
        bins: Bins | None,
        rows: Array,
        weights: Array,
        seed: int,
        n_jobs: int | None,
        watched: bool,
    ) -> Driver:
        training = self.training
        rules = self.rules._replace(
            score_all=watched,
            many_classes=training.width > 2,
            n_declared_classes=training.n_declared_classes,
            min_gap=0.0 if bins else self.rules.min_gap,
            dispersion=dispersion(training, rows, weights) if training.guarded else 1.0,
        )
        columns = bins.columns if bins else training.columns
        max_surrogates = self.max_surrogates if rules.missing == SURROGATE else None
        least_depths = self.monotone_depth * np.abs(training.directions)
        if self.first_split is not None:
            is_first = np.equal(training.schema.names, self.first_split)
            least_depths = np.where(is_first, 0, np.maximum(least_depths, 1))
        if self.max_leaves is not None:
            rules = rules._replace(max_depth=min(rules.max_depth, self.max_leaves - 1))
            too_wide = columns.is_category & (columns.n_codes > self.max_leaves) & rules.multiway
            least_depths[too_wide] = rules.max_depth
        search = training, bins, self.criterion, rules, max_surrogates, least_depths
        return Driver(*search, weights.sum(), seed, count_threads(n_jobs))


def _middle_edges(columns: Columns, features: Array, low: Array, high: Array) -> Array:
    """Of those that part two bins. Beside a special code, it is the one that parts all amounts."""
    middle = np.where(columns.values(features, high) == CODE, high - 1, (low + high - 1) // 2)
    return np.where(columns.values(features, low) == -CODE, low, middle)


@kernel
def _send_gaps_with_majority(splits: Array, weight: Array, has_surrogates: bool) -> None:
    """Where training taught a split nothing about gaps, they take its heaviest branch."""
    for node in range(len(splits)):
        split = splits[node]
        if split.n_children and (has_surrogates or split.gap_branch == STOP):
            children = weight[split.first_child : split.first_child + split.n_children]
            branch = heaviest(children)
            split.gap_branch = branch if has_surrogates else max(branch, 0)
