"""The process that keeps MLflow in step with a command's run directories.

It is the only writer, so jobs need neither MLflow nor the store's password, and never contend for
SQLite. Being a process, it imports MLflow and opens the store while the work goes on. Each line of
JSON on its input is a call, and may ask for a line in answer; `tracker.py` is the other end.
"""

import json
import os
import queue
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

# MLflow would import this on ending a run, when the command is waiting.
import mlflow.store.tracking.rest_store  # noqa: F401

from foldpath.tracking.address import Address, runs_page
from foldpath.tracking.logger import RunLogger
from foldpath.tracking.run_directory import RunDirectory, State
from foldpath.tracking.store import explain, open_store, transaction

_POLL_SECONDS = 0.2
_RETRY_SECONDS = 30


@dataclass
class _Watched:
    directory: RunDirectory
    maybe_logged: bool
    """Whether the store may already hold some of it."""
    begun: bool = False
    offset: int = 0
    """How many bytes of its steps are in the store."""


class Recorder:
    """Logs each watched directory as it changes. After a failure it catches up later."""

    def __init__(self, address: Address) -> None:
        self.address = address
        self.pending: list[_Watched] = []
        self.locks = ExitStack()
        self.logger: RunLogger
        self.owner: RunDirectory

    def connect(self, experiments: Sequence[str]) -> None:
        """Open the store, and clear up after commands that died."""
        client = open_store(self.address)
        with transaction(client):
            self.logger = RunLogger(client, experiments)
            self.logger.mark_dead_runs()

    def ping(self) -> None:
        """Do nothing, so that an answer shows that every earlier call is done."""

    def finished(self, fingerprint: str = "") -> dict[str, list[dict[str, Any]]]:
        """The jobs that the store knows to have finished: all, or those with one fingerprint."""
        return self.logger.finished(fingerprint)

    def latest_experiment(self) -> str:
        """The id of the experiment that had the last run."""
        client = open_store(self.address)
        experiments = [each.experiment_id for each in client.search_experiments()]
        runs = client.search_runs(experiments, "tags.foldpath.id LIKE '%'", max_results=1)
        return runs[0].info.experiment_id if runs else "0"

    def claim(self, owner: str) -> None:
        """Become the one recorder of a command's directory, for as long as this process lives."""
        self.owner = RunDirectory(Path(owner))
        self.locks.enter_context(self.owner.locked("record"))

    def adopt(self, directory: str, owner: str) -> None:
        """Record a job that an earlier command finished, unless that command is still at it."""
        earlier, adopted = RunDirectory(Path(owner)), RunDirectory(Path(directory))
        with earlier.locked("record", 1) as free:
            if free and (state := adopted.state()):
                self.logger.add_experiment(state.experiment_name)
                if state.sweep and state.sweep not in self.logger.handles:
                    self.logger.find_run(state.sweep)
                self._record(_Watched(adopted, maybe_logged=True), state, earlier)

    def watch(self, directories: Sequence[tuple[str, bool]]) -> None:
        """Start to log directories, a sweep before its jobs. Each flag marks a resumed run."""
        self.pending += [_Watched(RunDirectory(Path(path)), old) for path, old in directories]
        with suppress(Exception):  # `close` tries again, and reports whatever still fails
            self.catch_up()

    def catch_up(self, last: bool = False) -> None:
        """Record what has changed. The `last` time, whatever is still running counts as killed."""
        for watched in list(self.pending):
            state = watched.directory.state()
            if state is None or state.status == "waiting":
                continue
            if (last or state.has_ended) and state.kind == "job":
                self._record(watched, state, self.owner)
                self.pending.remove(watched)
            elif not watched.begun:
                self.logger.add_experiment(state.experiment_name)
                with transaction(self.logger.client):
                    if begun := self._begin(watched, state, self.owner):
                        self.logger.log_params(state)
                watched.begun = begun
            elif state.kind == "job":
                with transaction(self.logger.client):
                    offset = self.logger.log_steps(watched.directory, state, watched.offset)
                watched.offset = offset
        # A sweep ends after its jobs, so that its status vouches for them.
        for watched in self.pending if last else ():
            if (state := watched.directory.state()) and state.kind == "sweep" and watched.begun:
                self._record(watched, state, self.owner)

    def close(self) -> str:
        """Record what is left, and say where to see it."""
        self.catch_up(last=True)
        state = self.owner.state() if hasattr(self, "owner") else None
        if not self.address.is_server:
            return "run `foldpath ui`"
        handle = self.logger.handles.get(state.id) if state else None
        page = runs_page(handle.experiment_id, handle.run_id) if handle else ""
        return str(self.address).rstrip("/") + page

    def _begin(self, watched: _Watched, state: State, owner: RunDirectory) -> bool:
        """Open the MLflow run, and return False if it has been logged in full already."""
        maybe_logged, watched.maybe_logged = watched.maybe_logged, True
        if maybe_logged and self.logger.find_run(state.id) == "FINISHED" and state.kind == "job":
            return False
        self.logger.begin(watched.directory, state, owner)
        return True

    def _record(self, watched: _Watched, state: State, owner: RunDirectory) -> None:
        self.logger.add_experiment(state.experiment_name)
        # If this fails part of the way, the next try must start by looking at the store.
        begun, watched.begun = watched.begun, False
        with transaction(self.logger.client):
            if begun or self._begin(watched, state, owner):
                self.logger.end(watched.directory, state, watched.offset)


def serve() -> None:
    """Answer requests until told to close, or until the command dies."""
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # MLflow prints links, which may hold the password.
    requests: queue.Queue[str] = queue.Queue()

    def read() -> None:
        for line in sys.stdin:
            requests.put(line)
        requests.put('[false, "close"]')

    threading.Thread(target=read, daemon=True).start()
    recorder = Recorder(Address.from_environment())
    method, pause, broken = "", _POLL_SECONDS, None
    while method != "close":
        try:
            wants_value, method, *arguments = json.loads(requests.get(timeout=pause))
        except queue.Empty:
            began = time.thread_time()
            try:
                recorder.catch_up()
                # Looking at many directories must not take a core from the jobs.
                pause = min(max(_POLL_SECONDS, 10 * (time.thread_time() - began)), 2)
            except Exception:  # as in `watch`
                pause = _RETRY_SECONDS
            continue
        try:
            answer = broken or {"value": getattr(recorder, method)(*arguments)}
        except Exception as error:
            answer = broken = {"error": explain(error, recorder.address)}
        with suppress(BrokenPipeError):
            answers.write(json.dumps(answer) + "\n" if wants_value else "")
    # Nothing is left to flush, and unloading MLflow takes time.
    os._exit(0)
