import json
import os
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from io import BytesIO
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import pytest
from matplotlib.image import imsave

from foldpath.cli.main import COMMANDS, main
from foldpath.config import request as config_request
from foldpath.plots.figure import Figure
from foldpath.plots.image import Image

PROJECT = Path(__file__).parent / "project"
PATIENCE = 400
AS_FROM_A_SHELL = {
    "stdout": subprocess.PIPE,
    "stderr": subprocess.STDOUT,
    # In the background or under nohup pytest ignores these, and its children would too.
    "preexec_fn": lambda: [
        signal.signal(n, signal.SIG_DFL) for n in (signal.SIGINT, signal.SIGHUP)
    ],
}


class Folder:
    """A user's working directory, in which real `foldpath` processes run."""

    def __init__(self, path):
        self.path = path
        self.environment = {"ERRAND_FOLDER": str(path)}
        self.processes = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.processes:
            self.kill(process)
            process.communicate()

    def start(self, *arguments, program="foldpath", prefix=(), **options):
        """In a group of its own, as a shell would start it."""
        ours = program == "foldpath" and arguments[0] not in COMMANDS
        process = subprocess.Popen(
            [
                *prefix,
                Path(sys.executable).parent / program,
                *([f"--config-dir={PROJECT}"] if ours else []),
                *arguments,
            ],
            cwd=self.path,
            env=os.environ | self.environment,
            text=True,
            start_new_session=True,
            **AS_FROM_A_SHELL | options,
        )
        self.processes.append(process)
        return process

    def finish(self, process, status=0):
        output = process.communicate(timeout=PATIENCE)[0]
        assert process.returncode == status, output
        assert "Traceback" not in output
        return output

    def run(self, *arguments, status=0, **options):
        return self.finish(self.start(*arguments, **options), status)

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not (value := condition()):
            assert time.monotonic() < deadline, "it never happened"
            # The last process may have been killed on purpose, and its children may be at work.
            assert (self.processes[-1].poll() or 0) <= 0, self.processes[-1].communicate()[0]
            time.sleep(0.02)
        return value

    def kill(self, process, number=signal.SIGKILL):
        with suppress(ProcessLookupError):
            os.killpg(process.pid, number)

    def started(self):
        """The x of each errand that was begun, in order."""
        tally = self.path / "started"
        return [int(x) for x in tally.read_text().split()] if tally.exists() else []

    def states(self, kind="job"):
        found = [path for path in self.path.rglob("run.json") if "mlruns" not in path.parts]
        states = {path.parent: json.loads(path.read_text()) for path in sorted(found)}
        return {path: state for path, state in states.items() if state["kind"] == kind}

    def runs(self, kind="job"):
        """The store's runs, read from its tables and not through foldpath."""
        if not (self.path / "mlflow.db").exists():
            return []
        with closing(sqlite3.connect(self.path / "mlflow.db", timeout=60)) as store:

            def pairs(table, run):
                return dict(
                    store.execute(f"select key, value from {table} where run_uuid=?", [run])
                )

            query = "select run_uuid, name, status from runs where lifecycle_stage='active'"
            runs = [
                SimpleNamespace(
                    id=run,
                    name=name,
                    status=status,
                    tags=pairs("tags", run),
                    params=pairs("params", run),
                    metrics=pairs("latest_metrics", run),
                )
                for run, name, status in store.execute(query).fetchall()
            ]
        return [run for run in runs if kind in (None, run.tags.get("foldpath.kind"))]

    def statuses(self):
        return sorted((run.name, run.status) for run in self.runs())

    def holding(self, text):
        """The files that hold `text`."""
        files = (path for path in self.path.rglob("*") if path.is_file())
        return [path for path in files if text.encode() in path.read_bytes()]


@pytest.fixture
def folder(tmp_path):
    with Folder(tmp_path) as folder:
        yield folder


@pytest.fixture(scope="session")
def blank_image():
    imsave(png := BytesIO(), [[0]], format="png")
    return Image(png.getvalue(), dpi=1, smallest_text=10)


@pytest.fixture
def command(tmp_path, monkeypatch, capsys, blank_image):
    """The command in this process, with no MLflow. It returns the status, output and errors.

    The report's figures are blank, since drawing is most of a small sweep's cost.
    """
    monkeypatch.setattr(Figure, "image", lambda *_: blank_image)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(config_request, "_allowed", {})
    monkeypatch.setenv("ERRAND_FOLDER", str(tmp_path))

    def command(*arguments):
        ours = [] if arguments[0] in COMMANDS else [f"--config-dir={PROJECT}"]
        status = main([*ours, *arguments, *([] if arguments[0] == "ui" else ["tracking=false"])])
        said = capsys.readouterr()
        return SimpleNamespace(status=status, out=said.out, err=said.err)

    with mock.patch.dict(os.environ):
        yield command
