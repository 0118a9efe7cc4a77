"""The leaderboard of runs that share their data and their test rows."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from dtexp.analysis import verdict
from dtexp.analysis.pairing import FinishedRun
from dtexp.analysis.statistics import LEVEL, gaps_behind, margin_of_error, optimism
from dtexp.jit import Array
from dtexp.language import tr
from dtexp.settings.run import LOWER_IS_BETTER, OF_PROBABILITIES

Runs = list[FinishedRun]


class Paired(NamedTuple):
    """Scores by learner and by fold or block."""

    scores: Array
    baseline: Array
    repeats: Array
    test_to_train: float
    method: str


@dataclass
class Board:
    """Best first. `keys` are the columns that tell its rows apart, and `runs` has each row's."""

    title: str
    metric: str
    keys: list[str]
    table: pd.DataFrame
    verdict: list[str]
    runs: list[Runs]
    is_sound_tree: Array  # one tree, of more than a leaf, that clearly beats the baseline
    paired: Paired | None = None
    expected: float = np.nan  # the first row's score, less its optimism
    sets: list["Board"] = field(default_factory=list)  # those that it ranks across, if any


def board_of(entries: Runs, keys: list[str], metric: str, notes: Sequence[str] = ()) -> Board:
    by_learner: dict[Any, Runs] = defaultdict(list)
    for entry in entries:
        by_learner[entry.learner].append(entry)
    runs, keys = list(by_learner.values()), keys or ["algo"]
    notes = list(notes)
    is_tested, sign = len(entries[0].folds) > 0, -1 if metric in LOWER_IS_BETTER else 1
    table, paired = _figures(runs, keys, metric), _paired(runs, metric) if is_tested else None
    if paired:
        table[metric] = paired.scores.mean(axis=1)
    order = np.lexsort((table["leaves"], -sign * table[metric].round(12)))
    table, runs = table.iloc[order].reset_index(drop=True), [runs[at] for at in order]
    is_tree = np.array([_is_split_tree(each[0]) for each in runs])
    board = Board(entries[0].data_name, metric, keys, table, notes, runs, is_tree)
    if paired:
        _judge(board, paired._replace(scores=paired.scores[order]), sign)
    elif is_tested:
        notes.append(
            tr(
                "A verdict on one test part needs several groups of rows, of each class, and runs "
                "of dtexp 0.2 or later."
            )
        )
    else:
        notes.append(
            tr("These are training scores, which favour large trees. Use eval=cv for a verdict.")
        )
    if metric in OF_PROBABILITIES and any(key.startswith("cutoff.") for key in keys):
        notes.append(
            tr(
                "No cut-off changes {metric}. To compare cut-offs, use cost or accuracy.",
                metric=metric,
            )
        )
    return board


def _is_split_tree(run: FinishedRun) -> bool:
    return "tree/leaves_unpruned" in run.metrics and run.metrics["tree/leaves"] > 1


def _figures(runs: list[Runs], keys: list[str], metric: str) -> pd.DataFrame:
    first = runs[0][0]
    part = "test" if len(first.folds) else "train"

    def mean_of(name: str) -> list[float]:
        return [float(np.mean([run.metrics.get(name, np.nan) for run in each])) for each in runs]

    table = pd.DataFrame({key: [each[0].params.get(key, "") for each in runs] for key in keys})
    table[metric] = mean_of(f"{part}/{metric}")
    table[[f"{metric}_low", f"{metric}_high", "behind", "behind_low", "behind_high"]] = np.nan
    table["p_value"], table["ruled_out"] = np.nan, pd.Series(dtype="boolean")
    if part == "train":
        for name in ("estimated_error", "validation_accuracy"):
            table[name] = mean_of(f"tree/{name}")
    if f"{part}/accuracy" in first.metrics and metric != "accuracy":
        table["accuracy"] = mean_of(f"{part}/accuracy")
    if any(key.startswith("cutoff.") for key in keys):
        table["share_flagged"] = mean_of(f"{part}/share_flagged")
    table["leaves"] = [np.mean([run.leaves for run in each]) for each in runs]
    table["seconds"] = mean_of("time/fit_seconds")
    return table.assign(run=[each[0].run_id for each in runs])


def _judge(board: Board, paired: Paired, sign: int) -> None:
    table, metric, merits = board.table, board.metric, sign * paired.scores
    least, most = -np.inf if metric == "r2" else 0, 1 if sign > 0 else np.inf
    margin = margin_of_error(paired.scores, paired.test_to_train)
    table[f"{metric}_low"] = np.maximum(table[metric] - margin, least)
    table[f"{metric}_high"] = np.minimum(table[metric] + margin, most)
    gaps = gaps_behind(merits, 0, paired.test_to_train)
    table["behind"], table["p_value"] = gaps.gap, gaps.p_value
    table["behind_low"], table["behind_high"] = gaps.gap - gaps.margin, gaps.gap + gaps.margin
    table["ruled_out"] = gaps.p_value < LEVEL
    leads = merits - sign * paired.baseline  # NaN for runs that logged no baseline
    is_idle = leads.mean(axis=1) <= margin_of_error(leads, paired.test_to_train, LEVEL) + 1e-12
    board.paired, board.is_sound_tree = paired, board.is_sound_tree & ~is_idle
    board.expected = table[metric][0] - sign * optimism(merits, paired.repeats)
    baseline = float(paired.baseline.mean()) if is_idle[0] else None
    board.verdict[:0] = verdict.on_one_set(board, paired.method, gaps, baseline)


def _paired(runs: list[Runs], metric: str) -> Paired | None:
    """On the folds that all have, each once; or on blocks, where all have the same test rows."""
    entries, baseline = [run for each in runs for run in each], f"baseline_{metric}"
    first, n_rows = entries[0], entries[0].folds["test_rows"].sum()
    dealings = {
        (*run.folds["rows_digest"], run.blocks is not None and len(run.blocks)) for run in entries
    }
    if len(dealings) == 1 and first.blocks is not None:
        means = [
            np.mean([run.blocks[metric] for run in each if run.blocks is not None], axis=0)
            for each in runs
        ]
        constant, method = (
            np.mean(first.folds.get(baseline, np.nan)),
            tr("paired jackknife on {count:,} test rows", count=n_rows),
        )
        return Paired(np.array(means), np.array(constant), np.zeros(len(first.blocks)), 0.0, method)
    tables = [pd.concat([run.by_fold([metric, baseline]) for run in each]) for each in runs]
    by_fold = [table.groupby(level=0) for table in tables]
    scores = pd.concat([each[metric].mean() for each in by_fold], axis=1, join="inner").sort_index()
    if len(scores) < 2:
        return None
    about = by_fold[0].first().loc[scores.index]
    repeats, sizes = np.unique(about["repeat"], return_inverse=True, return_counts=True)[1:]
    is_even = len(sizes) > 1 and sizes.min() == sizes.max() > 1
    count = f"{len(sizes)} × {sizes[0]}" if is_even else len(scores)
    return Paired(
        scores.to_numpy().T,
        about[baseline].to_numpy(float),
        repeats * (sizes.min() > 1),
        min(run.folds["test_rows"].sum() / run.folds["train_rows"].sum() for run in entries),
        tr("corrected t-test on {count} paired folds", count=count),
    )
