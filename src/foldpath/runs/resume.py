"""Find the jobs that have finished before, for `resume=true`."""

import glob
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from omegaconf import DictConfig, OmegaConf

from foldpath.report.terminal import print_error
from foldpath.runs.provenance.code import changed_modules
from foldpath.tracking.run_directory import RunDirectory, State, runs_under
from foldpath.tracking.tracker import Tracker
from foldpath.words import listing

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

    A job whose code has changed since is left out, and the user is told. Given a `fingerprint`, the
    store is asked for that one alone.
    """
    recorded = tracker.ask("finished", fingerprint) or {}
    finished: dict[str, FinishedJob] = {}
    outdated: dict[str, list[str]] = {}
    changes = cache(lambda code: changed_modules(*json.loads(code)))  # many jobs share their code

    def add(key: str, job: FinishedJob, modules: Any, files: Any) -> None:
        if changed := changes(json.dumps([modules, files])):
            outdated[key] = changed
        else:
            finished[key] = job

    for key, versions in recorded.items():
        for run in versions:
            state = RunDirectory(Path(run["directory"])).state()
            if state and state.id == run["id"] and state.status == "finished":
                job = FinishedJob(run["directory"], run["metrics"])
                add(key, job, state.modules, state.module_files)
            elif run["modules"] is not None and key not in finished:
                add(key, FinishedJob("", run["metrics"]), run["modules"], {})
    for directory, state in runs:
        key = state.fingerprint
        if state.status == "finished" and state.kind == "job" and key.startswith(fingerprint):
            is_recorded = any(run["id"] == state.id for run in recorded.get(key, ()))
            job = FinishedJob(str(directory.path), directory.metrics(), is_recorded)
            add(key, job, state.modules, state.module_files)
    if names := {name for key in outdated.keys() - finished.keys() for name in outdated[key]}:
        print_error(
            f"the code of {listing(sorted(names))} has changed, so its results are not reused"
        )
    return finished


def record_late(
    job: FinishedJob, runs: Sequence[tuple[RunDirectory, State]], tracker: Tracker
) -> None:
    """Log a finished job to MLflow, if its own command ended without doing so."""
    if not job.recorded and (state := (directory := RunDirectory(Path(job.directory))).state()):
        owner = next((found for found, other in runs if other.id == state.sweep), directory)
        tracker.tell("adopt", directory.path, owner.final_path)
