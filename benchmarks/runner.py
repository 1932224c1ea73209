"""Running rows one after another, so that nothing which befalls one row costs any other."""

import multiprocessing
import sys
import time
import traceback
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from benchmarks import table
from benchmarks.measure import measure
from benchmarks.race import all_rows


@dataclass(frozen=True)
class Conditions:
    """How every row is timed."""

    cpu: bool = False
    threads: int = 1
    repeats: int = 5
    budget: float = 6

    @property
    def clock(self) -> str:
        return "CPU" if self.cpu else "wall"


def run_rows(names: Sequence[str], conditions: Conditions, save: Path, resume: bool) -> bool:
    """Print and save each row's lines. Returns whether all of them ran and agreed."""
    folder = save / f"{conditions.clock.lower()}-threads-{conditions.threads}"
    (folder / "rows").mkdir(parents=True, exist_ok=True)
    files = {name: folder / "rows" / f"{name}.md" for name in all_rows()}
    footer = "\n" + table.hardware(conditions.threads, conditions.clock)
    print(table.HEADER, flush=True)
    sound = True
    for name in names:
        lines = _saved(files[name]) if resume else ""
        if not _is_sound(lines):
            lines = "".join(f"{line}\n" for line in _isolated(name, conditions))
            files[name].write_text(lines, "utf-8")
            body = "".join(map(_saved, files.values()))
            (folder / "table.md").write_text(f"{table.HEADER}\n{body}{footer}\n", "utf-8")
        print(lines, end="", flush=True)
        sound &= _is_sound(lines)
    print(footer)
    print(f"Saved in {folder / 'table.md'}", file=sys.stderr)
    return sound


def _isolated(name: str, conditions: Conditions) -> list[str]:
    """A row in a process of its own, which may crash, and inherits no other row's memory."""
    work = f"`{name}`: {all_rows()[name].work}"
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    try:
        with ProcessPoolExecutor(1, context) as pool:
            return pool.submit(_measured, name, work, conditions).result()
    except Exception as error:
        _explain(name, error)
        return [table.unmeasured(work, error)]


def _measured(name: str, work: str, conditions: Conditions) -> list[str]:
    race = all_rows()[name].prepare()
    clock = time.process_time if conditions.cpu else time.perf_counter
    timings = measure(race, clock, conditions.repeats, conditions.budget)
    for each in timings:
        if isinstance(each, Exception):
            _explain(name, each)
    return list(table.lines(work, race.peers, timings))


def _explain(name: str, error: Exception) -> None:
    cause = error if table.is_absence(error) else "".join(traceback.format_exception(error))
    print(f"{name}: {cause}", file=sys.stderr, flush=True)


def _saved(file: Path) -> str:
    return file.read_text("utf-8") if file.exists() else ""


def _is_sound(lines: str) -> bool:
    return bool(lines) and table.DISAGREES not in lines and table.FAILED not in lines
