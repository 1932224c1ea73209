"""Contenders that are other processes: whole commands, and R scripts."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil

from benchmarks.race import Answer, Run
from foldpath.arrays import Array

FOLDPATH = str(Path(sys.executable).with_name("foldpath"))
_POLL_SECONDS = 0.01

_R_FRAME = """
{inputs}
{setup}
seconds <- system.time({{
{work}
}})
numbers <- function(x) paste0("[", paste(sprintf("%.17g", as.numeric(x)), collapse = ","), "]")
cat("\\n[", numbers(choice), ",", numbers(error), ",", seconds[3], ",", sum(seconds[1:2]), "]\\n")
"""


def command(
    arguments: Sequence[str],
    read: Callable[[Path, str], Answer] = lambda folder, output: Answer(),
    status: int = 0,
) -> Run:
    """A whole command, run in an empty folder. `read(folder, output)` finds its answer."""

    def run() -> Answer:
        with tempfile.TemporaryDirectory() as folder:
            output, cost = _execute(arguments, folder, status)
            answer = read(Path(folder), output)
        if answer.seconds:
            return replace(answer, peak_bytes=cost.peak_bytes)
        return replace(cost, choice=answer.choice, error=answer.error)

    return run


def r_script(setup: str, work: str, **arrays: Array) -> Run:
    """R code, of which only `work` is timed. It sets `choice` and `error`, to numbers or NULL.

    Each of `arrays` is a numeric vector or matrix of the same name in R.
    """

    def run() -> Answer:
        with tempfile.TemporaryDirectory() as folder:
            inputs = []
            for name, array in arrays.items():
                np.asarray(array, dtype=float).T.tofile(Path(folder, name))
                values = f'readBin("{name}", "double", {array.size})'
                shaped = f"matrix({values}, {len(array)})" if array.ndim == 2 else values
                inputs.append(f"{name} <- {shaped}")
            script = _R_FRAME.format(inputs="\n".join(inputs), setup=setup, work=work)
            Path(folder, "peer.R").write_text(script)
            output, cost = _execute(["Rscript", "peer.R"], folder, 0)
        *found, seconds, cpu_seconds = json.loads(output.splitlines()[-1])
        choice, error = (each[0] if len(each) == 1 else each or None for each in found)
        return Answer(choice, error, seconds, cost.peak_bytes, cpu_seconds)

    return run


def _execute(arguments: Sequence[str], folder: str, status: int) -> tuple[str, Answer]:
    """The output, and the cost: the times, and the most that it and its workers held together."""
    began, used, peak = time.perf_counter(), _childrens_cpu(), 0
    with psutil.Popen(
        arguments, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        while True:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(each.memory_info().rss for each in family))
            with suppress(subprocess.TimeoutExpired):
                waited = time.perf_counter() - began
                output, errors = process.communicate(timeout=max(_POLL_SECONDS, waited / 50))
                break
    if process.returncode != status:
        raise RuntimeError(f"{arguments[0]} ended with status {process.returncode}: {errors}")
    seconds = time.perf_counter() - began
    return output, Answer(seconds=seconds, peak_bytes=peak, cpu_seconds=_childrens_cpu() - used)


def _childrens_cpu() -> float:
    times = os.times()
    return times.children_user + times.children_system
