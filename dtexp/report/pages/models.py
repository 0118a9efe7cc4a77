"""The tables and charts of a model itself: its points, rules, columns, growth and pruning."""

from collections.abc import Iterator
from decimal import ROUND_CEILING, Context
from typing import Any

import numpy as np
import pandas as pd

from dtexp.errors import printable
from dtexp.experiment.result import Result
from dtexp.experiment.standing import Standing
from dtexp.export.points import all_scores, scale_and_cutoff
from dtexp.export.rules import reworded
from dtexp.language import phrase, tr
from dtexp.model import Model
from dtexp.model.figures import importances
from dtexp.report.charts import Plot, Series, as_number, as_percent, colour_at
from dtexp.report.colours import BLUE, GREY, ORANGE, RED
from dtexp.report.formats import Exhibit, with_bars
from dtexp.report.terms import estimate_name, positive_name, positive_of, rows_of, term
from dtexp.wording import figure

MOST_COLUMNS, MOST_BINS = 20, 14
_CURVES = {
    "boosting/train_loss": phrase("loss on the training rows"),
    "boosting/valid_loss": phrase("loss on the rows held back"),
    "forest/oob_accuracy": phrase("out-of-bag accuracy"),
    "forest/oob_mse": phrase("out-of-bag squared error"),
}


def column_shares(model: Model, table: pd.DataFrame) -> dict[str, float]:
    """Of the columns that count, the largest first: by contribution, or else by impurity."""
    sizes = dict(zip(model.schema.columns, importances(model).tolist(), strict=True))
    if _goes_by_contribution(model, table):
        sizes = dict(zip(table["feature"], table["mean_abs_contribution"], strict=True))
    total = sum(sizes.values())
    return {
        name: sizes[name] / total
        for name in sorted(sizes, key=lambda name: -sizes[name])
        if sizes[name] > 0
    }


def _goes_by_contribution(model: Model, table: pd.DataFrame) -> bool:
    return not model.is_one_tree and bool(table["mean_abs_contribution"].notna().all())


def column_exhibit(model: Model, table: pd.DataFrame, shares: dict[str, float]) -> Exhibit:
    names, key = list(shares)[:MOST_COLUMNS], "impurity"
    sizes = [shares[name] for name in names]
    if _goes_by_contribution(model, table):
        key = "mean_abs_contribution"
        sizes = table.set_index("feature")[key][names].tolist()
    rows = rows_of({"feature": list(map(printable, names)), key: sizes}, ("feature", key))
    for row, size in zip(rows[1:], sizes, strict=True) if key != "impurity" else ():
        row[1] = f"{size:,.{_places(sizes[0])}f}"
    return Exhibit("", with_bars(rows, 1, sizes))


def _places(largest: float) -> int:
    """The decimals that give the largest three digits."""
    return max(2 - int(np.floor(np.log10(largest or 1))), 0)


def contribution_note(model: Model) -> str:
    positive = positive_name(model)
    if model.schema.is_regression:
        unit = tr("the prediction")
    elif model.combination.start:
        unit = (
            tr("the log odds of {positive}", positive=positive)
            if positive
            else tr("the predicted class's score")
        )
    else:
        unit = (
            tr("the probability of {positive}", positive=positive)
            if positive
            else tr("the predicted class's probability")
        )
    return tr(
        "A contribution is what a column adds to {unit}, against an average row (its Shapley "
        "value, on training rows).",
        unit=unit,
    )


def effect_exhibits(effects: pd.DataFrame) -> Iterator[Exhibit]:
    largest = effects["mean_contribution"].abs().max()
    for name, own in effects.reset_index(drop=True).groupby("feature", sort=False):
        if len(own) < 2:  # the rows are too few to tell its ranges apart
            continue
        shown = own.nlargest(MOST_BINS, "share_of_rows").sort_index()
        rows = rows_of(
            shown.assign(range=shown["range"].map(printable)), ("range", "share_of_rows")
        )
        values = shown["mean_contribution"].tolist()
        places = _places(largest)
        for row, text in zip(
            rows,
            [tr("mean contribution"), *(f"{each:+z,.{places}f}" for each in values)],
            strict=True,
        ):
            row.append(text)
        more = tr("… and {count:,} rarer; effects.csv has them all", count=len(own) - len(shown))
        yield Exhibit(
            printable(name),
            with_bars(rows, 2, values, largest),
            (0,),
            [more] * (len(own) > len(shown)),
        )


def _figure_keys(*names: str) -> list[str]:
    return [f"{part}_{name}" for part in ("train", "test") for name in names]


