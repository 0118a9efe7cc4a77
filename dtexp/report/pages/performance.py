"""The tables and charts of how one model fares."""

import numpy as np

from dtexp.analysis.cutoffs import cutoff_table
from dtexp.analysis.performance import class_table, lift_table
from dtexp.errors import printable
from dtexp.experiment.result import Result
from dtexp.experiment.scores import Predictions
from dtexp.experiment.standing import MOST_DOTS, Standing, thinned
from dtexp.export.rates import wilson_interval
from dtexp.language import tr
from dtexp.report import summary
from dtexp.report.charts import Plot, Series, as_percent
from dtexp.report.colours import BLUE, GREY, ORANGE, RED
from dtexp.report.decision import decision_exhibit
from dtexp.report.formats import Bar, Exhibit
from dtexp.report.terms import cell, positive_name, rows_of, term
from dtexp.wording import cases

MOST_CLASSES = 30  # in the confusion matrix
SHOWN_SHARES = np.array([0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.7])  # that a cut-off flags
Blocks = dict[str, str | Exhibit | Plot]


def performance_blocks(result: Result, standing: Standing) -> Blocks:
    job, predictions = result.job, standing.predictions
    blocks: Blocks = {"scores": _scores(result, standing)}
    if not job.data.classes:
        n_rows = len(result.predictions.truth)
        return blocks | {"residuals": _residuals(thinned(predictions, MOST_DOTS), n_rows)}
    if len(job.data.classes) <= MOST_CLASSES:
        names = list(map(printable, job.data.classes))
        classes = class_table(predictions, list(names))
        if job.data.weight_name:
            classes = {"weight" if key == "rows" else key: own for key, own in classes.items()}
        blocks["classes"] = Exhibit(tr("Each class"), rows_of(classes, classes))
        blocks["confusion"] = _confusion(predictions, names)
    if job.positive is not None:
        decision, positive = (
            decision_exhibit(standing, job.data.classes),
            positive_name(result.model) or printable(job.data.positive),
        )
        blocks |= {"decision": decision.title, "flagged": decision._replace(title="")}
        blocks["cutoffs"] = _cutoffs(standing, positive)
        blocks |= _rankings(predictions, job.positive, positive)
        blocks |= _bands(predictions, job.positive, positive, job.data.weight_kind)
    return blocks


def _scores(result: Result, standing: Standing) -> Exhibit:
    metrics, is_tested = standing.metrics, len(result.folds) > 0
    rows = [["", tr("test rows"), "", tr("a constant answer"), tr("training rows"), ""]]
    for name in summary.shown_scores(result):
        words, kind, meaning = term(name)
        figures = (
            metrics.get(f"test/{name}"),
            result.baseline.get(name),
            metrics.get(f"train/{name}"),
        )
        test, constant, train = (cell(kind, own) for own in figures)
        deviation = metrics.get(f"test/{name}_std")
        after = (
            tr("pooled")
            if name in standing.pooled
            else ""
            if deviation is None
            else f"± {cell(kind, deviation)}"
        )
        rows.append([words, test, after, constant, train, meaning])
    if not is_tested:
        return Exhibit("", [[row[0], *row[3:]] for row in rows], (0, 3))
    return Exhibit("", rows, (0, 2, 5), summary.pooled_notes(result, standing))


def _confusion(predictions: Predictions, names: list[str]) -> Exhibit:
    rows = [[tr("actual ↓ predicted →"), *names]]
    for name, counts in zip(names, predictions.confusion().tolist(), strict=True):
        rows.append([name, *(Bar(cases(own), own / (sum(counts) or 1)) for own in counts)])
    return Exhibit(tr("Confusion matrix"), rows)


def _residuals(shown: Predictions, n_rows: int) -> Plot:
    ends = [shown.predicted.min(), shown.predicted.max()]
    series = [
        Series("", ends, [0, 0], GREY, "dashes"),
        Series("", shown.predicted, shown.truth - shown.predicted, BLUE, "specks"),
    ]
    note = tr("A sample of the {count:,} rows, which keeps the largest errors.", count=n_rows) * (
        n_rows > MOST_DOTS
    )
    return Plot(
        tr("Residuals"), tr("predicted"), tr("actual − predicted"), series, note, size=(480, 280)
    )


