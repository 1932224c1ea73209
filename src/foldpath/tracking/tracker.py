"""Client of the subprocess that logs runs to MLflow. Importing this does not import MLflow."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from foldpath.errors import FoldpathError
from foldpath.lazy_imports import defer_imports
from foldpath.tracking.address import VARIABLE, Address

# The recorder outlives a Ctrl-C, to mark the runs that it cut short.
_PROGRAM = """
import gc, signal
for name in ("SIGINT", "SIGTERM", "SIGHUP"):
    if hasattr(signal, name):
        signal.signal(getattr(signal, name), signal.SIG_IGN)
gc.disable()
from foldpath.tracking.tracker import defer_mlflow
defer_mlflow()
from foldpath.tracking.recorder import serve
gc.freeze()
gc.enable()
serve()
"""
_DEFERRED = {
    "mlflow": ("mlflow", "click", "numpy", "opentelemetry", "pandas", "pyarrow", "requests"),
    # These import their messages and tables in order to register them.
    "mlflow.protos": (),
    "mlflow.store.db": (),
}


class TrackingError(FoldpathError):
    """The store could not be used."""


class Tracker:
    """Calls the methods of `Recorder` in its own process. With no process it does nothing."""

    def __init__(self, process: subprocess.Popen[str] | None, address: Address) -> None:
        self.address = address
        self._process = process

    def tell(self, method: str, *arguments: Any) -> None:
        """Make a call and go on. If it fails, the next `ask` says so."""
        self._send(False, method, arguments)

    def ask(self, method: str, *arguments: Any) -> Any:
        """Make a call and wait for its value."""
        if not (self._process and self._process.stdout):
            return None
        self._send(True, method, arguments)
        line = self._process.stdout.readline()
        answer = json.loads(line) if line else {"error": self._died(self._process)}
        if "error" in answer:
            raise TrackingError(answer["error"])
        return answer["value"]

    def wait(self) -> None:
        """Wait for every call so far."""
        self.ask("ping")

    def _send(self, wants_value: bool, method: str, arguments: Sequence[Any]) -> None:
        if self._process and self._process.stdin:
            request = json.dumps([wants_value, method, *arguments], default=str)
            with suppress(BrokenPipeError):
                self._process.stdin.write(request + "\n")

    @staticmethod
    def _died(process: subprocess.Popen[str]) -> str:
        return (
            f"the process that writes to MLflow ended with status {process.wait()}; "
            "check that `mlflow --version` works"
        )


@contextmanager
def tracking(enabled: bool) -> Iterator[Tracker]:
    """Start a recorder, and keep the store's URI from every other process inside the block."""
    address = Address.from_environment()
    if not enabled:
        yield Tracker(None, address)
        return
    process = subprocess.Popen(
        [sys.executable, "-P", "-c", _PROGRAM],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,  # MLflow's log quotes the URI.
        text=True,
        bufsize=1,
    )
    hidden = os.environ.pop(VARIABLE, None)
    try:
        yield Tracker(process, address)
    finally:
        os.environ.update({} if hidden is None else {VARIABLE: hidden})
        process.kill()
        with suppress(BrokenPipeError):
            process.communicate()


def defer_mlflow() -> None:
    """Load only the parts of MLflow that are used, which halves the recorder's start-up.

    That is for a SQLite file alone. Another store may need a plugin that needs any of them.
    """
    if Address.from_environment().file:
        defer_imports(_DEFERRED)
