"""`run.log`: a copy of what a job prints and logs."""

import logging
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from typing import IO, Any, cast

_FORMAT = "[%(asctime)s][%(name)s][%(levelname)s] %(message)s"


class _Log:
    """An unbuffered file, so that it is whole after a kill and forked workers can share it."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        # Threads that were there before the job, such as a sweep's monitor, speak of other things.
        self._strangers = set(threading.enumerate()) - {threading.current_thread()}

    def write(self, text: str) -> None:
        if threading.current_thread() not in self._strangers:
            # A trial may keep its stream after the file is closed, and a disk may fill.
            with suppress(OSError, ValueError):
                self._file.write(text.encode(errors="replace"))


class _Tee:
    """A text stream that also writes to the log."""

    def __init__(self, stream: IO[str], log: _Log) -> None:
        self._stream, self._log = stream, log

    def write(self, text: str) -> int:
        written = self._stream.write(text)
        self._log.write(text)
        return written

    def writelines(self, lines: Iterable[str]) -> None:
        self.write("".join(lines))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


@contextmanager
def logging_to(file: Path) -> Iterator[None]:
    """Copy to `file` Python's standard streams, and its log from the level INFO up."""
    root = logging.getLogger()
    with file.open("ab", buffering=0) as stream, ExitStack() as stack:
        log = _Log(stream)
        handlers: list[logging.Handler] = [logging.StreamHandler(log)]
        handlers[0].setFormatter(logging.Formatter(_FORMAT))
        if not root.handlers:  # Python prints warnings only for as long as there is no handler
            handlers.append(logging.StreamHandler(sys.stderr))
            handlers[1].setLevel(logging.WARNING)
            stack.callback(root.setLevel, root.level)
            root.setLevel(min(root.level, logging.INFO))
        for handler in handlers:
            root.addHandler(handler)
            stack.callback(root.removeHandler, handler)
        stack.enter_context(redirect_stdout(cast("IO[str]", _Tee(sys.stdout, log))))
        stack.enter_context(redirect_stderr(cast("IO[str]", _Tee(sys.stderr, log))))
        yield
