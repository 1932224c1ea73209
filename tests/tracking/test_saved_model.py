"""The model that is loaded is the model that was chosen, and loading it runs no one's code."""

import json
from importlib.resources import files

import numpy as np
import pandas as pd
import pytest
import yaml
from sklearn.base import BaseEstimator, RegressorMixin

import foldpath
from foldpath.data.load import DataSettings, dataset_from_frame
from foldpath.data.model import TableModel
from foldpath.errors import FoldpathError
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
    assert type(loaded.estimator[-1]).__name__[:5] != "Dummy"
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
    with pytest.raises(FoldpathError, match=f'format "{FORMAT + 1}" .* reads format {FORMAT}'):
        load_model(folder)


@pytest.mark.parametrize("file", ["table.json", "model.skops"])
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
