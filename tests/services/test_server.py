"""A tracking server on PostgreSQL, read back through MLflow's own client."""

import json
import shutil
from pathlib import Path
from urllib.parse import urlsplit

import pandas as pd
import pytest

pytestmark = pytest.mark.services

ALL_FINISHED = [(f"x={x}", "FINISHED") for x in (1, 2, 3)]


class Experiment:
    """One test's own experiment on the shared server, and a sweep that is recorded in it."""

    def __init__(self, server, name):
        from mlflow import MlflowClient

        self.client, self.name = MlflowClient(server.url), name
        self.sweep = ("-m", "study=errand", f"study.name={name}", "study.x=1,2,3")

    def runs(self, kind="job"):
        experiment = self.client.get_experiment_by_name(self.name)
        ids = [experiment.experiment_id] if experiment else []
        return self.client.search_runs(ids, f"tags.foldpath.kind = '{kind}'") if ids else []

    def statuses(self, kind="job"):
        return sorted((run.info.run_name, run.info.status) for run in self.runs(kind))

    def assert_complete(self):
        assert self.statuses() == ALL_FINISHED
        assert [status for _, status in self.statuses("part")] == ["FINISHED"] * 6
        [parent] = self.runs("sweep")
        assert parent.info.status == "FINISHED"
        assert {run.data.tags["mlflow.parentRunId"] for run in self.runs()} == {parent.info.run_id}


@pytest.fixture
def password(postgres):
    return urlsplit(postgres).password


@pytest.fixture
def experiment(server, folder, password, request):
    folder.environment["MLFLOW_TRACKING_URI"] = server.url.replace("//", f"//ann:{password}@")
    return Experiment(server, request.node.name)


def test_a_sweep_and_its_files_reach_the_server(experiment, server, folder, password, tmp_path):
    output = folder.run(*experiment.sweep, "study.drawn=true", "hydra/launcher=joblib")
    experiment.assert_complete()
    [parent] = experiment.runs("sweep")
    assert f"{server.url}/#/experiments/{parent.info.experiment_id}/runs/" in output
    assert sorted(path.name for path in folder.path.iterdir()) == ["outputs", "started"]
    assert password not in output
    assert folder.holding(password) == server.holding(password) == []

    download = experiment.client.download_artifacts
    summary = pd.read_csv(download(parent.info.run_id, "summary.csv", str(tmp_path)))
    assert summary["test_loss"].tolist() == [1, 0, 1]
    assert summary["sees_uri"].tolist() == [0, 0, 0]
    [run] = [run for run in experiment.runs() if run.info.run_name == "x=3"]
    assert run.info.artifact_uri.startswith("mlflow-artifacts:")
    figure = Path(download(run.info.run_id, "figures/curve.png", str(tmp_path))).read_bytes()
    assert figure == Path(run.data.tags["foldpath.directory"], "figures/curve.png").read_bytes()
    curve = experiment.client.get_metric_history(run.info.run_id, "curve_end/loss")
    assert sorted((point.step, point.value) for point in curve) == [(1, 1.5), (2, 0.75)]
    assert f"{server.url}/#/experiments/{parent.info.experiment_id}/runs?" in folder.run("ui")


def test_kill_9_while_a_job_is_half_recorded(experiment, folder):
    sweep = (*experiment.sweep, "study.waits=[3]")
    process = folder.start(*sweep)
    folder.until(lambda: experiment.runs("part"))
    folder.kill(process)
    process.wait()
    (folder.path / "go").touch()
    folder.run(*sweep, "resume=true")
    experiment.assert_complete()
    assert folder.started().count(1) == 1


def test_a_server_that_goes_away_loses_nothing(experiment, server, folder, password):
    sweep = (*experiment.sweep, "study.waits=[2]", "hydra.sweep.dir=sweep")
    process = folder.start(*sweep)
    folder.until(lambda: experiment.statuses() == [("x=1", "FINISHED"), ("x=2", "RUNNING")])
    server.kill(server.processes[-1])
    folder.until(lambda: not server.answers())
    (folder.path / "go").touch()
    output = folder.finish(process, 1)
    assert f"cannot use the MLflow store at {server.url}" in output
    assert "The results are in sweep" in output
    assert password not in output
    assert json.loads((folder.path / "sweep/2/metrics.json").read_text())["test_loss"] == 1

    server.serve()
    folder.run(*sweep, "resume=true")
    experiment.assert_complete()
    assert folder.started() == [1, 2, 3]


def test_the_database_without_the_server(experiment, postgres, folder, password):
    folder.environment["MLFLOW_TRACKING_URI"] = f"{postgres}/postgres"
    output = folder.run(*experiment.sweep)
    experiment.assert_complete()
    assert password not in output
    assert folder.holding(password) == []


def test_an_experiment_of_the_server_is_written_through_the_database(experiment, postgres, folder):
    folder.run(*experiment.sweep[:-1], "study.x=1,2")
    folder.environment["MLFLOW_TRACKING_URI"] = f"{postgres}/postgres"
    for _ in range(2):
        folder.run(*experiment.sweep, "resume=true")
    assert experiment.statuses() == ALL_FINISHED
    assert folder.started() == [1, 2, 3]
    for run in experiment.runs():
        files = experiment.client.list_artifacts(run.info.run_id)
        assert {"metrics.json", "tables"} <= {file.path for file in files}


def test_the_server_keeps_the_files_if_an_experiments_folder_is_elsewhere(
    experiment, server, postgres, folder
):
    folder.environment["MLFLOW_TRACKING_URI"] = f"{postgres}/postgres"
    folder.run(*experiment.sweep[:-1], "study.x=4")
    shutil.rmtree(folder.path / "mlruns")  # as it looks from another machine
    folder.environment["MLFLOW_TRACKING_URI"] = server.url
    folder.run(*experiment.sweep)
    experiment.name += " (2)"
    experiment.assert_complete()
    assert all(run.info.artifact_uri.startswith("mlflow-artifacts:") for run in experiment.runs())
    assert not (folder.path / "mlruns").exists()


def test_a_wrong_password_is_reported_before_the_work(postgres, folder, password):
    folder.environment["MLFLOW_TRACKING_URI"] = postgres.replace(password, "wild-orchid-5")
    output = folder.run("study=errand", status=1)
    assert "authentication failed" in output
    assert "orchid" not in output
    assert list(folder.path.iterdir()) == []
