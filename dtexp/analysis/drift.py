"""Whether two samples differ, and by how much. A sample is its shares by bin, and its size."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from dtexp.jit import Array

FEWEST_EXPECTED = 5  # rows in a bin, below which the χ² law is a poor guide


class Shares(NamedTuple):
    shares: Array
    size: float

    def of_bin(self, at: int) -> "Shares":
        """Against all the others."""
        return Shares.of_rate(float(self.shares[at]), self.size)

    def among(self, bins: Array) -> "Shares":
        return self._replace(shares=self.shares[bins])

    @classmethod
    def of_rate(cls, rate: float, size: float) -> "Shares":
        return cls(np.clip([rate, 1 - rate], 0, 1), size)


def psi_terms(old: Shares, new: Shares) -> Array:
    """Each bin's part of the population stability index. An empty bin counts as half a row."""
    before, now = (
        np.where(own.shares > 0, own.shares, np.minimum(0.5 / own.size, other.shares))
        for own, other in ((old, new), (new, old))
    )
    return (now - before) * np.log(np.divide(now, before, np.ones(len(now)), where=before > 0))


def chance_of_any_change(old: Shares, new: Shares) -> float:
    """The p-value of the likelihood-ratio test, with the thin bins pooled."""
    counts = np.array([old.shares * old.size, new.shares * new.size])
    smaller = min(old.size, new.size) / (old.size + new.size)
    is_thin = counts.sum(axis=0) * smaller < FEWEST_EXPECTED
    counts = np.column_stack([counts[:, ~is_thin], counts[:, is_thin].sum(axis=1)])
    counts = counts[:, counts.any(axis=0)]
    return _chance_of(counts, _independent(counts))


def chance_of_share(old: Shares, new: Shares) -> float:
    """The same for two bins, with Yates's correction, as one may hold very few rows."""
    counts = np.array([old.shares * old.size, new.shares * new.size])
    expected = _independent(counts)
    return _chance_of(counts + np.clip(expected - counts, -0.5, 0.5), expected)


def _independent(counts: Array) -> Array:
    return np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()


def _chance_of(counts: Array, expected: Array) -> float:
    statistic, freedom = 2 * special.rel_entr(counts, expected).sum(), counts.shape[1] - 1
    return float(special.chdtrc(freedom, max(statistic, 0))) if freedom else 1.0


def chance_of_shift(old: Shares, new: Shares) -> float:
    """Mann and Whitney's test on bins in order, which finds a shift sooner than any change."""
    sizes = np.array([each.shares.sum() * each.size for each in (old, new)])
    if sizes.min() < FEWEST_EXPECTED:
        return 1.0
    pooled = (old.shares * old.size + new.shares * new.size) / sizes.sum()
    ranks = np.cumsum(pooled) - pooled / 2 - 0.5
    gap = ranks @ (new.shares / new.shares.sum() - old.shares / old.shares.sum())
    return 2 * chance_of_excess(abs(gap), pooled @ ranks**2 * (1 / sizes).sum())


def chance_of_excess(excess: float, variance: float) -> float:
    """One-sided, by the normal law."""
    return float(special.ndtr(-excess / np.sqrt(variance))) if variance > 1e-300 else 0.5


def auc_variance(auc: float, sides: tuple[float, float]) -> float:
    """Hanley and McNeil's (1982), with both classes' terms averaged, as Newcombe's (2006)."""
    spread = (1 - auc) / (2 - auc) + auc / (1 + auc)
    return auc * (1 - auc) * (1 + (sum(sides) / 2 - 1) * spread) / max(sides[0] * sides[1], 1)


def rule_stability(rules: pd.DataFrame) -> pd.DataFrame:
    """Each rule's share and rate on training and on test rows, and its part of the PSI."""
    rules = rules[rules["test_coverage"].notna()]
    names = [key for key in ("leaf", "rule", "conditions", "column", "range") if key in rules]
    figures = [
        f"{part}_{key}"
        for key in ("coverage", "positive_rate", "precision", "mean")
        for part in ("train", "test")
    ]
    old, new = (
        Shares(
            rules[f"{part}_coverage"].to_numpy(),
            rules[f"{part}_rows"].sum() / rules[f"{part}_coverage"].sum(),
        )
        for part in ("train", "test")
    )
    return rules[[*names, *(key for key in figures if key in rules)]].assign(
        psi=psi_terms(old, new)
    )
