"""Real processes, real signals and a real store."""

import json
import resource
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing

import pandas as pd
import pytest

SWEEP = ("-m", "study=errand", "study.x=1,2,3", "study.waits=[2]")
JOBLIB = ("hydra/launcher=joblib", "hydra.launcher.n_jobs=2")
ALL_FINISHED = [(f"x={x}", "FINISHED") for x in (1, 2, 3)]
PASSWORD = "tiger-lily-77"
slow = pytest.mark.slow


def resume(folder, *sweep):
    (folder.path / "go").touch()
    folder.run(*sweep, "resume=true")
    assert folder.statuses() == ALL_FINISHED
    assert [run.status for run in folder.runs("part")] == ["FINISHED"] * 6
    [parent] = folder.runs("sweep")
    assert parent.status == "FINISHED"
    assert {run.tags["mlflow.parentRunId"] for run in folder.runs()} == {parent.id}
    assert [state["status"] for state in folder.states().values()] == ["finished"] * 3
    [directory] = folder.states("sweep")
    assert pd.read_csv(directory / "summary.csv")["test_loss"].tolist() == [1, 0, 1]
    assert not list(directory.rglob("INCOMPLETE"))


def held_up(folder, *sweep):
    """A sweep whose first job has been recorded, and whose second is running."""
    process = folder.start(*sweep)
    folder.until(lambda: {("x=1", "FINISHED"), ("x=2", "RUNNING")} <= set(folder.statuses()))
    return process


@slow
def test_ctrl_c_marks_runs_as_killed_and_resume_finishes_them(folder):
    process = held_up(folder, *SWEEP)
    folder.kill(process, signal.SIGINT)
    assert "study.x=1,2,3 'study.waits=[2]' resume=true" in folder.finish(process, 130)
    assert folder.statuses() == [("x=1", "FINISHED"), ("x=2", "KILLED")]
    assert [run.status for run in folder.runs("sweep")] == ["KILLED"]
    assert [each["status"] for each in folder.states().values()] == ["finished", "killed"]
    [summary] = folder.path.glob("outputs/*/*/summary.csv")
    assert pd.read_csv(summary)["status"].tolist() == ["finished", "killed", "waiting"]
    resume(folder, *SWEEP)
    assert folder.started() == [1, 2, 2, 3]


@slow
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_stopping_a_parallel_sweep(folder, number):
    process = held_up(folder, *SWEEP, *JOBLIB)
    (folder.kill if number == signal.SIGINT else subprocess.Popen.send_signal)(process, number)
    folder.finish(process, 130)
    assert ("x=2", "KILLED") in folder.statuses()
    assert "RUNNING" not in {run.status for run in folder.runs(None)}
    assert "running" not in {state["status"] for state in folder.states().values()}


@slow
def test_ctrl_c_on_a_single_run(folder):
    process = folder.start("study=errand", "study.waits=[1]")
    folder.until(folder.started)
    folder.kill(process, signal.SIGINT)
    assert "resume=true" in folder.finish(process, 130)
    assert [run.status for run in folder.runs()] == ["KILLED"]


@slow
def test_kill_9_while_the_store_is_created(folder):
    process = folder.start(*SWEEP)
    folder.until((folder.path / "mlflow.db.lock").exists)
    folder.kill(process)
    process.wait()
    # What a kill leaves a moment later, as the finished store is being copied to the disk.
    (folder.path / "mlflow.db.new").write_bytes(b"SQLite format 3\0" + bytes(50_000))
    resume(folder, *SWEEP)


@slow
@pytest.mark.parametrize(
    "moment",
    [
        lambda folder: list(folder.path.glob("outputs/*/*/run.json")),
        lambda folder: list(folder.path.glob("outputs/*/*/0/metrics.json")),
        lambda folder: list(folder.path.glob("mlruns/*/*/artifacts/*")),
        lambda folder: ("x=2", "RUNNING") in folder.statuses(),
    ],
    ids=["planning", "writing", "recording", "working"],
)
def test_kill_9_at_any_moment(folder, moment):
    process = folder.start(*SWEEP)
    folder.until(lambda: moment(folder))
    folder.kill(process)
    process.wait()
    complete = [path for path in folder.states() if not (path / "INCOMPLETE").exists()]
    assert all((path / "report.html").exists() for path in complete)
    resume(folder, *SWEEP)
    assert not complete or folder.started().count(1) == 1


@slow
def test_kill_9_of_the_command_alone_while_its_workers_go_on(folder):
    process = held_up(folder, *SWEEP, *JOBLIB)
    process.kill()
    folder.until(lambda: ("x=2", "KILLED") in folder.statuses())
    resume(folder, *SWEEP)
    assert sorted(folder.started()) == [1, 2, 3]


@slow
def test_a_live_command_is_left_alone_and_not_run_twice(folder):
    process = held_up(folder, *SWEEP)
    assert "still running" in folder.run(*SWEEP, "resume=true", status=1)
    assert ("x=2", "RUNNING") in folder.statuses()
    (folder.path / "go").touch()
    folder.finish(process)
    assert folder.statuses() == ALL_FINISHED


@slow
def test_failures_are_recorded_and_a_dead_worker_stops_no_other_job(folder):
    faults = ("study.x=1,2,3,4", "study.dies=[1]", "study.fails=[3]")
    folder.run("-m", "study=errand", *faults, *JOBLIB, status=1)
    runs = {run.name: run for run in folder.runs()}
    assert [status for _, status in folder.statuses()] == ["FAILED", "FINISHED"] * 2
    assert "its process died" in runs["x=1"].tags["foldpath.error"]
    assert runs["x=3"].tags["foldpath.error"] == "ZeroDivisionError: x is 3"
    assert runs["x=3"].params["study.x"] == "3"
    assert (runs["x=2"].metrics["workers"], runs["x=2"].metrics["threads"]) == (1, 1)
    [parent] = folder.runs("sweep")
    assert parent.status == "FAILED"
    kept = {path.name for path in folder.path.glob(f"mlruns/*/{parent.id}/artifacts/**/*.*")}
    assert {"summary.csv", "report.html", "sweep.png"} <= kept


