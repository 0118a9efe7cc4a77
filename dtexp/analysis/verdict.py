"""A leaderboard in plain sentences."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from dtexp.analysis.pairing import label
from dtexp.analysis.statistics import LEVEL, Gaps
from dtexp.language import tr
from dtexp.wording import plural

if TYPE_CHECKING:
    from dtexp.analysis.board import Board


def on_one_set(board: "Board", method: str, gaps: Gaps, baseline: float | None) -> list[str]:
    """`baseline` is its score, if the best does not clearly beat it."""
    table, lines = board.table, []
    if len(table) == 1:
        return [tr("There is one configuration, so there is nothing to compare.")]
    is_twin, score = (gaps.gap == 0) & (gaps.margin == 0), _figure(table[board.metric][0])
    lines.append(
        tr(
            "{name} scores best, with {metric} {score}.",
            name=_name(board, 0),
            metric=board.metric,
            score=score,
        )
    )
    if _figure(board.expected) != score:
        lines[0] += tr(
            " Without the luck of being picked, expect {score}.", score=_figure(board.expected)
        )
    if n_twins := int(is_twin.sum()) - 1:
        lines.append(tr("Scoring exactly alike: {others}.", others=plural(n_twins, "other")))
    if not is_twin.all():
        lines.append(_ruling(board, method))
    if (is_open := ~table["ruled_out"].to_numpy() & ~is_twin).any():
        low, high = (f"{each:.2g}" for each in np.quantile(gaps.detectable[is_open], [0, 1]))
        gap = low if low == high else tr("{low} to {high}", low=low, high=high)
        lines.append(
            tr("Against those that remain, these data could have shown a gap of {gap}.", gap=gap)
        )
    if baseline is not None:
        return [
            *lines,
            tr(
                "Even the best is not clearly better than a constant ({score}).",
                score=_figure(baseline),
            ),
        ]
    return [*lines, *_smallest(board)]


def across_sets(board: "Board") -> list[str]:
    table, n_sets = board.table, len(board.sets)
    lines = [
        tr(
            "{name} ranks best, with a mean rank of {rank:.2f}.",
            name=_name(board, 0),
            rank=table["mean_rank"][0],
        ),
        _ruling(board, tr("Wilcoxon's test with Holm's adjustment")),
    ]
    # Losing on every set has the chance of so many coins.
    needed = math.floor(math.log2((len(table) - 1) / LEVEL)) + 1
    if n_sets < needed:
        hint = tr("`dtexp compare` gives each set's own verdict.")
        return [
            *lines,
            tr(
                "With {count} configurations that takes {needed} data sets or more. {hint}",
                count=len(table),
                needed=needed,
                hint=hint,
            ),
        ]
    return [*lines, *_smallest(board)]


def _ruling(board: "Board", method: str) -> str:
    n_out, n_others = int(board.table["ruled_out"].sum()), len(board.table) - 1
    count = {0: tr("none"), n_others: tr("every other")}.get(
        n_out, tr("{count} of the {others} others", count=n_out, others=n_others)
    )
    return tr(
        "Ruled out as the best: {count} ({method}, {level:.0%} level).",
        count=count,
        method=method,
        level=LEVEL,
    )


def _smallest(board: "Board") -> Iterator[str]:
    if any(key.startswith("eval.") for key in board.keys):  # these are no choices of a model
        return
    remains = ~board.table["ruled_out"]
    sizes = board.table["leaves"][remains & board.is_sound_tree]
    if len(sizes) and remains.sum() > 1:
        size = plural(round(float(sizes.min()), 1), "leaf", "leaves")
        name = _name(board, sizes.index[int(sizes.argmin())])
        yield tr(
            "The smallest useful tree that remains is {name}, with {size}.", name=name, size=size
        )
    elif board.is_sound_tree.any() and not len(sizes):
        yield tr("No single tree remains.")


def _name(board: "Board", at: int) -> str:
    return label(board.table.iloc[at], board.keys)


def _figure(value: float) -> str:
    return f"{value:.3f}" if 0.1 <= abs(value) < 10 else f"{value:,.4g}"
