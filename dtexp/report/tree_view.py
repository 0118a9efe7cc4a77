"""What the report's script needs to draw a tree at each step of its pruning."""

import heapq
from decimal import ROUND_CEILING, Context
from typing import Any

import numpy as np
import pandas as pd

from dtexp.export.conditions import condition_into
from dtexp.export.nodes import class_shares, counts_text, verdict_text
from dtexp.grow.replay import Replay
from dtexp.jit import Array
from dtexp.model import Model
from dtexp.report.charts import Chart, Series
from dtexp.report.worked import candidate_table
from dtexp.tree.pruned import NEVER
from dtexp.wording import figure, plural

MOST_NODES = 600
MOST_STEPS = 200
MOST_CANDIDATES = 8


def pruning_chart(sequence: pd.DataFrame, estimate_name: str) -> Chart:
    series = [Series("training error", sequence["leaves"], sequence["train_error"])]
    if sequence["estimated_error"].notna().any():
        series.append(Series(estimate_name, sequence["leaves"], sequence["estimated_error"]))
    return Chart("leaves", "per case", series, log_x=True, size=(440, 240))


def tree_view(model: Model, sequence: pd.DataFrame, chart: Chart, replay: Replay) -> dict[str, Any]:
    """Large trees are cut down to their heaviest nodes, and long sequences thinned."""
    pruned = model.pruned
    shown = np.union1d(
        np.linspace(0, len(sequence) - 1, MOST_STEPS).round().astype(int), [pruned.chosen]
    )
    steps = []
    for row in sequence.iloc[shown].to_dict("records"):
        figures = {
            "training error": row["train_error"],
            "estimate": row["estimated_error"],
        }
        known = ", ".join(
            f"{name} {figure(value, 3)}" for name, value in figures.items() if not np.isnan(value)
        )
        if not np.isnan(row["alpha"]):
            known += f", alpha {_alpha_text(sequence['alpha'].to_numpy(), row['step'])}"
        chosen = " (chosen)" if row["chosen"] and len(sequence) > 1 else ""
        flag = f"; --leaves {row['leaves']} deploys it" * (not row["chosen"])
        flag += ", with a cut-off of its own" * bool(flag and model.decision.share)
        text = f"{plural(row['leaves'], 'leaf', 'leaves')}{chosen}; {known}{flag}"
        steps.append({"step": row["step"], "text": text, "x": float(chart.x.at(row["leaves"]))})
    return {
        "nodes": _nodes(model),
        "steps": steps,
        "start": int(np.searchsorted(shown, pruned.chosen)),
        "candidates": {node: _best_candidates(replay, node) for node in replay.searches},
    }


def _alpha_text(alphas: Array, step: int) -> str:
    """Rounded up, to as few digits as still choose that step when typed as prune.alpha."""
    following = alphas[step + 1] if step + 1 < len(alphas) else np.inf
    for digits in range(3, 18):
        rounded = float(Context(digits, ROUND_CEILING).create_decimal(repr(float(alphas[step]))))
        if rounded < following:
            break
    return repr(rounded).removesuffix(".0")


def _nodes(chosen: Model) -> dict[int, dict[str, Any]]:
    pruned, model = chosen.pruned, chosen.with_tree(chosen.pruned.steps.nodes)
    tree, cut_at, stand_in = pruned.steps.nodes, pruned.steps.cut_at, pruned.steps.stand_in
    nodes: dict[int, dict[str, Any]] = {}
    closed: list[tuple[bool, float, int]] = []

    def add(node: int, is_pruned_away: bool) -> None:
        condition = condition_into(tree, node).text(6) if tree.parents[node] != node else "all rows"
        while True:
            view = nodes[node] = {
                "condition": condition,
                "counts": counts_text(tree, node),
                "verdict": verdict_text(model, node),
            }
            if not tree.schema.is_regression:
                shares = np.round(100 * class_shares(tree, node)).astype(int).tolist()
                view["shares"] = [(label, share) for label, share in enumerate(shares) if share]
            if not tree.is_leaf[node]:
                view["split"] = 1
                # The chosen tree's nodes are opened first, the heaviest first.
                heapq.heappush(
                    closed,
                    (
                        is_pruned_away or bool(cut_at[node] <= pruned.chosen),
                        -tree.weight[node],
                        node,
                    ),
                )
            if cut_at[node] != NEVER:
                view["cutAt"] = int(cut_at[node])
            if stand_in[node] == node:
                return
            view["standIn"], node = int(stand_in[node]), int(stand_in[node])

    add(0, False)
    while closed:
        is_pruned_away, _, node = heapq.heappop(closed)
        if len(nodes) + len(tree.children(node)) <= MOST_NODES:
            nodes[node]["children"] = list(tree.children(node))
            for child in tree.children(node):
                add(child, is_pruned_away)
    return nodes


def _best_candidates(replay: Replay, node: int) -> list[list[str]]:
    search = replay.searches[node]
    header, *rows = candidate_table(replay, node)
    columns = np.flatnonzero(search.candidates["valid"])
    scores = search.candidates["score"][columns]
    order = np.lexsort((-scores, columns != search.winner))[:MOST_CANDIDATES]
    return [header, *([*rows[at][:-1], rows[at][-1].partition("(")[0].strip()] for at in order)]
