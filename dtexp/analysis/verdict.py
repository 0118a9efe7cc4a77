"""A leaderboard in plain sentences."""

from typing import Any

import pandas as pd

from dtexp.analysis.pairing import label
from dtexp.analysis.statistics import LEVEL
from dtexp.wording import plural

MANY_LEARNERS = 10  # from here on, the best one's score is called optimistic


def in_sentences(
    table: pd.DataFrame, keys: list[str], standing: str, method: str, is_tree: Any
) -> list[str]:
    if len(table) == 1:
        return ["There is one configuration, so there is nothing to compare."]
    best, n_worse = label(table.iloc[0], keys), int((table["p_value"] < LEVEL).sum())
    if n_worse == len(table) - 1:
        finding = "and is clearly better than every other"
    elif n_worse:
        finding = f"and is clearly better than {n_worse} of the {len(table) - 1} others"
    else:
        finding = "but is not clearly better than any other"
    lines = [f"{best} scores best ({standing}) {finding} ({method}, {LEVEL:.0%} level)."]
    rivals = table[(table["p_value"] >= LEVEL) & is_tree]
    if len(rivals):
        smallest = rivals.loc[rivals["leaves"].idxmin()]
        size = plural(round(float(smallest["leaves"]), 1), "leaf", "leaves")
        lines.append(
            f"The smallest tree that is not clearly worse is {label(smallest, keys)}, with {size}."
        )
    elif is_tree.any():
        lines.append("Every single tree is clearly worse.")
    if len(table) >= MANY_LEARNERS and n_worse < len(table) - 1:
        lines.append(
            f"The best of {len(table)} was picked on these same rows, so its score is "
            "likely to be optimistic."
        )
    return lines
