"""One part of a file against the training rows: what moved, how far, and whether by chance."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from dtexp.analysis import drift
from dtexp.analysis.drift import Shares
from dtexp.analysis.tallies import Subject
from dtexp.experiment.scores import Predictions, ranking_scores
from dtexp.jit import Array
from dtexp.model import Model
from dtexp.model.profile import GAPS, UNMET, Cases, Outcomes, Tested

# The least changes that matter.
LARGE_PSI = 0.1
LARGE_PSI_OF_SHARE = 0.025  # such as from 2 % to 5 %, or from 30 % to 38 %
LARGE_FALL = 0.05  # of the AUC or the accuracy
LARGE_ERROR = 0.2  # relative: of a rate, of the RMSE, or of a mean in RMSEs

OFF = 0.1  # relative: estimates that were further from the rate in training are shown corrected

FEWEST_OF_CLASS, FEWEST_ROWS = 10, 30  # for a test by the normal law


class Check(NamedTuple):
    """`excess` is the change over the least that matters. With no `p_value` it cannot alert."""

    kind: str
    subject: str
    measure: str
    before: float
    now: float
    excess: float = 0.0
    p_value: float = np.nan
    bin: int | None = None


def distribution_checks(subject: Subject, now: Shares, watched: int | None) -> Iterator[Check]:
    known, what = subject.distribution, (subject.kind, subject.name)
    before = Shares(np.array(known.shares), known.size)
    psi, chance = drift.psi_terms(before, now).sum(), np.nan
    if subject.kind in ("column", "score"):
        chance = drift.chance_of_any_change(before, now)
    if known.edges is not None:
        # The ranges alone too, or a change of unit would hide behind a column's many zeros.
        orders = [known.order[:UNMET], *[np.arange(len(known.edges) + 1)] * bool(known.values)]
        shifts = [drift.chance_of_shift(before.among(own), now.among(own)) for own in orders]
        chance = min((1 + len(shifts)) * min(chance, *shifts), 1)
    yield Check(*what, "psi", np.nan, psi, psi / LARGE_PSI, chance)
    bins = np.flatnonzero(before.shares + now.shares).tolist()
    if subject.kind in ("column", "score"):
        bins = [at for at in bins if at - known.n_bins in (GAPS, UNMET)]
    if subject.kind == "prediction" and watched is not None:  # the other class mirrors it
        bins = [known.values.index(watched) if watched in known.values else len(known.values)]
    for at in bins:
        pair = before.of_bin(at), now.of_bin(at)
        excess = drift.psi_terms(*pair).sum() / LARGE_PSI_OF_SHARE
        if subject.kind == "column" and at - known.n_bins == UNMET:
            excess *= now.shares[at] > before.shares[at]  # the old share is only an estimate
        yield Check(
            *what,
            "share",
            before.shares[at],
            now.shares[at],
            excess,
            drift.chance_of_share(*pair),
            at,
        )


class Known(NamedTuple):
    """The rows that have an outcome."""

    targets: Array
    scores: Array
    predicted: Array
    cases: Cases
    expected: Array  # the mean estimate, by class

    def mean(self, cells: Array) -> float:
        return float(np.average(cells, weights=self.cases.weights))


def outcome_checks(
    model: Model, known: Known, before: Outcomes | None, tested: Tested
) -> Iterator[Check]:
    if (classes := model.schema.classes) is None:
        yield from _number_checks(known, before, tested)
        return
    for label in range(len(classes)) if model.watched is None else [model.watched]:
        yield from _rate_checks(str(classes[label]), label, known, before)
    if model.watched is not None:
        yield from _ranking_checks(known, model.watched, tested)
        return
    now, old = known.mean(known.targets == known.predicted), tested.scores.get("accuracy", np.nan)
    check = Check("outcome", "", "accuracy", old, now)
    if not np.isnan(old):
        chance = drift.chance_of_share(
            Shares.of_rate(old, tested.size), Shares.of_rate(now, known.cases.size)
        )
        check = check._replace(excess=(old - now) / LARGE_FALL, p_value=chance)
    yield check


def _rate_checks(name: str, label: int, known: Known, before: Outcomes | None) -> Iterator[Check]:
    actual, expected = known.mean(known.targets == label), float(known.expected[label])
    old = (before.actual[label], before.expected[label]) if before else (np.nan, np.nan)
    yield Check("outcome", name, "expected", old[1], expected)
    check = Check("outcome", name, "actual", old[0], actual)
    if before and all(0 < each < 1 for each in old):
        # Weights of classes, or votes, put the estimates off in training too.
        due = expit(logit(np.clip(expected, 1e-9, 1 - 1e-9)) + logit(old[0]) - logit(old[1]))
        if abs(due - expected) > OFF * min(due, 1 - due):
            yield Check("outcome", name, "corrected", old[0], due)
        gain = _gain_by_sampling(known.cases, known.targets == label, actual)
        chance = drift.chance_of_share(
            Shares.of_rate(due, gain * before.size), Shares.of_rate(actual, gain * known.cases.size)
        )
        excess = abs(actual - due) / (LARGE_ERROR * min(due, 1 - due))
        check = check._replace(excess=excess, p_value=chance)
    yield check


def _gain_by_sampling(cases: Cases, is_hit: Array, rate: float) -> float:
    """Where a weight follows the class alone, a rare class's own rows say how sure its rate is."""
    sides = np.unique(cases.weights[is_hit]), np.unique(cases.weights[~is_hit])
    if cases.are_counts or any(len(own) != 1 for own in sides):
        return 1.0
    return float(cases.weights.sum() / ((1 - rate) * sides[0][0] + rate * sides[1][0]) / cases.size)


