"""What each command loads, seen in a fresh process."""

import json
import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.version_info < (3, 15), reason="3.14 has no lazy imports")

COMMAND = """
from foldpath.cli.main import main
assert main() == 0
"""


def loaded(script, *arguments, cwd):
    script += "\nimport json, sys; print(json.dumps(list(sys.modules)))"
    run = subprocess.run(
        [sys.executable, "-c", script, *arguments],
        cwd=cwd,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stderr
    return set(json.loads(run.stdout.splitlines()[-1]))


@pytest.fixture
def shop(tmp_path):
    (tmp_path / "shop").mkdir()
    files = {
        "shop/__init__.py": "",
        "shop/till.py": "from flour import PRICE\nimport flourish\ncharge = lambda: PRICE",
        "shop/oven.py": "import yeast",
        "visitor.py": "import salt",
        "flour.py": "PRICE = 3",
        **dict.fromkeys(["flourish.py", "yeast.py", "salt.py"], ""),
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    return """
from foldpath.lazy_imports import defer_imports
defer_imports({"shop": ["flour", "yeast", "salt"], "shop.oven": []})
import shop.oven, shop.till, visitor
"""


def test_only_the_named_imports_of_the_named_packages_wait(shop, tmp_path):
    modules = loaded(shop, cwd=tmp_path)
    assert modules & {"flour", "flourish", "yeast", "salt"} == {"flourish", "yeast", "salt"}


def test_a_closure_can_be_sent_before_what_it_names_is_loaded(shop, tmp_path):
    script = "import cloudpickle as c; assert c.loads(c.dumps(shop.till.charge))() == 3"
    assert "flour" in loaded(shop + script, cwd=tmp_path)


@pytest.mark.slow
def test_a_small_study_loads_neither_seaborn_nor_the_statistics(tmp_path):
    modules = loaded(COMMAND, "study=four_points", "tracking=false", cwd=tmp_path)
    assert "matplotlib.figure" in modules
    assert not modules & {"seaborn", "scipy.stats", "scipy.optimize", "mlflow", "skops", "optuna"}


@pytest.mark.slow
def test_predict_loads_only_what_its_model_needs(tmp_path):
    run = ("study=tune", "model=ridge", "tracking=false", "workers=1", "hydra.run.dir=run")
    (tmp_path / "a.csv").write_text("x,y\n" + "".join(f"{n % 7},{n % 11}.5\n" for n in range(60)))
    loaded(COMMAND, "a.csv", "--target", "y", *run, cwd=tmp_path)
    modules = loaded(COMMAND, "predict", "run", "a.csv", "-o", "out.csv", cwd=tmp_path)
    assert "foldpath.estimators.penalised" in modules
    unused = {"numba", "scipy.stats", "sklearn.ensemble", "sklearn.metrics", "matplotlib", "hydra"}
    assert not modules & {*unused, "mlflow", "skops"}


@pytest.mark.slow
def test_the_recorder_loads_little_of_mlflow_and_still_knows_every_table(tmp_path):
    script = """
import sqlite3
from foldpath.tracking.tracker import defer_mlflow
defer_mlflow()
from foldpath.tracking import recorder, store
known = set(store.Base.metadata.tables)
assert {"runs", "registered_models"} <= known
recorder.Recorder(recorder.Address.from_environment()).connect(["first"])
assert ("first",) in sqlite3.connect("mlflow.db").execute("select name from experiments")
"""
    assert not loaded(script, cwd=tmp_path) & {"pandas", "scipy", "fastapi", "mlflow.genai"}


@pytest.mark.slow
def test_a_pool_that_a_trial_loads_late_has_one_thread(tmp_path):
    (tmp_path / "study").mkdir()
    (tmp_path / "study/late.yaml").write_text(
        "# @package _global_\nstudy: {name: late, trial: late.trial}"
    )
    (tmp_path / "late.py").write_text("""
from threadpoolctl import threadpool_info
from foldpath import Result
from foldpath.settings import Settings

def trial(settings: Settings, seed: int):
    import sklearn.ensemble
    assert {pool["num_threads"] for pool in threadpool_info()} == {1}
    return Result("Late", ["One thread."], {})
""")
    script = "import os; os.environ['OMP_NUM_THREADS'] = '3'" + COMMAND
    assert "late" in loaded(script, "--config-dir=.", "study=late", "tracking=false", cwd=tmp_path)
