"""Timing a race: in turns, so that a busy moment slows every contender alike."""

import ctypes
import gc
import re
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

from benchmarks.race import Answer, Race, Run

Clock = Callable[[], float]

_SLOW_SECONDS = 2.0
"""A peer's first run counts if it takes longer than this: warming up is then a small part."""
_MOST_REPEATS = 51


@dataclass
class Timing:
    """One contender's runs."""

    run: Run
    answer: Answer
    peak_bytes: int | None
    times: list[float] = field(default_factory=list)

    @property
    def seconds(self) -> float:
        return median(self.times)


def measure(race: Race, clock: Clock, repeats: int, budget: float) -> list[Timing | Exception]:
    """Time foldpath and then each peer, `repeats` times or until it has used `budget` seconds.

    Contenders that all take milliseconds are repeated more often. A peer that cannot run gives
    its exception in place of a timing.
    """
    race.ours()  # loads or compiles the solvers
    gc.collect()
    gc.freeze()  # or each collection would walk through every library again
    found: list[Timing | Exception] = [_first(race.ours, clock, warm=True)]
    for peer in race.peers:
        try:
            found.append(_first(peer.run, clock, warm=False))
        except Exception as error:
            found.append(error)
    timings = [each for each in found if isinstance(each, Timing)]
    for turn in range(_MOST_REPEATS):
        if turn >= repeats and max(sum(each.times) for each in timings) > budget / 2:
            break
        for timing in timings:
            if not timing.times or sum(timing.times) + timing.seconds <= budget:
                gc.collect()
                timing.times.append(_timed(timing.run, clock)[1])
    return found


def _first(run: Run, clock: Clock, warm: bool) -> Timing:
    """The answer and the memory. The time is kept only if fresh memory is a small part of it."""
    timing = _with_memory(run, clock)
    if timing.seconds < _SLOW_SECONDS:
        timing = timing if warm else _with_memory(run, clock)
        timing.times.clear()
    return timing


def _timed(run: Run, clock: Clock) -> tuple[Answer, float]:
    began = clock()
    answer = run()
    own = answer.cpu_seconds if clock is time.process_time else None
    return answer, own or answer.seconds or clock() - began


def _with_memory(run: Run, clock: Clock) -> Timing:
    """One run, with how far it raised the resident memory. Only Linux lets the peak be reset."""
    gc.collect()
    if sys.platform != "linux":
        answer, seconds = _timed(run, clock)
        return Timing(run, answer, answer.peak_bytes, [seconds])
    ctypes.CDLL(None).malloc_trim(0)  # or memory that an earlier run freed would be reused unseen
    Path("/proc/self/clear_refs").write_text("5")
    before = _peak_resident()
    answer, seconds = _timed(run, clock)
    return Timing(run, answer, answer.peak_bytes or _peak_resident() - before, [seconds])


def _peak_resident() -> int:
    return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])
