"""Contenders that are other processes: whole commands, and R scripts."""

import json
import subprocess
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

_POLL_SECONDS = 0.01

_R_FRAME = """
{inputs}
{setup}
seconds <- system.time({{
{work}
}})[["elapsed"]]
numbers <- function(x) paste0("[", paste(sprintf("%.17g", as.numeric(x)), collapse = ","), "]")
cat("\\n[", numbers(choice), ",", numbers(error), ",", seconds, "]\\n")
"""


def command(
    arguments: Sequence[str],
    read: Callable[[Path, str], Answer] = lambda folder, output: Answer(),
    status: int = 0,
) -> Run:
    """A whole command, run in an empty folder. `read(folder, output)` finds its answer."""

    def run() -> Answer:
        with tempfile.TemporaryDirectory() as folder:
            output, seconds, peak = _execute(arguments, folder, status)
            answer = read(Path(folder), output)
        return replace(answer, seconds=answer.seconds or seconds, peak_bytes=peak)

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
            output, _, peak = _execute(["Rscript", "peer.R"], folder, 0)
        *found, seconds = json.loads(output.splitlines()[-1])
        choice, error = (each[0] if len(each) == 1 else each or None for each in found)
        return Answer(choice, error, seconds, peak)

    return run


def _execute(arguments: Sequence[str], folder: str, status: int) -> tuple[str, float, int]:
    """The output, the seconds, and the most memory that it and its workers held together."""
    began, peak = time.perf_counter(), 0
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
    return output, time.perf_counter() - began, peak
