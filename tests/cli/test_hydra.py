"""Hydra's conventions, which hold as in any other application."""

from pathlib import Path

import hydra
import pandas as pd
import pytest
import yaml
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra.types import RunMode
from omegaconf import OmegaConf

from foldpath.cli.main import main
from foldpath.config.application import own_hydra
from foldpath.config.composer import Composer
from foldpath.plots.figure import Figure
from foldpath.runs.sweeps.composition import SharedComposition
from foldpath.runs.sweeps.grid import Grid

HERE = Path(__file__).parent
SWEEP = ("-m", "study=errand", "hydra.sweep.dir=sweep")
DIARY = "+hydra.callbacks.diary._target_=diary.Diary"
IS_1_3 = hydra.__version__.startswith("1.3")
DIRNAME = "${hydra:job.override_dirname}" if IS_1_3 else "${hydra_override_dirname:}"


@pytest.fixture(autouse=True)
def _undrawn(monkeypatch):
    monkeypatch.setattr(Figure, "render", lambda *_: b"")


def label(run):
    return yaml.safe_load(Path(run, "config.yaml").read_text())["study"]["label"]


@pytest.mark.slow
@pytest.mark.parametrize("chdir", [False, True])
def test_the_runtime_is_known_to_a_run_and_to_a_job(command, tmp_path, chdir):
    asked = ("study.label='${hydra:runtime.cwd} ${hydra:runtime.output_dir}'",)
    asked += (f"hydra.job.chdir={chdir}",)
    assert command("study=errand", "hydra.run.dir=run", *asked).status == 0
    assert command(*SWEEP, "seed=0,1", *asked).status == 0
    for run in ("run", "sweep/0", "sweep/1"):
        assert label(run) == f"{tmp_path} {tmp_path / run}"


@pytest.mark.slow
def test_each_job_has_its_own_choices(command, tmp_path):
    (tmp_path / "mine/size").mkdir(parents=True)
    for name, z in (("small", 1), ("large", 2)):
        (tmp_path / f"mine/size/{name}.yaml").write_text(f"# @package study\nz: {z}\n")
    asked = "study.label='${hydra:runtime.choices.size} ${hydra:job.num}'"
    search = f"hydra.searchpath=[file://{tmp_path}/mine]"
    answer = command(*SWEEP, search, "+size=small,large", asked, "seed=0,1")
    assert answer.status == 0, answer.err
    assert pd.read_csv("sweep/summary.csv")["test_loss"].tolist() == [11, 12, 21, 22]
    assert [label(f"sweep/{job}") for job in range(4)] == [
        "small 0",
        "small 1",
        "large 2",
        "large 3",
    ]


@pytest.mark.slow
def test_each_job_has_its_own_override_dirname(command, tmp_path):
    assert command(*SWEEP, "study.x=1,2", f"hydra.sweep.subdir={DIRNAME}").status == 0
    folders = pd.read_csv("sweep/summary.csv")["directory"].tolist()
    assert folders == [f"study.x={x},study=errand,tracking=false" for x in (1, 2)]


@pytest.mark.slow
@pytest.mark.parametrize("launcher", ["basic", "joblib"])
def test_a_callback_hears_of_a_failed_job(folder, launcher):
    one_at_a_time = ["hydra.launcher.n_jobs=1"] if launcher == "joblib" else []
    jobs = ("study.x=1,2,3", "study.fails=[2]", "tracking=false", "workers=1")
    folder.run(*SWEEP, *jobs, DIARY, f"hydra/launcher={launcher}", *one_at_a_time, status=1)
    heard = (folder.path / "diary").read_text().split()
    assert heard == ["COMPLETED", "FAILED", "COMPLETED", "end"]


def test_a_callback_hears_of_a_failed_run(command):
    answer = command("study=errand", "study.fails=[1]", DIARY)
    assert (answer.status, answer.err.count("\n")) == (1, 1)
    assert Path("diary").read_text().split() == ["FAILED"]


