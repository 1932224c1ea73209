"""Repair the absolute paths in a SQLite store after its project folder was moved or copied.

A store does not say where it was made, and its `mlruns` need not be beside it. The evidence is on
the disk: run ids are unique, so finding a run's files in this folder's `mlruns` shows that the
folder in the run's address came here. MLflow has no call that changes an address, hence the SQL.
"""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from urllib.parse import unquote

ARTIFACTS = "mlruns"
_ADDRESSES = (
    ("experiments", "artifact_location", "TRUE"),
    ("runs", "artifact_uri", "TRUE"),
    ("logged_models", "artifact_location", "TRUE"),
    ("model_versions", "source", "TRUE"),
    ("model_versions", "storage_location", "TRUE"),
    ("trace_tags", "value", "key = 'mlflow.artifactLocation'"),
)
_DIRECTORIES = ("tags", "value", "key IN ('foldpath.directory', 'foldpath.owner')")

type _Cells = tuple[str, str, str]
"""A table, a column, and the condition on its rows."""
type _Update = tuple[str, str, int, str]
"""A table, a column, a row id, and the new value."""


@dataclass(frozen=True)
class _Move:
    old: Path
    new: Path

    def follow(self, path: Path | None) -> Path | None:
        """Where `path` is now, or None if it stayed."""
        if path is None or not path.is_relative_to(self.old):
            return None
        moved = self.new / path.relative_to(self.old)
        if path.is_relative_to(self.old / ARTIFACTS) or _exists(moved):
            return moved
        # If the project went into a folder of its own, what is in that folder is in place.
        in_place = self.new.is_relative_to(self.old) and path.is_relative_to(self.new)
        return None if in_place or _exists(path) else moved


def relocate(file: Path) -> None:
    """Point the store's addresses at the folder where their files are now, in one transaction."""
    if not os.access(file, os.W_OK):
        return
    file = file.resolve()
    with closing(sqlite3.connect(file, timeout=120, autocommit=True)) as store:
        if not any(_updates(store, file)):
            return
        store.execute("BEGIN IMMEDIATE")
        # Read again under the lock, since another command may have been first.
        for table, column, row, value in list(_updates(store, file)):
            store.execute(f"UPDATE {table} SET {column} = ? WHERE rowid = ?", (value, row))
        store.execute("COMMIT")


def local_path(address: str | None) -> Path | None:
    """The path that an artifact address was made from, or None if it is not on a disk."""
    if address and address.startswith("file:///"):
        return Path.from_uri(address)
    return Path(address) if address and Path(address).is_absolute() else None


def artifact_address(path: Path) -> str:
    """The address of a path. MLflow decodes even a bare one, so `50%41` needs a URI."""
    return str(path) if unquote(str(path)) == str(path) else path.as_uri()


def _updates(store: sqlite3.Connection, file: Path) -> Iterator[_Update]:
    if file.parent == Path.cwd():
        yield from _unused(store, file)
    for move in _moves(store, file.parent):
        for cells in _ADDRESSES:
            for row, address in _read(store, cells):
                # Runs that MLflow put in a decoded path have their files outside the project.
                stray = cells[0] != "experiments" and _is_misread(address)
                if not stray and (path := move.follow(local_path(address))):
                    yield cells[0], cells[1], row, artifact_address(path)
        for row, directory in _read(store, _DIRECTORIES):
            if path := move.follow(Path(directory)):
                yield "tags", "value", row, str(path)


def _moves(store: sqlite3.Connection, home: Path) -> set[_Move]:
    """The folders whose runs' files are now beside the store, or in the working directory."""

    @cache
    def runs_in(folder: Path, experiment: int) -> set[str]:
        return {path.name for path in (folder / ARTIFACTS / str(experiment)).glob("*")}

    moves = set()
    for new in {home, Path.cwd()}:
        if not (new / ARTIFACTS).is_dir():
            continue
        elsewhere = store.execute(
            "SELECT experiment_id, run_uuid, artifact_uri FROM runs "
            "WHERE instr(artifact_uri, ?) != 1",
            (artifact_address(new / ARTIFACTS),),
        )
        for experiment, run, address in elsewhere.fetchall():
            if run not in runs_in(new, experiment) or not (path := local_path(address)):
                continue
            if path.parts[-4:] == (ARTIFACTS, str(experiment), run, "artifacts"):
                moves.add(_Move(path.parents[3], new))
    # A store outside the project is shared by its copies, and stays with the original.
    return {
        move
        for move in moves
        if move.old != move.new and (move.new == home or not _exists(move.old / ARTIFACTS))
    }


def _unused(store: sqlite3.Connection, file: Path) -> Iterator[_Update]:
    """Updates for experiments that have no artifacts yet, and so no files to be traced by."""
    for experiment, address in _read(store, _ADDRESSES[0]):
        path, here = local_path(address), file.parent / ARTIFACTS / str(experiment)
        if path is None or path.parts[-2:] != here.parts[-2:] or address == artifact_address(here):
            continue
        move = _Move(path.parents[1], file.parent)
        was_home = not _exists(move.old) or _exists(move.old / file.name)
        if not was_home or (_exists(path) and path != here):
            continue
        yield "experiments", "artifact_location", experiment, artifact_address(here)
        # A finished run keeps its address, in case its files are on a disk that is not mounted.
        unfinished = f"experiment_id = {experiment} AND status != 'FINISHED'"
        for row, uri in _read(store, ("runs", "artifact_uri", unfinished)):
            if not _is_misread(uri) and (moved := move.follow(local_path(uri))):
                yield "runs", "artifact_uri", row, artifact_address(moved)
        for row, directory in _read(store, _DIRECTORIES):
            if (moved := move.follow(Path(directory))) and _exists(moved):
                yield "tags", "value", row, str(moved)


def _read(store: sqlite3.Connection, cells: _Cells) -> list[tuple[int, str]]:
    table, column, condition = cells
    query = f"SELECT rowid, {column} FROM {table} WHERE {column} IS NOT NULL AND {condition}"
    return store.execute(query).fetchall()


def _is_misread(address: str) -> bool:
    return Path(address).is_absolute() and unquote(address) != address and _exists(unquote(address))


def _exists(path: Path | str) -> bool:
    """Like `Path.exists`, but False for a path that this user may not look at."""
    return os.path.lexists(path)
