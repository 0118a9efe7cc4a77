"""A run's report.html.

The page is made of blocks: texts, tables and charts. A tree has a set of them for each size, and
the script puts in those of the size that the slider shows.
"""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from dtexp.analysis.tables import standings_of
from dtexp.errors import printable
from dtexp.experiment.result import Result
from dtexp.experiment.standing import Standing
from dtexp.export.rates import Sample
from dtexp.language import tr
from dtexp.report import summary
from dtexp.report.charts import Chart, Plot
from dtexp.report.formats import Bar, Exhibit
from dtexp.report.pages import lead, models
from dtexp.report.pages.nodes import node_details
from dtexp.report.pages.performance import performance_blocks
from dtexp.report.pages.tree import TreeView
from dtexp.report.templates import render
from dtexp.report.terms import method_name, positive_name
from dtexp.wording import plural

FIRST_RULES, MOST_WINDOWS = 40, 100  # on the screen, until all are asked for


def run_report(
    result: Result,
    tables: dict[str, pd.DataFrame],
    samples: dict[str, Sample],
    run_id: str | None,
    picture: str | None,
) -> str:
    """`picture` stands in for the drawn tree where scripts do not run."""
    job, model, standings = result.job, result.model, standings_of(result)
    start = [own is result.standing for own in standings].index(True)
    sets = [_blocks(result, own, tables) for own in standings]
    parts: dict[str, Any] = {}
    if model and result.replay:
        view = TreeView(model, [own.model for own in standings if own.model], samples)
        for at, blocks in enumerate(sets):
            blocks |= _tree_blocks(result, standings, at, tables["pruning"], run_id)
            blocks["extreme"] = lead.highest_group(view, at)
        tree = (
            view.data()
            | node_details(view, result.replay)
            | {"start": start, "firstRules": FIRST_RULES}
        )
        parts = {
            "tree": tree,
            "rules": view.exhibit(start, FIRST_RULES),
            "picture": picture,
        }
    elif model:
        kinds = {"points": models.scorecard_blocks, "first": models.rule_list_blocks}
        if model.is_readable:
            sets[0] |= kinds[model.combination.kind](model, tables["rules"])
        sets[0] |= {"growth": plot} if (plot := models.growth_plot(model)) else {}
        effects = models.effect_exhibits(tables["effects"]) if "effects" in tables else ()
        parts = {"effects": list(effects), "contributions": models.contribution_note(model)}
    blocks, states = _shown_and_states(sets, start)
    return render(
        "run.html",
        title=tr(
            "Predicting {target} in {data}",
            target=printable(job.data.target_name),
            data=printable(job.data.name),
        ),
        facts=[
            method_name(job.config.algo.option),
            printable(job.name),
            *([tr("run {run}", run=run_id)] if run_id else ()),
        ],
        run=_reference(run_id),
        model=model,
        positive=positive_name(model),
        blocks=blocks,
        states=states,
        n_tiles=len(lead.tiles(result, result.standing)),
        notices=list(map(printable, result.notices)),
        evaluation=summary.evaluation_line(result),
        n_folds=len(result.folds),
        is_refitted=len(result.folds) > 0 and not job.plan.tests_final,
        n_training_rows=len(job.plan.final_rows),
        cautions=list(_cautions(result)),
        windows=summary.window_exhibit(result, MOST_WINDOWS) if len(job.plan.spans) > 1 else None,
        steadiness=list(summary.steadiness_lines(result)),
        about=[*summary.data_lines(result), *summary.method_lines(result)],
        **parts,
    )


def _cautions(result: Result) -> Iterator[str]:
    """Why two figures that a reader expects to agree may not."""
    config, model = result.job.config, result.model
    if result.job.data.weight_name:
        yield tr("Rates, shares and scores are weighted.")
    if config.algo.settings.get("class_weight"):
        yield tr("algo.class_weight tilts the probabilities, and not the counted rates.")
    if not (model and (replay := result.replay)):
        return
    if n_held := (len(replay.grower.training.rows) - len(replay.cases.rows)) * (
        not replay.is_taught
    ):
        yield tr(
            "{count:,} of the training rows were held back to validate the tree, which grew on the "
            "rest.",
            count=n_held,
        )
    if model.tree.shrinkage is not None or model.tree.fitted is not None:
        yield tr(
            "A leaf's estimate is smoothed, so a small leaf's differs from what its own rows show."
        )


def _reference(run_id: str | None) -> str:
    return run_id[:8] if run_id else "RUN"


def _blocks(result: Result, standing: Standing, tables: dict[str, pd.DataFrame]) -> dict[str, Any]:
    model, blocks, shares = standing.model, dict[str, Any](performance_blocks(result, standing)), {}
    if model:
        shares = models.column_shares(model, tables["importances"])
        blocks["columns"] = models.column_exhibit(model, tables["importances"], shares)
    for at, (value, name) in enumerate(lead.tiles(result, standing)):
        blocks |= {f"tile{at}": value, f"tile{at}name": name}
    return blocks | {
        "learned": lead.learned(result, model, shares),
        "quality": lead.quality(result, standing),
    }


def _tree_blocks(
    result: Result, standings: list[Standing], at: int, sequence: pd.DataFrame, run_id: str | None
) -> dict[str, Any]:
    model, is_chosen = standings[at].model, standings[at] is result.standing
    assert model is not None
    size, flag = (
        plural(model.n_leaves, "leaf", "leaves"),
        f" --leaves {model.n_leaves}" * (not is_chosen),
    )
    caveat = tr("This is not the tree that the run chose.")
    if len(result.folds) and not result.job.plan.tests_final:
        caveat += tr(" Its test scores are those of each fold's tree, cut to about this size.")
    if len(result.folds):
        caveat += tr(
            " A size that is picked by its test score will do a little worse than that score."
        )
    blocks = {
        "size": tr("{size}, as chosen", size=size) if is_chosen else size,
        "whose": tr("Of the chosen tree: ") * (not is_chosen),
        "caveat": caveat * (not is_chosen),
        "command": f"dtexp export {_reference(run_id)}{flag} --format sql",
        "pruner": models.pruning_text(model, sequence),
    }
    plots = {
        "sizes": models.size_plot(result, standings, standings[at]),
        "pruning": models.pruning_plot(model, sequence),
    }
    return blocks | {key: own for key, own in plots.items() if own and len(standings) > 1}


def _shown_and_states(
    sets: list[dict[str, Any]], start: int
) -> tuple[dict[str, Any], dict[str, list[Any]]]:
    """The blocks that the page opens with, and for those that change, their state in each set."""
    shown, states = dict(sets[start]), {}
    for key, block in sets[start].items():
        variants = [own[key] for own in sets]
        if isinstance(block, Plot):
            chart = Chart(*variants)
            shown[key], variants = chart.html(block, key), list(map(chart.paths, variants))
        elif isinstance(block, Exhibit):
            variants = [
                [
                    [[cell, cell.share] if isinstance(cell, Bar) else cell for cell in row]
                    for row in own.rows[1:]
                ]
                for own in variants
            ]
        if any(own != variants[0] for own in variants):
            states[key] = variants
    return shown, states
