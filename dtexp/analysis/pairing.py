"""Which runs can be compared with which, and what tells them apart."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import pandas as pd

from dtexp.config.parsing import GROUPS

# Params that say what was learned from or how it was scored, not which learner it was.
_NOT_THE_LEARNER = ("seed", "metric", "eval", "dataset")
_OF_THE_LEARNER = ("dataset.features", "dataset.drop", "dataset.weight_kind", "dataset.amount")


@dataclass(frozen=True)
class FinishedRun:
    """One finished run. `problem` is equal for runs on the same data, target and weights."""

    run_id: str
    data_name: str
    problem: str
    params: dict[str, str]
    metrics: dict[str, float]
    folds: pd.DataFrame
    blocks: pd.DataFrame | None = None  # of its test rows, unless it was cross-validated

    @property
    def learner(self) -> tuple[tuple[str, str], ...]:
        def counts(key: str) -> bool:
            return key in _OF_THE_LEARNER or key.partition(".")[0] not in _NOT_THE_LEARNER

        return tuple(sorted((key, value) for key, value in self.params.items() if counts(key)))


def differing_keys(params: list[dict[str, str]]) -> list[str]:
    """Keys whose values differ, leaving out those that merely follow from a chosen option."""
    keys: list[str] = []
    names = dict.fromkeys([*GROUPS, *(key for each in params for key in each)])
    for key in names:
        group = key.partition(".")[0]
        deciders = [group] if key != group else ["algo"] if key in ("criterion", "prune") else []
        seen = defaultdict(set)
        for each in params:
            seen[tuple(each.get(decider) for decider in deciders)].add(each.get(key))
        if any(len(values) > 1 for values in seen.values()):
            keys.append(key)
    return keys


def label(params: Any, keys: list[str]) -> str:
    return " ".join(f"{key}={params[key]}" for key in keys if params.get(key))


def paired_groups(entries: list[FinishedRun]) -> list[list[FinishedRun]]:
    """Learners are paired when their runs, seeds pooled, were tested on the very same folds."""
    by_learner: dict[Any, list[FinishedRun]] = defaultdict(list)
    for entry in entries:
        scheme = tuple(
            (k, v)
            for k, v in sorted(entry.params.items())
            if k.startswith("eval") and k != "eval.repeats"
        )
        by_learner[entry.problem, scheme, entry.learner].append(entry)
    groups: list[tuple[Any, set[str], list[FinishedRun]]] = []
    for (problem, scheme, _), runs in by_learner.items():
        folds = {digest for run in runs for digest in run.folds.get("rows_digest", ())}
        for setting, shared, members in groups:
            if setting == (problem, scheme) and (
                len(shared & folds) >= min(len(run.folds) for run in runs)
            ):
                shared &= folds
                members += runs
                break
        else:
            groups.append(((problem, scheme), folds, runs))
    return [members for _, _, members in groups]
