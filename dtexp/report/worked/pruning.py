"""Every figure behind every decision of a pruner."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from dtexp.language import phrase, tr
from dtexp.model import Model
from dtexp.model.figures import pruning_sequence
from dtexp.report.summary import validation_lines
from dtexp.report.terms import estimate_name
from dtexp.report.worked.scope import Scope, exact, path_text
from dtexp.tree import Tree

# The built-in pruners' columns and verdicts. A plug-in's keep their own words.
_KNOWN = {
    *(phrase("node"), phrase("step"), phrase("leaves"), phrase("verdict"), phrase("where")),
    *(phrase("prune"), phrase("keep"), phrase("keep, as first_split"), phrase("chosen")),
    *(phrase("train error"), phrase("estimated error"), phrase("standard error")),
    *(phrase("risk saved"), phrase("extra leaves"), phrase("shrinkage"), phrase("taught cost")),
    phrase("validation errors as leaf"),
    phrase("validation errors as subtree"),
    phrase("validation errors once split"),
    *(phrase("loss as leaf"), phrase("loss as subtree")),
    *(phrase("cases"), phrase("raise"), phrase("static error"), phrase("backed up error")),
    *(phrase("corrected errors as leaf"), phrase("corrected errors as subtree")),
    *(phrase("estimated errors as leaf"), phrase("estimated errors as subtree")),
    phrase("estimated errors raised"),
}


def pruning_lines(tree: Tree, model: Model, scope: Scope) -> Iterator[str]:
    pruned, accuracies = model.pruned, list(validation_lines(model))
    if not (len(pruned.working) or "taught_cost" in pruned.columns):
        yield from [""] * bool(accuracies) + accuracies
        return
    yield from ("", tr("PRUNING"), "")
    if len(decisions := pruned.decisions.dropna(axis=1, how="all")):
        decisions["verdict"] = list(map(_worded, decisions["verdict"]))
        decisions["where"] = [path_text(tree, node) for node in decisions["node"]]
        n_columns, last_pruned = len(decisions.columns), 0
        if "step" in decisions:
            last_pruned = int((decisions["step"] <= pruned.chosen).sum())
        yield from scope.table(_rows(decisions), (n_columns - 2, n_columns - 1), last_pruned)
    elif "taught_cost" in pruned.columns:
        yield tr("  Each size has the subtree that costs least on the taught rows.")
    else:
        yield tr("  There is no split to prune.")
    sequence = pruning_sequence(model).dropna(axis=1, how="all")
    sequence["chosen"] = np.where(sequence["chosen"], "←", "")
    if "node" in sequence:
        sequence["node"] = sequence["node"].astype(str).replace("-1", "")
    yield from ("", tr("  Sequence:"), *scope.table(_rows(sequence), (), pruned.chosen))
    if "estimated_error" in sequence and (name := estimate_name(model)) != tr("estimated error"):
        yield tr("  The estimated error is the {estimate}.", estimate=name)
    yield from (f"  {line}" for line in accuracies)


def _worded(words: str) -> str:
    return tr(words) if words in _KNOWN else words


def _rows(frame: pd.DataFrame) -> list[tuple[str, ...]]:
    columns = []
    for name, cells in frame.items():
        fractional = cells.dtype.kind == "f" and not (cells % 1 == 0).all()
        as_text = exact if fractional else "{:.0f}".format if cells.dtype.kind == "f" else str
        columns.append([_worded(str(name).replace("_", " ")), *map(as_text, cells.tolist())])
    return list(zip(*columns, strict=True))
