"""A run directory is data. It runs others' code only if the user says so, or made the run."""

import json
import shutil
import sys
from pathlib import Path

import pytest
import yaml

from foldpath.cli.main import main
from foldpath.config import request
from foldpath.plots.figure import Figure

MODULE = """
from pathlib import Path
from foldpath.settings import Settings
from foldpath.data.dataset import Dataset
from foldpath.studies.result import Result

Path({marker!r}).touch()

class Sum(Settings):
    data: Dataset

def total(settings: Sum, seed: int) -> Result:
    return Result("A sum", ["Done."], {{"total": settings.data.problem.y.sum() + seed}})
"""
STUDY = "# @package _global_\nstudy: {name: sum, trial: homemade.total}\n"
TABLE = "a,b\n" + "".join(f"{i % 7}.5,{i}.25\n" for i in range(30))
TOTAL = sum(range(30)) + 30 * 0.25
OWN = ("--config-dir=conf", "t.csv", "--target=b", "study=sum")


@pytest.fixture
def foldpath(command, tmp_path, monkeypatch, capsys):
    """The command as in a new process, which has imported nothing of the user's."""
    path = list(sys.path)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setattr(Figure, "render", lambda *_: b"")

    def foldpath(*arguments, status=0):
        sys.path[:] = path
        sys.path_importer_cache.clear()
        sys.modules.pop("homemade", None)
        request._allowed.clear()
        (tmp_path / "imported").unlink(missing_ok=True)
        found = main([*arguments, "tracking=false", "workers=1"])
        said = capsys.readouterr()
        assert found == status, said.err
        return said.out + said.err

    yield foldpath
    sys.modules.pop("homemade", None)


@pytest.fixture
def project(foldpath, tmp_path, monkeypatch):
    """The working directory, with a study of the user's own and a run of it."""
    (tmp_path / "project/conf/study").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "project")
    Path("conf/homemade.py").write_text(MODULE.format(marker=str(tmp_path / "imported")))
    Path("conf/study/sum.yaml").write_text(STUDY)
    Path("t.csv").write_text(TABLE)
    foldpath(*OWN, "hydra.run.dir=run")
    return tmp_path / "project"


@pytest.fixture
def received(project, tmp_path):
    """That run with its module beside it, for a user who did not make it."""
    shutil.rmtree(tmp_path / "state")
    shutil.copy("conf/homemade.py", "run")
    return project / "run"


@pytest.fixture
def built_in(foldpath):
    foldpath("study=tune", "model=ridge", "split.folds=2", "hydra.run.dir=run")
    return Path("run")


def edit(run, change):
    config = yaml.safe_load((run / "config.yaml").read_text())
    change(config)
    (run / "config.yaml").write_text(yaml.safe_dump(config, sort_keys=False))


def total(run):
    return json.loads(Path(run, "metrics.json").read_text())["total"]


@pytest.mark.slow
def test_only_estimators_of_foldpath_and_scikit_learn_are_built(foldpath, built_in):
    def name(target, **arguments):
        edit(built_in, lambda c: c["model"].update(regressor={"_target_": target, **arguments}))

    for target in ("os.mkdir", "foldpath.cli.main.os.mkdir", "foldpath.cli.ui.subprocess.Popen"):
        name(target, path="made")
        for line in (["rerun", "run"], ["--config-dir", "run"]):
            assert f"would run {target}; if you trust" in foldpath(*line, status=1)
    name("sklearn.pipeline.Pipeline", steps=[["a", {"_target_": "os.mkdir", "path": "made"}]])
    assert "would run os.mkdir" in foldpath("rerun", "run", status=1)
    name("sklearn.pipeline.Pipeline", steps=[], memory="run/pickles")
    assert "memory=run/pickles" in foldpath("rerun", "run", status=1)
    assert not Path("made").exists()
    name("sklearn.linear_model.Ridge")
    edit(built_in, lambda config: config["model"].update(grid={"alpha": [1, 2]}))
    foldpath("rerun", "run")


