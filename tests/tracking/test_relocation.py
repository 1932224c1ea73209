"""Stores whose folders are moved and copied, read back through MLflow's own client."""

import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from unittest import mock
from urllib.parse import quote

import pytest

from foldpath.tracking.address import Address


@pytest.fixture(autouse=True)
def _own_environment():
    with mock.patch.dict(os.environ):
        yield


@pytest.fixture
def enter(monkeypatch):
    """Open a store from a folder, as a command that is run there would."""
    from foldpath.tracking.store import open_store

    def enter(folder, file=None):
        folder.mkdir(parents=True, exist_ok=True)
        monkeypatch.chdir(folder)
        return open_store(Address(f"sqlite:///{quote(str(file or folder / 'mlflow.db'))}"))

    return enter


def record(client, study="study"):
    from foldpath.tracking.store import experiment_for

    directory = Path.cwd() / "outputs" / "run"
    directory.mkdir(parents=True, exist_ok=True)
    tags = {"foldpath.directory": str(directory), "foldpath.owner": str(directory.parent)}
    run = client.create_run(experiment_for(client, study), tags=tags).info.run_id
    client.log_text(run, run, "model/MLmodel")
    client.set_terminated(run)
    return run


def holders(folder, run):
    return [path.parents[5] for path in folder.glob(f"**/{run}/artifacts/model/MLmodel")]


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("before", "after", "copied"),
    [("a b é", "50%41 #ü?", False), ("50%41", "50%41 copy", True)],
)
def test_a_project_goes_whole(enter, tmp_path, before, after, copied):
    from mlflow.artifacts import download_artifacts

    old, new = tmp_path / before, tmp_path / after
    client = enter(old)
    client.create_experiment("inside", (old / "own").as_uri())
    client.create_experiment("outside", str(tmp_path / "big"))
    client.create_experiment("served", "mlflow-artifacts:/3")
    client.create_experiment("empty")
    runs = [record(client, study) for study in ("study", "inside", "outside", "served")]
    model = client.create_logged_model(client.get_run(runs[0]).info.experiment_id).model_id
    client.create_registered_model("best")
    client.create_model_version("best", client.get_run(runs[0]).info.artifact_uri + "/model")
    (shutil.copytree if copied else shutil.move)(old, new)
    left = contents(old)

    client = enter(new)
    for study in ("study", "served", "empty"):
        assert holders(tmp_path, record(client, study)) == [new]
    record(client, "inside")
    assert contents(old) == left
    assert {*tmp_path.iterdir()} - {old} == {new, tmp_path / "big"}
    assert old.exists() == copied
    shutil.rmtree(old, ignore_errors=True)
    for run in runs:
        found = download_artifacts(f"runs:/{run}/model", tracking_uri=client.tracking_uri)
        assert Path(found, "MLmodel").read_text() == run
        tags = client.get_run(run).data.tags
        assert tags["foldpath.directory"] == str(new / "outputs/run")
        assert tags["foldpath.owner"] == str(new / "outputs")
    home = (f"{new}/", f"{new.as_uri()}/")
    assert client.get_logged_model(model).artifact_location.startswith(home)
    assert client.get_model_version("best", "1").source.startswith(home)
    assert client.get_model_version_download_uri("best", "1").startswith(home)
    assert client.get_experiment_by_name("outside").artifact_location == str(tmp_path / "big")


def test_a_project_with_no_files_yet_is_not_recreated(enter, tmp_path):
    client = enter(tmp_path / "old")
    begun = client.create_run(client.create_experiment("study")).info.run_id
    (tmp_path / "old").rename(tmp_path / "new")
    client = enter(tmp_path / "new")
    client.log_text(begun, "resumed", "note.txt")
    assert holders(tmp_path, record(client)) == [tmp_path / "new"]
    assert not (tmp_path / "old").exists()


def test_a_store_apart_from_its_files_changes_only_when_they_move(enter, tmp_path):
    file, project = tmp_path / "mlflow.db", tmp_path / "project"
    run = record(enter(project, file))
    shutil.copytree(project, tmp_path / "copy")
    stored = file.read_bytes()
    for folder in (project, tmp_path, tmp_path / "other", tmp_path / "copy"):
        enter(folder, file)
        assert file.read_bytes() == stored
    project.rename(tmp_path / "moved")
    assert [each.path for each in enter(tmp_path / "moved", file).list_artifacts(run)] == ["model"]


def test_a_repair_is_whole_or_absent_and_is_made_once(enter, tmp_path, monkeypatch):
    from foldpath.tracking.relocation import relocate

    record(enter(tmp_path / "old"))
    file = (tmp_path / "old").rename(tmp_path / "new") / "mlflow.db"
    monkeypatch.chdir(file.parent)
    with closing(sqlite3.connect(file, autocommit=True)) as store:
        store.execute("CREATE TRIGGER t BEFORE UPDATE ON tags BEGIN SELECT RAISE(ABORT, 'no'); END")
        before = list(store.iterdump())
        with pytest.raises(sqlite3.IntegrityError):
            relocate(file)
        assert list(store.iterdump()) == before
        store.execute("DROP TRIGGER t")
        relocate(file)
        assert str(tmp_path / "old") not in "".join(store.iterdump())
        # With nothing to repair, it does not even wait for another writer.
        store.execute("BEGIN IMMEDIATE")
        relocate(file)
