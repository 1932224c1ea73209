"""The benchmark's findings as Markdown."""

import os
import platform
import re
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from pathlib import Path

import numpy as np
import psutil

from benchmarks.measure import Timing
from benchmarks.race import Answer, Peer

DISAGREES, FAILED = "**no**", "**failed**"
_COLUMNS = (
    *("work", "peer", "foldpath (s)", "peer (s)", "ratio", "target"),
    *("same answer", "foldpath (MB)", "peer (MB)"),
)
HEADER = f"| {' | '.join(_COLUMNS)} |\n|---|---|--:|--:|--:|---|---|--:|--:|"


def lines(work: str, peers: Sequence[Peer], timings: Sequence[Timing | Exception]) -> Iterator[str]:
    """A line for each peer. The first of `timings` is foldpath's."""
    ours, *others = timings
    assert isinstance(ours, Timing)
    for rank, (peer, theirs) in enumerate(zip(peers, others, strict=True)):
        name = peer.name + (f", scaled up from {peer.share:.1%} of the work" * (peer.share < 1))
        start = ("" if rank else work, name, _number(ours.seconds))
        if isinstance(theirs, Exception):
            yield _line(*start, "", "", "", _mishap(theirs), _megabytes(ours), "")
            continue
        seconds = theirs.seconds / peer.share
        ratio = seconds / ours.seconds
        verdict = "met" if ratio >= (peer.target or 0) else "**missed**"
        yield _line(
            *start,
            _number(seconds),
            f"{_number(ratio)}×",
            f"{peer.target:g}× {verdict}" if peer.target else "",
            agreement(ours.answer, theirs.answer, peer.tolerance),
            _megabytes(ours),
            _megabytes(theirs),
        )


def unmeasured(work: str, error: Exception) -> str:
    """The line of a row that could not be run."""
    return _line(work, *[""] * 5, _mishap(error), "", "")


def is_absence(error: Exception) -> bool:
    """Whether it only says that a peer's library or program is not installed."""
    if isinstance(error, ModuleNotFoundError):
        return not str(error.name).startswith(("foldpath", "benchmarks"))
    no_r = isinstance(error, FileNotFoundError) and error.filename == "Rscript"
    return no_r or "there is no package called" in str(error)


def agreement(ours: Answer, theirs: Answer, tolerance: float | None) -> str:
    """Whether both chose the same candidate and found the same error for it."""
    choices = ours.choice is not None and theirs.choice is not None
    errors = ours.error is not None and theirs.error is not None
    if tolerance is None or not (choices or errors):
        return "not compared"
    if choices and not np.array_equal(ours.choice, theirs.choice):
        return f"{DISAGREES}: chose {ours.choice}, not {theirs.choice}"
    if not errors:
        return "yes"
    size = np.maximum(np.abs(theirs.error), np.finfo(float).tiny)
    gap = np.max(np.abs(np.subtract(ours.error, theirs.error)) / size)
    if not gap <= tolerance:
        return f"{DISAGREES}: errors differ by {gap:.0e}"
    return f"yes, to {gap:.0e}" if gap else "yes"


def hardware(threads: int, clock: str) -> str:
    """One line that says where the table was measured."""
    processor = platform.processor() or platform.machine()
    if (described := Path("/proc/cpuinfo")).exists():
        processor = [*re.findall(r"model name\s*: (.*)", described.read_text()), processor][0]
    packages = ", ".join(
        f"{name} {version(name)}" for name in ("numpy", "scipy", "scikit-learn", "numba")
    )
    return (
        f"{processor}, {os.cpu_count()} cores, {psutil.virtual_memory().total / 2**30:.0f} GB; "
        f"Python {platform.python_version()}, {packages}. "
        f"Median {clock} time, with {threads} thread{'s' * (threads > 1)} in each library. "
        "Memory is the rise in resident size during a run, or the whole of a separate process."
    )


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}".rstrip(".")


def _megabytes(timing: Timing) -> str:
    return "" if timing.peak_bytes is None else f"{timing.peak_bytes / 1e6:,.0f}"


def _mishap(error: Exception) -> str:
    return "a peer is not installed" if is_absence(error) else f"{FAILED}: {type(error).__name__}"


def _line(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"
