"""`dtexp key=value …`: handing one run or a sweep to Hydra."""

import os
import sys
import uuid
from contextlib import ExitStack
from typing import Any

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig

from dtexp.cli.clerk import logbook_for
from dtexp.cli.help import COMMANDS
from dtexp.config.composing import from_hydra, plain_errors
from dtexp.config.hooks import Refusal, SweepCallback, bypassing_hydra
from dtexp.config.launching import check_sweep
from dtexp.config.overrides import for_those_that_have_them, prepare
from dtexp.config.parsing import CONF, Config
from dtexp.errors import unknown
from dtexp.language import speaking

_FLAGS_WITH_A_VALUE = {
    "-cd",
    "--config-dir",
    "-cn",
    "--config-name",
    "-cp",
    "--config-path",
    "-c",
    "--cfg",
    "-p",
    "--package",
    "-i",
    "--info",
}


def run_experiments(arguments: list[str]) -> int:
    flags, overrides = _part(arguments)
    sweeping = bool({"-m", "--multirun"} & set(flags))
    prepared = [prepare(override, sweeping) for override in overrides]
    prepared = for_those_that_have_them(prepared) if sweeping else prepared
    if not {"-sc", "--shell-completion", "-c", "--cfg", "--hydra-help"} & set(flags):
        prepared.append(f"tracking.sweep='{uuid.uuid4().hex}'")
    sweeps: list[Any] = []
    with ExitStack() as stack:

        def begin_sweep(config: DictConfig) -> None:
            with plain_errors():
                # Before the slow imports, so that a slip is told at once.
                first = check_sweep(config, _metric_of)
            from dtexp.cli.head_start import head_start

            catch_up = stack.enter_context(head_start(first))
            from dtexp.cli.sweeps import Sweep

            stack.enter_context(speaking(config.get("lang")))
            sweeps.append(stack.enter_context(Sweep.of(config)))
            catch_up()

        SweepCallback.on_start[:] = [begin_sweep]
        _call_hydra([*flags, *prepared])
    return sweeps[0].exit_code if sweeps else 0


def _metric_of(config: Config) -> str:
    from dtexp.experiment.job import prepare_job

    return prepare_job(config).metric


def _part(arguments: list[str]) -> tuple[list[str], list[str]]:
    """Flags and overrides, which Hydra would not take mixed."""
    flags: list[str] = []
    overrides: list[str] = []
    for previous, argument in zip(["", *arguments], arguments, strict=False):
        is_flag = argument.startswith("-") or (
            previous in _FLAGS_WITH_A_VALUE
            and (previous not in ("-i", "--info") or "=" not in argument)
        )
        (flags if is_flag else overrides).append(argument)
    if arguments and overrides[:1] == arguments[:1] and arguments[0].isalpha():
        raise unknown("command", arguments[0], COMMANDS)
    return flags, overrides


def _call_hydra(arguments: list[str]) -> None:
    # Without this variable Hydra prints an error its own way and exits.
    saved, sys.argv, os.environ["HYDRA_FULL_ERROR"] = sys.argv, ["dtexp", *arguments], "1"
    try:
        with plain_errors():
            hydra.main(version_base="1.3", config_path=str(CONF), config_name="config")(task)()
    except Refusal as refusal:
        raise refusal.__cause__ or refusal from None
    finally:
        sys.argv = saved


def task(composed: DictConfig) -> float:
    """One job. Its value is the run's `metric`, for Hydra's sweepers."""
    about = HydraConfig.get()
    if about.mode == RunMode.MULTIRUN:
        from dtexp.cli.sweeps import run_one_of_many

        with speaking(composed.get("lang")):
            return run_one_of_many(composed, about)
    with bypassing_hydra():
        config = from_hydra(composed, about)  # likewise before the slow imports
        with speaking(config.run.lang), logbook_for(config.run.threads) as logbook:
            from dtexp.cli.head_start import head_start

            with head_start(config) as catch_up:
                from dtexp.cli.single import run_and_show
                from dtexp.experiment.job import prepare_job

                job = prepare_job(config)
                return job.score_in(run_and_show(job, logbook, catch_up))
