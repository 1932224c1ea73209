"""A run directory: its state, and the files in it that foldpath wrote.

The directory is the record of a run. MLflow only mirrors it, so no result depends on the store.
"""

import json
import os
import re
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock, Timeout

from foldpath import __version__
from foldpath.errors import FoldpathError
from foldpath.tracking.state_format_1 import upgraded_state

FORMAT = 2
"""The version of the directory's layout, and of the tags of its MLflow run."""

CONFIG = "config.yaml"
METRICS = "metrics.json"
DETAILS = "tracked.json"
REPORT = "report.html"
SUMMARY = "summary.csv"
ERROR = "error.txt"
_STATE = "run.json"
_INCOMPLETE = "INCOMPLETE"
_DRAFT = ".draft"
_STAGE = re.compile(r"\.replacement(-\d+)?")
_CONTENTS = (_STATE, CONFIG, METRICS, DETAILS, REPORT, SUMMARY, ERROR, "tables", "figures", "model")

type Status = Literal["waiting", "running", "finished", "failed", "killed"]


@dataclass(frozen=True)
class State:
    """The contents of `run.json`. docs/reference/run-directory.md describes each field."""

    id: str
    kind: Literal["job", "sweep"]
    name: str
    study: str
    fingerprint: str
    status: Status = "waiting"
    sweep: str | None = None
    folder: str = ""
    launch: str = ""
    data: str = ""
    data_digest: str = ""
    imports: list[str] = field(default_factory=list)
    params: dict[str, str] = field(default_factory=dict)
    files: list[str] = field(default_factory=list)
    packages: dict[str, str] = field(default_factory=dict)
    started: float | None = None
    ended: float | None = None
    error: str = ""
    version: str = __version__
    format: int = FORMAT

    @property
    def has_ended(self) -> bool:
        """Whether nothing more will happen to it, short of being resumed."""
        return self.status in ("finished", "failed", "killed")