@pytest.mark.slow
def test_another_sweeper_runs_the_jobs_and_is_resumed(folder):
    line = (*SWEEP, "hydra/sweeper=countdown", "tracking=false", "workers=1")
    folder.environment["PYTHONPATH"] = f"{HERE / 'plugins'}:{Path(hydra.__file__).parents[1]}"
    said = folder.run(*line, "study.fails=[1]", status=1)
    assert "ZeroDivisionError: x is 1" in said
    summary = pd.read_csv(folder.path / "sweep/summary.csv")
    assert summary["study.x"].tolist() == [3, 2, 1]
    assert summary["status"].tolist() == ["finished", "finished", "failed"]
    assert summary["test_loss"].dropna().tolist() == [1, 0]
    folder.run(*line, "study.fails=[1]", "resume=true", status=1)
    assert folder.started() == [3, 2, 1, 1]


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("study=tun", ["study=tune"]),
        ("re", ["rerun", "resume="]),
        ("split.fo", ["split.folds="]),
        ("-m study=tune model=knn,ridge se", ["seed="]),
        ("'a b.csv' --target 'Price (k$)' data.she", ["data.sheet="]),
        (f"--config-dir {HERE / 'project'} study=errand study.bal", ["study.ballast="]),
        ("a.csv --target ", []),
        ("a.csv --tar", []),
        ("./hou", []),
        ("'a b", []),
        ("predict se", []),
    ],
)
def test_shell_completion(line, offered, monkeypatch, capsys):
    monkeypatch.setenv("COMP_LINE", f"foldpath {line}")
    assert main(["-sc", "query=bash"]) == 0
    said = capsys.readouterr()
    assert (said.out.split(), said.err) == (offered, "")


def test_shell_completion_is_installed(capsys):
    assert main(["-sc", "install=bash"]) == 0
    assert "-F hydra_bash_completion" in capsys.readouterr().out
    assert main(["-sc", "install=csh"]) == 1
    assert "install=bash" in capsys.readouterr().err


@pytest.mark.slow
@pytest.mark.parametrize(
    "overrides",
    [
        ["study=tune", "model=ridge,knn", "seed=1,2"],
        ["metric=mae,null,'a b','1',1,1.5,true", "+extra.deep=x"],
        ["study=tune", "model=knn", "++model.grid.n_neighbors=3,[1,2],{a:1},4"],
        ["split.folds=2,3", "split=kfold", "rule=min,${metric},one_se"],
        ["+a={b:1}", "a.b=2,3", "~formats"],
        ["seed=1,2", "rule=a", "hydra.job.config.override_dirname.exclude_keys=[rule]"],
    ],
    ids=" ".join,
)
def test_the_shared_composition_equals_hydras_own(overrides):
    if not IS_1_3 and "override_dirname" in overrides[-1]:
        overrides = overrides[:-1]
    composer = Composer()
    master = composer.compose([o for o in overrides if o.startswith("hydra")], RunMode.MULTIRUN)
    grid = Grid(composer.loader, None, [o for o in overrides if not o.startswith("hydra")])
    shared = SharedComposition(composer.loader, object())
    with own_hydra():
        for number in range(grid.size):
            ours = shared.load_sweep_config(master, grid[number])
            theirs = composer.loader.load_sweep_config(master, grid[number])
            assert OmegaConf.to_yaml(ours) == OmegaConf.to_yaml(theirs)


@pytest.mark.slow
def test_the_work_before_the_first_job_does_not_grow_with_the_sweep(command, tmp_path, monkeypatch):
    command("study=errand")
    calls, seen = [], []

    def counted(owner, name):
        function = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *a, **k: calls.append(name) or function(*a, **k))

    def first_job(**_):
        seen.append((sorted(calls), len(list(tmp_path.glob("size-*/**/*")))))
        raise KeyboardInterrupt

    counted(ConfigLoaderImpl, "load_configuration")
    counted(ConfigLoaderImpl, "load_sweep_config")
    monkeypatch.setattr("errands.Result", first_job)
    for size in (3, 1000):
        calls.clear()
        answer = command(*SWEEP[:2], f"seed=range({size})", f"hydra.sweep.dir=size-{size}")
        assert answer.status == 130
        (tmp_path / f"size-{size}").rename(tmp_path / f"done-{size}")
    small, large = seen
    assert small == large
    assert small[0].count("load_sweep_config") == 1
