"""The one thing that leaves a fit. All that scores, explains, exports or serves takes a Model."""

from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from dtexp.cells.known import Column
from dtexp.cells.notation import PLAIN, Notation, precision_of
from dtexp.errors import DtexpError, abridge
from dtexp.jit import Array
from dtexp.model.combination import Combination
from dtexp.model.contributions import Contributions
from dtexp.model.cutoffs import Ladder
from dtexp.model.decision import Decision
from dtexp.model.profile import Profile, Tested
from dtexp.tree import Schema, Tree
from dtexp.tree.joined import join
from dtexp.tree.pruned import Pruned
from dtexp.tree.routing import Router
from dtexp.tree.schema import Table, has_names

ROWS_AT_A_TIME, ESTIMATES_AT_A_TIME = 20_000, 2_000_000


@dataclass(frozen=True)
class Origin:
    """Enough to fit the model again. Scoring needs none of it."""

    estimator: str
    params: dict[str, Any]
    seed: int


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Methods take a user's `table`, or the `values` that `encode` makes of one."""

    schema: Schema
    trees: tuple[Tree, ...]
    combination: Combination
    decision: Decision
    origin: Origin
    is_named: bool = True  # else a table's columns go by position
    notations: dict[str, Notation] = field(default_factory=dict)  # of columns that have one
    pruning: Pruned | None = None  # a single tree's sequence, and its step in it
    curves: dict[str, Array] = field(default_factory=dict)  # by round, under MLflow's names
    chosen: dict[str, float] = field(default_factory=dict)  # settings that the fit chose itself
    profile: Profile | None = None  # of a run's training rows

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "Model":
        """Read a model.json. This imports no scikit-learn, and runs no code from the file."""
        from dtexp.model.stored import read_model

        return read_model(path)

    def save(self, path: str | PathLike[str]) -> None:
        from dtexp.model.stored import write_model

        write_model(self, path)

    def __getstate__(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)}  # and no cache

    @property
    def n_nodes(self) -> int:
        return sum(tree.n_nodes for tree in self.trees)

    @cached_property
    def n_leaves(self) -> int:
        """A scorecard's are its lines, and a rule list's its conditions and one for the rest."""
        if self.combination.kind == "first":
            return 1 + sum(tree.n_leaves - 1 for tree in self.trees)
        return sum(tree.uncached().n_leaves for tree in self.trees)

    @cached_property
    def tested_features(self) -> list[int]:
        return sorted(set().union(*(tree.uncached().tested_features for tree in self.trees)))

    @property
    def is_one_tree(self) -> bool:
        return self.combination.kind == "one"

    @property
    def tree(self) -> Tree:
        self.require_one_tree("This")
        return self.trees[0]

    @property
    def is_readable(self) -> bool:
        """Whether it can be written as rules: a single tree, a scorecard or a rule list."""
        return self.combination.tag is not None

    def require_one_tree(self, purpose: str) -> None:
        if not self.is_one_tree:
            nouns = {"points": "is a scorecard", "first": "is a rule list"}
            what = nouns.get(self.combination.kind, f"has {len(self.trees):,}")
            raise DtexpError(
                f"{purpose} needs a single tree, and this model {what}. It can be scored, and "
                f"exported as {'rules, ' * self.is_readable}sql, pmml, python or json."
            )

    def require_readable(self, purpose: str) -> None:
        if not self.is_readable:
            self.require_one_tree(purpose)

    @property
    def whole_columns(self) -> tuple[str, ...]:
        return self.profile.whole if self.profile else ()

    def with_tree(self, tree: Tree) -> "Model":
        return replace(self, trees=(tree,), pruning=None)

    def knowing(self, notations: dict[str, Notation], positive: Any) -> "Model":
        """With what only its file, and its run, can tell."""
        classes, names = self.schema.classes or (), self.schema.columns
        own = self.notations | {name: notations[name] for name in names if name in notations}
        at = classes.index(positive) if positive in classes else None
        return replace(self, notations=own, decision=replace(self.decision, positive=at))

    @property
    def pruned(self) -> Pruned:
        self.require_one_tree("A pruning sequence")
        assert self.pruning is not None
        return self.pruning

    def at_step(self, step: int) -> "Model":
        """The model with another tree of its pruning sequence."""
        tree = self.pruned.steps.tree(step)
        pruning = replace(self.pruned, chosen=step % self.pruned.steps.count)
        model = replace(self, trees=(tree,), pruning=pruning)
        if pruning.chosen == self.pruned.chosen or self.profile is None:
            return model
        model = replace(model, profile=replace(self.profile, answers={}, tested=Tested()))
        if self.decision.share is None or self.profile.outcomes is None:
            return model
        # The leaves' cases stand for the rows, once any weights of classes are undone.
        leaves, positive = np.flatnonzero(tree.is_leaf), self.decision.positive
        counts = np.array(list(map(tree.cases_at, leaves.tolist())))
        weights = counts @ (self.profile.outcomes.actual / counts.sum(axis=0).clip(1e-300))
        cutoff = Ladder.of(tree.estimate[leaves, positive], weights).cutoff_for(self.decision.share)
        return replace(model, decision=replace(self.decision, cutoff=cutoff))

    def with_cutoff(self, probability: float | None) -> "Model":
        """Predicting the positive class, or else `classes[1]`, from that probability on."""
        cutoff = None if probability is None else float(probability)
        if len(self.schema.classes or ()) != 2 or not 0 <= (cutoff or 0) <= 1:
            raise DtexpError("A cut-off needs two classes, and a probability from 0 to 1.")
        decision = Decision(self.decision.costs, self.watched, cutoff)
        profile = self.profile and replace(
            self.profile,
            answers={k: v for k, v in self.profile.answers.items() if k != "prediction"},
        )
        return replace(self, decision=decision, profile=profile)

    def with_leaves(self, most: int) -> "Model":
        """With the largest tree of its pruning sequence that has at most so many leaves."""
        return self.at_step(self.step_with(most))

    def step_with(self, most: int) -> int:
        sizes, chosen = self.pruned.steps.n_leaves, self.pruned.chosen
        if most < sizes.min():
            raise DtexpError(
                f"No tree of this pruning sequence has at most {most:,} leaves; the smallest has "
                f"{sizes.min():,}. Those of prune=ccp, prune=ccp_shrink and "
                "algo=distilled go down to one, unless algo.first_split is set."
            )
        size = sizes[sizes <= most].max()
        return chosen if sizes[chosen] == size else int(np.argmax(sizes == size))

    @cached_property
    def class_order(self) -> Array:
        """The schema's classes in sorted order, which is that of every output."""
        return np.argsort(self._labels)

    @property
    def classes(self) -> Array:
        return self._labels[self.class_order]

    @property
    def watched(self) -> int | None:
        """The estimate that says it all: the target's, the positive class's or `classes[1]`'s."""
        if self.decision.positive is not None:
            return self.decision.positive
        return None if len(self.classes) > 2 else int(self.class_order[-1:].sum())

    @cached_property
    def _labels(self) -> Array:
        classes = self.schema.classes or ()
        return np.array(classes, object if classes and isinstance(classes[0], str) else None)

    def predict(self, table: Table, n_jobs: int | None = None) -> Array:
        """Each row's number or, by the model's decision, its class."""
        values = self.encode(table)
        if self.schema.is_regression:
            return self.estimate(values, n_jobs)[:, 0]
        if self.is_one_tree and self.decision.merits is None:
            return self._labels.take(self.tree.classify(values))
        return self._labels.take(self.decision.choose(self.estimate(values, n_jobs)))

    def predict_proba(self, table: Table, n_jobs: int | None = None) -> Array:
        """Probabilities in the order of `classes`."""
        estimates, order = self.estimate(self.encode(table), n_jobs), self.class_order
        return estimates if (order[:-1] < order[1:]).all() else estimates[:, order]

    def shap_values(self, table: Table, n_jobs: int | None = None) -> Array:
        """Rows × columns, for the target or `classes[1]`; × classes if there are more than two.

        With `expected_value` they add up to the estimate; for boosting and scorecards, to log odds.
        """
        values = self.encode(table)
        found = [self.contributions(label).of(values, n_jobs) for label in self._explained]
        return found[0] if len(found) == 1 else np.stack(found, axis=2)

    @cached_property
    def expected_value(self) -> float | Array:
        found = [self.contributions(label).expected for label in self._explained]
        return found[0] if len(found) == 1 else np.array(found)

    @property
    def _explained(self) -> list[int]:
        order = self.class_order.tolist()
        return order if len(order) > 2 else order[-1:] or [0]

    def contributions(self, label: int) -> Contributions:
        """Kept for the next call, unless the classes are many."""
        found = self._contributions.get(label) or Contributions.to(self, label)
        return self._contributions.setdefault(label, found) if self.trees[0].is_dense else found

    @cached_property
    def _contributions(self) -> dict[int, Contributions]:
        return {}

    def answers(self, table: Table) -> pd.DataFrame:
        """The columns that every scorer gives: `prediction`, `p_<class>`, and any tag."""
        answers = self.answers_for(self.encode(table))
        return answers.set_axis(table.index) if isinstance(table, pd.DataFrame) else answers

    def answers_for(self, values: Array, n_jobs: int | None = None) -> pd.DataFrame:
        estimates, classes = self.estimate(values, n_jobs), self.schema.classes
        if classes is None:
            columns = {"prediction": estimates[:, 0]}
        else:
            columns = {"prediction": self._labels.take(self.decision.choose(estimates))}
            columns |= {f"p_{classes[at]}": estimates[:, at] for at in self.class_order}
        if tag := self.combination.tag:
            columns[tag] = self.tags(values)
        return pd.DataFrame(columns, copy=False)

    def tags(self, values: Array) -> Array:
        """Each row's leaf, its score in points, or the number of its rule, from 1."""
        if self.is_one_tree:
            return self.tree.naming.router.main_nodes(values)
        if self.combination.kind == "points":
            router, points = self._joined
            return (router.blend(values, points)[:, 0] + self.combination.start[0]).astype(np.int64)
        numbers = np.zeros(len(values), np.int64)
        for number, tree in reversed(list(enumerate(self.trees, 1))):
            assert tree.marks is not None
            numbers[tree.marks[tree.router.land_all(values)] > 0] = number
        return numbers

    @cached_property
    def columns(self) -> list[Column]:
        features = self.schema.features[: len(self.schema.columns)]
        return [Column(each, self.notations.get(each.name, PLAIN)) for each in features]

    def encode(self, table: Table) -> Array:
        """Cells are read as a file's are: markers are gaps, text is parsed, levels are respelt."""
        table = self.own_columns(table)
        dtypes = self.schema.number_types(table)
        if dtypes and self._plain_precisions.issuperset(map(precision_of, dtypes)):
            return self.schema.finite(np.asarray(table, np.float64))
        return self.schema.encode(table, self.columns)

    @cached_property
    def _plain_precisions(self) -> set[str]:
        """Those in which a table of numbers needs no reading."""
        notations = [self.notations.get(name, PLAIN) for name in self.schema.columns]
        if any(each.markers or each.unit for each in notations):
            return set()
        known = {each.precision for each in notations} - {None}
        return {each for each in ("single", "double") if known <= {each}}

    def own_columns(self, table: Table) -> Table:
        names = self.schema.columns
        table = table if isinstance(table, pd.DataFrame | np.ndarray) else pd.DataFrame(table)
        is_by_name = self.is_named and has_names(table)
        if is_by_name and isinstance(table, pd.DataFrame) and table.columns.tolist() != names:
            if absent := [name for name in names if name not in table.columns]:
                raise DtexpError(
                    f"The model needs columns that the table lacks: {abridge(absent)}."
                )
            table = table[names]
        if table.shape[1] != len(names):
            raise DtexpError(
                f"X has {table.shape[1]} features, but {self.origin.estimator} is expecting "
                f"{len(names)} features as input."
            )
        return table

    @property
    def rows_at_a_time(self) -> int:
        """For work on a large table that should take little room."""
        return min(ROWS_AT_A_TIME, ESTIMATES_AT_A_TIME // len(self.schema.classes or [0]))

    def estimate(self, values: Array, n_jobs: int | None = None) -> Array:
        """For each row, a number or the probabilities in the schema's class order."""
        if self.is_one_tree:
            return self.tree.predict(values)
        if self.combination.kind == "first":
            return np.array([tree.estimate[0] for tree in self.trees])[self.tags(values) - 1]
        if self.trees[0].is_dense:
            router, outputs = self._joined
            totals = router.blend(values, outputs, None, len(self.combination.start) or 1, n_jobs)
        else:
            totals = np.zeros((len(values), self.trees[0].width))
            for tree in self.trees:
                self.combination.add_outputs(tree.uncached(), values, totals)
        return self.combination.finish(totals, len(self.trees), len(self.schema.classes or ()))

    @cached_property
    def _joined(self) -> tuple[Router, Array]:
        outputs = [self.combination.outputs(tree.uncached()) for tree in self.trees]
        return join(self.trees), np.concatenate(outputs)

    @cached_property
    def node_labels(self) -> Array:
        """The class that each node of a single tree predicts, as a position in the schema's."""
        tree = self.tree
        if self.decision.merits is None:
            return tree.label
        return tree.by_blocks(lambda nodes: self.decision.choose(tree.estimate_at(nodes)))
