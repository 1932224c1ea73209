"""The `foldpath` command.

Each step imports only what it needs, so that help and mistakes are answered at once.
"""

__lazy_modules__ = ["foldpath.report.terminal"]

import gc
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module

from foldpath.errors import FoldpathError
from foldpath.lazy_imports import defer_imports
from foldpath.report.streams import shield_output
from foldpath.report.terminal import print_error
from foldpath.runs.environment import disable_telemetry
from foldpath.runs.failure import INTERRUPTED, one_line

COMMANDS = ("gallery", "predict", "rerun", "ui")
"""Each is a module here with a `main(argv)`. Anything else is a run or a sweep."""

_DEFERRED = {
    "foldpath": (
        *("foldpath", "chardet", "filelock", "jinja2", "joblib", "numpy", "pandas", "pyarrow"),
        *("rich", "scipy", "sklearn", "yaml"),
    ),
    "foldpath.solvers": ("scipy",),  # Numba reads a function's globals without loading them
    "numpy.f2py": ("charset_normalizer", "numpy.f2py"),  # SciPy imports it and never uses it
    "sklearn": ("joblib", "scipy"),
}
"""The imports of each package that wait until they are used, in the command's own process."""


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command line, by default the process's own, and return its exit status."""
    disable_telemetry()
    # Trials run on one thread each, so a pool of BLAS threads would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if argv is not None:
        return _dispatch(list(argv))
    defer_imports(_DEFERRED)
    shield_output()
    # A scheduler's request to stop, or the closing of the terminal, is an interruption like Ctrl-C.
    for number in (signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
        if signal.getsignal(number) is not signal.SIG_IGN:  # as it is under nohup
            signal.signal(number, signal.default_int_handler)
    # Imports make nearly a million objects that never die. A short command ends before the
    # collector first visits them, and a long one goes on to collect at a usual pace.
    gc.set_threshold(1_000_000, 20, 20)
    gc.callbacks.append(lambda *_: gc.set_threshold(100_000, 20, 20))
    status = _dispatch(sys.argv[1:])
    gc.freeze()
    return status


def _dispatch(argv: list[str]) -> int:
    try:
        name, rest = (argv[0], argv[1:]) if argv and argv[0] in COMMANDS else ("start", argv)
        return import_module(f"foldpath.cli.{name}").main(rest)
    except KeyboardInterrupt:
        message, status = "interrupted", INTERRUPTED
    except BrokenPipeError:
        return 0  # the reader of `predict -o /dev/stdout`, such as `head`, has had enough
    except (FoldpathError, OSError) as error:
        if os.environ.get("HYDRA_FULL_ERROR") == "1":
            raise
        message, status = one_line(error), 1
    print_error(message)
    return status
