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

DISAGREES = "**no**"
_COLUMNS = (
    *("work", "peer", "foldpath (s)", "peer (s)", "ratio", "target"),
    *("same answer", "foldpath (MB)", "peer (MB)"),
)
HEADER = f"| {' | '.join(_COLUMNS)} |\n|---|---|--:|--:|--:|---|---|--:|--:|"


def lines(work: str, peers: Sequence[Peer], timings: Sequence[Timing]) -> Iterator[str]:
    """A line for each peer. The first of `timings` is foldpath's."""
    ours = timings[0]
    for rank, (peer, theirs) in enumerate(zip(peers, timings[1:], strict=True)):
        seconds = theirs.seconds / peer.share
        ratio = seconds / ours.seconds
        verdict = "met" if ratio >= (peer.target or 0) else "**missed**"
        cells = (
            "" if rank else work,
            peer.name + (f", scaled up from {peer.share:.1%} of the work" * (peer.share < 1)),
            _number(ours.seconds),
            _number(seconds),
            f"{_number(ratio)}×",
            f"{peer.target:g}× {verdict}" if peer.target else "",
            agreement(ours.answer, theirs.answer, peer.tolerance),
            *(
                "" if each.peak_bytes is None else f"{each.peak_bytes / 1e6:,.0f}"
                for each in (ours, theirs)
            ),
        )
        yield f"| {' | '.join(cells)} |"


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
