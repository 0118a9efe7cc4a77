"""A run as a workbook: its summary, tree, rules or points, cut-offs and stability."""

from collections.abc import Iterable
from typing import Any, BinaryIO

import pandas as pd

from dtexp.analysis.drift import rule_stability
from dtexp.analysis.nodes import node_sums
from dtexp.export.conditions import condition_into
from dtexp.export.nodes import MOST_LEVELS
from dtexp.export.points import scale_and_cutoff
from dtexp.export.rules import reworded
from dtexp.language import phrase, tr
from dtexp.model import Model
from dtexp.model.figures import importances, size_text
from dtexp.report.sheets import Sheet
from dtexp.report.templates import stamp
from dtexp.report.terms import SCORES, Term, positive_name, positive_of, term
from dtexp.report.text import top_of
from dtexp.wording import plural

MOST_NODES = 20_000
Tables = dict[str, pd.DataFrame]
_LIKENESS = {
    "test_same_root": phrase("folds whose trees share the commonest root"),
    "test_same_columns": phrase("columns that two folds' trees have in common"),
}


def write_workbook(
    file: BinaryIO, model: Model, tables: Tables, facts: dict[str, str], notes: list[str]
) -> None:
    """`tables` are those of the run that are at hand. A readable model needs its rules."""
    import xlsxwriter

    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        _summary(Sheet(book, tr("Summary")), model, tables.get("scores"), facts, notes)
        rules = reworded(tables["rules"], model, model.whole_columns) if model.is_readable else None
        if rules is not None and model.is_one_tree:
            _tree(Sheet(book, tr("Tree")), model, rules)
        if rules is not None:
            is_card = model.combination.kind == "points"
            _frame(
                Sheet(book, tr("Points") if is_card else tr("Rules")),
                model,
                _in_order(model, rules),
                True,
            )
        if "cutoffs" in tables:
            cutoffs = tables["cutoffs"].rename(columns={"probability": "cutoff"})
            _frame(Sheet(book, tr("Cut-offs")), model, cutoffs, True)
        if len(tables.get("folds", ())) or (rules is not None and "test_coverage" in rules):
            _stability(Sheet(book, tr("Stability")), model, tables, rules)


def _frame(sheet: Sheet, model: Model, table: pd.DataFrame, is_main: bool = False) -> None:
    terms = [_term(key, model) for key in table.columns]
    sheet.table(terms, table.astype(object).to_numpy().tolist(), is_main)


def _term(key: str, model: Model) -> Term:
    own, is_label = term(key, positive_name(model)), key == "prediction" and model.schema.classes
    return own._replace(kind="text") if is_label else own


def _in_order(model: Model, rules: pd.DataFrame) -> pd.DataFrame:
    """A tree's, the riskiest first, and with the long route of gaps last."""
    if not model.is_one_tree:
        return rules
    keys = [key for key in (f"p_{positive_of(model)}", "train_positive_rate") if key in rules]
    keys += ["prediction"] * model.schema.is_regression
    return rules.sort_values(keys, ascending=False, kind="stable")[
        [*rules.columns.drop("gaps"), "gaps"]
    ]


def _summary(
    sheet: Sheet, model: Model, scores: pd.DataFrame | None, facts: dict[str, str], notes: list[str]
) -> None:
    size = plural(model.n_leaves, "leaf", "leaves") if model.is_one_tree else size_text(model)
    facts = facts | {tr("Size"): size}
    if model.decision.positive is not None:
        facts[tr("Cut-off")] = model.decision.text(model.schema.classes or ())
    if model.combination.kind == "points":
        facts[tr("Points")] = scale_and_cutoff(model)
    sheet.heading(tr("Summary"))
    for name, words in (facts | {tr("Written"): stamp()}).items():
        sheet.fact(name, words)
    for note in notes:
        sheet.fact(tr("Note"), note)
    if scores is not None:
        sheet.heading(tr("Scores"))
        _scores(sheet, scores.to_dict("records")[0])
    shares = pd.DataFrame({"feature": model.schema.columns, "impurity": importances(model)})
    sheet.heading(tr("What it goes by"))
    _frame(
        sheet,
        model,
        shares[shares["impurity"] > 0].sort_values("impurity", ascending=False, kind="stable"),
    )


def _scores(sheet: Sheet, row: dict[Any, Any]) -> None:
    names = tr("test rows"), tr("standard deviation"), tr("a constant answer"), tr("training rows")
    sheet.table([Term("", "text"), *(Term(name, "score") for name in names)], [])
    for metric in SCORES:
        keys = f"test_{metric}", f"test_{metric}_std", f"baseline_{metric}", f"train_{metric}"
        if keys[0] in row or keys[-1] in row:
            name, kind, _ = term(metric)
            sheet.cells(["text", *[kind] * len(keys)], [name, *map(row.get, keys)])


def _tree(sheet: Sheet, model: Model, rules: pd.DataFrame) -> None:
    """As an outline that folds."""
    tree, figures = model.tree, node_sums(model.tree, rules)
    opened, answers = (
        top_of(tree, MOST_NODES),
        dict(zip(rules["leaf"], rules["prediction"], strict=True)),
    )
    terms = [Term(tr("condition"), "text"), term("leaf"), _term("prediction", model)]
    terms += (_term(key, model) for key in figures)
    sheet.table(terms, [])
    sheet.page.freeze_panes(1, 0)
    sheet.page.outline_settings(True, False)
    pending = [0]
    while pending:
        node = pending.pop()
        words = (
            condition_into(tree, node).text(MOST_LEVELS, model.whole_columns)
            if node
            else tr("all rows")
        )
        depth, leaf = int(tree.depths[node]), node if tree.is_leaf[node] else None
        cells = [words, leaf, answers.get(node), *(own[node] for own in figures.values())]
        sheet.cells((own.kind for own in terms), cells, depth)
        pending += reversed(tree.children(node)) if opened[node] else ()


def _stability(sheet: Sheet, model: Model, tables: Tables, rules: pd.DataFrame | None) -> None:
    if len(folds := tables.get("folds", pd.DataFrame())):
        sheet.heading(tr("Scores in each test part"))
        keys = "fold", "first_time", "last_time", "train_rows", "test_rows", "leaves", *SCORES
        folds = folds.drop(columns=["leaves"] * (model.is_readable and not model.is_one_tree))
        _frame(sheet, model, folds[_among(keys, folds)])
    scores = tables.get("scores", pd.DataFrame())
    if alike := _among(_LIKENESS, scores):
        sheet.heading(tr("How alike the folds' trees are"))
        sheet.table(
            [Term(tr(_LIKENESS[key]), "percent") for key in alike],
            scores[alike].to_numpy().tolist(),
        )
    if rules is not None and "test_coverage" in rules:
        table = rule_stability(rules)
        sheet.heading(tr("Training rows against test rows"))
        _frame(sheet, model, table)
        if model.combination.kind != "points":  # whose columns each have their own
            sheet.total(tr("in all"), table.shape[1] - 1, table["psi"].sum())


def _among(keys: Iterable[str], table: pd.DataFrame) -> list[str]:
    return [key for key in keys if key in table and table[key].notna().any()]
