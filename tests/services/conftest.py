"""Real services, each started on loopback by a test and stopped after it."""

import json
import os
import re
import runpy
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import urllib.request
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest

Folder = runpy.run_path(str(Path(__file__).parents[1] / "cli" / "conftest.py"))["Folder"]
PASSWORD = "tiger-lily-77"
PATIENCE_MS = 120_000


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Server(Folder):
    """`mlflow server` or `mlflow ui` in a folder. It can be stopped, and started again."""

    def __init__(self, path, *arguments):
        super().__init__(path)
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        self.arguments = (*arguments, f"--port={port}", "--workers=1")
        # With Docker on its path, the server would connect to that as it starts.
        self.environment |= {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false", "PATH": ""}

    def serve(self):
        if not self.answers():
            with (self.path / "server.log").open("a") as log:
                self.start(*self.arguments, program="mlflow", stdout=log)
            self.until(self.answers)

    def post(self, path, body):
        request = urllib.request.Request(
            self.url + path, body, {"Content-Type": "application/json"}
        )
        with urllib.request.urlopen(request, timeout=60) as answer:
            return json.load(answer)

    def answers(self):
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with suppress(OSError), direct.open(f"{self.url}/health", timeout=60):
            return True
        return False


@pytest.fixture(scope="session", autouse=True)
def no_proxy():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("no_proxy", "127.0.0.1")
        yield


@pytest.fixture
def folder(tmp_path):
    with Folder(tmp_path) as folder:
        yield folder


@pytest.fixture(scope="module")
def module_folder(tmp_path_factory):
    with Folder(tmp_path_factory.mktemp("shared")) as folder:
        yield folder


@pytest.fixture
def model_server(tmp_path):
    """Serves a model's URI from a tracking server, in this environment."""
    with ExitStack() as stack:

        def start(uri, tracking):
            server = Server(tmp_path, "models", "serve", "-m", uri, "--env-manager=local")
            # It starts its web server through a shell.
            path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
            server.environment |= {"PATH": path, "MLFLOW_TRACKING_URI": tracking.url}
            stack.enter_context(server).serve()
            return server

        yield start


@pytest.fixture
def bare_ui(module_folder):
    with Server(module_folder.path, "ui") as server:
        yield server


@pytest.fixture(scope="module")
def postgres():
    """The URI of a new database that asks for a password, short of its name."""
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")) or [shutil.which("initdb")]
    assert found[-1], "install PostgreSQL, such as Debian's package postgresql"
    programs, port = Path(found[-1]).parent, free_port()
    # PostgreSQL refuses to run as root, and its own user cannot enter pytest's folders.
    user = "postgres" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as home, Folder(Path(home)) as folder:
        shutil.chown(home, user or os.geteuid())
        Path(home, "password").write_text(PASSWORD)
        Path(home, "password").chmod(0o644)
        create = ("-D", "data", "-U", "ann", "--pwfile=password", "-A", "password", "-E", "UTF8")
        folder.run(*create, "--no-sync", program=programs / "initdb", user=user)
        options = ("-D", "data", "-h", "127.0.0.1", "-p", str(port), "-k", "", "-F")
        with Path(home, "log").open("w") as log:
            server = folder.start(*options, program=programs / "postgres", user=user, stdout=log)
        ready = [programs / "pg_isready", "-q", "-h", "127.0.0.1", "-p", str(port)]
        folder.until(lambda: subprocess.run(ready).returncode == 0)
        yield f"postgresql+psycopg2://ann:{PASSWORD}@127.0.0.1:{port}"
        server.send_signal(signal.SIGQUIT)
        server.wait()


@pytest.fixture(scope="module")
def _server(postgres, tmp_path_factory):
    home = tmp_path_factory.mktemp("server")
    with Server(home, "server", f"--artifacts-destination={home / 'artifacts'}") as server:
        server.environment["MLFLOW_BACKEND_STORE_URI"] = f"{postgres}/postgres"
        yield server


@pytest.fixture
def server(_server):
    """An MLflow server on PostgreSQL that also serves the artifacts."""
    _server.serve()
    return _server


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium")
    assert chromium, "install Chromium, such as Debian's package chromium"
    with sync_playwright() as playwright:
        loopback_alone = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        browser = playwright.chromium.launch(executable_path=chromium, args=[loopback_alone])
        yield browser
        browser.close()


@pytest.fixture
def page(browser):
    page = browser.new_page(viewport={"width": 1600, "height": 1000})
    page.set_default_timeout(PATIENCE_MS)
    # MLflow's assistant would have the server look for language models on this machine.
    page.route(re.compile("/mlflow/assistant/"), lambda route: route.abort())
    yield page
    page.close()
