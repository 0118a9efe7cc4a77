"""Which runs can be compared with which, and what tells them apart."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from dtexp.config.parsing import GROUPS

# Params that say what was learned from or how it was scored, not which learner it was.
_NOT_THE_LEARNER = ("seed", "metric", "eval", "dataset")
_OF_THE_LEARNER = (
    "dataset.features",
    "dataset.drop",
    "dataset.weight_kind",
    "dataset.amount",
    "eval.train_fraction",
    "eval.label_noise",
)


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
    def task(self) -> str:
        return self.params["dataset.task"]

    @property
    def learner(self) -> tuple[tuple[str, str], ...]:
        return tuple(sorted(item for item in self.params.items() if _is_of_learner(item[0])))

    @property
    def setting(self) -> dict[str, str]:
        """All its other params."""
        kept = self.params.keys() - {"eval.save_predictions"}
        return {k: v for k, v in self.params.items() if k in kept and not _is_of_learner(k)}

    @property
    def scheme(self) -> tuple[tuple[str, str], ...]:
        """How it was tested. Repeats only add folds."""
        own = (
            (k, v) for k, v in self.setting.items() if k.startswith("eval") and k != "eval.repeats"
        )
        return tuple(sorted(own))

    @property
    def leaves(self) -> float:
        """Of the fits that were scored."""
        sizes = self.folds["leaves"] if len(self.folds) else [self.metrics.get("tree/leaves")]
        return float(np.array(sizes, float).mean())

    def by_fold(self, columns: list[str]) -> pd.DataFrame:
        """By the digest of the test rows, with a name for each repeat."""
        n_folds = len(self.folds) // int(self.params.get("eval.repeats", 1))
        repeats = [f"{self.params['seed']} {at // n_folds}" for at in range(len(self.folds))]
        return self.folds.set_index("rows_digest").reindex(columns=columns).assign(repeat=repeats)


def _is_of_learner(key: str) -> bool:
    return key in _OF_THE_LEARNER or key.partition(".")[0] not in _NOT_THE_LEARNER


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
        if any(len(values - {None} if group == "tune" else values) > 1 for values in seen.values()):
            keys.append(key)
    return keys


def as_given(logged: dict[str, str]) -> dict[str, str]:
    """MLflow's params, as the command line takes them."""
    return {key: "null" if value == "None" else value for key, value in logged.items()}


def label(params: Any, keys: list[str]) -> str:
    return " ".join(f"{key}={params[key]}" for key in keys if params.get(key))


def short_label(params: Any, keys: list[str]) -> str:
    """An option speaks for itself, and a setting's value does not."""
    return " ".join(
        params[key] if key in GROUPS else f"{key.rpartition('.')[2]}={params[key]}"
        for key in keys
        if params.get(key)
    )


def paired_groups(entries: list[FinishedRun]) -> list[list[FinishedRun]]:
    """Learners are paired when their runs, seeds pooled, were tested on the very same folds."""
    by_learner: dict[Any, list[FinishedRun]] = defaultdict(list)
    for entry in entries:
        by_learner[entry.problem, entry.scheme, entry.learner].append(entry)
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
