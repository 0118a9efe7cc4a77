"""Which part of a worked solution is wanted, and how its figures read."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from dtexp.export.conditions import condition_into
from dtexp.jit import Array
from dtexp.language import tr
from dtexp.report.text import aligned
from dtexp.tree import Tree

MOST_LINES, MOST_ROWS, MOST_CUTS = 200, 24, 60  # in a brief solution: of working, and of a table
MOST_PATH_STEPS = 6
ROUNDING = 2e-7  # boosting adds its slopes as whole numbers of 30 bits


class Scope(NamedTuple):
    is_brief: bool = False
    depth: int | None = None
    node: int = 0
    cuts: str | None = None  # a column
    tree: int | None = None  # of a forest, from 1, like the next
    round: int | None = None

    def table(
        self,
        rows: Sequence[Sequence[str]],
        left: Sequence[int],
        around: int = 0,
        most: int = MOST_ROWS,
        count: int = 0,
    ) -> Iterator[str]:
        """If it is brief, only the rows `around` one. `count` is theirs, if some are not given."""
        header, *body = rows
        first = max(min(around - most // 2, len(body) - most), 0) if self.is_brief else 0
        shown = body[first : first + most] if self.is_brief else body
        yield from (f"    {line}" for line in aligned([header, *shown], left))
        if len(shown) < (count := count or len(body)):
            yield "    " + tr(
                "… {shown:,} of {count:,} lines; --all shows them all",
                shown=len(shown),
                count=count,
            )


def exact(value: float) -> str:
    """Six decimals, as the textbooks' tables have, unless that would hide the number."""
    return f"{value:z.6f}" if abs(value) < 1e-14 or 1e-4 <= abs(value) < 1e9 else f"{value:.6g}"


def exact_column(values: Array) -> list[str]:
    """What is next to nothing beside the largest is rounding, and reads 0."""
    return list(
        map(
            exact,
            np.where(np.abs(values) < ROUNDING * np.abs(values).max(initial=0), 0, values).tolist(),
        )
    )


def path_text(tree: Tree, node: int) -> str:
    steps: list[str] = []
    while node and len(steps) < MOST_PATH_STEPS:
        steps.append(condition_into(tree, node).text(8))
        node = int(tree.parents[node])
    return " → ".join(["…"] * bool(node) + steps[::-1]) or tr("all rows")
