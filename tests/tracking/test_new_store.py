import sqlite3
from contextlib import closing

import pytest
from mlflow import MlflowClient
from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

from foldpath.tracking import new_store
from foldpath.tracking.new_store import create_store


def schema(store):
    # SQLAlchemy writes a table's constraints in no fixed order.
    rows = store.execute("SELECT name, sql FROM sqlite_master")
    return {name: sorted((sql or "").replace(",", " ").split()) for name, sql in rows}


@pytest.mark.slow
def test_a_copy_is_the_store_that_mlflow_builds_and_knows_nothing_of_the_first_folder(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(new_store, "_CACHED", tmp_path / "cache" / "empty.db")
    for name in ("confidential", "second"):
        (folder := tmp_path / name).mkdir()
        monkeypatch.chdir(folder)
        create_store(folder / "mlflow.db")
        monkeypatch.setattr(new_store, "SqlAlchemyStore", None)  # the second is not built
    assert b"confidential" not in (folder / "mlflow.db").read_bytes()
    built = SqlAlchemyStore("sqlite:///:memory:", "mlruns").engine.raw_connection()
    with closing(built), closing(sqlite3.connect(folder / "mlflow.db")) as copied:
        assert schema(copied) == schema(built)
    default = MlflowClient(f"sqlite:///{folder}/mlflow.db").get_experiment("0")
    assert default.artifact_location == str(folder / "mlruns" / "0")


@pytest.mark.slow
def test_a_store_is_created_where_nothing_can_be_cached(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setattr(new_store, "_CACHED", tmp_path / "file" / "empty.db")
    create_store(tmp_path / "mlflow.db")
    with closing(sqlite3.connect(tmp_path / "mlflow.db")) as store:
        assert "runs" in schema(store)


def test_the_draft_of_a_killed_command_is_replaced_and_a_store_never_is(tmp_path):
    (tmp_path / "mlflow.db.new").write_bytes(b"SQLite format 3\0" + bytes(50_000))
    create_store(file := tmp_path / "mlflow.db")
    with closing(sqlite3.connect(file, autocommit=True)) as store:
        assert store.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        store.execute("CREATE TABLE mine (x)")
    create_store(file)
    with closing(sqlite3.connect(file)) as store:
        assert {"runs", "mine"} <= {*schema(store)}
