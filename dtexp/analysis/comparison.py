"""Leaderboards: one for each group of paired runs, and one across data sets."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from dtexp.analysis.pairing import FinishedRun, differing_keys, label, paired_groups
from dtexp.analysis.statistics import (
    RankTest,
    corrected_t_tests,
    holm,
    margin_of_error,
    rank_test,
)
from dtexp.analysis.verdict import in_sentences
from dtexp.settings.run import LOWER_IS_BETTER


@dataclass
class Board:
    """A leaderboard, best first. `keys` are the columns that tell its rows apart."""

    title: str
    metric: str
    keys: list[str]
    table: pd.DataFrame
    verdict: list[str]
    ranks: RankTest | None = None


def compare(entries: list[FinishedRun], metric: str | None = None) -> list[Board]:
    """A board for each set of runs that share data and folds, then one across the data sets."""
    keys = differing_keys([dict(entry.learner) for entry in entries])
    groups = paired_groups(entries)
    boards = [_board(group, keys, metric) for group in groups]
    if len({group[0].problem for group in groups}) < len(groups):
        boards[-1].verdict.append(
            "Runs on different folds are not paired, so each board stands alone."
        )
    names = [board.title for board in boards]
    context = differing_keys(
        [{k: v for k, v in g[0].params.items() if k not in dict(g[0].learner)} for g in groups]
    )
    for board, group in zip(boards, groups, strict=True):
        if names.count(board.title) > 1:
            board.title += (
                f" ({label(group[0].params, context) or 'digest ' + group[0].problem[:8]})"
            )
    one_each = {group[0].problem: board for group, board in zip(groups, boards, strict=True)}
    across = _across(list(one_each.values()), keys) if len(one_each) > 1 else None
    return boards + ([across] if across else [])


def _board(entries: list[FinishedRun], keys: list[str], wanted: str | None) -> Board:
    by_learner: dict[Any, list[FinishedRun]] = defaultdict(list)
    for entry in entries:
        by_learner[entry.learner].append(entry)
    runs, keys = list(by_learner.values()), keys or ["algo"]
    metric, notes = _usable_metric(entries, wanted or entries[0].params["metric"])
    part = "test" if len(entries[0].folds) else "train"
    sign = -1 if metric in LOWER_IS_BETTER else 1

    def mean_of(name: str) -> list[float]:
        return [float(np.mean([run.metrics.get(name, np.nan) for run in each])) for each in runs]

    table = pd.DataFrame({key: [each[0].params.get(key, "") for each in runs] for key in keys})
    table[metric], table["ci_low"], table["ci_high"] = mean_of(f"{part}/{metric}"), np.nan, np.nan
    scores, test_to_train, method = (
        _paired_scores(runs, metric) if part == "test" else (np.empty((len(runs), 0)), 0.0, "")
    )
    if scores.shape[1] > 1:
        table[metric], margin = scores.mean(axis=1), margin_of_error(scores, test_to_train)
        least, most = -np.inf if metric == "r2" else 0, 1 if sign > 0 else np.inf
        table["ci_low"] = np.maximum(table[metric] - margin, least)
        table["ci_high"] = np.minimum(table[metric] + margin, most)
    if part == "train":
        table["estimated_error"] = mean_of("tree/estimated_error")
    if f"{part}/accuracy" in entries[0].metrics and metric != "accuracy":
        table["accuracy"] = mean_of(f"{part}/accuracy")
    table["leaves"] = mean_of("tree/leaves")
    table["seconds"] = mean_of("time/fit_seconds")
    table["p_value"] = np.nan
    order = np.lexsort((table["leaves"], -sign * table[metric].round(12)))
    if scores.shape[1] > 1:
        table["p_value"] = holm(corrected_t_tests(scores, test_to_train))[order[0]]
    table["run"] = [each[0].run_id for each in runs]
    table = table.iloc[order].reset_index(drop=True)
    is_tree = np.array(["tree/leaves_unpruned" in runs[at][0].metrics for at in order])
    if scores.shape[1] > 1:
        notes = (
            in_sentences(table, keys, f"{metric} {table[metric][0]:.4g}", method, is_tree) + notes
        )
    elif part == "test":
        notes.append(
            "A verdict on one test part needs several groups of rows, of each class, and runs of "
            "dtexp 0.2 or later."
        )
    else:
        notes.append(
            "These are training scores, which favour large trees. Use eval=cv for a verdict."
        )
    return Board(entries[0].data_name, metric, keys, table, notes)


def _usable_metric(entries: list[FinishedRun], metric: str) -> tuple[str, list[str]]:
    fallback = "accuracy" if entries[0].params["dataset.task"] == "classification" else "rmse"
    if not all(f"train/{metric}" in entry.metrics for entry in entries):
        return fallback, [f"Not every run has {metric}, so {fallback} ranks them."]
    evidence = [entry.folds if entry.blocks is None else entry.blocks for entry in entries]
    if any(len(each) and each[metric].isna().any() for each in evidence):
        return fallback, [f"Some folds cannot define {metric}, so {fallback} ranks the runs."]
    return metric, []


def _paired_scores(runs: list[list[FinishedRun]], metric: str) -> tuple[Any, float, str]:
    """Learners × the folds they all have; a fold that was run twice counts once.

    Runs that were all tested on the same rows, and not by folds, are paired on blocks of those.
    """
    entries = [run for each in runs for run in each]
    dealings = {
        (*run.folds["rows_digest"], run.blocks is not None and len(run.blocks)) for run in entries
    }
    if len(dealings) == 1 and entries[0].blocks is not None:
        means = [
            np.mean([run.blocks[metric] for run in each if run.blocks is not None], axis=0)
            for each in runs
        ]
        n_rows = entries[0].folds["test_rows"].sum()
        return np.array(means), 0.0, f"paired jackknife on {n_rows:,} test rows, Holm-adjusted"
    by_fold: list[dict[str, list[float]]] = [defaultdict(list) for _ in runs]
    for scores, each in zip(by_fold, runs, strict=True):
        for run in each:
            for digest, value in zip(run.folds["rows_digest"], run.folds[metric], strict=True):
                scores[digest].append(value)
    shared = sorted(set.intersection(*map(set, by_fold)))
    folds = runs[0][0].folds
    matrix = np.array(
        [[sum(scores[digest]) / len(scores[digest]) for digest in shared] for scores in by_fold]
    )
    method = f"corrected t-test on {len(shared)} paired folds, Holm-adjusted"
    return matrix, float(folds["test_rows"].sum() / folds["train_rows"].sum()), method


def _across(boards: list[Board], keys: list[str]) -> Board | None:
    """Rank the learners that ran on every data set."""
    labelled = [board.table.set_index(board.keys) for board in boards]
    if not keys or not all(table.index.is_unique for table in labelled):
        return None
    signed = [
        table[board.metric] * (-1 if board.metric in LOWER_IS_BETTER else 1)
        for table, board in zip(labelled, boards, strict=True)
    ]
    everywhere = pd.concat(signed, axis=1, keys=range(len(boards)))
    scores = everywhere.dropna()
    if len(scores) < 2:
        return None
    ranks = rank_test(scores.to_numpy())
    table = pd.DataFrame({"mean_rank": ranks.mean_ranks}, scores.index)
    for name in ("leaves", "seconds"):
        table[name] = pd.concat([each[name] for each in labelled], axis=1).mean(axis=1)
    # The post-hoc test speaks only once Friedman's has found a difference.
    table["p_value"] = np.maximum(ranks.nemenyi_p, ranks.friedman_p)
    table = table.sort_values(["mean_rank", "leaves"], kind="stable").reset_index()
    is_tree = table["leaves"].notna() & ~table.get("algo", pd.Series("", table.index)).isin(
        ["forest", "gbdt"]
    )
    method = f"Friedman's test, p = {ranks.friedman_p:.2g}, then Nemenyi's"
    verdict = in_sentences(
        table, keys, f"mean rank {table['mean_rank'][0]:.2f}", method, is_tree.to_numpy()
    )
    if len(scores) < len(everywhere):
        verdict.append(
            f"Left out for not having run on every data set: {len(everywhere) - len(scores)}."
        )
    return Board(f"{len(boards)} data sets", "mean_rank", keys, table, verdict, ranks=ranks)
