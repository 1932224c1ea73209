import json
import os
import re
import subprocess
import sys

import pytest
import yaml

from foldpath import __version__

TABLE = "size,Price (k$),2020\n" + "".join(f"{i % 7}.5,{i * i}.25,{i % 5}\n" for i in range(30))


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["study=tun"], 'no study "tun"; did you mean "tune"?'),
        (["study=tune", "model=rigde"], 'no model "rigde"; did you mean "ridge"?'),
        (["study.models=[knn,tre]"], 'no model "tre"; did you mean "tree"?'),
        (["data=irs"], 'no data "irs"; did you mean "iris"?'),
        (["sed=1"], 'no setting "sed"; did you mean "seed"?'),
        (["split.fold=3"], 'no setting "fold" in split; did you mean "folds"?'),
        (["folds=3"], 'did you mean "split.folds"?'),
        (["--traget", "size"], 'no option "--traget"; did you mean "--target"?'),
        (["--target", "--drop", "size"], "expected one argument"),
        (["house.csv"], 'no file "house.csv"; did you mean "houses.csv"?'),
        (
            ["houses.csv", "--target", "sise"],
            'no column "sise" in houses.csv; did you mean "size"?',
        ),
        (["houses.csv", "data=iris"], "not both"),
        (["houses.csv", "other.csv"], "cannot both be the table"),
        (["tune"], 'did you mean "study=tune"?'),
        (["perdict"], 'did you mean "predict"?'),
        (["seed=1,2"], "add -m"),
        (["seed=-1"], "seed: input should be greater than or equal to 0"),
        (["seed=[1"], 'cannot read "seed=[1"'),
        (["data.target=Größe"], "data.target='Größe'"),
        (["formats=[gif]"], "formats: input should be 'png', 'svg', 'pdf' or 'tex'"),
        (["rule=best"], "rule: input should be 'min' or 'one_se'"),
        (["metric=mea"], 'did you mean "mae"?'),
        (["model=knn"], "study.models=[knn,tree]', or add study=tune"),
        (["study=errand", "split=loo"], 'study errand does not use "split"'),
        (["study=errand", "houses.csv"], 'study errand does not use "data"'),
        (["data=quadratic"], "needs a table, not a synthetic truth"),
        (["study=overfitting", "data=iris"], "needs a synthetic truth, not a table"),
        (["study=tune", "model=knn", "model.grid.n_neighbours=3"], 'did you mean "n_neighbors"?'),
        (["study=errand", "study.trial=json.dumps"], "is not a trial"),
        (["-m", "study=tune,tun"], 'no study "tun"'),
        (["-m", "study=errand", "study.x=-1,-2"], "study.x: input should be greater"),
        (["-m", "seed=range(1000)", "split.folds=range(2,1000)"], "the limit is 100,000"),
        (["-m", "seed=range(1000000000000)"], "from 1 to 100,000 values"),
        (["-m", "seed=1,2", "hydra/launcher=jobib"], 'did you mean "joblib"?'),
        (["-m", "seed=1,2", "hydra.sweep.subdir=same"], "would share the folder"),
        (["rerun", "."], "is not a run directory"),
        (["ui"], "no mlflow.db here"),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, list) else "",
)
def test_a_mistake_gets_one_line_and_leaves_nothing(command, tmp_path, arguments, said):
    (tmp_path / "houses.csv").write_text(TABLE)
    answer = command(*arguments)
    assert answer.status == 1
    assert said in answer.err
    assert answer.err.count("\n") == 1
    assert [path.name for path in tmp_path.iterdir()] == ["houses.csv"]


def test_help_and_mistakes_in_the_config_import_no_heavy_library(tmp_path):
    script = """
import sys
if hasattr(sys, "set_lazy_imports_filter"):  # as on Python 3.14, which has no lazy imports
    sys.set_lazy_imports_filter(lambda importer, *_: not importer.startswith("foldpath"))
from foldpath.cli.main import main
lines = ["--help", "--version", "--cfg job", "study=tun", "sed=1", "a.csv", "study.models=[tre]"]
print([main(line.split()) for line in lines])
print([name for name in ("numpy", "pandas", "sklearn", "mlflow") if name in sys.modules])
"""
    run = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True
    )
    assert run.stdout.splitlines()[-2:] == ["[0, 0, 0, 1, 1, 1, 1]", "[]"]


