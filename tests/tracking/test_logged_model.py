"""A run's model and table as MLflow 3 holds them, and the way back from a run id."""

import json
import os
import shutil
import sys
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import pytest

from foldpath.cli.main import main
from foldpath.errors import FoldpathError
from foldpath.tracking.run_directory import RunDirectory
from foldpath.tracking.saved_model import load_model

pytestmark = pytest.mark.slow

rng = np.random.default_rng(0)
ROWS = pd.DataFrame(
    {
        "rooms": rng.integers(1, 9, 60),
        "income": rng.normal(50_000, 9_000, 60).round(2),
        "colour": rng.choice(["red", "blue", None], 60),
        "sold": pd.date_range("2020-01-01", periods=60, freq="11D").astype(str),
    }
)
TUNE = ("houses.csv", "--target=price", "study=tune", "model=knn", "workers=1")


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """A sweep of one job, recorded under the user's own run. It is the job's MLflow run."""
    import mlflow

    from foldpath.tracking.active_run import record_as_child

    with pytest.MonkeyPatch.context() as patch, mock.patch.dict(os.environ):
        patch.chdir(tmp_path_factory.mktemp("project"))
        patch.setattr(sys, "path", list(sys.path))
        ROWS.assign(price=10.5 * ROWS["rooms"] + rng.random(60)).to_csv("houses.csv", index=False)
        assert main(["-m", *TUNE, "seed=range(1)", "tracking=false", "hydra.sweep.dir=sweep"]) == 0
        with pytest.raises(FoldpathError, match="no active MLflow run"):
            record_as_child(Path("sweep"))
        mlflow.set_tracking_uri(f"sqlite:///{Path.cwd()}/mlflow.db")
        with mlflow.start_run() as outer:
            sweep = record_as_child(Path("sweep"))
        assert mlflow.get_parent_run(sweep).info.run_id == outer.info.run_id
        [job] = mlflow.MlflowClient().search_runs(["0"], f"tags.mlflow.parentRunId = '{sweep}'")
        yield mlflow.get_run(job.info.run_id)
        mlflow.set_tracking_uri(None)


def test_the_model_is_logged_with_the_runs_metrics_and_choice(run):
    import mlflow

    model = mlflow.get_logged_model(run.outputs.model_outputs[0].model_id)
    stored = json.loads(Path("sweep/0/metrics.json").read_text())
    assert model.status == "READY"
    assert {metric.key: metric.value for metric in model.metrics} == stored
    chosen = {"chosen.model": "knn", "chosen.n_neighbors": str(int(stored["best_n_neighbors"]))}
    assert model.params == chosen
    assert (chosen | {"model": "knn", "model.name": "knn"}).items() <= run.data.params.items()
    assert len(run.data.params) < 25


@pytest.mark.filterwarnings("ignore:Column .rooms. is blank")
def test_the_signature_refuses_no_frame_that_the_model_can_read(run):
    import mlflow

    model = mlflow.pyfunc.load_model(f"runs:/{run.info.run_id}/model")
    assert model.metadata.get_input_schema().input_names() == list(ROWS)
    gappy = ROWS.assign(
        rooms=ROWS["rooms"].where(ROWS.index > 3), sold=pd.to_datetime(ROWS["sold"])
    )
    for rows in (ROWS, gappy, gappy.convert_dtypes(), ROWS.astype({"colour": "category"})):
        np.testing.assert_array_equal(model.predict(rows), load_model("sweep/0").predict(rows))


def test_the_input_example_works_and_is_none_of_the_users_rows(run):
    import mlflow

    model = mlflow.pyfunc.load_model(f"runs:/{run.info.run_id}/model")
    assert np.isfinite(model.predict(model.input_example)).tolist() == [True]
    for name in ("income", "sold"):
        assert not ROWS[name].isin(model.input_example[name]).any()


def test_the_dataset_has_its_schema_and_size(run):
    [used] = run.inputs.dataset_inputs
    assert (used.dataset.name, json.loads(used.dataset.profile)["num_rows"]) == ("houses.csv", 60)
    columns = json.loads(used.dataset.schema)["mlflow_colspec"]
    assert [(each["name"], each["type"]) for each in columns] == [
        *(("rooms", "double"), ("income", "double"), ("colour", "string")),
        *(("sold", "datetime"), ("price", "double")),
    ]


def test_a_run_id_leads_to_its_directory_or_to_a_whole_copy(run):
    from foldpath.tracking.lookup import directory_of

    sweep = run.data.tags["mlflow.parentRunId"]
    assert directory_of(run.info.run_id) == Path("sweep/0").absolute()
    shutil.move("sweep", "aside")
    try:
        copy = directory_of(sweep)
    finally:
        shutil.move("aside", "sweep")
    assert {*RunDirectory(copy / "0").files()} == {*RunDirectory(Path("sweep/0")).files()} - {
        "run.log"
    }
    assert (copy / "summary.csv").read_bytes() == Path("sweep/summary.csv").read_bytes()
    assert (load_model(copy / "0").predict(ROWS) == load_model("sweep/0").predict(ROWS)).all()
    with pytest.raises(FoldpathError, match="lacks run"):
        directory_of("0" * 32)