@slow
def test_the_store_and_the_directories_each_stand_in_for_the_other(folder):
    sweep = ("-m", "study=errand", "study.x=1,2,3")
    folder.run(*sweep, "tracking=false")
    resume(folder, *sweep)
    shutil.rmtree(folder.path / "outputs")
    folder.run(*sweep, "resume=true", "hydra.sweep.dir=again")
    assert pd.read_csv(folder.path / "again/summary.csv")["test_loss"].tolist() == [1, 0, 1]
    assert folder.started() == [1, 2, 3]
    assert folder.statuses() == ALL_FINISHED


@slow
def test_eight_commands_together_in_a_new_folder(folder):
    for process in [folder.start("study=errand") for _ in range(8)]:
        folder.finish(process)
    assert [state["status"] for state in folder.states().values()] == ["finished"] * 8
    assert [run.status for run in folder.runs()] == ["FINISHED"] * 8


@slow
@pytest.mark.parametrize(
    ("scheme", "listens"), [("http", False), ("http", True), ("postgresql+psycopg2", False)]
)
def test_an_unreachable_store_is_reported_before_the_work(folder, scheme, listens):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        if listens:
            silent.listen()
        place = f"127.0.0.1:{silent.getsockname()[1]}"
        folder.environment["MLFLOW_TRACKING_URI"] = f"{scheme}://ann:{PASSWORD}@{place}"
        output = folder.run("study=errand", status=1)
    assert f"cannot use the MLflow store at {scheme}://{place}" in output
    assert output.count("\n") == 1
    assert "tiger" not in output
    assert list(folder.path.iterdir()) == []


@slow
def test_an_older_store_is_untouched_and_gets_the_command_that_upgrades_it(folder):
    # MLflow's own migrations, stopped at a revision of its version 2.
    script = """
import sqlalchemy
from alembic import command
from mlflow.store.db.utils import InitialBase, _get_alembic_config
InitialBase.metadata.create_all(sqlalchemy.create_engine("sqlite:///mlflow.db"))
command.upgrade(_get_alembic_config("sqlite:///mlflow.db"), "acf3f17fdcc7")
"""
    subprocess.run([sys.executable, "-c", script], cwd=folder.path, check=True)
    output = folder.run("study=errand", status=1)
    assert "mlflow db upgrade sqlite:///mlflow.db" in output
    with closing(sqlite3.connect(folder.path / "mlflow.db")) as store:
        assert store.execute("select * from alembic_version").fetchall() == [("acf3f17fdcc7",)]
    folder.run("db", "upgrade", "sqlite:///mlflow.db", program="mlflow")
    folder.run("study=errand", "resume=true")
    assert [run.status for run in folder.runs()] == ["FINISHED"]
    assert folder.started() == [1]


@pytest.mark.slow
def test_a_file_that_cannot_be_written_leaves_the_directory_incomplete(folder):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    arguments = ("study=errand", "study.ballast=50000", "tracking=false", "hydra.run.dir=run")
    folder.environment["PYTHONDONTWRITEBYTECODE"] = "1"
    assert "free some space" in folder.run(*arguments, status=1, preexec_fn=limit)
    assert (folder.path / "run/INCOMPLETE").exists()
    assert json.loads((folder.path / "run/run.json").read_text())["status"] == "failed"


@slow
def test_the_record_of_a_comparison(folder):
    folder.run("data=iris", "study.models=[knn,tree]", "split.folds=3", "hydra.run.dir=run")
    [run] = folder.runs()
    metrics = json.loads((folder.path / "run/metrics.json").read_text())
    assert (run.status, run.params["split.folds"]) == ("FINISHED", "3")
    assert metrics.items() <= run.metrics.items()
    assert run.tags["package.pandas"] == pd.__version__
    assert run.tags["foldpath.data_digest"]
    parts = {part.name: part for part in folder.runs("part")}
    assert parts.keys() == {"baseline", "blend", "knn", "tree"}
    assert parts["knn"].tags["mlflow.parentRunId"] == run.id
    assert parts["knn"].metrics["test_loss"] < parts["baseline"].metrics["test_loss"]
    script = f"""
import mlflow, pandas
from importlib.resources import files
flowers = pandas.read_csv(files("foldpath.data") / "bundled/iris.csv")
answer = mlflow.pyfunc.load_model("runs:/{run.id}/model").predict(flowers.iloc[:1, :-1])
assert flowers.iloc[0, -1] in str(answer), answer
assert len(mlflow.MlflowClient().get_metric_history("{run.id}", "curve_end/split_loss")) == 3
"""
    subprocess.run([sys.executable, "-c", script], cwd=folder.path, check=True)


@slow
def test_a_sweep_of_500_jobs_records_each_once(folder):
    folder.run("-m", "study=count", "data=iris", "seed=range(500)", "hydra.sweep.dir=sweep")
    # The classes of iris are 50 each of 0, 1 and 2.
    totals = list(range(150, 650))
    assert sorted(run.metrics["total"] for run in folder.runs()) == totals
    assert {run.status for run in folder.runs(None)} == {"FINISHED"}
    assert pd.read_csv(folder.path / "sweep/summary.csv")["total"].tolist() == totals
