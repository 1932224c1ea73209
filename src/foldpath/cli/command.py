"""What a single run and a sweep have in common."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from omegaconf import DictConfig

from foldpath.cli.arguments import Arguments
from foldpath.cli.composer import Composer
from foldpath.cli.failure import resuming
from foldpath.errors import FoldpathError
from foldpath.report.terminal import plain, print_error
from foldpath.tracking.run_directory import RunDirectory
from foldpath.tracking.tracker import Tracker, TrackingError


@dataclass(frozen=True)
class Command:
    """One call of `foldpath`, composed and ready to run."""

    arguments: Arguments
    composer: Composer
    config: DictConfig
    tracker: Tracker

    @contextmanager
    def owning(self, directory: RunDirectory) -> Iterator[None]:
        """Keep other commands out of the directory."""
        with directory.locked("work", 0) as free:
            if not free:
                raise FoldpathError(
                    f"another command is still running in {shown(directory.path)}; "
                    "wait for it to end, or stop it"
                )
            yield

    def conclude(self, directory: RunDirectory, advice: str = "", quiet: bool = False) -> int:
        """Wait for the store to catch up, and return 1 if it could not.

        `advice` introduces the command that resumes this one.
        """
        again = resuming(self.arguments.argv)
        try:
            where = self.tracker.ask("close")
        except TrackingError as error:
            print_error(
                f"{error}. The results are in {shown(directory.path)}; "
                f"to record them afterwards: {again}"
            )
            return 1
        if where and not quiet:
            print(plain(f"MLflow: {where}"))
        if advice:
            print(plain(f"{advice}: {again}"))
        return 0


def shown(path: Path) -> str:
    """A path as short as it can be written from the working directory."""
    return os.fspath(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
