"""Opening an MLflow store safely, and finding its experiments."""

import os
import sqlite3
import traceback
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any

import sqlalchemy
from mlflow import MlflowClient
from mlflow.entities import Experiment, LoggedModel, Run
from mlflow.exceptions import MlflowException
from mlflow.store.db.utils import Base  # from here, it knows all of its tables
from sqlalchemy.orm import ORMExecuteState, Session

from foldpath.errors import FoldpathError
from foldpath.tracking.address import VARIABLE, Address
from foldpath.tracking.new_store import create_store
from foldpath.tracking.relocation import ARTIFACTS, artifact_address, local_path, relocate

_RETRIES, _TIMEOUT = "MLFLOW_HTTP_REQUEST_MAX_RETRIES", "MLFLOW_HTTP_REQUEST_TIMEOUT"
# MLflow's defaults retry for minutes, and whoever is waiting needs to hear in seconds.
_FIRST_REQUEST = {_RETRIES: "0", _TIMEOUT: "5", "PGCONNECT_TIMEOUT": "5"}
_LATER_REQUESTS = _FIRST_REQUEST | {_RETRIES: "1", _TIMEOUT: "30"}
# MLflow has no call that sets a location.
_MOVE_RUN = "UPDATE runs SET artifact_uri = :address WHERE run_uuid = :id"
_MOVE_MODEL = "UPDATE logged_models SET artifact_location = :address WHERE model_id = :id"
_BEGIN = (
    "PRAGMA foreign_keys = ON",
    "PRAGMA case_sensitive_like = ON",
    "PRAGMA busy_timeout = 120000",
    "BEGIN IMMEDIATE",
)


class Client(MlflowClient):
    """A client whose new runs can take files, whichever way their experiment was made."""

    def create_run(self, *arguments: Any, **options: Any) -> Run:
        return with_writable_artifacts(self, super().create_run(*arguments, **options))


def open_store(address: Address) -> MlflowClient:
    """A client for a store that is known to answer. A file is created, or repaired after a move.

    It sets variables of the environment, so it is for a process that does nothing else.
    """
    address.check()
    unset = [name for name in _FIRST_REQUEST if not os.environ.get(name)]
    os.environ.update({name: _FIRST_REQUEST[name] for name in unset})
    try:
        if address.file:
            create_store(address.file)
        if address.is_database:
            _refuse_older(address)
        client = Client(address.uri)
        if address.file:
            relocate(address.file)
        else:
            client.search_experiments(max_results=1)
    except MlflowException as error:
        if "out-of-date database schema" in error.message:
            raise _other_version(address) from None
        raise
    finally:
        os.environ.update({name: _LATER_REQUESTS[name] for name in unset})
    return client


@contextmanager
def transaction(client: MlflowClient) -> Iterator[None]:
    """Make the calls inside the block one transaction, if the store is a SQLite file.

    MLflow commits five times for each run, and waiting for the disk is most of what a run costs.
    So each SQLAlchemy session that it opens meanwhile is bound to one connection, as a savepoint.
    """
    if not Address(client.tracking_uri).file:
        yield
        return
    url = sqlalchemy.make_url(client.tracking_uri)
    with ExitStack() as stack:
        connection: sqlalchemy.Connection | None = None

        def join(statement: ORMExecuteState) -> None:
            nonlocal connection
            session = statement.session
            if not (isinstance(session.bind, sqlalchemy.Engine) and session.bind.url == url):
                return
            if connection is None:
                connection = stack.enter_context(session.bind.begin())
                for line in _BEGIN:
                    connection.exec_driver_sql(line)
            session.bind, session.join_transaction_mode = connection, "create_savepoint"

        sqlalchemy.event.listen(Session, "do_orm_execute", join)
        stack.callback(sqlalchemy.event.remove, Session, "do_orm_execute", join)
        yield


def with_writable_artifacts(client: MlflowClient, run: Run) -> Run:
    """The run, given a place in `mlruns` if its files could not be written where it points.

    A run inherits its experiment's location, and only a server can resolve `mlflow-artifacts:`.
    """
    info = run.info
    moved = _redirect(client, _MOVE_RUN, info.run_id, info.artifact_uri, Path(info.experiment_id))
    return client.get_run(info.run_id) if moved else run


