"""What the record says of a user's own trial: its code, its log and its live metrics."""

import getpass
import json
import subprocess
import textwrap

import pytest

pytestmark = pytest.mark.slow

STUDY = """
# @package _global_
study: {name: own, trial: own.trial, x: 1, waits: false}
"""
TRIAL = """
import logging, sys, time
from pathlib import Path

import foldpath
import passwords
from foldpath.settings import Settings

class Own(Settings):
    x: int
    waits: bool

def trial(settings: Own, seed: int):
    import slope

    print(f"printed {settings.x}")
    print(f"complained {settings.x}", file=sys.stderr)
    logging.getLogger(__name__).info("logged %d", settings.x)
    for step in range(3):
        foldpath.log_metrics({"train/loss": 1 / (1 + step), "test_loss": 9}, step)
    while settings.waits and not Path("go").exists():
        time.sleep(0.02)
    return foldpath.Result("Own", ["Done."], {"test_loss": slope.SLOPE * settings.x})
"""
OWN = ("--config-dir=lab", "study=own", "workers=1")


def git(folder, *arguments):
    identity = ("-c", "user.name=A", "-c", "user.email=a@example.com")
    return subprocess.check_output(["git", *identity, *arguments], cwd=folder.path, text=True)


@pytest.fixture
def lab(folder):
    files = {
        "lab/study/own.yaml": STUDY,
        "lab/own.py": TRIAL,
        "lab/slope.py": "SLOPE = 2\n",
        "lab/unused.py": "",
        "lab/passwords.py": "KEY = 'tiger-lily'\n",
        ".env": "",
        ".gitignore": "passwords.py\nmlflow.db\n",
    }
    for name, text in files.items():
        (folder.path / name).parent.mkdir(parents=True, exist_ok=True)
        (folder.path / name).write_text(textwrap.dedent(text).lstrip())
    git(folder, "init", "-q", "-b", "paper")
    git(folder, "add", ".")
    git(folder, "commit", "-q", "-m", "Start")
    return folder


def test_resume_redoes_a_run_only_if_code_that_it_imported_has_changed(lab):
    lab.run(*OWN, "hydra.run.dir=first", "experiment=paper", "+tags.venue=icml")
    [run] = lab.runs()
    assert run.name == "own"
    assert run.tags["venue"] == "icml"
    assert run.tags["mlflow.user"] == getpass.getuser()
    assert run.tags["mlflow.source.name"] == str(lab.path / "lab/own.py")
    assert run.tags["mlflow.source.git.commit"] == git(lab, "rev-parse", "HEAD").strip()
    assert run.tags["mlflow.source.git.branch"] == "paper"
    assert run.tags["mlflow.source.git.dirty"] == "false"

    (lab.path / "lab/unused.py").write_text("UNUSED = 1\n")
    (lab.path / ".env").write_text("TOKEN=wild-orchid\n")
    again = (*OWN, "experiment=paper", "resume=true")
    assert "Skipped" in lab.run(*again)

    (lab.path / "lab/slope.py").write_text("SLOPE = 30\n")
    assert "slope has changed" in lab.run(*again, "hydra.run.dir=second")
    assert json.loads((lab.path / "second/metrics.json").read_text()) == {"test_loss": 30}
    assert lab.holding("wild-orchid") == [lab.path / ".env"]
    assert {path.name.split(".")[0] for path in lab.holding("tiger-lily")} == {"passwords"}
    git(lab, "checkout", "-q", ".")
    git(lab, "apply", "second/code.diff")
    assert (lab.path / "lab/slope.py").read_text() == "SLOPE = 30\n"


def test_a_resumed_sweep_does_not_mix_old_code_and_new(lab):
    sweep = ("-m", *OWN, "study.x=1,2", "hydra.sweep.dir=sweep", "experiment=paper", "+tags.a=b")
    lab.run(*sweep)
    (lab.path / "lab/slope.py").write_text("SLOPE = 30\n")
    lab.run(*sweep, "resume=true")
    [parent] = lab.runs("sweep")
    assert (parent.tags["a"], len(parent.tags["mlflow.source.git.commit"])) == ("b", 40)
    found = {
        run.name: (run.metrics["test_loss"], run.tags.get("mlflow.parentRunId"))
        for run in lab.runs()
    }
    assert found == {
        "x=1": (30, parent.id),
        "x=2": (60, parent.id),
        "(earlier code) x=1": (2, None),
        "(earlier code) x=2": (4, None),
    }


@pytest.mark.parametrize("launcher", ["basic", "joblib"])
def test_curves_and_the_log_grow_while_jobs_run(lab, launcher):
    sweep = ("-m", *OWN, "study.x=1,2", "study.waits=true", "hydra.sweep.dir=sweep")
    process = lab.start(*sweep, f"hydra/launcher={launcher}")
    [run, *_] = lab.until(lambda: [r for r in lab.runs() if r.metrics.get("train/loss") == 1 / 3])
    assert run.status == "RUNNING"
    x = int(run.params["study.x"])
    assert f"logged {x}" in (lab.path / f"sweep/{x - 1}/run.log").read_text()
    (lab.path / "go").touch()
    assert "printed 2" in lab.finish(process)
    assert {run.name: run.metrics["test_loss"] for run in lab.runs()} == {"x=1": 2, "x=2": 4}
    printed, complained, logged = (lab.path / "sweep/1/run.log").read_text().splitlines()
    assert (printed, complained) == ("printed 2", "complained 2")
    assert logged.endswith("[own][INFO] logged 2")
