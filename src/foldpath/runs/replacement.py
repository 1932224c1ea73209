"""Replacing the run in a directory, so that at every moment one whole run is there.

A run that would overwrite finished results is made in a stage, a hidden folder inside the
directory. Only when it has finished is it copied over the old one, and only then is the stage
removed. The next command in the directory completes a replacement that was cut short.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain, count
from pathlib import Path

from foldpath.errors import FoldpathError
from foldpath.runs.failure import shown
from foldpath.tracking.run_directory import RunDirectory, refuse_existing, runs_under


@contextmanager
def locked(home: RunDirectory) -> Iterator[None]:
    """Lock a directory against other commands, and complete any interrupted replacement."""
    home.check_free()
    with home.locked("work", 0) as free:
        if not free:
            raise FoldpathError(
                f"another command is still running in {shown(home.path)}; "
                "wait for it to end, or stop it"
            )
        for stage in filter(_has_finished, _stages(home)):
            install(stage)
        _remove_stages(home)
        try:
            yield
        finally:
            _remove_stages(home)


def complete_replacement(home: RunDirectory) -> None:
    """Install a run that finished, if its command was stopped before it could."""
    if home.path.is_dir() and _stages(home):
        with locked(home):
            pass


def working_directory(home: RunDirectory, table: Path | None) -> RunDirectory:
    """Where to make a run that replaces whatever is in `home`, and that reads `table`."""
    if table and table.resolve() in {path.resolve() for path in _written(home)}:
        raise FoldpathError(
            f"{shown(table)} is part of the run that this one would replace; "
            "copy it, or choose another directory with hydra.run.dir=…"
        )
    names = chain([".replacement"], (f".replacement-{number}" for number in count(2)))
    places = chain([home], (RunDirectory(home.path / name) for name in names))
    working = next(place for place in places if not _holds_results(place))
    working.path.mkdir(exist_ok=True)
    _remove_jobs(working)
    return working


def install(working: RunDirectory) -> RunDirectory:
    """Put a finished run in the place of the one that it replaces, and return where it now is."""
    if not (working.is_stage and _has_finished(working)):
        return working
    home = RunDirectory(working.path.parent)
    old = set(_written(home))
    new = (home.path / path.relative_to(working.path) for path in _written(working))
    try:
        refuse_existing(path for path in new if path not in old)
    except FoldpathError as error:
        raise FoldpathError(f"{error}. The new results are in {shown(working.path)}") from None
    try:
        _copy(working, home)
    except KeyboardInterrupt:
        _copy(working, home)
        raise
    return home


def _copy(stage: RunDirectory, home: RunDirectory) -> None:
    home.clear()
    _remove_jobs(home)
    home.copy_from(stage)
    for job in _jobs(stage):
        copy = RunDirectory(home.path / job.path.relative_to(stage.path))
        copy.copy_from(job)
        if _has_finished(job):
            copy.complete()
    home.complete()


def _remove_stages(home: RunDirectory) -> None:
    """Remove every stage, if the finished run in `home` is a copy of one of them."""
    state = home.state()
    stages = {stage: found.id for stage in _stages(home) if (found := stage.state())}
    if state and state.status == "finished" and state.id in stages.values():
        for stage in sorted(stages, key=lambda stage: stages[stage] == state.id):
            stage.clear()
            _remove_jobs(stage)
            stage.remove()


def _stages(home: RunDirectory) -> list[RunDirectory]:
    return [stage for path in sorted(home.path.iterdir()) if (stage := RunDirectory(path)).is_stage]


def _jobs(sweep: RunDirectory) -> list[RunDirectory]:
    """The jobs that a sweep put here. A copy that the user made of one is the user's."""
    if (state := sweep.state()) is None or state.kind != "sweep":
        return []
    return [
        job
        for job, state in runs_under(sweep.path)
        if sweep.path / state.folder == job.path != sweep.path
    ]


def _remove_jobs(sweep: RunDirectory) -> None:
    for job in _jobs(sweep):
        job.remove()
        with suppress(OSError):
            for folder in job.path.relative_to(sweep.path).parents[:-1]:
                (sweep.path / folder).rmdir()


def _written(run: RunDirectory) -> list[Path]:
    return [each.path / name for each in (run, *_jobs(run)) for name in each.files()]


def _holds_results(run: RunDirectory) -> bool:
    return _has_finished(run) or any(map(_has_finished, _jobs(run)))


def _has_finished(run: RunDirectory) -> bool:
    return (state := run.state()) is not None and state.status == "finished"
