import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import foldpath
from foldpath.plots.figure import Figure, Panel
from foldpath.plots.image import PHONE_INCHES
from foldpath.plots.marks import Line
from foldpath.runs.loading.figure import StoredFigure
from foldpath.studies.result import Child

PROJECT = Path(__file__).parents[1] / "cli/project"
OLD = Path(__file__).parents[1] / "tracking/format_1"


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_saved_result_is_loaded_whole():
    table = pd.DataFrame({"code": ["007", "010"], "word": ["NA", "=A1"], "x": [0.1 + 0.2, np.nan]})
    words = {"notes": ["A note."], "captions": {"z": "Read it so."}, "files": {"a.txt": b"text"}}
    foldpath.Result(
        "A <question>?",
        ["An answer."],
        {"count": 3, "test_loss": np.nan},
        {"z": table, "a": table[["x"]]},
        {"line": Figure("A line", [Panel([Line([0, 1], [0, 1])])], "Its caption.")},
        curves={"loss": pd.Series({1: 0.5, 2: 0.25})},
        children={"part": Child({"k": "1"}, {"size": 2.0})},
        **words,
    ).save("saved", ["svg"])
    result = foldpath.load("saved")
    assert (result.title, result.findings) == ("A <question>?", ["An answer."])
    assert {name: getattr(result, name) for name in words} == words
    np.testing.assert_equal(result.metrics, {"count": 3, "test_loss": np.nan})
    assert list(result.tables) == ["z", "a"]
    pd.testing.assert_frame_equal(result.tables["z"], table)
    pd.testing.assert_frame_equal(result.tables["a"], table[["x"]])
    assert result.curves["loss"].to_dict() == {1: 0.5, 2: 0.25}
    assert result.children["part"].metrics == {"size": 2}
    assert result.figures["line"].caption == "Its caption."
    copy = result.save("copy", ["svg", "pdf"])
    for name in ("figures/line.png", "figures/line.svg"):
        assert (copy / name).read_bytes() == Path("saved", name).read_bytes()
    assert (copy / "figures/line.pdf").read_bytes().startswith(b"%PDF")


def test_a_run_of_the_first_release_is_loaded_with_its_model():
    stored = json.loads((OLD / "run/metrics.json").read_text())
    result = foldpath.load(OLD / "run")
    assert result.metrics["cv_loss"] == stored["cv_mse"]
    assert result.model.predict(pd.read_csv(OLD / "rows.csv")).shape == (3,)


@pytest.mark.parametrize(
    ("where", "said"), [("nowhere", "not a run"), ("a" * 32, "no MLflow store")]
)
def test_what_is_no_run_is_refused(where, said):
    with pytest.raises(foldpath.FoldpathError, match=said):
        foldpath.load(where)
    assert list(Path().iterdir()) == []


@pytest.mark.slow
def test_a_sweep_from_python_returns_what_load_does():
    line = ("-m", "study=errand", "study.x=0,1,3", "tracking=false", "hydra.sweep.dir=sweep")
    result = foldpath.run(*line, "study.fails=[3]", config_dir=PROJECT)
    assert result.findings[0] == "x=1 has the lowest test_loss: 1."
    assert result.findings == foldpath.load("sweep").findings
    assert result.tables["rows"]["study.x"].tolist() == [0, 1]
    with pytest.raises(foldpath.FoldpathError, match="no job finished"):
        foldpath.run(*line, "study.fails=[0,1,3]", config_dir=PROJECT)
    with pytest.raises(foldpath.FoldpathError, match='did you mean "test_loss"'):
        foldpath.run(*line, "objective=tset_loss", config_dir=PROJECT)


def test_a_stored_figure_keeps_its_size_whatever_its_resolution():
    figure = Figure("A line", [Panel([Line([0, 1], [0, 1])])])
    stored = StoredFigure("A line", (), images={"png": figure.image("phone").png})
    assert stored.draw().get_figwidth() == pytest.approx(PHONE_INCHES, abs=0.01)
    assert stored.image("screen").inches[0] == pytest.approx(PHONE_INCHES, abs=0.01)


@pytest.mark.parametrize(("summary_format", "kept"), [(1, True), (1, False), (2, True)])
def test_a_sweep_over_jobs_of_format_1_converts_their_scores_once(summary_format, kept):
    scores = {"test_r2": 0.75, "test_loss": 0.75, "test_low": 0.5, "test_high": 0.875}
    losses = scores | {"test_loss": 0.25, "test_low": 0.125, "test_high": 0.5}
    job = shutil.copytree(OLD / "run", Path("sweep/0"))
    config = (job / "config.yaml").read_text()
    (job / "config.yaml").write_text(config.replace("metric: null", "metric: r2"))
    (job / "metrics.json").write_text(json.dumps(scores))
    state = json.loads((job / "run.json").read_text())
    state |= {"kind": "sweep", "format": summary_format}
    state["params"]["metric"] = "r2"
    Path("sweep/run.json").write_text(json.dumps(state))
    Path("sweep/config.yaml").write_text("overrides: [seed=0]")
    listed = scores if summary_format == 1 else losses
    row = {"seed": 0, "status": "finished", **listed, "error": "", "directory": 0}
    pd.DataFrame([row]).to_csv("sweep/summary.csv", index=False)
    if not kept:
        shutil.rmtree(job)
    [found] = foldpath.load("sweep").tables["jobs"].to_dict("records")
    assert {name: found[name] for name in losses} == losses
    assert found["directory"] == ("0" if kept else "")
