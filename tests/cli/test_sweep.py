import html
import json
import re
import sys
from pathlib import Path
from statistics import stdev

import pandas as pd
import pytest
import yaml

import foldpath
from foldpath.plots import drawing
from foldpath.plots.figure import Figure

SWEEP = ("-m", "study=errand", "hydra.sweep.dir=sweep")
SUMS = """
from foldpath import Result
from foldpath.settings import Settings

class Terms(Settings):
    a: int
    b: int

def add(settings: Terms, seed: int):
    return Result("A sum", [], {"gain": settings.a + settings.b + seed})
"""


def started(tmp_path):
    return [int(x) for x in (tmp_path / "started").read_text().split()]


def test_a_sweep_goes_on_past_failures_and_is_summarised(command, tmp_path):
    answer = command(*SWEEP, "study.x=-1,1,2,3", "seed=0,4", "study.fails=[3]")
    assert answer.status == 1
    assert "job x=3 seed=4 failed: ZeroDivisionError: x is 3" in answer.err
    assert "4 of 8 jobs failed" in answer.err
    summary = pd.read_csv(tmp_path / "sweep/summary.csv")
    assert summary["study.x"].tolist() == [-1, -1, 1, 1, 2, 2, 3, 3]
    assert summary["status"].tolist() == ["failed"] * 2 + ["finished"] * 4 + ["failed"] * 2
    assert summary["test_loss"].dropna().tolist() == [1, 5, 0, 4]
    assert "greater than or equal to 0" in summary["error"][0]
    seeds = pd.read_csv(tmp_path / "sweep/tables/over_seeds.csv").set_index("study.x")
    assert seeds["seeds"].tolist() == [0, 2, 2, 0]
    assert seeds.loc[[1, 2], "test_loss_mean"].tolist() == [3, 2]
    assert seeds.loc[1, "test_loss_sd"] == pytest.approx(stdev([1, 5]))
    assert (tmp_path / "sweep/figures/sweep.png").exists()
    links = re.findall(r'<a href="([^"#]+)"', (tmp_path / "sweep/report.html").read_text())
    assert links == [f"{number}/report.html" for number in (2, 3, 4, 5)]
    incomplete = sorted(path.parent.name for path in tmp_path.glob("sweep/*/INCOMPLETE"))
    assert incomplete == ["0", "1", "6", "7"]


@pytest.mark.slow
def test_a_longer_sweep_resumed_in_the_same_directory_loses_nothing(command, tmp_path):
    command(*SWEEP, "study.x=2,3")
    assert command(*SWEEP, "study.x=1,2,3,4", "resume=true").status == 0
    assert started(tmp_path) == [2, 3, 1, 4]
    summary = pd.read_csv(tmp_path / "sweep/summary.csv")
    for folder, loss in zip(summary["directory"], [1, 0, 1, 4], strict=True):
        metrics = json.loads((tmp_path / "sweep" / folder / "metrics.json").read_text())
        assert metrics["test_loss"] == loss


@pytest.mark.slow
def test_a_sweep_may_be_written_in_a_config(command, tmp_path):
    (tmp_path / "study").mkdir()
    (tmp_path / "study/planned.yaml").write_text(
        """# @package _global_
study: {name: planned, trial: errands.count}
hydra:
  mode: MULTIRUN
  sweeper: {params: {seed: "1,2"}}
  sweep: {dir: sweep, subdir: "seed-${seed}"}
"""
    )
    command("study=count")  # makes the trial's module importable
    assert command("--config-dir", ".", "study=planned", "data=iris").status == 0
    summary = pd.read_csv(tmp_path / "sweep/summary.csv")
    assert summary[["directory", "total"]].to_numpy().tolist() == [["seed-1", 151], ["seed-2", 152]]


@pytest.mark.slow
def test_a_job_returns_its_objective_to_callbacks(command, tmp_path):
    told = ("objective=test_loss", "+hydra.callbacks.values._target_=diary.Values")
    command("study=errand", "study.x=5", *told)
    command(*SWEEP, "study.x=0,3", *told)
    command(*SWEEP, "study.x=3,4", "resume=true", *told)
    assert (tmp_path / "values").read_text().split() == ["9.0", "4.0", "1.0", "1.0", "4.0"]


