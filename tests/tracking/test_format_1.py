"""Run directories that the first release wrote predict the numbers that it predicted."""

import io
import json
import shutil
import tarfile
import warnings
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
import yaml

from foldpath.cli.main import main
from foldpath.errors import FoldpathError
from foldpath.tracking.saved_model import format_1 as model_format_1
from foldpath.tracking.saved_model import load_model, save_model

ARCHIVE = Path(__file__).parent / "format_1" / "runs.tar.xz"
with tarfile.open(ARCHIVE) as archive:
    RUNS = [Path(name).parent.name for name in archive.getnames() if name.endswith("expected.csv")]
BUILT_IN = {
    *("baseline", "boosting", "compare", "elastic_net", "forest", "kernel_ridge", "knn", "lasso"),
    *("linear", "logistic", "polynomial", "ridge", "sine", "subset", "svm", "tree"),
}


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("format_1")
    shutil.unpack_archive(ARCHIVE, folder)
    shutil.unpack_archive(Path(__file__).with_name("format_2.tar.xz"), folder)
    return folder / "runs"


@pytest.fixture(scope="module")
def pyfunc():
    import mlflow.pyfunc

    return mlflow.pyfunc


def assert_predicts(found, run):
    expected = pd.read_csv(run / "expected.csv").filter(regex="^(prediction|probability)")
    pd.testing.assert_frame_equal(
        found[expected.columns], expected, rtol=1e-11, atol=1e-13, check_dtype=False
    )


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_every_family_has_a_run():
    assert {name.partition("-")[0] for name in RUNS} > BUILT_IN


@pytest.mark.slow
@pytest.mark.parametrize("name", RUNS)
def test_it_predicts_the_same_numbers_with_no_warning(name, runs, pyfunc, tmp_path, capfd):
    run, output = runs / name, tmp_path / "out.csv"
    before = contents(run)
    warnings.simplefilter("error")  # not as a mark: importing MLflow warns of its own type hints
    # The level is checked below. So few rows cannot promise the default one, and predict says so.
    level = ["--level", "0.5"] if name.endswith("price") else []
    assert main(["predict", str(run), str(runs / "rows.csv"), "-o", str(output), *level]) == 0
    # MLflow itself logs that the installed versions differ from those in requirements.txt.
    model = pyfunc.load_model(run / "model", suppress_warnings=True)
    assert_predicts(model.predict(pd.read_csv(runs / "rows.csv"), params={"details": True}), run)
    assert capfd.readouterr().err == ""
    assert main(["predict", str(run), str(runs / "rows.csv"), "-o", str(output)]) == 0
    assert_predicts(pd.read_csv(output), run)
    assert contents(run) == before


@pytest.mark.parametrize("name", RUNS)
def test_it_can_be_saved_again_and_a_built_in_family_is_then_plain(name, runs, tmp_path):
    save_model(load_model(runs / name), tmp_path)
    assert_predicts(load_model(tmp_path).predict_table(pd.read_csv(runs / "rows.csv")), runs / name)
    if name.partition("-")[0] in BUILT_IN:
        text = (tmp_path / "estimator.json").read_text()
        assert not (tmp_path / "model.skops").exists()
        assert "sklearn" not in text
        assert "foldpath" not in text


@pytest.mark.parametrize("name", [name for name in RUNS if name.partition("-")[0] in BUILT_IN])
def test_a_stored_model_of_format_2_predicts_the_same_numbers(name, runs):
    """`format_2.tar.xz` holds these models as format 2 first wrote them, without the wheel."""
    model = load_model(runs.parent / "format_2" / name)
    assert_predicts(model.predict_table(pd.read_csv(runs / "rows.csv")), runs / name)


def test_only_users_estimators_depend_on_the_release_of_scikit_learn(runs, monkeypatch):
    monkeypatch.setattr(model_format_1, "version", lambda name: "3.0.0")
    monkeypatch.setattr("foldpath.tracking.saved_model.sklearn_state.Tree", None)
    rows = pd.read_csv(runs / "rows.csv")
    for name in ("forest-price", "forest-band", "baseline-dear", "ridge-price"):
        assert_predicts(load_model(runs / name).predict_table(rows), runs / name)
    with pytest.raises(FoldpathError, match=r"saved with scikit-learn 1\.9\.1, .* with 3\.0\.0"):
        load_model(runs / "svr-price")


def damaged(run, folder, field, value):
    """A copy of the model in which the root of every tree has this value."""
    shutil.copytree(run / "model", folder, dirs_exist_ok=True)
    with ZipFile(run / "model/model.skops") as old, ZipFile(folder / "model.skops", "w") as new:
        for name in old.namelist():
            content = old.read(name)
            array = np.load(io.BytesIO(content)) if name.endswith(".npy") else np.zeros(1)
            if field in (array.dtype.names or ()):
                array[field][0] = value
                np.save(buffer := io.BytesIO(), array)
                content = buffer.getvalue()
            new.writestr(name, content)
    assert (folder / "model.skops").read_bytes() != (run / "model/model.skops").read_bytes()
    return folder


@pytest.mark.parametrize(
    ("name", "field", "value"),
    [
        *(
            (name, field, value)
            for name in ("forest-price", "gradient_boosting-band", "bagged_trees-dear")
            for field, value in [("left_child", 10**9), ("right_child", 0), ("feature", 999)]
        ),
        ("decision_tree-price", "left_child", -7),
        ("histogram-price", "left", 10**9),
        ("histogram-band", "right", 0),
        ("histogram-dear", "feature_idx", -1),
        ("histogram-dear", "is_categorical", 1),
    ],
)
def test_a_damaged_tree_is_refused(name, field, value, runs, tmp_path):
    with pytest.raises(FoldpathError, match="damaged tree"):
        load_model(damaged(runs / name, tmp_path, field, value))


@pytest.mark.parametrize("name", ["kd_tree-price", "ball_tree-band"])
def test_the_stored_indices_of_a_search_tree_are_not_used(name, runs, tmp_path):
    model = load_model(damaged(runs / name, tmp_path, "idx_end", 10**9))
    assert_predicts(model.predict_table(pd.read_csv(runs / "rows.csv")), runs / name)


def test_the_fixtures_are_of_format_1(runs):
    for name in RUNS:
        assert json.loads((runs / name / "model/table.json").read_text())["format"] == 1
        described = yaml.safe_load((runs / name / "model/MLmodel").read_text())
        assert described["flavors"]["python_function"]["loader_module"] == load_model.__module__
