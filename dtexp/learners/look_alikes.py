"""New rows that could have been in a table, each made from a real row and its neighbours."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from dtexp.jit import Array
from dtexp.tree import Schema
from dtexp.tree.splits import CODE_EDGE

N_NEIGHBOURS, BLOCK = 50, 1500  # neighbours are sought among so many rows, which keeps time linear
SWAPPED = 0.25  # of a new row's levels and gaps
NUDGE, N_MIXED = 0.7, 4  # its size, against the neighbours' spread, and how many of them shape it
MOST_DUMMIES = 12  # of a column's levels, the commonest, in measuring distance


def look_alikes(
    schema: Schema, values: Array, importances: Array, n_copies: int, rng: np.random.Generator
) -> Array:
    """The rows, then so many changed copies of them all. Important columns decide who is near.

    A copy's amounts are nudged all together, along differences between its neighbours, which keeps
    the ties between columns. Some of its other cells are taken from neighbours.
    """
    n_rows = len(values)
    if not n_copies:
        return values
    neighbours = _neighbours(_places(schema, values, importances), rng)
    made = np.empty((n_rows * (1 + n_copies), values.shape[1]), order="F")
    made[:n_rows], own = values, np.tile(np.arange(n_rows), n_copies)
    mixed = neighbours[own, rng.integers(neighbours.shape[1], size=(N_MIXED, len(own)))]
    mixture = rng.normal(size=mixed.shape)
    mixture = (mixture - mixture.mean(axis=0)) * NUDGE / np.sqrt(N_MIXED - 1)
    for column, feature in enumerate(schema.features[: len(schema.columns)]):
        picks = rng.integers(round(neighbours.shape[1] / SWAPPED), size=len(own))
        others = neighbours[own, picks % neighbours.shape[1]]
        sources = np.where(picks < neighbours.shape[1], others, own)
        is_amount = np.abs(values[:, column]) < CODE_EDGE
        if feature.levels is None and len(np.unique(values[is_amount, column])) > 2:
            scores, holders, limits = _normal_scores(values[:, column], is_amount)
            centres = scores[neighbours].mean(axis=1)
            # Drawn in by as much as the nudge spreads them out.
            moved = (centres + np.sqrt(1 - NUDGE**2) * (scores - centres))[own]
            moved += (mixture * scores[mixed]).sum(axis=0)
            moved = (moved - moved.mean()) * scores.std() / (moved.std() or 1) + scores.mean()
            sources = np.where(is_amount[sources], holders[np.searchsorted(limits, moved)], sources)
        for at in np.flatnonzero(schema.sources == column):
            made[n_rows:, at] = values[:, at].take(sources)
    return made


def _normal_scores(cells: Array, is_amount: Array) -> tuple[Array, Array, Array]:
    """Each row's, or 0; a row that holds each distinct amount; and the scores that part those."""
    _, firsts, places, counts = np.unique(cells[is_amount], True, True, True)
    shares, scores = np.cumsum(counts) / counts.sum(), np.zeros(len(cells))
    scores[is_amount] = ndtri(shares - counts / counts.sum() / 2)[places]
    return scores, np.flatnonzero(is_amount)[firsts], ndtri(shares[:-1])


def _places(schema: Schema, values: Array, importances: Array) -> Array:
    """Coordinates: ranks of numbers, with gaps in the middle, and dummies of levels."""
    parts = []
    for column, weight in enumerate(np.sqrt(importances / (importances.max() or 1))):
        cells = values[:, column]
        if schema.is_category[column]:
            codes, counts = np.unique(
                np.nan_to_num(cells, nan=-2), return_inverse=True, return_counts=True
            )[1:]
            parts.append(weight * (codes[:, None] == np.argsort(-counts)[:MOST_DUMMIES]))
        else:
            ranks = pd.Series(cells).rank(pct=True).fillna(0.5).to_numpy()
            deviations = np.clip((ranks - ranks.mean()) / max(ranks.std(), 1e-6), -4, 4)
            parts.append(weight * deviations[:, None])
    return np.hstack(parts).astype(np.float32)


def _neighbours(places: Array, rng: np.random.Generator) -> Array:
    count = min(N_NEIGHBOURS, max(len(places) // 4, 1))
    found = np.empty((len(places), count), np.intp)
    for block in np.array_split(rng.permutation(len(places)), -(-len(places) // BLOCK)):
        # On a grid, distances are exact, so no library or processor ranks them another way.
        own = np.rint(places[block] * 16)
        distances = (own * own).sum(axis=1) - 2 * own @ own.T
        np.fill_diagonal(distances, 2**30)
        keys = distances.astype(np.int64) * BLOCK + np.arange(len(block))
        nearest = np.sort(np.partition(keys, count - 1, axis=1)[:, :count], axis=1)
        found[block] = block[nearest % BLOCK]
    return found
