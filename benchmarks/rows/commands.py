"""Whole commands, from the start of the process to its end."""

import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import pandas as pd

from benchmarks import programs
from benchmarks.processes import FOLDPATH, command
from benchmarks.race import Answer, Peer, Race, row
from foldpath.config.binding import bind
from foldpath.config.composer import Composer
from foldpath.config.request import compose_request
from foldpath.selection.splits import Split
from foldpath.selection.tuning import facts_of

PROGRAMS = Path(programs.__file__).parent
_MODELS = "study.models=[linear,ridge,lasso,subset,kernel_ridge,knn,tree]"
# scikit-learn's kernel ridge has no intercept, and its trees break ties in another way.
_SAME_MODELS = ["baseline", "linear", "ridge", "lasso", "subset", "knn"]


def _against_imports(*arguments: str, status: int = 0, target: float = 4) -> Race:
    imports = command([sys.executable, "-c", "import sklearn, seaborn, mlflow"])
    peer = Peer("importing scikit-learn, seaborn and MLflow", imports, target)
    return Race(command([FOLDPATH, *arguments], status=status), [peer])


@row("`foldpath --help`")
def command_help() -> Race:
    return _against_imports("--help")


@row("A mistyped option: `foldpath sed=1`")
def command_mistyped() -> Race:
    return _against_imports("sed=1", status=1)


@row("A gallery study that computes almost nothing: `four_points`, with a new store")
def command_gallery() -> Race:
    return _against_imports("study=four_points", target=1.5)


@row("The default command, first after the Makefile's set-up")
def command_first_run() -> Race:
    default = command([FOLDPATH])

    def first() -> Answer:
        with TemporaryDirectory() as cache, patch.dict(os.environ, NUMBA_CACHE_DIR=cache):
            subprocess.run([sys.executable, "-m", "foldpath.runs.warm_up"], check=True)
            return default()

    return Race(first, [Peer("a later run", default, target=0.77)])  # at most 1.3 times as long


@row("`compare` on Boston without boosting or blend, whole process, one worker, a new store")
def command_compare() -> Race:
    def answer(losses: pd.Series) -> Answer:
        return Answer(losses.idxmin(), losses[_SAME_MODELS].to_numpy())

    def ours(folder: Path, output: str) -> Answer:
        return answer(pd.read_csv(folder / "run/tables/models.csv", index_col=0)["test_mean"])

    def theirs(folder: Path, output: str) -> Answer:
        return answer(pd.Series(json.loads((folder / "losses.json").read_text())))

    def peer() -> Answer:
        with TemporaryDirectory() as folder:
            (plan := Path(folder, "plan.json")).write_text(_plan())
            script = str(PROGRAMS / "nested_search.py")
            return command([sys.executable, script, str(plan)], theirs)()

    # The peer has one grid for all folds, where foldpath scales a penalty's to each.
    name = "`GridSearchCV` inside `cross_validate`, logged to MLflow"
    # With its inner folds given, foldpath shares no fits between splits, and has the peer's folds.
    settings = [_MODELS, "study.blend=false", "study.inner.folds=5", "workers=1"]
    return Race(
        command([FOLDPATH, *settings, "hydra.run.dir=run"], ours),
        [Peer(name, peer, target=15, tolerance=1e-2)],
    )


def _plan() -> str:
    """The main job's table, default grids and folds, as JSON."""
    composer = Composer()
    settings = bind(compose_request(composer, composer.compose([_MODELS]))).settings
    problem = settings.data.problem
    outer = Split(folds=10).divide(problem, 0)
    parts = [problem, *(problem.take(rows) for rows, _ in outer)]
    inner = {len(part): Split(folds=5).divide(part, 0) for part in parts}
    facts = facts_of(problem, len(inner[len(parts[1])][0][0]))
    grids = {family.name: family.axes(facts) for family in settings.families}
    plan = {"X": problem.X, "y": problem.y, "outer": outer, "inner": inner, "grids": grids}
    return json.dumps(plan, default=lambda array: array.tolist())
