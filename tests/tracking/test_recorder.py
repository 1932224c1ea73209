"""The recorder in this process, on a real SQLite store that MLflow's own client reads back."""

import json
import math
import os
import shutil
import sys
from itertools import count
from pathlib import Path
from unittest import mock

import pandas as pd
import pytest

from foldpath import log_metrics
from foldpath.cli.main import main
from foldpath.runs.job import Job, execute
from foldpath.studies.result import Child, Result
from foldpath.tracking.address import Address
from foldpath.tracking.run_directory import RunDirectory

FORMAT_1 = Path(__file__).parent / "format_1"
"""A run directory less its figures and report, and its MLflow record, from version 0.1.0."""

RESULT = Result(
    "A curve",
    ["It *falls*."],
    {"loss": 0.25},
    curves={"loss": pd.Series({1: 0.5, 2: 0.25, 3: 0.75}), "a [b]": pd.Series({4: 1.0})},
    children={"part": Child({"size": 2}, {"loss": 3})},
)
seeds = count()


@pytest.fixture(autouse=True)
def _own_process_state(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    with mock.patch.dict(os.environ):
        yield


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return tmp_path_factory.mktemp("store")


@pytest.fixture
def recorder(store, tmp_path, monkeypatch, request):
    """One that has an experiment of its own."""
    from foldpath.tracking.recorder import Recorder

    monkeypatch.chdir(store)
    recorder = Recorder(Address(f"sqlite:///{store}/mlflow.db"))
    recorder.connect([request.node.name])
    recorder.claim(str(tmp_path))
    with recorder.locks:
        yield recorder


def record(recorder, trial=lambda: RESULT):
    [study], seed = recorder.logger.experiments, next(seeds)
    config = {"study": {"name": study}, "seed": seed, "formats": "png", "workers": 1}
    directory = RunDirectory(recorder.owner.path / str(seed))
    with directory.locked("work"):
        Job("job", config, "digest").prepare(directory)
        execute(directory, trial, config)
    recorder.watch([(str(directory.path), False)])


def runs(recorder):
    found = recorder.logger.client.search_runs([*recorder.logger.experiments.values()])
    return sorted(found, key=lambda run: run.info.run_name)


def test_a_curve_and_a_metric_of_one_name_are_both_kept(recorder):
    record(recorder)
    job, part = runs(recorder)
    assert job.data.metrics == {"loss": 0.25, "curve_end/loss": 0.75, "curve_end/a _b_": 1}
    curve = recorder.logger.client.get_metric_history(job.info.run_id, "curve_end/loss")
    assert [(point.step, point.value) for point in curve] == [(1, 0.5), (2, 0.25), (3, 0.75)]
    assert job.data.tags["mlflow.note.content"] == r"It \*falls\*."
    assert (part.data.params, part.data.metrics) == ({"size": "2"}, {"loss": 3})


def history(recorder, name):
    points = recorder.logger.client.get_metric_history(runs(recorder)[0].info.run_id, name)
    return sorted((point.step, point.value) for point in points)


def test_a_curve_over_floats_keeps_every_point_and_its_positions(recorder):
    curves = {"a": pd.Series({0.5: 7, 0.001: 9, 0.1: 8}), "b": pd.Series({"low": 2, "high": 1})}
    record(recorder, lambda: Result("Floats", [], curves=curves))
    assert history(recorder, "curve_end/a") == [(0, 9), (1, 8), (2, 7)]
    assert history(recorder, "curve_end/a.x") == [(0, 0.001), (1, 0.1), (2, 0.5)]
    assert history(recorder, "curve_end/b") == [(0, 2), (1, 1)]


def test_a_live_curve_never_stands_in_for_the_results_own_metric(recorder):
    def trial():
        for step in (1, 2):
            log_metrics({"best": 10 * step, "diverged": step, "train/loss": -step}, step)
        return Result("Live", [], {"best": 10, "diverged": math.nan})

    record(recorder, trial)
    shown = runs(recorder)[0].data.metrics
    assert shown == pytest.approx({"best": 10, "diverged": math.nan, "train/loss": -2}, nan_ok=True)
    assert history(recorder, "train/loss") == [(1, -1), (2, -2)]


def test_a_job_that_could_not_be_recorded_leaves_nothing_and_is_recorded_later(recorder):
    def full_disk(*_):
        raise OSError("no space")

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(recorder.logger, "_terminate", full_disk)
        record(recorder)
    assert runs(recorder) == []
    recorder.close()
    assert [run.info.status for run in runs(recorder)] == ["FINISHED"] * 2


@pytest.mark.slow
def test_a_job_costs_the_database_no_more_as_it_fills(recorder):
    with recorder.logger.client._tracking_client.store.engine.connect() as connection:
        sqlite = connection.connection.driver_connection

    def instructions():
        steps = []
        sqlite.set_progress_handler(lambda: steps.append(1), 1)
        record(recorder)
        sqlite.set_progress_handler(None, 1)
        return len(steps)

    record(recorder)
    first = instructions()
    for _ in range(100):
        record(recorder)
    assert 1000 < instructions() < 1.05 * first


def test_a_record_of_format_1_is_found_by_resume(recorder):
    stored = json.loads((FORMAT_1 / "record.json").read_text())
    client, [experiment] = recorder.logger.client, recorder.logger.experiments.values()
    run = client.create_run(experiment, tags=stored["tags"]).info.run_id
    for name, value in stored["metrics"].items():
        client.log_metric(run, name, value)
    client.log_param(run, "study.trial", "foldpath.studies.tune.tune")
    client.set_terminated(run)
    metrics = json.loads((FORMAT_1 / "run/metrics.json").read_text())
    metrics |= {"cv_loss": metrics["cv_mse"], "test_loss": metrics["test_mse"]}
    assert RunDirectory(FORMAT_1 / "run").metrics() == metrics
    state = RunDirectory(FORMAT_1 / "run").state()
    assert recorder.finished(state.fingerprint) == {
        state.fingerprint: [
            {
                "id": state.id,
                "directory": "/runs/run",
                "metrics": metrics,
                "modules": {},
            }
        ]
    }
    assert recorder.logger.find_run(state.id) == "FINISHED"


def test_a_reopened_record_of_format_1_is_not_converted_twice(recorder, tmp_path):
    run = RunDirectory(shutil.copytree(FORMAT_1 / "run", tmp_path / "run"))
    config = (run.path / "config.yaml").read_text()
    (run.path / "config.yaml").write_text(config.replace("metric: null", "metric: r2"))
    scores = {"test_r2": 0.75, "test_loss": 0.75, "test_low": 0.5, "test_high": 0.875}
    (run.path / "metrics.json").write_text(json.dumps(scores))
    tags = json.loads((FORMAT_1 / "record.json").read_text())["tags"]
    client, [experiment] = recorder.logger.client, recorder.logger.experiments.values()
    stopped = client.create_run(experiment, tags=tags).info.run_id
    client.log_param(stopped, "metric", "r2")
    client.set_terminated(stopped, "KILLED")
    recorder.logger.experiments = {"tune": experiment}
    shutil.rmtree(run.path / "model")
    recorder.watch([(str(run.path), True)])
    [[found]] = recorder.finished().values()
    assert found["metrics"] == scores | {"test_loss": 0.25, "test_low": 0.125, "test_high": 0.5}


def test_a_directory_of_format_1_is_repeated_and_predicts(tmp_path, monkeypatch):
    shutil.copytree(FORMAT_1, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    assert main(["rerun", "run", "hydra.run.dir=again", "tracking=false"]) == 0
    stored, again = (json.loads(Path(run, "metrics.json").read_text()) for run in ("run", "again"))
    # The interval is computed by today's method, and the rest is as it was.
    del stored["test_low"], stored["test_high"]
    assert {name: again[name] for name in stored} == pytest.approx(stored)
    assert again["test_low"] < stored["test_mse"] < again["test_high"]
    for run in ("run", "again"):
        assert main(["predict", run, "rows.csv", "--output", f"{run}.csv"]) == 0
    pd.testing.assert_frame_equal(pd.read_csv("run.csv"), pd.read_csv("again.csv"))


def test_our_own_bug_is_not_blamed_on_the_store(recorder):
    from foldpath.tracking.store import explain

    with pytest.raises(AttributeError) as ours:
        recorder.logger.log_params(None)
    assert "a bug in foldpath" in explain(ours.value, recorder.address)
    with pytest.raises(Exception, match="not found") as theirs:
        recorder.logger.client.get_run("absent")
    assert "cannot use the MLflow store" in explain(theirs.value, recorder.address)