def test_help_lists_the_built_in_and_the_users_own(command):
    lines = [line.split(maxsplit=1) for line in command("--help").out.splitlines()]
    assert ["count", "the size of a table"] in lines
    described = {line[0] for line in lines if len(line) == 2}
    assert {"compare", "tune", "boston", "iris", "knn", "kernel_ridge"} <= described
    assert command("--version").out == f"foldpath {__version__}\n"


def test_the_shorthand_may_stand_anywhere_and_its_text_stays_text(command):
    awkward = ["${seed}", "a, 'b' \\", "2020", "Größe"]
    drops = [word for name in awkward for word in ("--drop", name)]
    answer = command(
        "seed=3", "--target", "Price (k$)", "~/a b.csv", *drops, "rule=one_se", "--sheet=1",
        "--cfg", "job", "--resolve",
    )  # fmt: skip
    config = yaml.safe_load(answer.out)
    assert (config["seed"], config["rule"]) == (3, "one_se")
    data = config["data"]
    assert (data["path"], data["target"], data["sheet"]) == ("~/a b.csv", "Price (k$)", "1")
    assert data["drop"] == awkward


def test_a_grid_takes_a_range_and_a_parameter_that_its_file_does_not_list(command):
    grids = ["model.grid.n_neighbors=range(1,8,3)", "model.grid.ties=[lowest]"]
    config = yaml.safe_load(command("study=tune", "model=knn", *grids, "--cfg", "job").out)
    assert config["model"]["grid"] == {"n_neighbors": [1, 4, 7], "ties": ["lowest"]}


def test_the_config_of_a_sweep_is_its_first_jobs(command):
    assert yaml.safe_load(command("-m", "seed=4,5", "--cfg", "job").out)["seed"] == 4


def test_a_users_file_replaces_the_built_in_one(command, tmp_path):
    (tmp_path / "mine/model").mkdir(parents=True)
    (tmp_path / "mine/model/knn.yaml").write_text("name: mine\n")
    config = yaml.safe_load(command("--config-dir", "mine", "model=knn", "--cfg", "job").out)
    assert config["model"] == {"name": "mine"}


def test_a_finished_directory(command, tmp_path):
    answer = command("study=errand", "study.x=5", "study.drawn=true", "formats=[svg]")
    [run] = tmp_path.glob("outputs/*/*")
    assert answer.status == 0
    assert f"Report: {run.relative_to(tmp_path)}/report.html" in answer.out
    files = {str(path.relative_to(run)) for path in run.rglob("[!.]*.*")}
    assert files - {"code.diff"} == {  # which is there while these tests have uncommitted edits
        "config.yaml", "run.json", "metrics.json", "tracked.json", "report.html", "run.log",
        "tables/rows.csv", "figures/curve.png", "figures/curve.svg",
    }  # fmt: skip
    assert not (run / "INCOMPLETE").exists()
    assert json.loads((run / "metrics.json").read_text())["test_loss"] == 9
    state = json.loads((run / "run.json").read_text())
    assert (state["format"], state["status"]) == (2, "finished")
    config = yaml.safe_load((run / "config.yaml").read_text())
    assert config["study"]["folder"] == str(tmp_path)
    assert "model" not in config


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "places"),
    [
        ("hydra.run.dir=run", ["run"]),
        ("-m seed=0 hydra.sweep.dir=all hydra.job.chdir=true", ["all", "all/0"]),
    ],
)
def test_a_report_ends_with_the_command_that_repeats_it(command, tmp_path, line, places):
    assert command("study=errand", *line.split()).status == 0
    for place in places:
        page = (tmp_path / place / "report.html").read_text()
        assert re.findall('"command">(.*)</pre>', page) == [f"foldpath rerun {place}"]


