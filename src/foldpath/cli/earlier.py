"""What earlier commands finished, for `resume=true`."""

import glob
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from omegaconf import DictConfig, OmegaConf

from foldpath.tracking.run_directory import METRICS, RunDirectory, State, runs_under
from foldpath.tracking.tracker import Tracker

_INTERPOLATION = re.compile(r"\$\{[^{}]*\}")


@dataclass(frozen=True)
class Finished:
    """A job that need not run again. Its directory may be gone, or on another machine."""

    directory: RunDirectory
    metrics: dict[str, float]
    recorded: bool = True


def earlier_runs(config: DictConfig, kind: str) -> list[tuple[RunDirectory, State]]:
    """The runs in every directory that `hydra.KIND.dir` could have named, the oldest first."""
    unresolved: Any = OmegaConf.to_container(config.hydra)
    template = unresolved[kind]["dir"].replace("${hydra.run.dir}", unresolved["run"]["dir"])
    pattern = "*".join(map(glob.escape, _INTERPOLATION.split(template)))
    places = {*glob.glob(pattern), config.hydra[kind].dir}  # noqa: PTH207, for it may be absolute
    runs = [found for place in places for found in runs_under(Path(place).absolute())]
    return sorted(runs, key=lambda found: found[1].started or 0)


def finished_jobs(
    fingerprints: Sequence[str], runs: Sequence[tuple[RunDirectory, State]], tracker: Tracker
) -> dict[str, Finished]:
    """Those that finished by the account of their directories, or else of the store."""
    recorded, wanted = tracker.ask("finished", fingerprints) or {}, set(fingerprints)
    finished = {
        fingerprint: Finished(RunDirectory(Path(run["directory"])), run["metrics"])
        for fingerprint, run in recorded.items()
    }
    for directory, state in runs:
        if state.status == "finished" and state.fingerprint in wanted:
            metrics = directory.read(METRICS)
            finished[state.fingerprint] = Finished(
                directory, metrics, state.fingerprint in recorded
            )
    return finished


def record_late(
    job: Finished, runs: Sequence[tuple[RunDirectory, State]], tracker: Tracker
) -> None:
    """Have a job recorded, if its own command ended before the store heard of it."""
    if not job.recorded and (state := job.directory.state()):
        owner = next((found for found, other in runs if other.id == state.sweep), job.directory)
        tracker.ask("adopt", job.directory.path, owner.path)