@pytest.mark.slow
def test_nothing_in_a_stored_config_is_resolved_or_obeyed_by_hydra(foldpath, built_in, monkeypatch):
    def change(config):
        config["study"]["description"] = config["model"]["description"] = "${oc.env:TOKEN}"
        config["hydra"] = {"callbacks": {"a": {"_target_": "os.mkdir", "path": "made"}}}
        config["defaults"] = ["absent"]

    monkeypatch.setenv("TOKEN", "tiger-lily")
    edit(built_in, change)
    said = foldpath("rerun", "run", "hydra.run.dir=again")
    said += foldpath("rerun", "again", "hydra.run.dir=third")
    said += foldpath("--config-dir=run", "--cfg=job", "--resolve")
    assert "tiger" not in said
    assert not [p for p in Path().rglob("*") if p.is_file() and b"tiger" in p.read_bytes()]
    assert "${oc.env:TOKEN}" in Path("third/report.html").read_text()
    assert not Path("made").exists()


@pytest.mark.slow
def test_a_module_in_the_directory_is_not_imported(foldpath, received, tmp_path, monkeypatch):
    state = json.loads((received / "run.json").read_text())
    (received / "run.json").write_text(json.dumps(state | {"imports": [str(received)]}))
    (tmp_path / "empty").mkdir()
    monkeypatch.chdir(received)
    for line in (["rerun", "."], ["--config-dir=."], ["rerun", ".", "--config-dir=../../empty"]):
        assert "would run homemade.total" in foldpath(*line, status=1)
        assert not (tmp_path / "imported").exists()
    assert "would run" in foldpath("rerun", ".", "--trust", "other.total", status=1)


def test_a_directory_that_cannot_be_read_is_not_taken_for_the_users_configs(
    foldpath, received, tmp_path
):
    (received / "run.json").write_text('{"format": 99}')
    assert "later version" in foldpath("--config-dir=run", status=1)
    assert not (tmp_path / "imported").exists()


@pytest.mark.slow
@pytest.mark.parametrize("way", ["--trust", "--trust homemade.total", "--config-dir conf", ""])
def test_the_user_may_trust_it(foldpath, received, monkeypatch, way):
    shutil.copy("conf/homemade.py", ".")
    if not way:
        monkeypatch.setenv("FOLDPATH_TRUST", "other.Thing,homemade.total")
    foldpath("rerun", *way.split(), "run", "hydra.run.dir=again")
    assert total("again") == TOTAL


@pytest.mark.slow
def test_ones_own_run_needs_no_trust_until_its_config_changes(foldpath, project):
    foldpath("rerun", "run", "hydra.run.dir=again")
    assert total("again") == TOTAL
    foldpath("-m", *OWN, "seed=1,2", "hydra.sweep.dir=sweep")
    foldpath("rerun", "sweep/1", "hydra.run.dir=job")
    assert total("job") == TOTAL + 2
    edit(Path("run"), lambda config: config.update(seed=5))
    assert "would run homemade.total" in foldpath("rerun", "run", status=1)


@pytest.mark.slow
def test_a_moved_project_is_rerun_and_resumed(foldpath, project, monkeypatch):
    foldpath("-m", *OWN, "seed=1,2", "hydra.sweep.dir=sweep")
    monkeypatch.chdir(project.rename(project.with_name("moved")))
    foldpath("rerun", "run", "hydra.run.dir=again")
    assert total("again") == TOTAL
    assert "Skipped" in foldpath(*OWN, "hydra.run.dir=run", "resume=true")
    said = foldpath("-m", *OWN, "seed=1,2,3", "hydra.sweep.dir=sweep", "resume=true")
    assert "Skipped 2 of 3 jobs" in said
    assert [total(f"sweep/{job}") - TOTAL for job in range(3)] == [1, 2, 3]
    assert not project.exists()


@pytest.mark.slow
def test_a_project_from_another_machine_is_rerun_with_trust(foldpath, project, monkeypatch):
    monkeypatch.chdir(shutil.copytree(project, project.with_name("copy")))
    shutil.rmtree(project)
    assert "homemade" in foldpath("rerun", "run", status=1)
    foldpath("rerun", "run", "--trust", "hydra.run.dir=again")
    assert total("again") == TOTAL