def test_a_failed_directory_says_so(command, tmp_path):
    answer = command("study=errand", "study.fails=[1]", "hydra.run.dir=run")
    assert answer.status == 1
    assert answer.err == "foldpath: ZeroDivisionError: x is 1 (traceback: run/error.txt)\n"
    assert (tmp_path / "run/INCOMPLETE").exists()
    assert "errands.py" in (tmp_path / "run/error.txt").read_text()


@pytest.mark.slow
def test_a_directory_is_reused_without_leftovers_and_a_users_files_are_safe(command, tmp_path):
    command("study=errand", "study.drawn=true", "hydra.run.dir=run")
    (tmp_path / "run/notes.txt").write_text("mine")
    assert command("study=errand", "hydra.run.dir=run").status == 0
    assert not (tmp_path / "run/figures").exists()
    assert (tmp_path / "run/notes.txt").read_text() == "mine"
    (tmp_path / "own/model").mkdir(parents=True)
    assert "would be overwritten" in command("study=errand", "hydra.run.dir=own").err
    assert (tmp_path / "own/model").exists()


@pytest.mark.slow
def test_rerun_repeats_from_anywhere_and_notices_changed_data(command, tmp_path, monkeypatch):
    (tmp_path / "a${b}.csv").write_text(TABLE)
    command("a${b}.csv", "--target", "Price (k$)", "study=count", "seed=4", "hydra.run.dir=one")
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path / "elsewhere")
    # As in a new process, nothing but the run's directory says where its trial is.
    sys.path[:] = [folder for folder in sys.path if not folder.endswith("project")]
    del sys.modules["errands"]
    assert command("rerun", "../one", "hydra.run.dir=../two").status == 0
    total = sum(i * i + 0.25 for i in range(30)) + 4
    assert json.loads((tmp_path / "two/metrics.json").read_text()) == {"total": total}
    assert (tmp_path / "two/config.yaml").read_text() == (tmp_path / "one/config.yaml").read_text()
    (tmp_path / "a${b}.csv").write_text(TABLE + "1.5,7.25,3\n")
    answer = command("rerun", "../one")
    assert answer.status == 1
    assert "the data has changed" in answer.err
    assert command("--config-dir", "../one").status == 0


@pytest.mark.slow
def test_resume_skips_only_the_same_settings_on_the_same_data(command, tmp_path):
    def is_skipped(*overrides):
        answer = command("t.csv", "--target", "size", "study=count", "resume=true", *overrides)
        assert answer.status == 0
        return "Skipped" in answer.out

    (tmp_path / "t.csv").write_text(TABLE)
    assert [is_skipped(), is_skipped(), is_skipped("workers=1")] == [False, True, True]
    assert not is_skipped("seed=1")
    (tmp_path / "t.csv").write_text(TABLE + "1.5,7.25,3\n")
    assert not is_skipped()


def test_the_figures_keep_to_the_jobs_workers(command, monkeypatch, blank_image):
    from foldpath import parallel
    from foldpath.plots.figure import Figure

    seen = []
    monkeypatch.setattr(
        Figure, "image", lambda *_: seen.append(parallel._workers.get()) or blank_image
    )
    monkeypatch.setattr(Figure, "render", lambda *_: seen.append(parallel._workers.get()) or b"")
    assert command("study=errand", "study.drawn=true", "workers=3", "formats=svg").status == 0
    assert seen == [3, 3, 3]  # for a screen, for a phone and as SVG


@pytest.mark.slow
def test_rerun_takes_a_table_that_an_earlier_version_read_differently(command, tmp_path):
    (table := tmp_path / "a.csv").write_text(TABLE)
    command("a.csv", "--target", "Price (k$)", "study=count", "hydra.run.dir=one")
    file = tmp_path / "one/run.json"
    state = json.loads(file.read_text()) | {"version": "0.1.0", "data_digest": "0" * 16}
    file.write_text(json.dumps(state))
    answer = command("rerun", "one", "hydra.run.dir=two")
    assert answer.status == 0
    assert "made by version 0.1.0" in answer.err
    later = file.stat().st_mtime + 60
    os.utime(table, (later, later))
    assert "the data has changed" in command("rerun", "one").err