@pytest.mark.slow
def test_how_a_sweep_is_ranked_and_recorded_is_no_part_of_a_job(command, tmp_path):
    command(*SWEEP, "study.x=1,2,4")
    other = ("objective=test_loss", "direction=max", "experiment=b", "+tags.a=1", "formats=[tex]")
    assert (
        "x=4 has the highest test_loss: 4"
        in command(*SWEEP, "study.x=1,2,4", *other, "resume=true").out
    )
    assert started(tmp_path) == [1, 2, 4]


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("objective=draw", "add direction=min or direction=max"),
        ("objective=tset_loss", 'did you mean "test_loss"'),
        ("direction=max", "name it with objective="),
        ("objective=test_loss,draw", "the same for the whole sweep"),
        ("study.z=interval(0,1)", "hydra/sweeper=optuna"),
    ],
)
def test_mistakes_about_the_objective(command, line, said):
    answer = command(*SWEEP, "study.x=1,2", line)
    assert answer.status == 1
    assert said in answer.err


@pytest.mark.slow
def test_a_typed_score_is_maximised_whatever_the_study_says_of_its_own_objective(command, tmp_path):
    (tmp_path / "study").mkdir()
    (tmp_path / "study/mine.yaml").write_text(
        "# @package _global_\ndefaults: [tune, _self_]\ndirection: min\n"
    )
    line = "study=mine model=baseline,linear metric=r2 objective=cv_r2 workers=1"
    said = command("--config-dir", ".", "-m", *line.split()).out
    assert "model=linear has the highest cv_r2" in said
    assert "is optimistic" in said


@pytest.mark.slow
def test_a_sweep_is_loaded_with_its_tables_stacked(command, tmp_path):
    command(*SWEEP, "study.ballast=0,1", "study.x=0,3", "study.fails=[3]", "objective=test_loss")
    (tmp_path / "sweep").rename(tmp_path / "moved")
    sweep = foldpath.load("moved")
    expected = {"study.ballast": [0, 1, 1], "study.x": [0, 0, 0], "row": [0, 0, 1]}
    assert sweep.tables["rows"].to_dict("list") == expected
    assert sweep.tables["failures"]["error"].tolist() == ["ZeroDivisionError: x is 3"] * 2
    with pytest.raises(foldpath.FoldpathError, match="failed: ZeroDivisionError"):
        foldpath.load("moved/1")


@pytest.mark.slow
def test_a_job_that_was_replaced_does_not_enter_the_tables(command):
    command("-m", "study=errand", "study.x=1,2", "hydra.sweep.dir=outputs/a/b-c")
    command(*SWEEP, "study.x=1,3", "resume=true")
    assert foldpath.load("sweep").tables["rows"]["study.x"].tolist() == [1, 3]
    command("-m", "study=errand", "study.x=8,9", "hydra.sweep.dir=outputs/a/b-c")
    sweep = foldpath.load("sweep")
    assert sweep.tables["rows"]["study.x"].tolist() == [3]
    assert sweep.tables["jobs"]["test_loss"].tolist() == [1, 1]
    assert "lack 1 job," in sweep.notes[-1]


@pytest.mark.slow
def test_a_sweep_is_rerun_from_its_jobs_and_says_what_code_changed(command, tmp_path, request):
    (lab := tmp_path / "lab/study").mkdir(parents=True)
    study = "# @package _global_\nobjective: gain\ndirection: max\n"
    study += "study: {name: s, trial: sums.add, a: 0, b: %d}"
    (lab / "s.yaml").write_text(study % 10)
    (code := lab.parent / "sums.py").write_text(SUMS)
    request.addfinalizer(lambda: sys.modules.pop("sums"))
    line = ("--config-dir", "lab", "-m", "study=s", "study.a=1,2", "seed=0,100")
    assert command(*line, "hydra.sweep.dir=sweep").status == 0
    (lab / "s.yaml").write_text(study % 20)
    (tmp_path / "sweep/config.yaml").write_text("overrides: [+hydra.callbacks.a._target_=no.Such]")
    code.write_text(SUMS + "# edited\n")
    answer = command("rerun", "sweep", "hydra.sweep.dir=again")
    assert answer.status == 0
    assert "the code of sums has changed" in answer.err
    assert "a=2 has the highest mean gain: 62" in answer.out
    again = pd.read_csv("again/summary.csv")[["study.a", "seed", "gain"]]
    assert again.to_numpy().tolist() == [[1, 0, 11], [1, 100, 111], [2, 0, 12], [2, 100, 112]]


