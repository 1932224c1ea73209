"""The model that is loaded is the model that was chosen, and loading it runs no one's code."""

import errno
import json
import subprocess
import sys
from importlib.resources import files
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
import yaml
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import (
    BaggingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVR

import foldpath
from foldpath.data.load import DataSettings, dataset_from_frame
from foldpath.data.model import TableModel
from foldpath.errors import FoldpathError
from foldpath.estimators.encoding import ColumnEncoder
from foldpath.estimators.extra_trees import RandomisedTreesRegressor
from foldpath.estimators.linear_boosting import LinearBoostingRegressor
from foldpath.estimators.stored import stored_form
from foldpath.tracking.saved_model import FORMAT, load_model, save_model

rng = np.random.default_rng(0)
ROWS = pd.DataFrame(
    {
        "size": np.where(np.arange(60) % 9, rng.normal(size=60), np.nan),
        "colour": rng.choice(["red", "blue", None], 60),
        "sold": pd.to_datetime(rng.integers(19000, 19010, 60), unit="D"),
    }
)
PRICE = ROWS["size"].fillna(0) + (ROWS["colour"] == "red") + rng.normal(0, 0.2, 60)
TARGETS = {"regressor": PRICE, "classifier": np.where(PRICE > 0.3, "dear", "cheap")}
FAMILIES = [
    (path.name.removesuffix(".yaml"), task)
    for path in sorted(files("foldpath.conf").joinpath("model").iterdir(), key=str)
    for task in TARGETS
    if path.name != "baseline.yaml" and yaml.safe_load(path.read_text("utf-8")).get(task)
]


def chosen(family, task):
    options = {"folds": 2, "inner_folds": 2, "explain": False, "workers": 1}
    metric = "error" if family == "svm" else None
    return foldpath.compare(ROWS, TARGETS[task], models=[family], metric=metric, **options).model


@pytest.fixture(scope="module")
def classifier():
    return chosen("logistic", "classifier")


@pytest.fixture
def folder(classifier, tmp_path):
    save_model(classifier, tmp_path)
    return tmp_path


@pytest.mark.slow
@pytest.mark.parametrize(("family", "task"), FAMILIES)
def test_every_family_loads_and_predicts_the_same(family, task, tmp_path):
    save_model(model := chosen(family, task), tmp_path)
    loaded = load_model(tmp_path)
    assert not type(loaded.estimator[-1]).__name__.startswith("Constant")
    assert not (tmp_path / "model.skops").exists()
    pd.testing.assert_frame_equal(loaded.predict_table(ROWS), model.predict_table(ROWS))


def test_mlflow_predicts_from_a_raw_frame(classifier, folder):
    import mlflow.pyfunc

    model, expected = mlflow.pyfunc.load_model(folder), classifier.predict_table(ROWS)
    raw = ROWS.assign(sold=ROWS["sold"].dt.strftime("%d %b %Y"), note="x").iloc[:, ::-1]
    raw = raw.rename(columns=str.upper)
    assert model.predict(raw).tolist() == expected["prediction"].tolist()
    assert model.predict(raw.iloc[[9]]).tolist() == [expected["prediction"][9]]
    pd.testing.assert_frame_equal(model.predict(raw, params={"details": True}), expected)
    assert set(model.predict(raw, params={"threshold": 0.0})) == {"dear"}
    with pytest.warns(UserWarning, match='never saw in 60 rows, such as "green"'):
        model.predict(raw.assign(COLOUR="green"))
    with pytest.raises(FoldpathError, match='"size"'):
        model.predict(raw.drop(columns="SIZE"))


def test_another_format_is_refused_by_its_number(folder):
    table = json.loads((folder / "table.json").read_text())
    assert table["format"] == FORMAT
    (folder / "table.json").write_text(json.dumps({"format": FORMAT + 1}))
    with pytest.raises(
        FoldpathError, match=f'format "{FORMAT + 1}" .* reads formats up to {FORMAT}'
    ):
        load_model(folder)


@pytest.mark.parametrize("file", ["table.json", "estimator.json", "arrays.npz"])
def test_a_damaged_file_gets_one_line(folder, file):
    (folder / file).write_bytes((folder / file).read_bytes()[:100])
    with pytest.raises(FoldpathError, match=r"^cannot load the model .* run the study again$"):
        load_model(folder)


def test_an_estimator_that_no_longer_works_gets_one_line(folder):
    model = load_model(folder)
    del model.estimator[0].numeric_
    save_model(model, folder)
    with pytest.raises(FoldpathError, match="run the study again"):
        load_model(folder)


class Constant(RegressorMixin, BaseEstimator):
    def predict(self, X):
        return np.full(len(X), 7.0)


def test_anothers_class_is_loaded_only_if_it_is_named(tmp_path, monkeypatch):
    data = dataset_from_frame(ROWS.assign(y=PRICE), DataSettings())
    save_model(TableModel.of(data, Constant()), tmp_path)
    with pytest.raises(FoldpathError, match=r"Constant.*--trust"):
        load_model(tmp_path)
    assert load_model(tmp_path, [f"{__name__}.Constant"]).predict(ROWS)[0] == 7
    monkeypatch.setenv("FOLDPATH_TRUST", f"{__name__}.Constant")
    assert load_model(tmp_path).predict(ROWS)[0] == 7


def saved(estimator, folder, encode=True):
    y = TARGETS["classifier" if hasattr(estimator, "predict_proba") else "regressor"]
    data = dataset_from_frame(ROWS.assign(y=y), DataSettings(target="y"))
    encoder = [ColumnEncoder(data.problem.categorical)] if encode else []
    pipeline = make_pipeline(*encoder, estimator).fit(data.problem.X, data.problem.y)
    save_model(model := TableModel.of(data, pipeline), folder)
    return model


@pytest.mark.parametrize(
    ("estimator", "plain"),
    [
        (RandomForestRegressor(5, random_state=0), True),
        (RandomForestClassifier(5, class_weight="balanced", random_state=0), True),
        (RandomForestClassifier(2, min_samples_leaf=50, random_state=0), True),
        (DummyRegressor(strategy="median"), True),
        (DummyClassifier(), True),
        (DummyClassifier(strategy="most_frequent"), False),
    ],
)
def test_forests_and_baselines_predict_exactly_as_scikit_learn(estimator, plain, tmp_path):
    model = saved(estimator, tmp_path, encode=False)
    assert (tmp_path / "model.skops").exists() != plain
    rows = ROWS.assign(size=np.roll(ROWS["size"], 1))
    found = load_model(tmp_path).predict_table(rows)
    pd.testing.assert_frame_equal(found, model.predict_table(rows), check_exact=True)


def test_a_forest_that_splits_on_categories_is_not_taken_for_a_numeric_one(tmp_path):
    X = rng.integers(0, 6, (80, 1)).astype(float)
    forest = RandomForestRegressor(2, categorical_features=[0]).fit(X, X[:, 0] % 2)
    assert stored_form(forest) is forest


@pytest.mark.parametrize(
    ("estimator", "array", "value"),
    [
        (foldpath.CutTreeRegressor(3), "nodes_.left", 0),
        (foldpath.CutTreeClassifier(3), "nodes_.right", 10**6),
        (foldpath.CutTreeRegressor(3), "nodes_.feature", 99),
        (foldpath.BoostingRegressor(2), "ensemble_.feature", 99),
        (foldpath.BoostingClassifier(2), "ensemble_.threshold", None),
        (foldpath.BoostingClassifier(2), "ensemble_.start", None),
        (foldpath.BoostingRegressor(2), "columns_.numeric", 99),
        (foldpath.BoostingRegressor(2, categorical=[0]), "columns_.tables.0", None),
        (LinearBoostingRegressor(2), "ensemble_.feature", 99),
        (RandomisedTreesRegressor(2), "forest_.jump", 10**6),
        (RandomisedTreesRegressor(2), "forest_.feature", 99),
        (RandomisedTreesRegressor(2), "forest_.root", 10**6),
        (RandomisedTreesRegressor(2), "forest_.edges", None),
        (RandomisedTreesRegressor(2), "forest_.value", None),
        (foldpath.NeighborsClassifier(), "y_", 2),
        (foldpath.NeighborsRegressor(), "y_", None),
        (foldpath.BasisRegressor(), "polynomials_.0.3", None),
        (RandomForestRegressor(2), "trees_.left", -2),
        (RandomForestRegressor(2), "trees_.root", 10**6),
        (RandomForestClassifier(2), "trees_.feature", -1),
        (RandomForestClassifier(2), "trees_.threshold", None),
    ],
)
def test_a_wrong_index_or_a_short_array_is_refused(estimator, array, value, tmp_path):
    saved(estimator, tmp_path)
    arrays = dict(np.load(tmp_path / "arrays.npz"))
    (name,) = (name for name in arrays if name.endswith(f".{array}"))
    if value is None:
        arrays[name] = arrays[name][:-1]
    else:
        arrays[name][0] = value
    np.savez(tmp_path / "arrays.npz", **arrays)
    with pytest.raises(FoldpathError, match=r'"damaged .*run the study again$'):
        load_model(tmp_path)


def test_a_pickle_among_the_arrays_is_refused(folder):
    np.savez(folder / "arrays.npz", residuals=np.array([{}]))
    with pytest.raises(FoldpathError, match="Object arrays cannot be loaded"):
        load_model(folder)


def test_our_class_inside_anothers_is_stored_under_its_stable_name(tmp_path):
    model = saved(BaggingRegressor(foldpath.CutTreeRegressor(2), 2), tmp_path)
    with ZipFile(tmp_path / "model.skops") as archive:
        assert b"foldpath." not in archive.read("schema.json")
    assert load_model(tmp_path).predict(ROWS).tolist() == model.predict(ROWS).tolist()


def test_another_release_must_reproduce_the_probe(tmp_path, monkeypatch):
    model = saved(SVR(), tmp_path)
    probe = np.load(tmp_path / "arrays.npz")["probe.rows"]
    assert not np.isin(probe[:, 0], ROWS["size"]).any()
    fitted = json.loads((tmp_path / "estimator.json").read_text())
    fitted["libraries"]["scikit-learn"] = "1.0"
    (tmp_path / "estimator.json").write_text(json.dumps(fitted))
    assert load_model(tmp_path).predict(ROWS).tolist() == model.predict(ROWS).tolist()
    monkeypatch.setattr(SVR, "predict", lambda self, X, real=SVR.predict: real(self, X) * 1.001)
    with pytest.raises(FoldpathError, match=r'saved with "scikit-learn 1\.0"'):
        load_model(tmp_path)


class Unsavable(Constant):
    def __init__(self, error):
        self.error = error

    def __getstate__(self):
        raise self.error


def test_an_estimator_that_cannot_be_saved_is_recorded_but_a_full_disk_is_raised(tmp_path):
    data = dataset_from_frame(ROWS.assign(y=PRICE), DataSettings())
    save_model(TableModel.of(data, Unsavable(TypeError("a lock"))), tmp_path)
    with pytest.raises(FoldpathError, match=r"could not be saved .*a lock"):
        load_model(tmp_path)
    with pytest.raises(OSError, match="No space"):
        save_model(TableModel.of(data, Unsavable(OSError(errno.ENOSPC, "No space"))), tmp_path)
    with pytest.raises(FoldpathError, match="holds no model"):
        load_model(tmp_path)


@pytest.mark.slow
@pytest.mark.skipif(sys.version_info < (3, 15), reason="imports are lazy from Python 3.15")
def test_a_built_in_family_loads_and_saves_without_skops_or_mlflow(folder):
    script = (
        "import sys; from foldpath.tracking.saved_model import load_model, save_model;"
        "save_model(load_model(sys.argv[1]), sys.argv[1]);"
        "assert not {'skops', 'mlflow'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, folder], check=True)