@dataclass(frozen=True)
class RunDirectory:
    """The directory of one job, or of a sweep."""

    path: Path

    @property
    def is_stage(self) -> bool:
        """Whether it holds a run that is to replace the one in the directory above."""
        return bool(_STAGE.fullmatch(self.path.name))

    @property
    def final_path(self) -> Path:
        """Where it will be once its run has replaced the earlier one."""
        return Path(*(part for part in self.path.parts if not _STAGE.fullmatch(part)))

    def state(self) -> State | None:
        """Its state, or None if it is not a run directory that this version can read."""
        try:
            fields = json.loads((self.path / _STATE).read_bytes())
            if fields["format"] == 1:
                fields = upgraded_state(self.path, fields) | {"format": FORMAT}
            state = State(**fields)
        except OSError, ValueError, TypeError, KeyError:
            return None
        if state.status == "finished" and (self.path / _INCOMPLETE).exists():
            return replace(state, status="running")
        return state if state.format == FORMAT else None

    def files(self) -> list[str]:
        """Those that foldpath wrote. The list may be a stranger's, so none is outside."""
        if (state := self.state()) is None:
            return []
        root, names = self.path.resolve(), dict.fromkeys([*state.files, CONFIG, _STATE])
        folders = {os.path.dirname(name) for name in names}  # noqa: PTH120, for each of many jobs
        inside = {name for name in folders if (root / name).resolve().is_relative_to(root)}
        paths = {name: root / name for name in names if os.path.dirname(name) in inside}  # noqa: PTH120
        return [name for name, path in paths.items() if path.is_file()]

    def read(self, name: str) -> dict[str, Any]:
        """One of its JSON files, or nothing if the run did not get as far as writing it."""
        try:
            return json.loads((self.path / name).read_bytes())
        except FileNotFoundError, ValueError:
            return {}

    def check_free(self) -> None:
        """Refuse a directory that is no run's, and has files under the names that a run uses."""
        if self.state() is None:
            refuse_existing(self.path / name for name in _CONTENTS)

    def prepare(self, state: State, config_text: str) -> None:
        """Begin a run in it. The files of an earlier one stay until this one writes its own."""
        self.check_free()
        self._write(replace(state, files=self._outputs()))
        (self.path / CONFIG).write_text(config_text, encoding="utf-8")

    @contextmanager
    def writing(self) -> Iterator[Path]:
        """A folder for the run's outputs, which take the place of earlier ones when the block ends.

        Each is listed in `run.json` before it is in place, so no kill leaves one unaccounted for.
        """
        draft = self.path / _DRAFT
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir()
        try:
            yield draft
        finally:
            paths = [folder / name for folder, _, names in draft.walk() for name in names]
            new, old = (
                [path.relative_to(draft).as_posix() for path in sorted(paths)],
                self._outputs(),
            )
            refuse_existing(self.path / name for name in new if name not in old)
            self._delete(old)
            self._write(replace(self._current(), files=new))
            for name in new:
                (self.path / name).parent.mkdir(parents=True, exist_ok=True)
                (draft / name).replace(self.path / name)
            shutil.rmtree(draft)

    def copy_from(self, source: RunDirectory) -> None:
        """Take the state and files of another run in place of its own. It is left incomplete."""
        self.path.mkdir(parents=True, exist_ok=True)
        self.clear()
        self._write(source._current())
        for name in source.files():
            if name != _STATE:
                (self.path / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(source.path / name, self.path / name)

    def complete(self) -> None:
        """Take away the mark of being incomplete."""
        (self.path / _INCOMPLETE).unlink(missing_ok=True)

    def clear(self) -> None:
        """Mark it incomplete and delete its outputs, and no other file."""
        (self.path / _INCOMPLETE).touch()
        self._delete(self._outputs())

    def remove(self) -> None:
        """Delete all that foldpath put in it, and then itself if that leaves it empty."""
        self.clear()
        shutil.rmtree(self.path / _DRAFT, ignore_errors=True)
        self._delete([CONFIG, _STATE, f".{_STATE}", ".work.lock", ".record.lock", _INCOMPLETE])
        with suppress(OSError):
            self.path.rmdir()

    def mark(self, status: Status, **changes: Any) -> None:
        """Move it on to `status`. Only a finished run loses its mark of being incomplete."""
        state = self._current()
        now = time.time()
        times = {"started": now, "ended": None} if status == "running" else {"ended": now}
        self._write(replace(state, status=status, **times | changes))
        if status == "finished":
            self.complete()

    @contextmanager
    def locked(self, role: Literal["work", "record"], seconds: float = -1) -> Iterator[bool]:
        """Hold one of its locks, if that can be had within `seconds`; -1 waits for ever.

        The system frees a lock when its holder dies, so a free lock proves that nobody is at work.
        """
        self.path.mkdir(parents=True, exist_ok=True)
        if not any(self.path.iterdir()):
            (self.path / _INCOMPLETE).touch()
        lock = FileLock(self.path / f".{role}.lock", is_singleton=True)
        try:
            lock.acquire(seconds)
        except Timeout:
            yield False
            return
        try:
            yield True
        finally:
            lock.release()

    def _current(self) -> State:
        if (state := self.state()) is None:
            raise FoldpathError(f"{self.path / _STATE} is gone; keep the directory while it runs")
        return state

    def _outputs(self) -> list[str]:
        return [name for name in self.files() if name not in (CONFIG, _STATE)]

    def _delete(self, names: Iterable[str]) -> None:
        for name in names:
            (self.path / name).unlink(missing_ok=True)
            with suppress(OSError):
                for folder in Path(name).parents[:-1]:
                    (self.path / folder).rmdir()

    def _write(self, state: State) -> None:
        (self.path / _INCOMPLETE).touch()
        draft = self.path / f".{_STATE}"
        draft.write_text(json.dumps(vars(state), indent=2) + "\n", encoding="utf-8")
        draft.replace(self.path / _STATE)


def refuse_existing(paths: Iterable[Path]) -> None:
    """Raise if any of these places, which are about to be written, holds a file of the user's."""
    for path in paths:
        if path.exists(follow_symlinks=False):
            raise FoldpathError(
                f"{path} would be overwritten, and is not from a run; "
                "move it, or choose another directory with hydra.run.dir=…"
            )


def runs_under(path: Path) -> Iterator[tuple[RunDirectory, State]]:
    """Every run directory at or below `path`."""
    for found in sorted(path.rglob(_STATE)):
        if state := (directory := RunDirectory(found.parent)).state():
            yield directory, state
