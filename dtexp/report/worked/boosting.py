"""Rounds of boosting: the residuals, the cuts, the leaves' values and the loss after them."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.special import expit

from dtexp.analysis.cuts import NodeCases, binary_cuts
from dtexp.errors import abridge, printable
from dtexp.export.conditions import condition_into, value_text
from dtexp.grow.criteria import SQUARED_ERROR
from dtexp.language import phrase, tr
from dtexp.learners.boosting.losses import AbsoluteError, Huber, LogLoss, SquaredError
from dtexp.learners.boosting.replay import Round, Rounds, Step
from dtexp.model import Model
from dtexp.report.worked.cuts import cut_table
from dtexp.report.worked.scope import MOST_LINES, MOST_ROWS, Scope, exact, exact_column
from dtexp.wording import cases, figure

FIRST_ROWS, FEW_COLUMNS = 10, 2  # listed of many, in a brief round; shown beside each row
_LOSSES = {
    SquaredError: phrase("squared loss"),
    AbsoluteError: phrase("absolute loss"),
    Huber: phrase("Huber loss"),
    LogLoss: phrase("log loss"),
}


def boosting_lines(rounds: Rounds, model: Model, scope: Scope) -> Iterator[str]:
    n_rounds, n_lines = len(model.trees) // len(model.combination.start), 0
    yield from (tr("BOOSTING"), "", *_method_lines(rounds, model))
    for each in (own for own in rounds.each if own.number >= (scope.round or 1)):
        lines = ["", tr("ROUND {number} OF {count:,}", number=each.number, count=n_rounds)]
        lines += _round_lines(rounds, each, model, scope)
        if scope.is_brief and n_lines and n_lines + len(lines) > MOST_LINES:
            yield from (
                "",
                tr(
                    "Not shown: round {number} on. --round N shows one round, and --all shows "
                    "everything.",
                    number=each.number,
                ),
            )
            return
        yield from lines
        n_lines += len(lines)
        if each.number == n_rounds:
            yield from ("", tr("RESULT: {loss}", loss=_loss_text(rounds, each.loss_after)))
        if scope.round:
            return


def _sign(model: Model) -> int:
    """The engine's score is for the second of two classes, and a reader's for the positive one."""
    return -1 if model.decision.positive == 0 else 1


def _turned(step: Step, sign: int) -> Step:
    tree = replace(step.tree, tallies=sign * step.tree.value)
    return step._replace(
        tree=tree, before=sign * step.before, after=sign * step.after, descent=sign * step.descent
    )


def _method_lines(rounds: Rounds, model: Model) -> Iterator[str]:
    start, classes, recipe = model.combination.start, model.schema.classes, rounds.recipe
    values = abridge((exact(_sign(model) * own) for own in start), 8)
    if classes is None and isinstance(rounds.loss, SquaredError):
        yield tr(
            "  Every prediction starts at the mean, {start}. A residual is the target less the "
            "prediction.",
            start=values,
        )
        if recipe.learning_rate == 1 and not recipe.l2_regularization:
            yield tr(
                "  Starting at 0 would add the mean to the first tree's leaves, and change no "
                "prediction."
            )
    elif classes is None:
        yield tr(
            "  Every prediction starts at the median, {start}. A residual is the slope of the loss "
            "there.",
            start=values,
        )
    elif len(classes) == 2:
        yield tr(
            "  A score is the log odds of {label}, and starts at {start}. A residual is 1 or 0 "
            "less the probability p, and its curvature is p(1 − p).",
            label=printable(classes[int(_sign(model) > 0)]),
            start=values,
        )
    else:
        yield tr(
            "  Each class has a score, and they start at {start}. A residual is 1 or 0 less the "
            "class's probability p, and its curvature is p(1 − p) × K / (K − 1), for K classes.",
            start=values,
        )
    rate, penalty = figure(recipe.learning_rate, 6), figure(recipe.l2_regularization, 6)
    if rounds.loss.refits_leaves:
        yield tr("  A leaf adds {rate} × the step that lowers its rows' loss most.", rate=rate)
    else:
        size = tr("sum of curvatures") if classes else tr("cases")
        size = f"({size} + {penalty})" if recipe.l2_regularization else size
        yield tr("  A leaf adds {rate} × its sum of residuals / {size}.", rate=rate, size=size)
    if rounds.training.monotone:
        yield tr("  That is then clipped, to keep algo.monotone.")
    if recipe.random_cuts:
        yield tr("  Each node tries one cut of each column, drawn at random.")


def _round_lines(rounds: Rounds, each: Round, model: Model, scope: Scope) -> Iterator[str]:
    weights, classes, n_lines = each.steps[0].weights, model.schema.classes or (), 0
    if rounds.recipe.subsample < 1:
        yield tr(
            "  Rows drawn: {drawn:,} of {count:,}.",
            drawn=int((weights > 0).sum()),
            count=len(weights),
        )
    for at, step in enumerate(each.steps):
        if scope.is_brief and n_lines > MOST_LINES // 2:
            yield tr("  … and the trees of the other classes; --all shows them all")
            break
        lines = list(_step_lines(rounds, _turned(step, _sign(model)), scope))
        if len(each.steps) > 1:
            lines.insert(0, tr("  The tree of {label}:", label=printable(classes[at])))
        n_lines += len(lines)
        yield from lines
    yield tr("  Loss after it: {loss}", loss=_loss_text(rounds, each.loss_after))


def _step_lines(rounds: Rounds, step: Step, scope: Scope) -> Iterator[str]:
    training, schema = rounds.training, rounds.training.schema
    if rounds.recipe.colsample < 1:
        drawn = dict.fromkeys(schema.names[at] for at in step.columns)
        yield tr("  Columns drawn: {columns}.", columns=printable(abridge(drawn)))
    is_long = scope.is_brief and len(rounds.rows) > MOST_ROWS
    listed = _row_table(rounds, step, slice(FIRST_ROWS if is_long else None))
    yield from scope.table(listed, (), count=len(rounds.rows))
    for at in (at for at, name in enumerate(schema.names) if name == scope.cuts):
        # A Newton step is a regression on residual / curvature, weighted by the curvature.
        curvature = np.maximum(step.curvature, 1e-300)
        root = NodeCases(
            training.values[rounds.rows, at], step.descent / curvature, step.weights * curvature, 1
        )
        yield from cut_table(
            binary_cuts(schema.features[at], root, SQUARED_ERROR, True),
            SQUARED_ERROR,
            scope,
            size="" if schema.is_regression else tr("weight"),
        )
        if at not in step.columns:
            yield tr("    This tree did not draw that column, and so could use none of them.")
        if not schema.is_regression:
            yield tr(
                "    These are of residual / curvature at the root, where a case weighs its "
                "curvature."
            )
    yield from scope.table(_node_table(rounds, step), (0,), most=MOST_LINES // 2)


def _row_table(rounds: Rounds, step: Step, shown: slice) -> list[list[str]]:
    training, rows, schema = rounds.training, rounds.rows[shown], rounds.training.schema
    columns = [[tr("row"), *map(str, (rows + 1).tolist())]]
    for at, feature in enumerate(schema.features if len(schema.features) <= FEW_COLUMNS else ()):
        if feature.levels is None and not feature.special:
            cells = training.values[rows, at].tolist()
            columns.append(
                [feature.name, *(value_text(feature, own) if own == own else "" for own in cells)]
            )
    targets = training.targets[rows].tolist()
    labels = [
        str(schema.classes[int(own)]) if schema.classes else figure(own, 8) for own in targets
    ]
    what = tr("prediction") if schema.is_regression else tr("score")
    figures = {
        what: step.before,
        tr("residual"): step.descent,
        tr("added"): step.after - step.before,
    }
    figures[tr("new {what}", what=what)] = step.after
    if len(schema.classes or ()) == 2:
        figures = {what: step.before, "p": expit(step.before)} | figures
    columns += [
        [tr("target"), *labels],
        *([name, *exact_column(own[shown])] for name, own in figures.items()),
    ]
    if rounds.recipe.subsample < 1:
        columns.append(
            [tr("drawn"), *np.where(step.weights[shown] > 0, tr("yes"), tr("no")).tolist()]
        )
    return list(map(list, zip(*columns, strict=True)))


def _node_table(rounds: Rounds, step: Step) -> list[list[str]]:
    tree, amounts = step.tree, {tr("cases"): 1.0, tr("sum of residuals"): step.descent}
    if not rounds.training.schema.is_regression:
        amounts[tr("sum of curvatures")] = step.curvature
    ends = tree.naming.router.last_nodes(rounds.training.values[rounds.rows])
    sizes, *sums = (
        tree.sum_subtrees(np.bincount(ends, step.weights * own, tree.n_nodes))
        for own in amounts.values()
    )
    texts = [exact_column(own) for own in sums]
    rows, pending = (
        [[tr("cut"), *amounts, tr("leaf value")]],
        list(reversed(tree.children(0))) or [0],
    )
    while pending:
        node = pending.pop()
        words = "  " * (tree.depths[node] - 1) + (
            condition_into(tree, node).text(8) if node else tr("all rows")
        )
        value = exact(tree.value[node, 0]) if tree.is_leaf[node] else ""
        rows.append([words, cases(sizes[node]), *(own[node] for own in texts), value])
        pending += reversed(tree.children(node))
    return rows


def _loss_text(rounds: Rounds, mean: float) -> str:
    total = rounds.training.weights[rounds.rows].sum()
    return tr(
        "{name} {total}, or {mean} a case",
        name=tr(_LOSSES[type(rounds.loss)]),
        total=exact(mean * total),
        mean=exact(mean),
    )