def _ranking_checks(known: Known, label: int, tested: Tested) -> Iterator[Check]:
    is_other, size = known.targets != label, known.cases.size
    with np.errstate(invalid="ignore", divide="ignore"):
        now = ranking_scores(
            Predictions(is_other, is_other, known.scores[:, None], known.cases.weights), 0
        )
    old = tested.scores.get("roc_auc", np.nan)
    sides = known.cases.of(is_other).size, known.cases.of(~is_other).size
    check = Check("outcome", "", "roc_auc", old, now["roc_auc"])
    if not np.isnan(old) and min(sides) >= FEWEST_OF_CLASS:
        middle, fall = (
            (old * tested.size + check.now * size) / (tested.size + size),
            old - check.now,
        )
        variance = drift.auc_variance(middle, sides) + drift.auc_variance(middle, tested.sides)
        check = check._replace(
            excess=fall / LARGE_FALL, p_value=drift.chance_of_excess(fall, variance)
        )
    yield from (check, Check("outcome", "", "ks", tested.scores.get("ks", np.nan), now["ks"]))


def _number_checks(known: Known, before: Outcomes | None, tested: Tested) -> Iterator[Check]:
    squares, size = (known.targets - known.scores) ** 2, known.cases.size
    actual, expected, error = (
        known.mean(known.targets),
        float(known.expected[0]),
        known.mean(squares),
    )
    old = (before.actual[0], before.expected[0]) if before else (np.nan, np.nan)
    yield Check("outcome", "", "expected", old[1], expected)
    check = Check("outcome", "", "actual", old[0], actual)
    if before and size >= FEWEST_ROWS and error:
        gap, variance = (
            abs(actual - expected - old[0] + old[1]),
            error * (1 / size + 1 / before.size),
        )
        excess = gap / (LARGE_ERROR * np.sqrt(error))
        check = check._replace(excess=excess, p_value=2 * drift.chance_of_excess(gap, variance))
    yield check
    check = Check("outcome", "", "rmse", tested.scores.get("rmse", np.nan), np.sqrt(error))
    if check.before > 0 and size >= FEWEST_ROWS:
        variance = known.mean((squares - error) ** 2) * (1 / size + 1 / tested.size)
        chance = drift.chance_of_excess(error - check.before**2, variance)
        check = check._replace(excess=(check.now / check.before - 1) / LARGE_ERROR, p_value=chance)
    yield check
