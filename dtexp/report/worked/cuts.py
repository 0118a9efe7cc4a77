"""Every candidate cut of one column at a node."""

from collections.abc import Iterator

import numpy as np

from dtexp.analysis.cuts import Cuts, NodeCases, binary_cuts, level_parts, weights_at
from dtexp.errors import printable
from dtexp.grow.criteria import CUSTOM, ENTROPY, ERROR, QUADRATIC, Criterion
from dtexp.grow.replay import Replay
from dtexp.grow.search.workspace import SIDE, WEIGHT_TIE
from dtexp.language import phrase, tr
from dtexp.report.worked.scope import MOST_CUTS, Scope, exact, exact_column
from dtexp.tree import Feature
from dtexp.wording import cases, percent

_IMPURITIES = {
    QUADRATIC: phrase("Gini"),
    ENTROPY: phrase("entropy"),
    ERROR: phrase("error rate"),
    CUSTOM: phrase("impurity"),
}


def impurity_name(criterion: Criterion) -> str:
    return tr("variance") if criterion.regression else tr(_IMPURITIES[criterion.form])


def gain_name(criterion: Criterion) -> str:
    return tr("information gain") if criterion.form == ENTROPY else tr("gain")


def cut_lines(replay: Replay, node: int, scope: Scope) -> Iterator[str]:
    training, criterion, rules = replay.grower.training, replay.criterion, replay.rules
    rows, weights, _ = replay.cases
    rows, weights = replay.grower.rows_used(rows), training.weights if weights is None else weights
    weights = weights_at(replay.tree, node, training.values, rows, weights)
    for at, feature in enumerate(training.schema.features):
        if feature.name != scope.cuts:
            continue
        here = NodeCases(training.values[:, at], training.targets, weights, training.width)
        if feature.is_category and rules.multiway:
            yield from _branch_lines(feature, here, criterion, scope)
            continue
        cuts = binary_cuts(feature, here, criterion, rules.missing == SIDE)
        yield from cut_table(cuts, criterion, scope, rules.min_samples_leaf)
        if replay.is_taught:
            yield tr("    All of these figures are of the taught rows.")
        elif (
            replay.grower.coarse or replay.grower.discretise != "none"
        ) and not feature.is_category:
            yield tr(
                "    The tree itself tries only the edges of its bins. {setting} tries these.",
                setting="algo.max_bins=null" if replay.grower.coarse else "algo.discretise=none",
            )
        elif replay.grower.snap_thresholds and len(cuts.gain) and feature.levels is None:
            yield tr(
                "    The tree's own threshold is the largest training value that is not above the "
                "cut."
            )


def cut_table(
    cuts: Cuts, criterion: Criterion, scope: Scope, least_cases: float = 0, size: str = ""
) -> Iterator[str]:
    """The left side is the one that meets the condition."""
    name, (left, right) = impurity_name(criterion), (cuts.left, cuts.right)
    if not cuts.conditions:
        yield tr("  {column} has one value here, and so no cut.", column=printable(scope.cuts))
        return
    yield tr("  Every cut of {column}:", column=printable(scope.cuts))
    if criterion.regression and criterion.form != CUSTOM:
        total = cuts.impurity_after * (left.weight + right.weight)
        figures = {
            tr("left mean"): left.mean,
            tr("right mean"): right.mean,
            tr("squared error"): total,
        }
    else:
        figures = {
            tr("left {what}", what=name): left.impurity,
            tr("right {what}", what=name): right.impurity,
            tr("{impurity} after", impurity=name): cuts.impurity_after,
        }
    figures[tr("gain per case") if criterion.regression else gain_name(criterion)] = cuts.gain
    if criterion.by_ratio:
        figures[tr("gain ratio")] = cuts.gain / cuts.split_info
    is_allowed = np.minimum(left.weight, right.weight) >= least_cases - WEIGHT_TIE
    gains = np.where(is_allowed, cuts.gain / (np.abs(cuts.gain).max() or 1), -2).round(9)
    best = int(np.argmax(gains))
    sides = (
        tr(words, what=size or tr("cases"))
        for words in (phrase("left {what}"), phrase("right {what}"))
    )
    rows, texts = [[tr("cut"), *sides, *figures, ""]], list(map(exact_column, figures.values()))
    for at, condition in enumerate(cuts.conditions):
        note = (
            tr("too few cases")
            if not is_allowed[at]
            else tr("← most gain") * bool(gains[at] == gains[best])
        )
        sizes = cases(left.weight[at]), cases(right.weight[at])
        rows.append([condition.text(8), *sizes, *(own[at] for own in texts), note])
    yield from scope.table(rows, (0, len(rows[0]) - 1), best, MOST_CUTS)
    if cuts.known_share < 1 - 1e-9:
        yield tr(
            "    Only {share} of the cases have a value, and each gain is multiplied by that.",
            share=percent(cuts.known_share),
        )


def _branch_lines(
    feature: Feature, here: NodeCases, criterion: Criterion, scope: Scope
) -> Iterator[str]:
    conditions, parts = level_parts(feature, here, criterion)
    rows = [[tr("branch"), tr("cases"), impurity_name(criterion)]]
    for condition, size, impurity in zip(conditions, parts.weight, parts.impurity, strict=True):
        rows.append([condition.text(), cases(size), exact(impurity)])
    yield tr(
        "  {column} has one split, with a branch for each level:", column=printable(feature.name)
    )
    yield from scope.table(rows, (0,), 0, MOST_CUTS)