@pytest.mark.slow
def test_rerunning_a_strangers_sweep_needs_trust(command, tmp_path, monkeypatch):
    command(*SWEEP, "study.x=1,2")
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "someone else"))
    assert "would run errands.errand" in command("rerun", "sweep").err
    assert started(tmp_path) == [1, 2]


@pytest.mark.slow
def test_a_sweep_is_not_rerun_on_changed_data(command, tmp_path):
    rows = "".join(f"{n % 7},{n * n / 3}\n" for n in range(40))
    (tmp_path / "a.csv").write_text(f"x,y\n{rows}")
    assert command("-m", "study=count", "a.csv", "--target=y", "seed=0,1", SWEEP[2]).status == 0
    assert command("rerun", "sweep").status == 0
    (tmp_path / "a.csv").write_text(f"x,y\n{rows}3,4.5\n")
    assert "the data has changed" in command("rerun", "sweep").err


@pytest.mark.slow
def test_the_gallery_links_each_study_with_its_question_and_answer(command, tmp_path):
    answer = command("gallery", "study=two_fold,four_points", "hydra.sweep.dir=site", "workers=1")
    assert answer.status == 0, answer.err
    page = html.unescape((tmp_path / "site/index.html").read_text())
    links = re.findall(r'<a href="([^"#]+)"', page)
    assert links == ["four_points/report.html", "two_fold/report.html"]
    assert all((tmp_path / "site" / link).is_file() for link in links)
    assert page.count('src="data:image/png') == 2
    for name in ("two_fold", "four_points"):
        result = foldpath.run(f"study={name}")
        assert result.title in page
        assert result.findings[0] in page


@pytest.mark.slow
def test_every_classic_study_runs_in_the_gallery_and_has_its_objective(
    command, tmp_path, monkeypatch
):
    monkeypatch.setattr(Figure, "image", drawing.image)
    assert command("gallery", "hydra.sweep.dir=site").status == 0
    jobs = [path.parent for path in (tmp_path / "site").glob("*/run.json")]
    studies = {path.stem for path in (Path(__file__).parents[2] / "conf/study").glob("*.yaml")}
    assert {job.name for job in jobs} == studies - {"compare", "tune"}
    assert (tmp_path / "site/index.html").read_text().count("<img") == len(jobs)
    for job in jobs:
        objective = yaml.safe_load((job / "config.yaml").read_text())["objective"]
        assert objective in (None, *json.loads((job / "metrics.json").read_text()))


@pytest.mark.slow
def test_python_records_under_its_own_run_and_loads_by_run_id(folder):
    script = f"""
import shutil, foldpath, mlflow
line, lab = ("study=errand", "workers=1"), {str(Path(__file__).with_name("project"))!r}
foldpath.run("-m", *line, "study.x=7,8", "experiment=paper", "+tags.draft=2", config_dir=lab)
with mlflow.start_run(run_name="mine"):
    foldpath.run(*line, "study.x=5", config_dir=lab, nested=True)
    foldpath.run("-m", *line, "study.z=0,1", config_dir=lab, nested=True)
shutil.rmtree("outputs")
[run] = mlflow.search_runs(None, "tags.foldpath.kind = 'sweep'", experiment_names=["paper"]).run_id
sweep = foldpath.load(run)
assert sweep.tables["rows"]["study.x"].tolist() == [7, 8], sweep
"""
    folder.run("-c", script, program="python")
    runs = {run.name: run for run in folder.runs(None)}
    names = {run.id: name for name, run in runs.items()}
    parents = {name: names.get(run.tags.get("mlflow.parentRunId")) for name, run in runs.items()}
    assert parents["errand study.x=5"] == parents["errand sweep over study.z"] == "mine"
    assert parents["z=1"] == "errand sweep over study.z"
    sweep = runs["errand sweep over study.x"]
    assert sweep.tags["draft"] == runs["x=7"].tags["draft"] == "2"
    folder.run("rerun", sweep.id, "tracking=false")
    assert folder.started() == [7, 8, 5, 1, 1, 7, 8]
