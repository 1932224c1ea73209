"""The parsed command line that a single run or a sweep executes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from omegaconf import DictConfig

from foldpath.config.application import run_hydra
from foldpath.config.composer import Composer, hydra_errors
from foldpath.report.terminal import plain, print_error
from foldpath.runs.failure import resume_command, shown
from foldpath.tracking.run_directory import RunDirectory
from foldpath.tracking.tracker import Tracker, TrackingError


@dataclass(frozen=True)
class Command:
    """One call of `foldpath`: what was typed, as overrides, and the config that they compose."""

    argv: Sequence[str]
    overrides: Sequence[str]
    composer: Composer
    config: DictConfig
    tracker: Tracker

    def run_hydra(self, task: Callable[[DictConfig], Any], arguments: Sequence[str]) -> None:
        """Hand the task to Hydra, with `arguments` after the overrides."""
        # A job writes its own config. Hydra's copy may hold variables of the environment.
        no_copy = (
            ["hydra.output_subdir=null"] if self.config.hydra.output_subdir == ".hydra" else []
        )
        argv = [f"--config-name={self.composer.config_name}", *no_copy, *self.overrides, *arguments]
        with hydra_errors():
            run_hydra(task, argv, self.composer.config_dir)

    def conclude(self, results: RunDirectory | None, advice: str = "") -> int:
        """Wait for the store to catch up, and return 1 if it could not.

        `results` is the directory that has them, if any were saved. `advice` introduces the
        command that resumes this one.
        """
        again = resume_command(self.argv)
        try:
            where = self.tracker.ask("close")
        except TrackingError as error:
            if results is None:
                print_error(error)
            else:
                print_error(
                    f"{error}. The results are in {shown(results.path)}; "
                    f"to record them afterwards: {again}"
                )
            return 1
        if where and results:
            print(plain(f"MLflow: {where}"))
        if advice:
            print(plain(f"{advice}: {again}"))
        return 0
