"""Fewer training rows, for a learning curve, and wrong training targets.

Both are nested: a larger share takes the rows of a smaller one, and more.
"""

from dataclasses import replace

import numpy as np

from dtexp.config.parsing import Config
from dtexp.data import Dataset
from dtexp.errors import DtexpError
from dtexp.experiment.evaluation import Plan
from dtexp.jit import Array
from dtexp.language import tr


def spoiled(plan: Plan, config: Config) -> Plan:
    settings, seed = config.eval.settings, config.run.seed
    if (fraction := settings.get("train_fraction", 1)) < 1:
        turns = np.random.default_rng([seed, 1]).permutation(len(plan.data.table))
        plan = replace(
            plan,
            splits=[(_some(plan.data, rows, turns, fraction), test) for rows, test in plan.splits],
            thinned=_some(plan.data, plan.final_rows, turns, fraction),
            description=tr(
                "{testing}, learning from {percent:.4g}% of the rows",
                testing=plan.description,
                percent=100 * fraction,
            ),
        )
    if noise := settings.get("label_noise"):
        plan = replace(
            plan,
            noisy=_with_noise(plan, noise, np.random.default_rng([seed, 2])),
            description=tr(
                "{testing}, with {percent:.4g}% of training targets wrong",
                testing=plan.description,
                percent=100 * noise,
            ),
        )
    return plan


def _some(data: Dataset, rows: Array, turns: Array, fraction: float) -> Array:
    """That share of each class, and at least one row of it."""
    rows = rows[np.argsort(turns[rows])]
    strata = data.truth[rows] if data.classes else np.zeros(len(rows))
    parts = [rows[strata == each] for each in np.unique(strata)]
    return np.sort(np.concatenate([own[: max(round(fraction * len(own)), 1)] for own in parts]))


def _with_noise(plan: Plan, share: float, rng: np.random.Generator) -> Dataset:
    """A wrong target is another class, or the number of a row that is never tested, if any is."""
    data = plan.data
    n_rows, n_classes = len(data.table), len(data.classes)
    wrong, donors = rng.permutation(n_rows)[: round(share * n_rows)], rng.permutation(n_rows)
    if n_classes:
        others = (data.truth + rng.integers(1, n_classes, n_rows)) % n_classes
        donors = np.unique(data.truth, return_index=True)[1][others]
    elif plan.splits and len(untested := donors[~np.isin(donors, plan.tested_rows)]):
        donors = np.resize(untested, n_rows)
    sources = np.arange(n_rows)
    sources[wrong] = donors[wrong]
    table = data.table.copy(deep=False)
    table[data.target_name] = data.target.take(sources).set_axis(table.index)
    noisy = replace(data, table=table)
    if noisy.classes != data.classes:
        raise DtexpError(f"eval.label_noise={share:g} leaves a class with no row. Lower it.")
    return noisy
