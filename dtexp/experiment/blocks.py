"""How much a test part's scores owe to the luck of its rows, in a form that pairs across runs.

The test rows are dealt into blocks, alike in every run, and each block is left out in turn. The
jackknife's pseudo-values then serve for any score as independent folds would.
"""

import numpy as np
import pandas as pd

from dtexp.experiment.job import Job
from dtexp.experiment.scores import Predictions, summarised
from dtexp.resampling import Splitter

MOST_BLOCKS, FEWEST_BLOCKS = 100, 10
MOST_WORK, WORK_A_PART = 3_000_000, 3000  # in estimates scored


def block_scores(job: Job, parts: list[Predictions]) -> pd.DataFrame:
    """A row for each block. A column's mean is the run's test score."""
    rows = job.plan.tested_rows
    work = len(rows) * max(len(job.data.classes) - 1, 1) + WORK_A_PART * len(parts)
    n_blocks = int(np.clip(MOST_WORK // work, FEWEST_BLOCKS, MOST_BLOCKS))
    dealer, block = Splitter(len(rows), groups=job.plan.test_groups), np.zeros(len(rows), np.intp)
    for number, (_, held) in enumerate(dealer.folds(n_blocks, np.random.default_rng(0))):
        block[held] = number
    by_part = np.split(block, np.cumsum([len(part.truth) for part in parts])[:-1])

    def without(number: int) -> dict[str, float]:
        rest = [part.of(own != number) for part, own in zip(parts, by_part, strict=True)]
        return summarised([part for part in rest if len(part.truth)], job.decision).means

    whole, n_blocks = pd.Series(without(-1)), block.max() + 1
    others = pd.DataFrame(map(without, range(n_blocks if n_blocks > 1 else 0)), columns=whole.index)
    return whole - (n_blocks - 1) * (others - others.mean())
