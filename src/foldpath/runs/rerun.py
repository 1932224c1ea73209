"""Load a stored run's or sweep's configs to run them again, with only trusted code importable."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from foldpath import __version__
from foldpath.config.binding import Trial, bind
from foldpath.config.composer import Composer, Config
from foldpath.config.parser import EVERYTHING
from foldpath.config.request import Request, allow_imports
from foldpath.config.stored import as_of_now, composer_of, composer_of_jobs, read_config
from foldpath.config.trust import own_run_imports, places_of, require_trust
from foldpath.errors import FoldpathError
from foldpath.runs.loading.source import state_of
from foldpath.runs.loading.sweep import located_rows, stored_objective
from foldpath.runs.provenance.code import changed_code
from foldpath.runs.saving import SAVED
from foldpath.runs.sweeps.plan import Labels
from foldpath.tracking.run_directory import CONFIG, DIFF, RunDirectory
from foldpath.words import listing

_COPYING_SECONDS = 1
"""A copy of a project gives all its files new times, a little apart."""


@dataclass(frozen=True)
class StoredSweep:
    """A sweep to repeat: `override` runs over its jobs' configs, which `composer` holds."""

    composer: Composer
    override: str
    labels: Labels
    warnings: Sequence[str]


def stored_composer(run: RunDirectory, trusted: Sequence[str], own: Path | None) -> Composer:
    """A composer that starts from the run's config, if the code that it names is trusted.

    `own` is the folder of the user's configs and modules.
    """
    if state_of(run).kind == "sweep":
        raise FoldpathError(f"{run.path} is a sweep; give the directory of one of its jobs")
    own = own and own.expanduser().resolve()
    return composer_of(_trusted_config(run, trusted, own), run.path, own)


def stored_sweep(sweep: RunDirectory, trusted: Sequence[str], own: Path | None) -> StoredSweep:
    """A sweep's jobs as they ran. Its own overrides could name any code, so none is used."""
    own, rows = own and own.expanduser().resolve(), located_rows(sweep)
    jobs = [(row, RunDirectory(row.directory)) for row in rows if row.directory]
    if not jobs:
        raise FoldpathError(f"none of the jobs of {sweep.path} has a directory to repeat it from")
    objective = stored_objective(sweep)
    ranked = {"objective": objective.name, "direction": objective.direction} if objective else {}
    configs = [as_of_now(_trusted_config(job, trusted, own), job.path) | ranked for _, job in jobs]
    tables = {
        state_of(job).data_digest: (job, config)
        for (row, job), config in zip(jobs, configs, strict=True)
        if row.status == "finished"
    }
    read = ((job, bind(Request(config))) for digest, (job, config) in tables.items() if digest)
    if any(data_has_changed(job, trial) for job, trial in read):
        raise FoldpathError(
            f"the data has changed since {sweep.path} ran, so it cannot be repeated exactly; "
            "to run it on the data as it is now, give its command again"
        )
    warnings = changes_since(job for _, job in jobs)
    if len(jobs) < len(rows):
        warnings.append(f"only {len(jobs)} of the {len(rows)} jobs have a directory to repeat")
    return StoredSweep(*composer_of_jobs(configs, own), [row.swept for row, _ in jobs], warnings)


def data_has_changed(run: RunDirectory, trial: Trial) -> bool:
    """Whether the trial's data are not those of the stored run.

    The digest is of the table as it was read, and another version may read the same file
    differently. Then only a file that was saved after the run began counts as changed.
    """
    state = state_of(run)
    if state.data_digest == trial.digest:
        return False
    if state.version == __version__:
        return True
    data = trial.config.get("data") or {}
    began = (run.path / CONFIG).stat().st_mtime + _COPYING_SECONDS
    files = (Path(data[key]) for key in ("path", "test") if data.get(key))
    return any(file.stat().st_mtime > began for file in files)


def changes_since(runs: Iterable[RunDirectory]) -> list[str]:
    """What differs from the code that made these runs. Their modules must be importable."""
    states = [(run, state_of(run)) for run in runs]
    changes = []
    for run, state in {repr((s.version, s.modules)): (r, s) for r, s in states}.values():
        if state.version != __version__:
            changes.append(
                f"the run was made by version {state.version}, and this is {__version__}"
            )
        if names := changed_code(state):
            patch = f" with {run.path / DIFF}" if DIFF in run.files() else ""
            was = f"; it was commit {state.commit[:12]}{patch}" if state.commit else ""
            changes.append(f"the code of {listing(names)} has changed since the run{was}")
    return list(dict.fromkeys(changes))


def _trusted_config(run: RunDirectory, trusted: Sequence[str], own: Path | None) -> Config:
    state, config = state_of(run), read_config(run.path / CONFIG)
    if state.study == SAVED and "trial" not in config.get("study", {}):
        raise FoldpathError(f"{run.path} was saved from Python, and has no trial to run again")
    allow_imports([own] if own else [])
    if EVERYTHING in trusted:
        folders = map(Path, state.imports)
        moved = [f if f.exists() else next(places_of(f, run.path), f) for f in folders]
        allow_imports([*moved, Path.cwd()])
    elif (recorded := own_run_imports(config, run.path)) is not None:
        allow_imports(recorded)
    else:
        require_trust(config, run.path, trusted, own)
        # Or a worker process would look for its libraries in the working directory first.
        os.environ["PYTHONSAFEPATH"] = "1"
    return config
