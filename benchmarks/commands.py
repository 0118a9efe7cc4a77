"""Whole commands, from a cold process to a logged run."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import dtexp
from benchmarks.common import command, in_turns, print_table, synthetic, versus
from dtexp.analysis.comparison import compare
from dtexp.settings.run import Tracking
from dtexp.tracking.store import open_store
from dtexp.tracking.sweeps import entries_of, last_sweep

SCRIPT = Path(__file__).with_name("ordinary_script.py")
RUN = ("-m", "dtexp", "dataset=breast_cancer", "prune=none")
BARE_HYDRA = "import hydra; hydra.main(version_base='1.3')(lambda config: None)()"


def against_a_script() -> None:
    """An unpruned CART on breast_cancer with 10 folds, against benchmarks/ordinary_script.py."""

    def rows(folder: str) -> Iterator[list[Any]]:
        def seconds(*arguments: object, repeats: int = 1, **options: Any) -> float:
            return min(command(folder, *arguments, **options)[0] for _ in range(repeats))

        def first_run() -> None:
            with tempfile.TemporaryDirectory() as empty:
                command(empty, *RUN, NUMBA_CACHE_DIR=empty)

        script, first, warm = in_turns(
            [partial(seconds, SCRIPT, "+seed=0"), first_run, partial(seconds, *RUN)], 8
        )
        name = "first run, compiling and creating the store; the script warm"
        yield [name, first, script, f"{first / script:.1f} times as long"]
        yield ["a warm run", *versus(warm, script)]
        sweep = partial(seconds, *RUN, "seed=range(24)", "eval.repeats=1", "-m")
        before, theirs, after = sweep(), seconds(SCRIPT, "+seed=range(24)", "-m"), sweep()
        yield ["a sweep of 24", *versus(min(before, after), theirs)]
        X, y, *_ = synthetic(5000, 20)
        table = pd.DataFrame(X).add_prefix("x")
        dtexp.CARTClassifier().fit(table, y).save(Path(folder, "model.json"))
        table[:100].to_csv(Path(folder, "rows.csv"), index=False)
        pandas = seconds("-c", "import pandas", repeats=5)
        for step in ("predict model.json rows.csv", "export model.json --format sql"):
            ours = seconds("-m", "dtexp", *step.split(), repeats=5)
            yield [f"{step}; import pandas", ours, pandas, f"{ours / pandas:.1f} times as long"]
        Path(folder, "bare.py").write_text(BARE_HYDRA)
        bare = seconds("bare.py", "--help", repeats=3)
        for name, argument, status in (("--help", "-h", 0), ("a mistake", "algo.max_depth=-1", 2)):
            ours = seconds("-m", "dtexp", argument, repeats=3, status=status)
            yield [f"{name}; a bare Hydra --help", *versus(ours, bare)]

    with tempfile.TemporaryDirectory() as folder:
        print_table(["work", "dtexp s", "peer s", "ratio"], rows(folder))


def after_a_run() -> None:
    """Seconds for whole commands. The run is default CART with a holdout, on 20 columns."""
    steps = {
        "run": "dataset=file dataset.path=data.csv eval=holdout",
        "predict": "predict last data.csv -o out.csv",
        "explain": "explain last",
        "explain a row": "explain last data.csv --row 1",
        **{name: f"export last --format {name}" for name in ("sql", "python", "rules")},
        "compare": "compare last",
    }

    def rows(folder: str) -> Iterator[list[Any]]:
        for n_rows in (1000, 1000, 30_000, 300_000):
            X, y, *_ = synthetic(n_rows, 20)
            is_warm = Path(folder, "data.csv").exists()
            pd.DataFrame(X.round(4)).add_prefix("x").assign(y=y).to_csv(
                Path(folder, "data.csv"), index=False
            )
            seconds = [command(folder, "-m", "dtexp", *step.split())[0] for step in steps.values()]
            if is_warm:
                yield [f"{n_rows:,}", *seconds]

    with tempfile.TemporaryDirectory() as folder:
        print_table(["rows", *steps], rows(folder))


def repeats() -> None:
    """The README's sweep with its five repeats, against one."""
    sweep = ("-m", "dtexp", "-m", "algo=id3,c45,cart", "prune=none,rep,pep,ccp")
    with tempfile.TemporaryDirectory() as folder:
        once, usual = (
            min(command(folder, *sweep, *own)[0] for _ in range(2))
            for own in (["eval.repeats=1"], [])
        )
    print_table(["one repeat, s", "five", "ratio"], [[once, usual, f"{usual / once:.1f}×"]])


def long_sweep() -> None:
    """1,000 jobs on iris: whether time per job and memory stay flat."""
    sweep = ("-m", "dtexp", "-m", "dataset=iris", "prune=none", "eval.folds=3", "eval.repeats=1")

    def rows() -> Iterator[list[Any]]:
        for n_jobs in (100, 1000):
            with tempfile.TemporaryDirectory() as folder:
                _, megabytes = command(folder, *sweep, f"algo.max_depth=range(1,{n_jobs + 1})")
                seconds, _ = command(folder, "-m", "dtexp", "compare")
                store = open_store(Tracking(dir=str(Path(folder, "runs"))))
                runs = store.search("params.algo = 'cart' AND attributes.status = 'FINISHED'")
                gaps = np.diff(sorted(run.info.start_time for run in runs))
                first, last = np.mean(gaps[1:51]), np.mean(gaps[-50:])
                (board,) = compare(entries_of(store, [last_sweep(store)]))
                yield [len(runs), first, last, round(megabytes), seconds, len(board.table)]

    print_table(
        ["jobs", "first 50, ms a job", "last 50", "peak MB", "compare s", "its rows"], rows()
    )
