"""What the page shows of a chosen node: its candidate splits, and the column that it cuts."""

from functools import partial
from typing import Any

import numpy as np

from dtexp.analysis.nodes import Histogram
from dtexp.errors import printable
from dtexp.export.conditions import value_text
from dtexp.grow.replay import Replay
from dtexp.language import tr
from dtexp.model.lineage import main_nodes, origins
from dtexp.report.charts import Plot, Series, as_number, drawn
from dtexp.report.colours import BLUE, GREY, RED
from dtexp.report.pages.tree import TreeView
from dtexp.report.worked.growing import candidate_table, growth_notes, listed_columns, ruling_lines
from dtexp.tree import Feature
from dtexp.wording import plural


def node_details(view: TreeView, replay: Replay) -> dict[str, Any]:
    """`origins` has each node's number in the worked solution, by which `searches` go."""
    model, steps = view.chosen, view.chosen.pruned.steps
    grown, sources = model.with_tree(replay.tree), origins(steps)[view.places]
    is_main = np.isin(sources, main_nodes(model))
    searches = {node: _search(replay, grown, node) for node in np.unique(sources[is_main]).tolist()}
    charts = {
        at: chart
        for at in np.flatnonzero(is_main & ~steps.nodes.is_leaf[view.places]).tolist()
        if at in view.split_nodes and (chart := _distribution(view, int(view.places[at])))
    }
    return {
        "origins": sources.tolist(),
        "searches": searches,
        "charts": charts,
        "notes": list(growth_notes(replay)),
    }


def _search(replay: Replay, grown: Any, node: int) -> dict[str, Any]:
    if replay.tree.weight[node] <= 0:
        return {
            "rows": [],
            "lines": [tr("No training row takes this branch, so it answers as its parent does.")],
        }
    lines, rows = list(ruling_lines(replay, grown, node)), []
    if search := replay.searches.get(node):
        header, *body = candidate_table(replay, node, grown.whole_columns)
        columns = listed_columns(replay, node)
        order = np.lexsort((-search.candidates["score"][columns], columns != search.winner))
        rows = [header, *(body[at] for at in order)] if body else []
        size = plural(replay.tree.weight[node], "case")
        lines.insert(
            0,
            tr(
                "As node {node} of the grown tree, it was searched on {cases}.",
                node=node,
                cases=size,
            ),
        )
    return {"rows": rows, "lines": lines, "isSplit": not replay.tree.is_leaf[node]}


def _distribution(view: TreeView, place: int) -> str | None:
    tree = view.chosen.pruned.steps.nodes
    question = tree.fork(place).question
    feature, legend = tree.schema.features[question.feature], view.legend
    if feature.levels is not None or not question.edges:
        return None
    found = view.traffic["train"].histogram(
        place, question.feature, question.edges, legend.of_classes if legend else None
    )
    if found is None:
        return None
    tops, name = np.cumsum(found.weights, axis=0), printable(feature.name)
    bars = [
        Series(
            legend.names[at] if legend else "",
            found.edges,
            top,
            at if legend else BLUE,
            "bars",
            top - own,
        )
        for at, (top, own) in enumerate(zip(tops, found.weights, strict=True))
        if own.any()
    ]
    cuts = ", ".join(value_text(feature, edge) for edge in question.edges)
    note = tr(
        "The dashes mark the cut at {cut}. The end bars include the few rows beyond them.", cut=cuts
    )
    if found.n_without:
        note += tr(" Without a value: {rows}.", rows=plural(found.n_without, "row"))
    plot = Plot(
        tr("{column} at this node", column=name),
        name,
        tr("rows"),
        [*bars, *_marks(found, 0, tops[-1].max())],
        note,
        _ticks(feature),
        size=(340, 160),
    )
    if found.means is None:
        return drawn(plot)
    middles, ends = (found.edges[1:] + found.edges[:-1]) / 2, np.nanquantile(found.means, [0, 1])
    means = [
        Series("", middles, found.means, BLUE, "dots"),
        *_marks(found, *ends),
        Series("", found.edges[[0, -1]], [np.nan] * 2, GREY),
    ]
    return drawn(plot) + drawn(
        plot._replace(title="", y_title=tr("mean target"), series=means, note="")
    )


def _marks(found: Histogram, low: float, high: float) -> list[Series]:
    return [Series("", [cut, cut], [low, high], RED, "dashes") for cut in found.cuts]


def _ticks(feature: Feature) -> Any:
    if feature.is_date:
        return lambda seconds: value_text(feature, seconds)[:10]
    return partial(value_text, feature) if feature.is_time else as_number
