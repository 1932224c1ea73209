"""From an MLflow run id to a run directory: the one on this disk, or else a downloaded copy."""

import atexit
import os
import shutil
import tempfile
from pathlib import Path

from mlflow import MlflowClient
from mlflow.entities import Run
from mlflow.exceptions import MlflowException
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository
from sqlalchemy.exc import SQLAlchemyError

from foldpath.errors import FoldpathError
from foldpath.tracking.address import VARIABLE, Address
from foldpath.tracking.logger import PARENT
from foldpath.tracking.run_directory import MODEL, RunDirectory
from foldpath.tracking.store import all_runs, explain, open_store


def directory_of(run_id: str) -> Path:
    """The directory of a run or a sweep. A downloaded one lasts as long as this process."""
    address = Address.from_environment()
    if address.file and not address.file.exists():
        raise FoldpathError(
            f"there is no MLflow store at {address} to find run {run_id} in; "
            f"work in the folder that has it, or set {VARIABLE}"
        )
    before = set(os.environ)
    try:
        client = open_store(address)
        return _find(client, client.get_run(run_id))
    except (MlflowException, SQLAlchemyError, OSError) as error:
        if getattr(error, "error_code", None) == "RESOURCE_DOES_NOT_EXIST":
            raise FoldpathError(
                f"the MLflow store at {address} lacks run {run_id} or its files; "
                f"check the id and {VARIABLE}"
            ) from None
        raise FoldpathError(explain(error, address)) from None
    finally:
        for name in (
            set(os.environ) - before
        ):  # our short timeouts are not for the caller's requests
            del os.environ[name]


def _find(client: MlflowClient, run: Run) -> Path:
    tags, run_id = run.data.tags, run.info.run_id
    if tags.get("foldpath.kind") == "part":
        raise FoldpathError(f"run {run_id} is one part of a job; give the job's id, {tags[PARENT]}")
    if "foldpath.id" not in tags:
        raise FoldpathError(
            f"run {run_id} was not recorded by foldpath; give the id of one that was"
        )
    here = RunDirectory(Path(tags["foldpath.directory"]))
    if (state := here.state()) and state.id == tags["foldpath.id"]:
        return here.path
    folder = Path(tempfile.mkdtemp(prefix="foldpath-")).resolve()
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    home = _download(client, run, folder / run_id)
    if home.state() is None:
        raise FoldpathError(
            f"the store has no files of run {run_id}, and {here.path} no longer holds it; "
            "if it is still running, wait for it to end"
        )
    # The newest come first, and a job that was run again has left an older run for its folder.
    for job in _jobs(client, run):
        copy = _download(client, job, folder / job.info.run_id)
        if (state := copy.state()) and state.folder:
            place = (home.path / state.folder).resolve()
            if place.is_relative_to(home.path) and not place.exists():
                place.parent.mkdir(parents=True, exist_ok=True)
                copy.path.rename(place)
    return home.path


def _download(client: MlflowClient, run: Run, folder: Path) -> RunDirectory:
    def fetch(address: str, place: Path) -> None:
        place.mkdir(exist_ok=True)
        files = get_artifact_repository(address, client.tracking_uri)
        if files.list_artifacts():
            files.download_artifacts("", str(place))

    fetch(run.info.artifact_uri, folder)
    for output in run.outputs.model_outputs[:1] if run.outputs else ():
        fetch(client.get_logged_model(output.model_id).artifact_location, folder / MODEL)
    return RunDirectory(folder)


def _jobs(client: MlflowClient, sweep: Run) -> list[Run]:
    if sweep.data.tags["foldpath.kind"] != "sweep":
        return []
    # A sweep over studies has jobs in the experiment of each.
    experiments = [each.experiment_id for each in client.search_experiments()]
    condition = f"tags.{PARENT} = '{sweep.info.run_id}' and tags.foldpath.kind = 'job'"
    return all_runs(client, experiments, condition)
