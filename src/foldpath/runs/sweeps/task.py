"""The task function of a sweep: one job, wherever a launcher has put it."""

import math
import os
import pickle
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain, count
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig, OmegaConf

from foldpath.config.binding import bind
from foldpath.config.composer import Composer
from foldpath.config.request import allow_imports, read_request, task_overrides
from foldpath.config.trust import trust_key
from foldpath.errors import FoldpathError
from foldpath.progress import listening
from foldpath.report.streams import shield_output
from foldpath.runs.failure import one_line
from foldpath.runs.job import Job, execute, fingerprint_of
from foldpath.runs.sweeps.grid import job_name, swept_values
from foldpath.runs.sweeps.journal import Entry, Journal
from foldpath.runs.sweeps.objective import Objective, returned
from foldpath.studies.result import Result
from foldpath.tracking.run_directory import RunDirectory, State


@dataclass(frozen=True)
class SweepTask:
    """Hydra's task function for a sweep. It is small, since a launcher pickles it for each job.

    Attributes
    ----------
    directory : RunDirectory
        The sweep's, which is a stage if the sweep replaces another.
    identity : str
        The sweep's id, which resuming keeps.
    fixed : sequence of str
        The keys of the overrides that are not swept.
    continued : bool
        Whether the directory holds an earlier try at this same sweep.
    labels : sequence of mapping
        In a rerun, the values that were swept to make each job.
    """

    directory: RunDirectory
    identity: str
    journal: Journal
    fixed: Sequence[str]
    config_dir: Path | None
    imports: Sequence[str]
    objective: Objective | None
    continued: bool
    labels: Sequence[Mapping[str, Any]]

    def __call__(self, config: DictConfig) -> float | None:
        """Run the job, or find that it has finished before, and return its objective."""
        shield_output()
        allow_imports(self.imports)
        try:
            with listening(lambda *_: None):
                return self._run(config)
        except (Exception, SystemExit) as error:
            if _survives_launcher(error):
                raise
            raise FoldpathError(one_line(error)) from error

    def _run(self, config: DictConfig) -> float | None:
        hydra = HydraConfig.get()
        number = hydra.job.num
        swept = self.labels[number] if self.labels else swept_values(task_overrides(), self.fixed)
        entry = Entry(number, dict(swept))
        self.journal.write(entry)
        job, work = self._bind(config, job_name(entry.swept))
        entry, output = replace(entry, params=job.params), Path(hydra.runtime.output_dir)
        if reused := self.journal.finished(job.fingerprint):
            self.journal.write(replace(entry, reused=reused))
            _remove_if_empty(output)
            return returned(job.config, reused.metrics, math.nan)
        folder = Path(os.path.relpath(output, self.directory.final_path)).as_posix()
        launch = f"{self.journal.folder.name}/{entry.number}"
        with self._claim(job, folder, launch) as (directory, old):
            if directory.path != output:
                _remove_if_empty(output)
            # A job that was cut short goes on as the same run. A failure stays on record.
            same = old if old and job.matches(old) else None
            ended = same and (
                same.status == "finished" or (same.launch, same.status) == (launch, "failed")
            )
            goes_on = same and same.sweep == self.identity and same.status != "failed"
            if not ended:
                place = directory.path.relative_to(self.directory.path).as_posix()
                identity = same.id if same and goes_on else ""
                job.prepare(directory, identity, sweep=self.identity, folder=place, launch=launch)
            self.journal.write(
                replace(
                    entry,
                    directory=str(directory.path),
                    continued=bool(ended or goes_on),
                    trust_key=trust_key(job.config),
                )
            )
            # A launcher may send a job twice, and a worker may outlive the command that sent it.
            if same and ended and same.error:
                raise FoldpathError(same.error)
            if ended:
                return returned(job.config, directory.metrics(), math.nan)
            result = execute(directory, work, job.config, _cores(hydra.launcher))
            return returned(job.config, result.metrics)

    def _bind(self, config: DictConfig, name: str) -> tuple[Job, Callable[[], Result]]:
        """The job and its trial. If the settings are invalid, the trial raises that error."""
        try:
            trial = bind(read_request(_composer(self.config_dir, self.identity), config))
            table = fingerprint_of(trial.config.get("data"))
            if trial.digest and not self.journal.matches_first(table, trial.digest):
                raise FoldpathError("the data has changed since the sweep began; start it again")
        except (Exception, SystemExit) as error:
            refusal = error

            def refuse() -> Result:
                raise refusal

            raw: Any = OmegaConf.to_container(config)
            study = raw["study"] if isinstance(raw.get("study"), dict) else {}
            job = Job(name, raw | {"study": {"name": "unnamed"} | study, "workers": 1})
            return replace(job, name=name or job.study), refuse
        return Job(name or trial.config["study"]["name"], trial.config, trial.digest), trial

    @contextmanager
    def _claim(
        self, job: Job, folder: str, launch: str
    ) -> Iterator[tuple[RunDirectory, State | None]]:
        """Lock the job's folder or, if another job's results are there, the next free name."""
        if folder == "." or folder.startswith(".."):
            raise FoldpathError(
                "hydra.sweep.subdir must name a folder inside the sweep's directory"
            )
        for name in chain([folder], (f"{folder}-{number}" for number in count(2))):
            directory = RunDirectory(self.directory.path / name)
            with directory.locked("work"):
                old = directory.state()
                if old and old.launch != launch:
                    finished = old.status == "finished" and old.fingerprint != job.fingerprint
                    if finished or old.launch.startswith(self.journal.folder.name):
                        continue
                yield directory, old
                return


@lru_cache(maxsize=1)
def _composer(config_dir: Path | None, sweep: str) -> Composer:
    """The jobs of one sweep in a process share their reading of the families' files."""
    return Composer(config_dir)


def _cores(launcher: DictConfig) -> int | None:
    """The cores of one job. Under a parallel launcher, that is what it sets aside for each."""
    if launcher._target_.endswith(".BasicLauncher"):
        return None
    if "ray" in launcher:
        return max(1, int(launcher.ray.remote.get("num_cpus", 1)))
    return launcher.get("cpus_per_task") or 1


def _survives_launcher(error: BaseException) -> bool:
    """Whether a launcher can return it. An exit or an unpicklable error would end the sweep."""
    try:
        return isinstance(pickle.loads(pickle.dumps(error)), Exception)
    except Exception:  # the error's own code may fail in any way
        return False


def _remove_if_empty(folder: Path) -> None:
    """Remove the folder that Hydra made for a job which turned out not to need it."""
    if folder != Path.cwd():
        with suppress(OSError):
            folder.rmdir()
