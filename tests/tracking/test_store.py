"""Opening a store, and writing to it in one transaction."""

import os
import sqlite3
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer
from unittest import mock

import pytest

from foldpath.cli.main import main
from foldpath.tracking.address import Address

TIMEOUT, RETRIES = "MLFLOW_HTTP_REQUEST_TIMEOUT", "MLFLOW_HTTP_REQUEST_MAX_RETRIES"


@pytest.fixture(autouse=True)
def _own_environment(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with mock.patch.dict(os.environ, no_proxy="127.0.0.1"):
        for name in (TIMEOUT, RETRIES):
            os.environ.pop(name, None)
        yield


@pytest.fixture
def store():
    from foldpath.tracking import store

    return store


@pytest.fixture
def server():
    """It answers with each of its `statuses` in turn, and then with no experiments."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(server.statuses.pop(0) if server.statuses else 200)
            self.end_headers()
            self.wfile.write(b"{}")

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.statuses, server.address = [], Address(f"http://127.0.0.1:{server.server_port}")
        yield server


@pytest.fixture
def answering(server):
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    yield server
    server.shutdown()


@pytest.mark.parametrize(("given", "used"), [({}, 5), ({TIMEOUT: "90"}, 90)])
def test_the_first_request_waits_as_long_as_the_user_says(store, answering, given, used):
    import requests

    os.environ.update(given)
    send = requests.Session.send
    with mock.patch.object(requests.Session, "send", autospec=True, side_effect=send) as sent:
        store.open_store(answering.address)
    assert sent.call_args.kwargs["timeout"] == used


def test_the_first_request_is_retried_only_if_the_user_says(store, answering):
    answering.statuses += [503, 503]
    with mock.patch.dict(os.environ), pytest.raises(Exception, match="Response"):
        store.open_store(answering.address)
    assert answering.statuses == [503]
    os.environ[RETRIES] = "1"
    store.open_store(answering.address)
    assert answering.statuses == []


def test_a_silent_server_gets_the_name_of_the_variable(store, server):
    os.environ[TIMEOUT] = "1"
    with pytest.raises(Exception, match="time") as failure:
        store.open_store(server.address)
    assert TIMEOUT in store.explain(failure.value, server.address)


@pytest.mark.parametrize(
    "command",
    [
        ["ui"],
        pytest.param(["study=tune"], marks=pytest.mark.slow),
        pytest.param(["-m", "study=tune", "seed=0,1"], marks=pytest.mark.slow),
    ],
)
def test_a_uri_without_a_scheme_gets_one_line_and_no_folder(command, tmp_path, capfd):
    os.environ["MLFLOW_TRACKING_URI"] = "//ann:tiger@127.0.0.1"
    assert main(command) == 1
    [line] = "".join(capfd.readouterr()).splitlines()
    assert "http://HOST:PORT" in line
    assert "tiger" not in line
    assert list(tmp_path.iterdir()) == []


def test_a_transaction_is_one_commit_or_none(store, tmp_path):
    file = tmp_path / "mlflow.db"
    client = store.open_store(Address(f"sqlite:///{file}"))
    experiment = client.create_experiment("served", "mlflow-artifacts:/1")

    def commits():  # SQLite's file change counter
        return int.from_bytes(file.read_bytes()[24:28])

    def record(fail):
        with store.transaction(client):
            run = client.create_run(experiment).info.run_id
            for _ in range(2):  # MLflow rolls a repeated point back, and goes on
                client.log_metric(run, "loss", 1, timestamp=1)
            client.set_terminated(run)
            if fail:
                raise OSError("no space")

    before = commits()
    with pytest.raises(OSError, match="no space"):
        record(fail=True)
    record(fail=False)
    assert commits() == before + 1
    [run] = client.search_runs([experiment])
    assert (run.info.status, run.data.metrics) == ("FINISHED", {"loss": 1})
    with closing(sqlite3.connect(file)) as database:
        assert database.execute("PRAGMA journal_mode").fetchone() == ("delete",)


def test_a_run_begun_through_a_server_can_be_finished_through_the_database(store, tmp_path):
    from mlflow import MlflowClient

    client = store.open_store(Address(f"sqlite:///{tmp_path}/mlflow.db"))
    experiment = client.create_experiment("served", "mlflow-artifacts:/1")
    begun = MlflowClient(client.tracking_uri).create_run(experiment)
    run = store.with_writable_artifacts(client, begun).info.run_id
    client.log_text(run, "kept", "note.txt")
    assert (tmp_path / "mlruns" / experiment / run / "artifacts/note.txt").read_text() == "kept"
