"""The arguments that name a run, a file to score and an output, and what they lead to."""

import sys
from argparse import ArgumentParser
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from dtexp.cli.screen import notice
from dtexp.files import written_whole
from dtexp.language import tr
from dtexp.wording import plural

if TYPE_CHECKING:
    import pandas as pd

    from dtexp.cells.sheet import Sheet
    from dtexp.experiment.job import Job
    from dtexp.model import Model
    from dtexp.tracking.stored import StoredRun

RUN_HELP = "a run id, the start of one, `last`, or a model.json; a sweep stands for its best run"
FILE_HELP = "a table with the model's columns; dataset.encoding= and its like say how to read it"


def declare_run(parser: ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help=RUN_HELP)


def declare_leaves(parser: ArgumentParser) -> None:
    purpose = "use the largest tree of the pruning sequence with at most N leaves"
    parser.add_argument("--leaves", type=int, metavar="N", help=purpose)


def declare_data(parser: ArgumentParser) -> None:
    parser.add_argument("--data", metavar="FILE", help="the run's data file, if it has moved")
    parser.add_argument(
        "--trust", action="store_true", help="import the modules that the run names"
    )
    parser.add_argument(
        "--config-dir", metavar="DIR", action="append", default=[], help="where those modules are"
    )


def stored_run(options: Any) -> "StoredRun":
    from dtexp.tracking.stored import StoredRun

    stored = StoredRun.find(options.run, options.tracking)
    if stored.name:
        notice(tr("Using {run}.", run=stored.name))
    return stored


def chosen_model(stored: "StoredRun", options: Any) -> "Model":
    model = stored.model()
    if options.leaves is None:
        return model
    model.require_one_tree("--leaves")
    model = model.with_leaves(options.leaves)
    size = plural(model.tree.n_leaves, "leaf", "leaves")
    notice(
        tr(
            "Using step {step} of its pruning sequence: {size}.",
            step=model.pruned.chosen,
            size=size,
        )
    )
    if share := model.decision.share:
        notice(
            tr(
                "For cutoff.share={share:g}, {decision}.",
                share=share,
                decision=model.decision.text(model.schema.classes or ()),
            )
        )
    return model


def job_again(stored: "StoredRun", options: Any) -> "Job":
    from dtexp.tracking.rerunning import job_of

    return job_of(stored, options.trust, options.config_dir, options.data)


def read_file(
    stored: "StoredRun", model: "Model", options: Any, path: str | None = None
) -> "tuple[Sheet, pd.DataFrame]":
    from dtexp.data.matching import read_features

    sheet, features = read_features(
        path or options.file, stored.reading(options.reading), model.columns
    )
    for line in sheet.notices:
        notice(line)
    return sheet, features


def output(stored: "StoredRun", options: Any, content: str) -> AbstractContextManager[BinaryIO]:
    def inputs() -> list[Path]:
        named = (getattr(options, key, None) for key in ("file", "data", "reference"))
        return [*(Path(name).expanduser() for name in named if name), *stored.inputs()]

    if options.output is None:
        return nullcontext(sys.stdout.buffer)
    return written_whole(Path(options.output), content, inputs)
