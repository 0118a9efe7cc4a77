"""The first run, on two cores: another process compiles the grower, and this one does the rest.

Kernels compile on use, so each process makes a tiny use of its share. They meet in the cache.
"""

import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

import dtexp
from dtexp.config.parsing import Config
from dtexp.grow.columns import encode_columns
from dtexp.grow.criteria import GINI
from dtexp.grow.grower import Grower
from dtexp.grow.nodes import grow_nodes
from dtexp.grow.recount import count_classes
from dtexp.grow.training import Training
from dtexp.jit import cache_folder, lacks_cache
from dtexp.model import Model
from dtexp.model.combination import Combination
from dtexp.model.decision import Decision
from dtexp.model.model import Origin
from dtexp.parallel import count_threads
from dtexp.registry import ALGORITHMS
from dtexp.tree import Schema
from dtexp.tree.chains import Link, chain
from dtexp.tree.pruned import NEVER, Steps
from dtexp.tree.splits import SPREAD

_VALUES = np.array([[0.5], [1.5], [np.nan]])
_SCHEMA = Schema.infer(_VALUES, [0, 1])
_TRAINING = Training(_SCHEMA, np.array([[0.0], [0.0]]), np.array([0.0, 1.0]), np.ones(2))


@contextmanager
def head_start(config: Config) -> Iterator[Callable[[], None]]:
    """Yields what to call once all that needs no kernel is done."""
    grows = config.algo.name in ALGORITHMS.having("grows")
    grows &= config.algo.settings.get("missing") != "surrogate"  # which is another kernel
    if not (grows and count_threads(config.run.threads) > 1 and lacks_cache(grow_nodes)):
        yield lambda: None
        return
    with subprocess.Popen(
        [sys.executable, "-m", __name__],
        cwd=Path(dtexp.__file__).parents[1],
        env=os.environ | {"NUMBA_CACHE_DIR": str(Path(cache_folder() or "").parent.absolute())},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,  # if it fails, the run compiles the grower itself
    ) as helper:

        def catch_up() -> None:
            _use_a_tree()
            helper.wait()

        try:
            yield catch_up
        finally:
            helper.kill()


def _use_a_tree() -> None:
    encode_columns(_SCHEMA, _VALUES)
    tree = chain(_SCHEMA, [Link(0, 1.0, (), SPREAD, 0)])
    tree.weight[:], tree.value[:] = 2.0, 1.0
    steps = Steps.of_cuts(tree, np.full(tree.n_nodes, NEVER))
    steps.total(tree.sum_leaves(tree.weight))
    model = Model(_SCHEMA, (steps.tree(0),), Combination(), Decision(), Origin("", {}, 0))
    model.answers(_VALUES)
    model.shap_values(_VALUES)
    count_classes(tree, _TRAINING, _TRAINING.values, _TRAINING.rows, _TRAINING.weights).rows(
        np.arange(1), 2
    )


def _grow_a_tree() -> None:
    Grower(_TRAINING, GINI).grow_unordered(_TRAINING.rows)


if __name__ == "__main__":
    import gc

    gc.disable()
    _grow_a_tree()
    os._exit(0)  # the run is waiting, and nothing is left to write
