"""The leaderboard over several data sets."""

import numpy as np
import pandas as pd

from dtexp.analysis import verdict
from dtexp.analysis.board import Board
from dtexp.analysis.statistics import LEVEL, holm, signed_rank_tests
from dtexp.language import tr
from dtexp.settings.run import IN_TARGET_UNITS, LOWER_IS_BETTER


def by_set(boards: list[Board], column: str) -> pd.DataFrame:
    """Learners × data sets."""
    columns = [board.table.set_index(board.keys)[column] for board in boards]
    return pd.concat(columns, axis=1, keys=range(len(boards)))


def rank_across(boards: list[Board], context: str) -> Board | None:
    """Of the learners that ran on every set. The boards have one metric."""
    metric, keys = boards[0].metric, boards[0].keys
    if any(board.table.duplicated(keys).any() for board in boards):
        return None
    everywhere = by_set(boards, metric)
    scores = everywhere.dropna()
    if len(scores) < 2:
        return None
    # Errors in the targets' own units are compared by their ratios.
    merits = scores.clip(lower=1e-300).apply(np.log) if metric in IN_TARGET_UNITS else scores
    merits = (-merits if metric in LOWER_IS_BETTER else merits).round(12)
    table = pd.DataFrame({"mean_rank": merits.rank(ascending=False).mean(axis=1)})
    for name in ("leaves", "seconds"):
        table[name] = by_set(boards, name).mean(axis=1)
    table = table.sort_values(["mean_rank", "leaves"], kind="stable")
    ordered = merits.loc[table.index].to_numpy()
    behind = (ordered[0] - ordered).round(12)
    p_values = np.append(1, holm(signed_rank_tests(behind[1:])))
    tests = {"wins": behind < 0, "ties": behind == 0, "losses": behind > 0}
    figures = {name: own.sum(axis=1) for name, own in tests.items()}
    figures |= {"p_value": p_values, "ruled_out": p_values < LEVEL}
    table = table.assign(**figures)[["mean_rank", *figures, "leaves", "seconds"]]
    sound = [pd.Series(each.is_sound_tree, each.table.set_index(keys).index) for each in boards]
    is_sound = np.all([each[table.index] for each in sound], axis=0)
    title = tr(
        "{count} data sets, by {metric}{context}", count=len(boards), metric=metric, context=context
    )
    board = Board(title, "mean_rank", keys, table.reset_index(), [], [], is_sound, sets=boards)
    board.verdict = verdict.across_sets(board)
    if n_absent := len(everywhere) - len(scores):
        board.verdict.append(
            tr("Left out for not having run on every data set: {count}.", count=n_absent)
        )
    return board
