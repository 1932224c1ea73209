"""What recording a job costs, and a whole sweep of jobs that cost nothing themselves."""

import os
import re
import sqlite3
import sys
import time
from contextlib import closing
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.processes import command
from benchmarks.race import Answer, Peer, Race, Run, row
from benchmarks.rows.commands import FOLDPATH, PROGRAMS
from foldpath.runs.job import Job, execute
from foldpath.studies.result import Result
from foldpath.tracking.address import Address
from foldpath.tracking.run_directory import RunDirectory

_POINTS = 200
_JOBS = 500
_PEER_JOBS = 50


@row(f"Tracking one more job, with a curve of {_POINTS} points, in a store of {_JOBS} jobs")
def tracking_job() -> Race:
    import mlflow

    home = TemporaryDirectory()
    os.chdir(home.name)  # MLflow keeps artifacts under the working directory

    def loop() -> Answer:
        mlflow.set_tracking_uri(f"sqlite:///{home.name}/full.db")
        with mlflow.start_run():
            for step in range(_POINTS):
                mlflow.log_metric("loss", 1 / (1 + step), step)
        return Answer()

    full, empty = (_recording(Path(home.name, name)) for name in ("full", "empty"))
    for _ in range(_JOBS):
        full()
    return Race(
        full,
        [
            Peer("`mlflow.log_metric` in a loop", loop, target=10),
            Peer("foldpath, in a new store", empty, target=0.8),
        ],
    )


def _recording(folder: Path) -> Run:
    """Each run finishes a job, and times the recorder's copying of it into the folder's store."""
    from foldpath.tracking.recorder import Recorder

    recorder, seeds = Recorder(Address(f"sqlite:///{folder}.db")), count()
    recorder.connect(["curve"])
    recorder.claim(str(folder))
    curve = pd.Series(1 / (1 + np.arange(_POINTS)))
    result = Result("A curve", ["It falls."], {"test_loss": 0.5}, curves={"loss": curve})

    def run() -> Answer:
        seed = next(seeds)
        config = {"study": {"name": "curve"}, "seed": seed, "formats": "png", "workers": 1}
        directory = RunDirectory(folder / str(seed))
        with directory.locked("work"):
            Job(f"seed={seed}", config, "digest").prepare(directory)
            execute(directory, lambda: result, config)
        wall, cpu = time.perf_counter(), time.process_time()
        recorder.watch([(str(directory.path), False)])
        assert not recorder.pending
        return Answer(seconds=time.perf_counter() - wall, cpu_seconds=time.process_time() - cpu)

    return run


@row(f"A sweep of {_JOBS} jobs that do nothing, on SQLite: {_JOBS} times a job's overhead")
def tracking_sweep() -> Race:
    def ours(folder: Path, output: str) -> Answer:
        return Answer(_finished(folder) == _JOBS)

    def theirs(folder: Path, output: str) -> Answer:
        clocks = np.array(re.findall(r"clocks (\S+) (\S+)", output), dtype=float)
        wall, cpu = _PEER_JOBS * np.diff(clocks, axis=0).mean(axis=0)
        return Answer(_finished(folder) == _PEER_JOBS, seconds=wall, cpu_seconds=cpu)

    sweep = [FOLDPATH, f"--config-dir={PROGRAMS}", "-m", "study=idle", f"seed=range({_JOBS})"]
    script = [sys.executable, str(PROGRAMS / "hydra_sweep.py"), "-m", f"+seed=range({_PEER_JOBS})"]
    name = "`hydra.main` logging to MLflow, less its start-up"
    peer = Peer(name, command(script, theirs), target=2, share=_PEER_JOBS / _JOBS)
    return Race(command(sweep, ours), [peer])


def _finished(folder: Path) -> int:
    """How many different jobs the folder's store holds, if it holds none twice."""
    query = (
        "select value from runs join latest_metrics using (run_uuid) "
        "where status = 'FINISHED' and key = 'test_loss'"
    )
    with closing(sqlite3.connect(folder / "mlflow.db")) as store:
        seeds = store.execute(query).fetchall()
    return len(seeds) if len(seeds) == len(set(seeds)) else -1
