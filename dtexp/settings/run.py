"""Settings of evaluation, of tracking and of the run itself."""

import json
from typing import Annotated, Any

from msgspec import Meta

from dtexp.errors import DtexpError
from dtexp.language import LANGUAGES, code_of
from dtexp.settings.checking import Count, Folds, Fraction, Threads, settings
from dtexp.settings.datasets import Name

HIGHER_IS_BETTER = (
    "accuracy",
    "balanced_accuracy",
    "f1_macro",
    "roc_auc",
    "ks",
    "average_precision",
    "r2",
)
LOWER_IS_BETTER = ("log_loss", "brier", "cost", "rmse", "mae")
OF_PROBABILITIES = ("roc_auc", "ks", "average_precision", "log_loss", "brier")
IN_TARGET_UNITS = ("rmse", "mae")
USUAL_FOLDS = 10
SWEEP_REPEATS, MOST_ROWS_REPEATED = 5, 5000
METRICS = HIGHER_IS_BETTER + LOWER_IS_BETTER


@settings
class Testing:
    """The first two change what is learned from, and never a test row."""

    train_fraction: Annotated[float, Meta(gt=0, le=1)] = 1.0
    label_noise: Annotated[float, Meta(ge=0, le=1)] = 0.0
    save_predictions: bool = False


@settings
class CrossValidation(Testing):
    folds: Folds | None = None  # as many as the rows is leave-one-out
    repeats: Annotated[int, Meta(ge=1, le=1000)] | None = None
    group: Name | None = None


@settings
class Holdout(Testing):
    test_fraction: Fraction = 0.25
    group: Name | None = None


@settings
class OutOfTime(Testing):
    """The test part is the rows from `start` on, or else the latest `test_fraction` of them.

    It is divided into `windows`, each tested by a model of all earlier rows.
    """

    column: Name
    test_fraction: Fraction = 0.25
    start: str | float | None = None
    windows: Annotated[int, Meta(ge=1, le=1000)] = 1
    group: Name | None = None


@settings
class TestFile(Testing):
    path: str
    sheet: Name | None = None


@settings
class NoEvaluation:
    pass


EVALUATIONS = {
    "cv": CrossValidation,
    "holdout": Holdout,
    "time": OutOfTime,
    "file": TestFile,
    "none": NoEvaluation,
}


@settings
class Cutoff:
    """Predict the positive class from a probability on, or for the riskiest share of the rows."""

    probability: Annotated[float, Meta(ge=0, le=1)] | None = None
    share: Fraction | None = None

    @property
    def given(self) -> dict[str, float]:
        return {f"cutoff.{key}": value for key, value in vars(self).items() if value is not None}


@settings
class Tuning:
    """`grid` has the values to try for each dotted key."""

    folds: Folds = 5
    grid: dict[str, list[Any]]

    @property
    def given(self) -> dict[str, Any]:
        own = {
            key: f"tuned{json.dumps(values, ensure_ascii=False, separators=(',', ':'))}"
            for key, values in self.grid.items()
        }
        return own | {"tune.folds": self.folds} if own else {}


@settings
class Tracking:
    dir: Annotated[str, Meta(min_length=1)] = "runs"
    uri: str | None = None
    experiment: Annotated[str, Meta(min_length=1, max_length=250)] = "dtexp"
    sweep: str | None = None  # set by the command line, so that a job finds its parent run


@settings
class RunSettings:
    seed: Count = 0
    metric: str | None = None
    threads: Threads = -1
    plugins: list[str] | None = None
    lang: str | None = None
    resume: bool = False


def check_language(name: str | None, source: str = "lang") -> str | None:
    if name and code_of(name) not in LANGUAGES:
        raise DtexpError(
            f"{source}={name} is no language of dtexp's. Give {' or '.join(LANGUAGES)}."
        )
    return name
