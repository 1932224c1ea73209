"""A run directory's account of itself: what it is, and how far it got.

The directory is the record of a run. MLflow only mirrors it, so no result depends on the store.
"""

import json
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock, Timeout

from foldpath import __version__
from foldpath.errors import FoldpathError

FORMAT = 1
"""The version of the directory's layout, and of the tags of its MLflow run."""

CONFIG = "config.yaml"
METRICS = "metrics.json"
DETAILS = "tracked.json"
REPORT = "report.html"
SUMMARY = "summary.csv"
ERROR = "error.txt"
_STATE = "run.json"
_INCOMPLETE = "INCOMPLETE"
CONTENTS = (_STATE, CONFIG, METRICS, DETAILS, REPORT, SUMMARY, ERROR, "tables", "figures", "model")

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
    data: str = ""
    data_digest: str = ""
    imports: list[str] = field(default_factory=list)
    params: dict[str, str] = field(default_factory=dict)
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

    def state(self) -> State | None:
        """Its state, or None if it is not a run directory in this format."""
        try:
            state = State(**json.loads((self.path / _STATE).read_bytes()))
        except OSError, ValueError, TypeError:
            return None
        if state.status == "finished" and (self.path / _INCOMPLETE).exists():
            return replace(state, status="running")
        return state if state.format == FORMAT else None

    def read(self, name: str) -> dict[str, Any]:
        """One of its JSON files, or nothing if the run did not get as far as writing it."""
        try:
            return json.loads((self.path / name).read_bytes())
        except FileNotFoundError, ValueError:
            return {}

    def prepare(self, state: State, config_text: str) -> None:
        """Start it afresh, in place of any earlier run. Other files in it are left alone."""
        present = [self.path / name for name in CONTENTS if (self.path / name).exists()]
        if present and self.state() is None:
            raise FoldpathError(
                f"{present[0]} would be overwritten, and is not from a run; "
                "choose another directory with hydra.run.dir=…"
            )
        self._write(state)
        for path in present:
            if path.is_dir():
                shutil.rmtree(path)
            elif path.name != _STATE:
                path.unlink()
        (self.path / CONFIG).write_text(config_text, encoding="utf-8")

    def mark(self, status: Status, **changes: Any) -> None:
        """Move it on to `status`. Only a finished run loses its mark of being incomplete."""
        state = self.state()
        if state is None:
            raise FoldpathError(f"{self.path / _STATE} is gone; keep the directory while it runs")
        now = time.time()
        times = {"started": now, "ended": None} if status == "running" else {"ended": now}
        self._write(replace(state, status=status, **times | changes))
        if status == "finished":
            (self.path / _INCOMPLETE).unlink()

    @contextmanager
    def locked(self, role: Literal["work", "record"], seconds: float = -1) -> Iterator[bool]:
        """Hold one of its locks, if that can be had within `seconds`; -1 waits for ever.

        The system frees a lock when its holder dies, so a free lock proves that nobody is at work.
        """
        if not self.path.is_dir():
            self.path.mkdir(parents=True, exist_ok=True)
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

    def _write(self, state: State) -> None:
        (self.path / _INCOMPLETE).touch()
        draft = self.path / f".{_STATE}"
        draft.write_text(json.dumps(asdict(state), indent=2) + "\n", encoding="utf-8")
        draft.replace(self.path / _STATE)


def runs_under(path: Path) -> Iterator[tuple[RunDirectory, State]]:
    """Every run directory at or below `path`."""
    for found in sorted(path.rglob(_STATE)):
        if state := (directory := RunDirectory(found.parent)).state():
            yield directory, state
