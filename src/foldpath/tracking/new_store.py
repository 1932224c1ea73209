"""Create a SQLite store that is whole, or not there at all.

MLflow builds one by running every migration in its history, which takes as long as a small study.
So the first empty store is cached with the package, as the compiled solvers are, and then copied.
"""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import mlflow
from filelock import FileLock
from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

from foldpath.tracking.relocation import ARTIFACTS

_CACHED = Path(__file__).parent / "__pycache__" / f"mlflow-{mlflow.__version__}.db"


def create_store(file: Path) -> None:
    """Create an empty store, unless the file holds one already."""
    if not _has_content(file):
        with closing(_empty_store()) as empty:
            _save(empty, file)


def _empty_store() -> sqlite3.Connection:
    """An empty store in memory. On a disk, each of the migrations' commits would wait for it."""
    empty = sqlite3.connect(":memory:", autocommit=True)
    with suppress(OSError):
        empty.deserialize(_CACHED.read_bytes())
        return empty
    with closing(SqlAlchemyStore("sqlite:///:memory:", ARTIFACTS).engine.raw_connection()) as built:
        built.backup(empty)
    # The default experiment holds this folder's path. MLflow adds it again on opening a store.
    empty.execute("DELETE FROM experiments")
    empty.execute("VACUUM")
    with suppress(OSError, sqlite3.OperationalError):  # the package may be read-only
        _save(empty, _CACHED)
    return empty


def _save(store: sqlite3.Connection, file: Path) -> None:
    """Write the database under another name, because a half-written one never opens again."""
    with FileLock(f"{file}.lock"):
        if _has_content(file):
            return
        draft = Path(f"{file}.new")
        for leftover in (draft, Path(f"{draft}-journal")):
            leftover.unlink(missing_ok=True)
        with closing(sqlite3.connect(draft)) as disk:
            store.backup(disk)
        draft.replace(file)


def _has_content(file: Path) -> bool:
    return file.exists() and file.stat().st_size > 0
