"""Trials for the tests of the command, which import no model."""

import os
import signal
import time
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import NonNegativeInt
from threadpoolctl import threadpool_info

from foldpath import parallel
from foldpath.data.dataset import Dataset
from foldpath.plots.figure import Figure, Panel
from foldpath.plots.marks import Line
from foldpath.settings import Settings
from foldpath.studies.result import Child, Result


class Errand(Settings):
    x: NonNegativeInt
    z: int
    label: str
    waits: list[int]
    fails: list[int]
    dies: list[int]
    drawn: bool
    ballast: int
    folder: Path | None


def errand(settings: Errand, seed: int) -> Result:
    x, folder = settings.x, settings.folder
    if folder:
        with (folder / "started").open("a") as tally:
            tally.write(f"{x}\n")
    while x in settings.waits and not (folder / "go").exists():
        time.sleep(0.02)
    if x in settings.fails:
        raise ZeroDivisionError(f"x is {x}")
    if x in settings.dies:
        os.kill(os.getpid(), signal.SIGKILL)
    curve = pd.Series({1: 0.5 * x, 2: 0.25 * x, 3: np.nan})
    figure = Figure("A curve", [Panel([Line(curve.index, curve)], "step", "loss")])
    return Result(
        title="An errand",
        findings=[f"x is {x}. {settings.label}"],
        metrics={
            "test_loss": (x - 2) ** 2 + 10 * settings.z + seed,
            "draw": np.random.default_rng([seed, x]).random(),
            "threads": max(pool["num_threads"] for pool in threadpool_info()),
            "workers": parallel._workers.get() or 0,
            "sees_uri": int("MLFLOW_TRACKING_URI" in os.environ),
        },
        tables={"rows": pd.DataFrame({"row": range(1 + settings.ballast)})},
        figures={"curve": figure} if settings.drawn else {},
        curves={"loss": curve},
        children={name: Child({"part": name}, {"size": len(name)}) for name in ("one", "three")},
    )


class Count(Settings):
    data: Dataset


def count(settings: Count, seed: int) -> Result:
    total = settings.data.problem.y.sum() + seed
    return Result("A count", [settings.data.target], {"total": total})
