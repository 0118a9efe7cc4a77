"""A run's report.html: one page that needs no other file."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from dtexp.errors import printable
from dtexp.experiment.result import Result
from dtexp.grow.replay import Replay
from dtexp.model import Model
from dtexp.report import summary
from dtexp.report.charts import Chart, Series
from dtexp.report.decision import decision_rows
from dtexp.report.templates import PALETTE, render
from dtexp.report.tree_view import pruning_chart, tree_view
from dtexp.wording import cases, figure

MOST_RULES, MOST_CLASSES, MOST_IMPORTANCES = 40, 30, 20
_LONG_LIST = r"(\{(?:[^,{}]*,){12})[^{}]*\}"  # of levels; rules.csv has them all
_ESTIMATES = {
    "ccp_shrink": "held-out loss",
    "ccp": "held-out error",
    "rep": "validation error",
    "pre_validation": "validation error",
    "entropy_cost": "loss",
}


def run_report(result: Result, tables: dict[str, pd.DataFrame]) -> str:
    job, model, replay = result.job, result.model, result.replay
    shares = tables.get("importances", pd.DataFrame({"feature": [], "impurity": []}))
    few_classes = 0 < len(job.data.classes) <= MOST_CLASSES
    shown = {"Classes": tables["classes"]} if few_classes else {}
    shown |= {"Lift": tables["lift"].iloc[:, [0, 1, 2, 3, 5]]} if "lift" in tables else {}
    return render(
        "run.html",
        title=printable(job.name),
        facts=[*summary.data_lines(result), next(summary.model_lines(result))],
        notices=result.notices,
        decision=decision_rows(result) if job.positive is not None else None,
        evaluation=summary.evaluation_line(result),
        scores=summary.score_rows(result),
        tested=len(result.folds) > 0,
        charts=list(_charts(result)),
        confusion=_confusion(result) if few_classes else None,
        tables=[(heading, _cells(table)) for heading, table in shown.items()],
        importances=shares[shares["impurity"] > 0].iloc[:MOST_IMPORTANCES, :2].to_numpy().tolist(),
        **(_listing(model, tables["rules"]) if model and "rules" in tables and not replay else {}),
        **(_tree_parts(model, replay, job.config.prune.name, tables) if model and replay else {}),
    )


def _cells(table: pd.DataFrame) -> list[list[str]]:
    def text(cell: Any) -> str:
        return (
            str(cell) if not isinstance(cell, float) else "–" if np.isnan(cell) else figure(cell, 3)
        )

    header = [
        name.replace("_", " ") if not name.startswith("p_") else name for name in table.columns
    ]
    return [header, *([text(cell) for cell in row] for row in table.itertuples(index=False))]


def _rule_cells(table: pd.DataFrame) -> list[list[str]]:
    """Its second column has the conditions, whose long lists are cut short."""
    words = table.iloc[:, 1].str.replace(_LONG_LIST, r"\1 …}", regex=True)
    return _cells(table.assign(**{table.columns[1]: words}))


def _listing(model: Model, table: pd.DataFrame) -> dict[str, Any]:
    """A scorecard's or a rule list's."""
    is_card = model.combination.kind == "points"
    others = (
        "woe|column_iv|coverage" if is_card else "coverage|lift|positives_caught|cumulative_lift"
    )
    brief = table.loc[:, ~table.columns.str.fullmatch(rf"(train|test)_(.*_low|.*_high|{others})")]
    note = (
        "Add the base and one line of each column."
        if is_card
        else "The first rule that a row meets decides it."
    )
    return {
        "rules_heading": "Points" if is_card else "Rules",
        "rules": _rule_cells(brief),
        "rules_note": f"{note} rules.csv adds intervals and further figures.",
        "text_columns": (0, 1) if is_card else (1, 2),
    }


def _tree_parts(
    model: Model, replay: Replay, prune: str, tables: dict[str, pd.DataFrame]
) -> dict[str, Any]:
    sequence, rules = tables["pruning"], tables["rules"]
    chart = pruning_chart(sequence, _ESTIMATES.get(prune, "estimated error"))
    brief = rules.loc[:, ~rules.columns.str.fullmatch(r"gaps|(train|test).*_(low|high|coverage)")]
    brief = brief.nlargest(MOST_RULES, "train_rows")
    largest = (
        "The rules"
        if len(rules) <= MOST_RULES
        else f"The {MOST_RULES} largest of {model.tree.n_leaves:,} rules"
    )
    return {
        "tree": tree_view(model, sequence, chart, replay),
        "legend": (model.schema.classes or ())[: len(PALETTE)],
        "pruning_chart": chart.svg() if len(sequence) > 1 else "",
        "rules_heading": "Rules",
        "text_columns": (1, 2),
        "rules": _rule_cells(brief),
        "rules_note": (
            f"{largest} of the chosen tree. rules.csv adds intervals and the route of gaps."
        ),
    }


def _charts(result: Result) -> Iterator[tuple[str, Any]]:
    predictions, positive = result.predictions, result.job.positive
    if predictions.probabilities is None:
        dots = Series("", predictions.predicted, predictions.truth - predictions.predicted, "dots")
        zero = Series(
            "",
            [predictions.predicted.min(), predictions.predicted.max()],
            [0, 0],
            "dashes",
            colour=7,
        )
        yield "Residuals", Chart("predicted", "actual − predicted", [dots, zero]).svg()
    elif positive is not None:
        _, hits, misses = (np.append(0, each) for each in predictions.ranking(positive))
        if hits[-1] and misses[-1]:
            found = hits / hits[-1]
            alarms = misses / misses[-1]
            rows = (hits + misses) / (hits[-1] + misses[-1])
            chance = Series("", [0, 1], [0, 1], "dashes", colour=7)
            yield (
                "ROC",
                Chart(
                    "false positive rate", "true positive rate", [Series("", alarms, found), chance]
                ).svg(),
            )
            at = int(np.argmax(np.abs(found - alarms)))
            gap = Series(
                f"KS {abs(found[at] - alarms[at]):.3f}",
                [rows[at]] * 2,
                [found[at], alarms[at]],
                "dashes",
                colour=7,
            )
            curves = [Series("positives", rows, found), Series("negatives", rows, alarms), gap]
            yield (
                "KS",
                Chart("share of rows, from the highest probability", "share reached", curves).svg(),
            )
    if result.model:
        curves = [
            Series(name.partition("/")[2], np.arange(len(y)) + 1, y)
            for name, y in result.model.curves.items()
            if name != "forest/oob_r2"  # the error again, on another scale
        ]
        if curves:
            yield "As it grew", Chart("trees or rounds", "", curves).svg()


def _confusion(result: Result) -> dict[str, Any]:
    counts, classes = result.predictions.confusion(), result.job.data.classes
    rows = [
        (label, [(cases(count), count / (row.sum() or 1)) for count in row])
        for label, row in zip(classes, counts, strict=True)
    ]
    return {"corner": "actual ↓ predicted →", "columns": classes, "rows": rows}