def _cutoffs(standing: Standing, positive: str) -> Exhibit:
    """The rows of cutoffs.csv that come nearest to some round shares, and the chosen one."""
    table, part = cutoff_table(standing), "test" if "test" in standing.stakes else "train"
    shares = table[f"{part}_share_flagged"]
    nearest = np.abs(shares[:, None] - SHOWN_SHARES).argmin(axis=0)
    kept = np.union1d(nearest[shares[nearest] > 0], np.flatnonzero(table["chosen"]))
    shown = {key.removeprefix(f"{part}_"): own[kept] for key, own in table.items()}
    shown["cutoff"] = shown["probability"]
    keys = (
        "cutoff",
        "score",
        "share_flagged",
        "positive_rate_flagged",
        "positive_rate_rest",
        "positives_caught",
        "lift",
    )
    rows = rows_of(shown, keys, positive)
    for row, is_chosen in zip(rows, [False, *shown["chosen"]], strict=True):
        row.append(tr("← chosen") * bool(is_chosen))
    note = tr("cutoff.probability sets one. cutoffs.csv has all the choices.")
    return Exhibit(tr("Other cut-offs"), rows, (len(rows[0]) - 1,), [note])


def _rankings(predictions: Predictions, label: int, positive: str) -> Blocks:
    _, hits, misses = (np.append(0, each) for each in predictions.ranking(label))
    if not (hits[-1] and misses[-1]):
        return {}
    caught, alarms, rows = (
        hits / hits[-1],
        misses / misses[-1],
        (hits + misses) / (hits + misses)[-1],
    )
    chance, at = Series("", [0, 1], [0, 1], GREY, "dashes"), int(np.argmax(np.abs(caught - alarms)))
    own = predictions.share_of(label)
    curves = [
        Series(positive, rows, caught, ORANGE),
        Series(tr("the others"), rows, alarms, BLUE),
        Series(tr("the widest gap"), [rows[at]] * 2, [caught[at], alarms[at]], GREY, "dashes"),
        Series(tr("the model's decision"), [own], [np.interp(own, rows, caught)], RED, "ring"),
    ]
    return {
        "capture": Plot(
            tr("What a cut-off catches (KS curves)"),
            tr("share of rows flagged, from the highest probability"),
            tr("share caught"),
            curves,
            "",
            as_percent,
            as_percent,
        ),
        "roc": Plot(
            tr("ROC curve"),
            tr("false positive rate"),
            tr("true positive rate"),
            [chance, Series("", alarms, caught, ORANGE)],
            "",
            as_percent,
            as_percent,
        ),
    }


def _bands(predictions: Predictions, label: int, positive: str, weight_kind: str | None) -> Blocks:
    bands, are_counts = lift_table(predictions, label), weight_kind != "relative"
    bands["weight"] = bands["rows"]
    expected, actual = bands["mean_probability"], bands["positive_rate"]
    low, high = wilson_interval(actual, bands["rows"]) if are_counts else (actual, actual)
    top = np.nanmax([*expected, *high, 0])
    series = [
        Series("", [0, top], [0, top], GREY, "dashes"),
        Series("", expected, high, ORANGE, "whiskers", low),
        Series("", expected, actual, ORANGE, "dots"),
    ]
    note = (
        tr("On the dashed line, a probability means what it says.")
        + tr(" Whiskers are 95% intervals.") * are_counts
    )
    rate = tr("actual rate of {positive}", positive=positive)
    table = rows_of(
        bands,
        ("mean_probability", "positive_rate", "weight" if weight_kind else "rows", "lift"),
        positive,
    )
    return {
        "calibration": Plot(
            tr("Calibration"), tr("mean probability"), rate, series, note, as_percent, as_percent
        ),
        "bands": Exhibit(
            tr("By tenths, from the highest probability"),
            table,
            (),
            [tr("Rows of equal probability stay together.")],
        ),
    }
