"""A run directory: its state, and the files in it that foldpath wrote.

The directory is the record of a run. MLflow holds a copy, so no result depends on the store.
"""

import json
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
from foldpath.tracking.state_format_1 import stored_metrics, upgraded_state

FORMAT = 2
"""The version of the directory's layout, and of the tags of its MLflow run."""

CONFIG = "config.yaml"
METRICS = "metrics.json"
DETAILS = "tracked.json"
REPORT = "report.html"
SUMMARY = "summary.csv"
ERROR = "error.txt"
DIFF = "code.diff"
LOG = "run.log"
STEPS = "steps.jsonl"
MODEL = "model"
_GROWING = (LOG, STEPS)
"""The outputs that are written in place, so that they can be read while the job runs."""
_STATE = "run.json"
_INCOMPLETE = "INCOMPLETE"
_DRAFT = ".draft"
_STAGE = re.compile(r"\.replacement(-\d+)?")
_CONTENTS = (
    *(_STATE, CONFIG, METRICS, DETAILS, REPORT, SUMMARY, ERROR, DIFF, *_GROWING),
    *("tables", "figures", MODEL),
)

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
    experiment: str = ""
    tags: dict[str, str] = field(default_factory=dict)
    source: str = ""
    commit: str = ""
    branch: str = ""
    modules: dict[str, str] = field(default_factory=dict)
    module_files: dict[str, str] = field(default_factory=dict)
    replaces: str = ""
    version: str = __version__
    format: int = FORMAT

    @property
    def experiment_name(self) -> str:
        """The MLflow experiment that it belongs in."""
        return self.experiment or self.study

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
    def looks_like_run(self) -> bool:
        """Whether it has a run's files, even if they are damaged or of a later format."""
        return (self.path / _STATE).is_file() and (self.path / CONFIG).is_file()

    @property
    def is_format_1(self) -> bool:
        """Whether its files hold metrics under the names of format 1."""
        return self.read(_STATE).get("format") == 1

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
        """The files that foldpath wrote, as far as they still exist."""
        return [name for name in self._listed() if (self.path / name).is_file()]

    def read(self, name: str) -> dict[str, Any]:
        """One of its JSON files, or nothing if the run did not get as far as writing it."""
        try:
            return json.loads((self.path / name).read_bytes())
        except FileNotFoundError, ValueError:
            return {}

    def metrics(self) -> dict[str, float]:
        """Its metrics, under today's names even if it is of an earlier format."""
        metrics = self.read(METRICS)
        return stored_metrics(metrics, self.path / CONFIG) if self.is_format_1 else metrics

    def details(self) -> dict[str, Any]:
        """What `tracked.json` holds, with its children's metrics named likewise."""
        details = self.read(DETAILS)
        for child in details.get("children", {}).values() if self.is_format_1 else ():
            child["metrics"] = stored_metrics(child["metrics"], self.path / CONFIG)
        return details

    def check_free(self) -> None:
        """Refuse a directory that is no run's, and has files under the names that a run uses."""
        if self.state() is None:
            refuse_existing(self.path / name for name in _CONTENTS)

    def prepare(self, state: State, config_text: str) -> None:
        """Begin a run in it. The files of an earlier one stay until this one writes its own."""
        self.check_free()
        self._write(replace(state, files=self._outputs()))
        (self.path / CONFIG).write_text(config_text, encoding="utf-8")

    def start(self, **changes: Any) -> None:
        """Mark a job as running, with an empty log and no steps."""
        old = self._outputs()
        refuse_existing(self.path / name for name in _GROWING if name not in old)
        self._delete(_GROWING)
        self.mark("running", files=list(dict.fromkeys([*old, *_GROWING])), **changes)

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
            grown = [name for name in _GROWING if name in old and (self.path / name).exists()]
            self._delete(name for name in old if name not in grown)
            self._write(replace(self._current(), files=[*new, *grown]))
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
        """Remove the `INCOMPLETE` marker."""
        (self.path / _INCOMPLETE).unlink(missing_ok=True)

    def clear(self) -> None:
        """Mark it incomplete and delete its outputs, and no other file."""
        (self.path / _INCOMPLETE).touch()
        self._delete(self._outputs())

    def remove(self) -> None:
        """Delete all that foldpath put in it, and then itself if that leaves it empty."""
        self.clear()
        shutil.rmtree(self.path / _DRAFT, ignore_errors=True)
        # The state goes last, so that the next command can finish a removal that was cut short.
        self.mark("killed")
        self._delete([CONFIG, ".work.lock", ".record.lock", _INCOMPLETE, _STATE])
        with suppress(OSError):
            self.path.rmdir()

    def mark(self, status: Status, **changes: Any) -> None:
        """Set its status. Only a finished run loses the `INCOMPLETE` marker."""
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

    def _listed(self) -> list[str]:
        """The files that `run.json` names. It may be a stranger's, so any outside are ignored."""
        if (state := self.state()) is None:
            return []
        root = self.path.resolve()
        paths = {name: root / name for name in [*state.files, CONFIG, _STATE]}
        folders = {path.parent for path in paths.values()}
        inside = {folder for folder in folders if folder.resolve().is_relative_to(root)}
        return [name for name, path in paths.items() if path.parent in inside and not path.is_dir()]

    def _outputs(self) -> list[str]:
        """Missing ones are included, since a kill may have left their empty folders behind."""
        return [name for name in self._listed() if name not in (CONFIG, _STATE)]

    def _delete(self, names: Iterable[str]) -> None:
        for name in names:
            with suppress(FileNotFoundError, NotADirectoryError):
                (self.path / name).unlink()
            for folder in Path(name).parents[:-1]:
                with suppress(OSError):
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
