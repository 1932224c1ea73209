"""Opening an MLflow store safely, and finding its experiments."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path

import sqlalchemy
from filelock import FileLock
from mlflow import MlflowClient
from mlflow.exceptions import MlflowException
from mlflow.store.db.utils import _all_tables_exist, _get_managed_session_maker
from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore
from sqlalchemy.orm import sessionmaker

from foldpath.errors import FoldpathError
from foldpath.tracking.address import VARIABLE, Address

_DATABASES = ("sqlite", "postgresql", "mysql", "mssql")
_RETRIES, _TIMEOUT = "MLFLOW_HTTP_REQUEST_MAX_RETRIES", "MLFLOW_HTTP_REQUEST_TIMEOUT"
_BEGIN = (
    "PRAGMA foreign_keys = ON",
    "PRAGMA case_sensitive_like = ON",
    "PRAGMA busy_timeout = 120000",
    "BEGIN IMMEDIATE",
)


def open_store(address: Address) -> MlflowClient:
    """A client for a store that is known to answer, creating the store if it is a new file.

    It sets variables of the environment, so it is for a process that does nothing else.
    """
    # MLflow's defaults retry for minutes, and whoever is waiting needs to hear in seconds.
    patient = {_RETRIES: "1", _TIMEOUT: "30", "PGCONNECT_TIMEOUT": "5"} | dict(os.environ)
    os.environ.update(patient | {_RETRIES: "0", _TIMEOUT: "5"})
    try:
        if address.file:
            _create(address.file)
        if address.uri.startswith(_DATABASES):
            _refuse_older(address)
        client = MlflowClient(address.uri)
        if not address.file:
            client.search_experiments(max_results=1)
    except MlflowException as error:
        if "out-of-date database schema" in error.message:
            raise _other_version(address) from None
        raise
    finally:
        os.environ.update(patient)
    return client


@contextmanager
def transaction(client: MlflowClient) -> Iterator[None]:
    """Make the calls inside the block one transaction, if the store is a SQLite file.

    MLflow commits five times for each run, and waiting for the disk is most of what a run costs.
    """
    store = client._tracking_client.store
    if not (isinstance(store, SqlAlchemyStore) and store.db_type == "sqlite"):
        yield
        return
    usual = store.ManagedSessionMaker
    with store.engine.begin() as connection:
        for statement in _BEGIN:
            connection.exec_driver_sql(statement)
        sessions = sessionmaker(connection, join_transaction_mode="create_savepoint")
        store.ManagedSessionMaker = _get_managed_session_maker(sessions, None)
        try:
            yield
        finally:
            store.ManagedSessionMaker = usual


def experiment_for(client: MlflowClient, study: str) -> str:
    """The id of a study's experiment. A deleted one keeps its name, so the next gets a number."""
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
        if experiment.lifecycle_stage == "active":
            return experiment.experiment_id
        name = f"{study} ({next(numbers)})"


def explain(error: Exception, address: Address) -> str:
    """One line on why the store could not be used."""
    if isinstance(error, FoldpathError):
        return str(error)
    cause: BaseException = error
    while deeper := cause.__cause__ or cause.__context__:
        cause = deeper
    reason = address.redact(" ".join(str(cause).split()) or type(cause).__name__)[:200]
    check = "its disk and permissions" if address.file else f"{VARIABLE} and the server"
    return f"cannot use the MLflow store at {address} ({reason}); check {check}"


def _create(file: Path) -> None:
    """Build the database under another name, because a half-built one never opens again."""
    if file.exists() and file.stat().st_size:
        return
    with FileLock(f"{file}.lock"):
        if file.exists() and file.stat().st_size:
            return
        draft = Path(f"{file}.new")
        for leftover in (draft, Path(f"{draft}-journal")):
            leftover.unlink(missing_ok=True)
        # On a disk, each of the migrations' hundreds of commits would wait for it.
        memory = SqlAlchemyStore("sqlite:///:memory:", "mlruns").engine.raw_connection()
        with closing(memory), closing(sqlite3.connect(draft)) as disk:
            memory.backup(disk)
        draft.replace(file)


def _refuse_older(address: Address) -> None:
    """MLflow would migrate it unasked and with no backup, locking out the older MLflow."""
    engine = sqlalchemy.create_engine(address.uri)
    try:
        if sqlalchemy.inspect(engine).has_table("experiments") and not _all_tables_exist(engine):
            raise _other_version(address)
    finally:
        engine.dispose()


def _other_version(address: Address) -> FoldpathError:
    return FoldpathError(
        f"the store at {address} is from another version of MLflow; if that is an older one, "
        f"back the store up and run: mlflow db upgrade {address.argument}"
    )
