"""Compile the solvers side by side, before the first comparison would wait for each in turn.

`python -m foldpath.runs.warm_up` does so for every default family, as the Makefile does at set-up.
Numba caches what it compiles. A mark beside that cache records which families are done.
"""

import os
import sys
import zlib
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

from foldpath import solvers
from foldpath.config.binding import Trial, bind
from foldpath.config.composer import Composer
from foldpath.config.request import compose_request
from foldpath.errors import FoldpathError
from foldpath.parallel import map_tasks, using_workers, worker_count
from foldpath.report.terminal import print_status, progress_bar

_SOLVERS = Path(solvers.__file__).parent
_TABLES = {"for_regression": "boston", "for_classes": "iris"}
"""A bundled table for each list of default families. Numba compiles for types, not for sizes."""
_BRIEFLY = ("study.explain=false", "study.blend=false", "split.folds=2", "study.inner.folds=2")


def before(trial: Trial) -> None:
    """If this is the first comparison of its families since installing, say so and compile them."""
    study, data = trial.config["study"], getattr(trial.settings, "data", None)
    if study["trial"] != "foldpath.trials.compare" or data is None:
        return
    task = "for_classes" if data.classes else "for_regression"
    asked = [family.name for family in trial.settings.families]  # type: ignore[attr-defined]
    cold = [(task, name) for name in asked if name in study[task] and not _is_done(task, name)]
    # Where no mark can be left, every run would seem to be the first.
    if not (cold and _can_mark()):
        return
    print_status("Compiling the solvers for this machine. Only the first run waits for that.")
    workers = trial.options.workers
    with using_workers(1 if workers == "ray" else workers):  # each node has a cache of its own
        _compile(cold if worker_count() > 1 else [])
    _mark_done(cold)


def main() -> None:
    """Compile every default family, and have Matplotlib list its fonts, which it too does once."""
    study = Composer().compose([]).study
    cold = [(task, name) for task in _TABLES for name in study[task] if not _is_done(task, name)]
    import_module("matplotlib.font_manager")
    _compile(cold)
    if _can_mark():
        _mark_done(cold)


def _compile(families: Sequence[tuple[str, str]]) -> None:
    composer = Composer()
    # Binding imports the libraries, which forks then inherit.
    trials: dict[str, list[Trial]] = {}
    for task, name in families:
        with suppress(FoldpathError):  # the list may name a family that is the user's own
            config = composer.compose(
                [f"data={_TABLES[task]}", f"study.models=[{name}]", *_BRIEFLY]
            )
            trials.setdefault(name, []).append(bind(compose_request(composer, config)))
    with progress_bar():
        map_tasks(_run, trials.values(), "compiling")


def _run(trials: Sequence[Trial]) -> None:
    for trial in trials:
        trial()


@cache
def _marks() -> Path:
    """The folder of marks. An edited solver, or another Python or Numba, must be compiled anew."""
    edited = max(file.stat().st_mtime_ns for file in _SOLVERS.rglob("*.py"))
    key = zlib.crc32(f"{_SOLVERS} {edited} {sys.version} {version('numba')}".encode())
    folder = os.environ.get("NUMBA_CACHE_DIR") or _SOLVERS / "__pycache__"
    return Path(folder, f"compiled-{key:08x}")


def _is_done(task: str, name: str) -> bool:
    return (_marks() / f"{task}-{name}").exists()


def _can_mark() -> bool:
    with suppress(OSError):
        _marks().mkdir(parents=True, exist_ok=True)
    return os.access(_marks(), os.W_OK)


def _mark_done(families: Sequence[tuple[str, str]]) -> None:
    for task, name in families:
        (_marks() / f"{task}-{name}").touch()


if __name__ == "__main__":
    main()
