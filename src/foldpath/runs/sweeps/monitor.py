"""A sweep's jobs, followed through the journal and their directories while they run."""

import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from foldpath.config.request import imports_allowed
from foldpath.config.trust import record_own_run
from foldpath.progress import current_listener
from foldpath.report.terminal import print_error
from foldpath.runs.resume import record_late
from foldpath.runs.sweeps.journal import Entry, Journal, Reader
from foldpath.tracking.run_directory import RunDirectory, State
from foldpath.tracking.tracker import Tracker

_POLL_SECONDS = 0.25


class Monitor:
    """Passes each job to the tracker, and reports progress and failures.

    Attributes
    ----------
    entries : dict of int to Entry
        The jobs that have begun, by number.
    common_params : dict
        The settings on which they all agree.
    """

    def __init__(
        self,
        journal: Journal,
        tracker: Tracker,
        stored_runs: Sequence[tuple[RunDirectory, State]],
        total: int | None,
    ) -> None:
        self.entries: dict[int, Entry] = {}
        self.common_params: dict[str, str] = {}
        self._reader, self._tracker = Reader(journal), tracker
        self._stored_runs, self._total = stored_runs, total
        self._running: set[int] = set()

    @contextmanager
    def following(self) -> Iterator[None]:
        """Keep up with the jobs, in a thread, for as long as the block lasts."""
        report, stopped = current_listener(), threading.Event()

        def follow() -> None:
            pause = 0.0
            while not stopped.wait(pause):
                began = time.thread_time()
                self._poll()
                report(
                    "jobs", len(self.entries) - len(self._running), self._total or len(self.entries)
                )
                pause = min(max(_POLL_SECONDS, 50 * (time.thread_time() - began)), 5)

        thread = threading.Thread(target=follow, daemon=True)
        thread.start()
        try:
            yield
        finally:
            stopped.set()
            thread.join()
            self._poll()

    def _poll(self) -> None:
        for entry in self._reader.read_new():
            self._add(entry)
        for number in sorted(self._running):
            if self.entries[number].has_ended():
                self._running.remove(number)
                if (state := self.entries[number].state()) and state.status == "failed":
                    print_error(f"job {state.name} failed: {state.error}")

    def _add(self, entry: Entry) -> None:
        if entry.params:
            common = self.common_params or entry.params
            self.common_params = dict(common.items() & entry.params.items())
        self.entries[entry.number] = replace(entry, params={})
        self._running.add(entry.number)
        if entry.reused:
            record_late(entry.reused, self._stored_runs, self._tracker)
        elif entry.directory:
            record_own_run(entry.trust_key, imports_allowed())
            self._tracker.tell("watch", [(entry.directory, entry.continued)])
