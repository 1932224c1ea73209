"""A sweep's prepared jobs, handed to one of Hydra's launchers."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import cast

from hydra._internal.callbacks import Callbacks
from hydra.core.config_loader import ConfigLoader
from hydra.core.hydra_config import HydraConfig
from hydra.core.plugins import Plugins
from hydra.plugins.launcher import Launcher
from hydra.types import HydraContext, RunMode
from omegaconf import DictConfig, OmegaConf, open_dict

from foldpath.cli.binding import bind
from foldpath.cli.composer import resolved
from foldpath.cli.failure import one_line
from foldpath.cli.job import execute
from foldpath.cli.overrides import escaped
from foldpath.cli.request import Request, allow_imports
from foldpath.errors import FoldpathError
from foldpath.progress import listening
from foldpath.studies.result import Result
from foldpath.tracking.run_directory import CONFIG, RunDirectory

_DIED = "its process died, as one does that runs out of memory"


def launch(config: DictConfig, sweep: Path, jobs: Mapping[RunDirectory, Sequence[str]]) -> None:
    """Run the jobs, given by their directories and overrides, until each has ended."""
    config = copy.deepcopy(config)
    config.hydra.mode = RunMode.MULTIRUN
    config.hydra.sweep.dir = escaped(str(sweep))
    cores = _share_cores(config.hydra.launcher)
    _suit_ray(config.hydra.launcher)
    callbacks = Callbacks(config)
    context = HydraContext(cast(ConfigLoader, _Prepared()), callbacks)
    task = partial(_run_job, cores=cores)
    launcher = Plugins.instance().instantiate_launcher(context, task, config)
    callbacks.on_multirun_start(config=config, config_name=config.hydra.job.config_name)
    waiting = list(jobs)
    while waiting:
        # One process that dies takes its neighbours with it, so each suspect is tried alone.
        for suspect in _launch(launcher, sweep, jobs, waiting):
            if _launch(launcher, sweep, jobs, [suspect]):
                suspect.mark("failed", error=_DIED)
        waiting = [job for job in waiting if not _has_ended(job)]
    callbacks.on_multirun_end(config=config, config_name=config.hydra.job.config_name)


def _launch(
    launcher: Launcher,
    sweep: Path,
    jobs: Mapping[RunDirectory, Sequence[str]],
    batch: Sequence[RunDirectory],
) -> list[RunDirectory]:
    """Launch a batch, and return the jobs whose process died."""
    lines = [[*jobs[job], str(job.path.relative_to(sweep))] for job in batch]
    try:
        returns = launcher.launch(lines, initial_job_idx=0)
    except Exception as error:
        if died := [job for job in batch if _has_died(job)]:
            return died
        raise FoldpathError(f"the launcher failed: {one_line(error)[:400]}") from error
    for job, returned in zip(batch, returns, strict=True):
        if not _has_ended(job):
            job.mark("failed", error=str(returned._return_value))
    return []


def _has_ended(job: RunDirectory) -> bool:
    return (state := job.state()) is None or state.has_ended


def _has_died(job: RunDirectory) -> bool:
    with job.locked("work", 0) as free:
        return free and (state := job.state()) is not None and state.status == "running"


def _share_cores(launcher: DictConfig) -> int | None:
    """The cores of one job. Under a parallel launcher, that is what it sets aside for each."""
    if launcher._target_.endswith(".BasicLauncher"):
        return None
    if "ray" in launcher:
        return max(1, int(launcher.ray.remote.get("num_cpus", 1)))
    return launcher.get("cpus_per_task") or 1


def _suit_ray(launcher: DictConfig) -> None:
    if "ray" in launcher:
        with open_dict(launcher):
            # A job that kills its worker is tried once more by `launch`, and not by Ray as well.
            launcher.ray.remote.setdefault("max_retries", 0)
            # The launcher would set a size, which Ray refuses when it joins a running cluster.
            launcher.ray.init.setdefault("object_store_memory", None)


@dataclass(frozen=True)
class _Prepared:
    """Gives a launcher each job's config as it was planned, however its files change meanwhile."""

    def load_sweep_config(
        self, master_config: DictConfig, sweep_overrides: list[str]
    ) -> DictConfig:
        *overrides, folder = sweep_overrides
        config = OmegaConf.load(Path(master_config.hydra.sweep.dir, folder, CONFIG))
        assert isinstance(config, DictConfig)
        config.hydra = master_config.hydra
        config.hydra.sweep.subdir = escaped(folder)
        config.hydra.overrides.task = overrides
        return config


def _run_job(config: DictConfig, cores: int | None) -> str:
    """Run a job where the launcher has put it. Any launcher can carry an error back as text."""
    directory = RunDirectory(Path(HydraConfig.get().runtime.output_dir))
    try:
        with directory.locked("work"), listening(lambda *_: None):
            state = directory.state()
            if state is None:
                return "the worker cannot see the sweep's directory; put it on a shared disk"
            # A launcher may send a job twice, and a worker may outlive the command that sent it.
            if state.status not in ("finished", "failed"):
                allow_imports(state.imports)
                request = Request(resolved(config))
                work = partial(_work, request, state.data_digest)
                execute(directory, work, request.config, cores)
    except (Exception, SystemExit) as error:
        return one_line(error)
    return ""


def _work(request: Request, digest: str) -> Result:
    trial = bind(request)
    if trial.digest != digest:
        raise FoldpathError("the data has changed since the sweep began; start it again")
    return trial()
