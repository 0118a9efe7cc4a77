"""From finished runs to leaderboards: one for each group of paired runs, then those across sets."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from dtexp.analysis.across import rank_across
from dtexp.analysis.board import Board, Runs, board_of
from dtexp.analysis.pairing import differing_keys, label, paired_groups
from dtexp.language import tr


def compare(entries: Runs, metric: str | None = None) -> list[Board]:
    groups = paired_groups(entries)
    # By task, since a default criterion follows from that.
    keys = _differing_within((entry.task, dict(entry.learner)) for entry in entries)
    schemes = _differing_within((first.problem, dict(first.scheme)) for first, *_ in groups)
    kinds: dict[Any, list[Runs]] = defaultdict(list)
    for group in groups:
        kinds[group[0].task, label(group[0].params, schemes)].append(group)
    boards, ranked = list[Board](), list[Board]()
    for (task, scheme), own in kinds.items():
        common, notes = _common_metric(own, metric)
        sets = [board_of(group, keys, common, notes) for group in own]
        boards += sets
        is_each_once = len({group[0].problem for group in own}) == len(own)
        across = len(own) > 1 and is_each_once and rank_across(sets, f" ({scheme})" * bool(scheme))
        if across:
            ranked.append(across)
        elif len(groups) > 1:
            sets[-1].verdict.append(_why_unranked(groups, own, task, is_each_once))
    _tell_titles_apart(boards)
    return boards + ranked


def leading(boards: list[Board]) -> list[Board]:
    """Without those that another ranks across."""
    covered = {id(each) for board in boards for each in board.sets}
    return [board for board in boards if id(board) not in covered]


def _differing_within(pairs: Iterable[tuple[str, dict[str, str]]]) -> list[str]:
    """The keys in which params of one name differ."""
    by_name = defaultdict(list)
    for name, params in pairs:
        by_name[name].append(params)
    return list(dict.fromkeys(key for own in by_name.values() for key in differing_keys(own)))


def _common_metric(groups: list[Runs], wanted: str | None) -> tuple[str, list[str]]:
    """One that every run has on every fold, and why if it is not the one that was asked for."""
    entries = [entry for group in groups for entry in group]
    fallback = "accuracy" if entries[0].task == "classification" else "rmse"
    metric, *others = {wanted or group[0].params["metric"] for group in groups}
    if others:
        return fallback, []
    if not all(f"train/{metric}" in entry.metrics for entry in entries):
        return fallback, [
            tr(
                "Not every run has {metric}, so {fallback} ranks them.",
                metric=metric,
                fallback=fallback,
            )
        ]
    evidence = [entry.folds if entry.blocks is None else entry.blocks for entry in entries]
    if any(len(each) and each[metric].isna().any() for each in evidence):
        return fallback, [
            tr(
                "Some folds cannot define {metric}, so {fallback} ranks the runs.",
                metric=metric,
                fallback=fallback,
            )
        ]
    return metric, []


def _why_unranked(groups: list[Runs], own: list[Runs], task: str, is_each_once: bool) -> str:
    if not is_each_once or len({group[0].problem for group in groups}) == 1:
        return tr("Runs on different folds are not paired, so each board stands alone.")
    if len(own) == 1:
        return tr(
            "It is not ranked with other data sets, as none shares its task ({task}) and its eval.",
            task=task,
        )
    return tr(
        "The data sets are not ranked together, as that takes two configurations that ran on each."
    )


def _tell_titles_apart(boards: list[Board]) -> None:
    firsts, names = [board.runs[0][0] for board in boards], [board.title for board in boards]
    for board, first in zip(boards, firsts, strict=True):
        if names.count(first.data_name) > 1:
            twins = [each.setting for each in firsts if each.data_name == first.data_name]
            apart = label(first.params, differing_keys(twins))
            board.title += f" ({apart or 'digest ' + first.problem[:8]})"