def scorecard_blocks(model: Model, rules: pd.DataFrame) -> dict[str, Any]:
    table, positive = reworded(rules, model, model.whole_columns), positive_name(model)
    base, lines = int(table["points"].iloc[0]), table[1:-1]
    keys, largest = (
        ["range", "points", *_figure_keys("rows", "weight", "positive_rate")],
        lines["points"].abs().max(),
    )
    rows = rows_of(
        lines.assign(column=lines["column"].map(printable).mask(lines["column"].duplicated(), "")),
        ["column", *keys],
        positive,
    )
    for row, points in zip(rows[1:], lines["points"], strict=True):
        row[2] = f"{points:+}" if points else "0"
    scores, estimates = all_scores(model)
    is_flagged = model.decision.choose(estimates) == model.decision.positive
    series = [
        Series("", scores, estimates[:, model.watched], BLUE),
        Series(
            tr("predicted {positive}", positive=positive),
            scores[is_flagged],
            estimates[is_flagged, model.watched],
            ORANGE,
        ),
    ]
    return {
        "how": tr(
            "Start at {base} points, and add one line of each column. More points mean less "
            "{positive}.",
            base=base,
            positive=positive,
        ),
        "scale": printable(scale_and_cutoff(model)),
        "points": Exhibit(
            "",
            with_bars(rows, 2, lines["points"], largest),
            (0, 1),
            [tr("A gap or an unseen level that no line has scores 0.")],
        ),
        "odds": Plot(
            tr("From points to probability"),
            tr("total points"),
            term(f"p_{positive}").name,
            series,
            y_text=as_percent,
        ),
    }


def rule_list_blocks(model: Model, rules: pd.DataFrame) -> dict[str, Any]:
    table, positive = reworded(rules, model, model.whole_columns), positive_name(model)
    figures = _figure_keys("rows", "weight", "positive_rate", "lift", "cumulative_positives_caught")
    keys = ["rule", "conditions", "prediction", f"p_{positive_of(model)}", *figures]
    rows = rows_of(table.assign(prediction=table["prediction"].map(printable)), keys, positive)
    series = [Series(tr("chance"), [0, 1], [0, 1], GREY, "dashes")]
    for part, name, colour in (
        ("train", tr("training rows"), BLUE),
        ("test", tr("test rows"), ORANGE),
    ):
        if f"{part}_rows" in table:
            x, y = (
                np.append(0, table[f"{part}_cumulative_{key}"])
                for key in ("coverage", "positives_caught")
            )
            series += [Series(name, x, y, colour), Series("", x[1:], y[1:], colour, "dots")]
    titles = (
        tr("What the rules catch, one after another"),
        tr("share of rows taken so far"),
        term("positives_caught", positive).name,
    )
    return {
        "listed": Exhibit(
            "",
            rows,
            (1, 2),
            [tr("A rule's own figures are of the rows that no earlier rule took.")],
        ),
        "caught": Plot(*titles, series, tr("Each dot is a rule."), as_percent, as_percent),
    }


def growth_plot(model: Model) -> Plot | None:
    curves = [(tr(_CURVES[name]), own) for name, own in model.curves.items() if name in _CURVES]
    series = [
        Series(name, np.arange(len(own)) + 1, own, colour_at(at))
        for at, (name, own) in enumerate(curves)
    ]
    steps = tr("rounds") if model.combination.start else tr("trees")
    return (
        Plot("", steps, "", series, tr("No test row has a part in this."), size=(480, 260))
        if series
        else None
    )


def size_plot(result: Result, standings: list[Standing], shown: Standing) -> Plot:
    """The run's metric, for each tree that the slider reaches."""
    metric, series = result.job.metric, []
    sizes = [own.model.n_leaves for own in standings if own.model]
    for part, name, colour in (
        ("train", tr("training rows"), BLUE),
        ("test", tr("test rows"), ORANGE),
    ):
        scores = [own.metrics.get(f"{part}/{metric}", np.nan) for own in standings]
        at = [own is shown for own in standings].index(True)
        if not np.isnan(scores).all():
            series += [
                Series(name, sizes, scores, colour),
                Series("", sizes[at : at + 1], scores[at : at + 1], RED, "ring"),
            ]
    name, kind, _ = term(metric)
    return Plot(
        tr("Score against size"),
        tr("leaves"),
        name,
        series,
        y_text=as_percent if kind == "percent" else as_number,
        log_x=True,
    )


def pruning_plot(model: Model, sequence: pd.DataFrame) -> Plot | None:
    if sequence["estimated_error"].isna().all():
        return None
    leaves, errors, at = (
        sequence["leaves"].to_numpy(),
        sequence["estimated_error"].to_numpy(),
        [model.pruned.chosen],
    )
    series = [Series("", leaves, errors, GREY), Series("", leaves[at], errors[at], RED, "ring")]
    return Plot(
        tr("What the pruner went by"),
        tr("leaves"),
        estimate_name(model),
        series,
        tr("No test row has a part in this."),
        log_x=True,
    )


def pruning_text(model: Model, sequence: pd.DataFrame) -> str:
    """The pruner's own figures of that tree."""
    row, parts = sequence.iloc[model.pruned.chosen], []
    if not np.isnan(row["estimated_error"]):
        parts.append(f"{estimate_name(model)}: {figure(row['estimated_error'], 3)}")
    if not np.isnan(row["alpha"]):
        parts.append(f"prune.alpha={_alpha_text(sequence['alpha'].to_numpy(), row['step'])}")
    return "; ".join(parts)


def _alpha_text(alphas: Any, step: int) -> str:
    """Rounded up, to as few digits as still choose that step when typed as prune.alpha."""
    following = alphas[step + 1] if step + 1 < len(alphas) else np.inf
    for digits in range(3, 18):
        rounded = float(Context(digits, ROUND_CEILING).create_decimal(repr(float(alphas[step]))))
        if rounded < following:
            break
    return repr(rounded).removesuffix(".0")
