"""Whether learners really differ. `merits` are learners × samples, and higher is better."""

from typing import NamedTuple

import numpy as np
from scipy import special

from dtexp.jit import Array

LEVEL, POWER = 0.05, 0.8
N_DRAWS = 1000


class Gaps(NamedTuple):
    """Of each learner behind the best. `gap` passes `margin` exactly where `p_value` is low."""

    gap: Array
    margin: Array
    p_value: Array
    detectable: Array  # the true gap that would be found with the chance POWER


def standard_errors(samples: Array, test_to_train: float) -> Array:
    """Folds share training rows, so their mean varies more than 1/n (Nadeau and Bengio 2003)."""
    return np.sqrt(samples.var(axis=1, ddof=1) * (1 / samples.shape[1] + test_to_train))


def margin_of_error(samples: Array, test_to_train: float, tail: float = LEVEL / 2) -> Array:
    return special.stdtrit(samples.shape[1] - 1, 1 - tail) * standard_errors(samples, test_to_train)


def two_sided_tests(differences: Array, test_to_train: float) -> Array:
    """For each row, the p-value that its mean is 0."""
    sizes, errors = np.abs(differences.mean(axis=1)), standard_errors(differences, test_to_train)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(sizes > 0, 2 * special.stdtr(differences.shape[1] - 1, -sizes / errors), 1)


def gaps_behind(merits: Array, best: int, test_to_train: float) -> Gaps:
    """Subset selection: the truly best has so many rivals, and each a share of LEVEL to oust it."""
    unit = 1e-12 * (np.abs(merits).max() or 1)
    differences = merits[best] - merits
    differences[np.abs(differences) <= unit] = 0
    # Those that score exactly alike are one rival.
    n_rivals = max(len(np.unique(np.round(differences / unit / 1000), axis=0)) - 1, 1)
    gap, errors = differences.mean(axis=1), standard_errors(differences, test_to_train)
    with np.errstate(divide="ignore", invalid="ignore"):
        chance = special.stdtr(merits.shape[1] - 1, -gap / errors)
    margin = margin_of_error(differences, test_to_train, LEVEL / n_rivals)
    return Gaps(
        gap,
        margin,
        np.where(gap > unit, np.minimum(n_rivals * chance, 1), 1),
        margin + margin_of_error(differences, test_to_train, 1 - POWER),
    )


def optimism(merits: Array, repeats: Array) -> float:
    """How much the best mean owes to having been picked (Tsamardinos et al. 2018).

    A winner is picked on a bootstrap of the folds, and scored on the others. Both are of one
    repeat, since the folds of two share their rows.
    """
    rng, scored = np.random.default_rng(0), []
    for repeat in np.unique(repeats):
        own = merits[:, repeats == repeat]
        n_folds = own.shape[1]
        counts = rng.multinomial(n_folds, np.full(n_folds, 1 / n_folds), N_DRAWS)
        counts = counts[(counts == 0).any(axis=1)]
        # Taken against the best mean on the same folds, so that their own luck cancels.
        behind = own[merits.mean(axis=1).argmax()] - own[(counts @ own.T).argmax(axis=1)]
        scored.append(np.average(behind, axis=1, weights=counts == 0).mean())
    return max(float(np.mean(scored)), 0.0)


def holm(p_values: Array) -> Array:
    order, adjusted = np.argsort(p_values), np.empty(len(p_values))
    steps = p_values[order] * np.arange(len(p_values), 0, -1)
    adjusted[order] = np.minimum(np.maximum.accumulate(steps), 1)
    return adjusted


def signed_rank_tests(differences: Array) -> Array:
    """For each row, Wilcoxon's one-sided p-value that it lies above 0. Zeros are left out."""
    from scipy import stats  # which takes half a second to import

    return np.array(
        [
            stats.wilcoxon(row[row != 0], alternative="greater").pvalue if row.any() else 1.0
            for row in differences
        ]
    )
