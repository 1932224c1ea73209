"""The commands of the manual's first page, on the real studies."""

import json

import pandas as pd
import pytest

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("line", "swept"),
    [
        (
            "study=overfitting model=polynomial,sine seed=0,1",
            {"model": ["polynomial"] * 2 + ["sine"] * 2, "seed": [0, 1, 0, 1]},
        ),
        ("study=knn_best_k study.m=100,200 study.runs=2", {"study.m": [100, 200]}),
    ],
)
def test_a_sweep_of_a_study(command, tmp_path, line, swept):
    assert command("-m", *line.split(), "hydra.sweep.dir=sweep", "workers=1").status == 0
    summary = pd.read_csv(tmp_path / "sweep/summary.csv")
    assert summary[list(swept)].to_dict("list") == swept
    assert set(summary["status"]) == {"finished"}


def test_a_sweep_over_a_grid_agrees_with_one_job_on_the_whole_grid(command, tmp_path):
    knn = ("study=tune", "model=knn", "workers=1")
    command("-m", *knn, "model.grid.n_neighbors=1,5,25", "hydra.sweep.dir=sweep")
    command(*knn, "model.grid.n_neighbors=[1,5,25]", "hydra.run.dir=run")
    summary = pd.read_csv(tmp_path / "sweep/summary.csv")
    assert summary["best_n_neighbors"].tolist() == [1, 5, 25]
    [curve] = json.loads((tmp_path / "run/tracked.json").read_text())["curves"].values()
    assert summary["cv_mse"].tolist() == pytest.approx([loss for _, loss in curve])