def writable_location(client: MlflowClient, model: LoggedModel) -> str:
    """Where a logged model's files go. It inherits its location as a run does."""
    address, folder = model.artifact_location, Path(model.experiment_id, "models")
    return _redirect(client, _MOVE_MODEL, model.model_id, address, folder) or address


def _redirect(
    client: MlflowClient, update: str, identity: str, address: str, folder: Path
) -> str | None:
    if not Address(client.tracking_uri).is_database:
        return None
    here = Path.cwd() / ARTIFACTS / folder / identity / "artifacts"
    belongs_here = address.startswith("mlflow-artifacts:") or address == str(here)
    if not belongs_here or address == artifact_address(here):
        return None
    with Session(_engine(client.tracking_uri)) as session:
        session.execute(
            sqlalchemy.text(update), {"address": artifact_address(here), "id": identity}
        )
        session.commit()
    return artifact_address(here)


def experiment_for(client: MlflowClient, study: str) -> str:
    """The id of a study's experiment. An unusable one keeps its name, so the next is numbered."""
    numbers = count(2)
    name = study
    while True:
        if (experiment := client.get_experiment_by_name(name)) is None:
            try:
                # The tag tells the UI that the experiment holds runs, and not traces.
                tags = {"mlflow.experimentKind": "custom_model_development"}
                return client.create_experiment(name, tags=tags)
            except MlflowException:
                # Another command may just have created it.
                if (experiment := client.get_experiment_by_name(name)) is None:
                    raise
        if experiment.lifecycle_stage == "active" and _takes_files(client, experiment):
            return experiment.experiment_id
        name = f"{study} ({next(numbers)})"


def all_runs(client: MlflowClient, experiments: list[str], condition: str) -> list[Run]:
    """Every page of a search, the newest run first."""
    runs, token = [], None
    while True:
        page = client.search_runs(experiments, condition, page_token=token)
        runs += page
        if not (token := page.token):
            return runs


def explain(error: Exception, address: Address) -> str:
    """One line on why recording failed, which blames the store only for errors from outside."""
    if isinstance(error, FoldpathError):
        return str(error)
    frames = traceback.extract_tb(error.__traceback__)
    raised_here = frames and Path(frames[-1].filename).is_relative_to(Path(__file__).parents[1])
    if raised_here and not isinstance(error, OSError | sqlite3.Error):
        place = f"{Path(frames[-1].filename).name}, line {frames[-1].lineno}"
        return f"a bug in foldpath stopped the recording: {address.redact(repr(error))} in {place}"
    causes: list[BaseException] = [error]
    while deeper := causes[-1].__cause__ or causes[-1].__context__:
        causes.append(deeper)
    reason = address.redact(" ".join(str(causes[-1]).split()) or type(causes[-1]).__name__)[:200]
    check = "its disk and permissions" if address.file else f"{VARIABLE} and the server"
    if address.is_server and any(isinstance(cause, TimeoutError) for cause in causes):
        check += f", or give it more seconds with {_TIMEOUT}"
    return f"cannot use the MLflow store at {address} ({reason}); check {check}"


def _takes_files(client: MlflowClient, experiment: Experiment) -> bool:
    """Whether its artifacts can be written. A server may name a path on its own disk."""
    path = local_path(experiment.artifact_location)
    if path is None or not Address(client.tracking_uri).is_server:
        return True
    return os.access(path if path.is_dir() else path.parent, os.W_OK)


@cache
def _engine(uri: str) -> sqlalchemy.Engine:
    return sqlalchemy.create_engine(uri, poolclass=sqlalchemy.NullPool)


def _refuse_older(address: Address) -> None:
    """Refuse an older schema, which MLflow would migrate unasked and with no backup."""
    tables = set(sqlalchemy.inspect(_engine(address.uri)).get_table_names())
    if "experiments" in tables and not tables.issuperset(Base.metadata.tables):
        raise _other_version(address)


def _other_version(address: Address) -> FoldpathError:
    return FoldpathError(
        f"the store at {address} is from another version of MLflow; if that is an older one, "
        f"back the store up and run: mlflow db upgrade {address.argument}"
    )
