"""Find the jobs that have finished before, for `resume=true`."""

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
class FinishedJob:
    """A job that need not run again. It has no directory if only the store still knows of it."""

    directory: str
    metrics: dict[str, float]
    recorded: bool = True


def stored_runs(config: DictConfig, kind: str) -> list[tuple[RunDirectory, State]]:
    """The runs in every directory that `hydra.KIND.dir` could have named, the oldest first."""
    unresolved: Any = OmegaConf.to_container(config.hydra)
    template = unresolved[kind]["dir"].replace("${hydra.run.dir}", unresolved["run"]["dir"])
    pattern = "*".join(map(glob.escape, _INTERPOLATION.split(template)))
    places = {*glob.glob(pattern), config.hydra[kind].dir}  # noqa: PTH207, for it may be absolute
    runs = [found for place in places for found in runs_under(Path(place).absolute())]
    return sorted(runs, key=lambda found: found[1].started or 0)


def finished_jobs(
    runs: Sequence[tuple[RunDirectory, State]], tracker: Tracker, fingerprint: str = ""
) -> dict[str, FinishedJob]:
    """By fingerprint, the jobs that finished according to their directories, or else the store.

    Given a `fingerprint`, the store is asked for that one alone.
    """
    recorded = tracker.ask("finished", fingerprint) or {}
    finished = {}
    for key, run in recorded.items():
        state = RunDirectory(Path(run["directory"])).state()
        is_there = state is not None and state.fingerprint == key and state.status == "finished"
        finished[key] = FinishedJob(run["directory"] if is_there else "", run["metrics"])
    for directory, state in runs:
        if state.status == "finished" and state.kind == "job":
            key = state.fingerprint
            finished[key] = FinishedJob(
                str(directory.path), directory.read(METRICS), key in recorded
            )
    return finished


def record_late(
    job: FinishedJob, runs: Sequence[tuple[RunDirectory, State]], tracker: Tracker
) -> None:
    """Log a finished job to MLflow, if its own command ended without doing so."""
    if not job.recorded and (state := (directory := RunDirectory(Path(job.directory))).state()):
        owner = next((found for found, other in runs if other.id == state.sweep), directory)
        tracker.tell("adopt", directory.path, owner.final_path)
