"""An append-only log through which jobs report to their sweep, under any sweeper and launcher."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from filelock import FileLock

from foldpath.errors import FoldpathError
from foldpath.runs.resume import FinishedJob
from foldpath.tracking.run_directory import RunDirectory, State


@dataclass(frozen=True)
class Entry:
    """What is known of a job. A later entry of the same number replaces an earlier one.

    Attributes
    ----------
    directory : str
        Empty until the job has one.
    reused : FinishedJob, optional
        The finished job whose results are used in its place.
    continued : bool
        Whether the store may already hold part of its run.
    trust_key : str
        The hash of its config, for `trust.record_own_run`.
    error : str
        Why it failed, if it did so before it had a directory.
    """

    number: int
    swept: dict[str, Any]
    params: dict[str, str] = field(default_factory=dict)
    directory: str = ""
    reused: FinishedJob | None = None
    continued: bool = False
    trust_key: str = ""
    error: str = ""

    def state(self) -> State | None:
        """The state of the job's run directory, if it has one."""
        return RunDirectory(Path(self.directory)).state() if self.directory else None

    def metrics(self) -> dict[str, float]:
        """Those of the job, or of the one used in its place. Empty unless it has finished."""
        if self.reused:
            return self.reused.metrics
        has_finished = (state := self.state()) and state.status == "finished"
        return RunDirectory(Path(self.directory)).metrics() if has_finished else {}

    def has_ended(self) -> bool:
        """Whether the job was skipped, or has finished, failed or been killed."""
        if self.reused or self.error or not self.directory:
            return bool(self.reused or self.error)
        return (state := self.state()) is None or state.has_ended


@dataclass(frozen=True)
class Journal:
    """A hidden folder in the sweep's directory, which lasts as long as one command."""

    folder: Path

    def open(self, finished: Mapping[str, FinishedJob]) -> None:
        """Create the journal, with the finished jobs that a resumed sweep skips."""
        self.folder.mkdir()
        (self.folder / "entries").touch()
        (self.folder / "finished").write_text(json.dumps(finished, default=vars), encoding="utf-8")

    def finished(self, fingerprint: str) -> FinishedJob | None:
        """The earlier job with this fingerprint."""
        found = _read_json(self.folder / "finished").get(fingerprint)
        return FinishedJob(**found) if found else None

    def write(self, entry: Entry) -> None:
        """Add an entry, from any process."""
        if not self.folder.is_dir():
            raise FoldpathError(
                "the worker cannot see the sweep's directory; put it on a shared disk"
            )
        # Appending alone is not atomic on a network file system.
        with FileLock(self.folder / "lock"), (self.folder / "entries").open("ab") as entries:
            entries.write(json.dumps(entry, default=vars).encode() + b"\n")

    def matches_first(self, key: str, value: str) -> bool:
        """Whether `value` is what the first job to ask gave for `key`."""
        with FileLock(self.folder / "lock"):
            if not (file := self.folder / key).exists():
                file.write_text(value, encoding="utf-8")
            return file.read_text(encoding="utf-8") == value


class Reader:
    """Follows a journal as it grows."""

    def __init__(self, journal: Journal) -> None:
        self._file, self._offset = journal.folder / "entries", 0
        self._placed: set[int] = set()

    def read_new(self) -> Iterator[Entry]:
        """The entries written since the last call, less those of a job that was sent twice."""
        with self._file.open("rb") as entries:
            entries.seek(self._offset)
            whole, end, _ = entries.read().rpartition(b"\n")
            self._offset += len(whole + end)
        for record in map(json.loads, whole.splitlines()):
            entry = Entry(
                **record | {"reused": record["reused"] and FinishedJob(**record["reused"])}
            )
            if entry.number not in self._placed:
                if entry.directory or entry.reused:
                    self._placed.add(entry.number)
                yield entry


@lru_cache(maxsize=1)
def _read_json(file: Path) -> Any:
    return json.loads(file.read_bytes())
