"""Trying a plug-in's impurity before a tree is grown, since a kernel takes NaN for no gain."""

import numpy as np

from dtexp.errors import DtexpError
from dtexp.grow.criteria import CUSTOM, Criterion, fill_impurities
from dtexp.grow.training import Training


def check_is_defined(criterion: Criterion, training: Training) -> None:
    """On a mixed node, and on pure ones."""
    if criterion.form != CUSTOM:
        return
    if criterion.regression:
        targets = training.targets
        nodes = [(targets.mean(), targets.var()), (targets.min(), 0.0), (targets.max(), 0.0)]
        cases = {f"mean {m:g} and variance {v:g}": (m, np.array([v, 0.0]), 1.0) for m, v in nodes}
    else:
        counts = [np.ones(training.width), 2 * np.eye(training.width)[0]]
        cases = {f"counts {own[:4].tolist()}": (0.0, own, own.sum()) for own in counts}
    for name, (centre, sums, total) in cases.items():
        found = np.zeros(1)
        fill_impurities(criterion._replace(centre=float(centre)), np.array([[total, *sums]]), found)
        if not np.isfinite(found[0]):
            raise DtexpError(f"The criterion gives {found[0]} for {name}. It must give a number.")
