"""`hydra/launcher=local`. Hydra takes launchers from this package alone."""

from collections.abc import Sequence

from hydra._internal.core_plugins.basic_launcher import BasicLauncher
from hydra.core.utils import JobReturn
from hydra.types import HydraContext, TaskFunction
from omegaconf import DictConfig


# Every Hydra program imports this file, so dtexp is imported only on use.
class LocalLauncher(BasicLauncher):
    def setup(
        self, *, hydra_context: HydraContext, task_function: TaskFunction, config: DictConfig
    ) -> None:
        from dtexp.config.job_loader import job_loader

        # The sweeper checks its jobs with this too.
        hydra_context.config_loader = job_loader(hydra_context.config_loader)
        super().setup(hydra_context=hydra_context, task_function=task_function, config=config)

    def launch(
        self, job_overrides: Sequence[Sequence[str]], initial_job_idx: int
    ) -> Sequence[JobReturn]:
        from dtexp.cli.workers import run_jobs

        launch = super().launch
        return run_jobs(
            job_overrides, lambda at: launch([job_overrides[at]], initial_job_idx + at)[0]
        )
