"""Tables as their authors published them, against the figures that are known for them."""

import numpy as np
import pytest

from foldpath.data.load import DataSettings, load_dataset


@pytest.fixture
def load(shared_tables):
    return lambda file, **settings: load_dataset(
        DataSettings(path=shared_tables / file, **settings)
    )


@pytest.mark.parametrize(
    ("file", "settings", "shape", "mean"),
    [
        ("Boston-filtered.csv", {"target": "MEDV"}, (506, 13), 22.5328),
        ("penguins.csv", {"target": "body_mass_g"}, (342, 8), 4201.75),
        ("winequality-red.decimal-comma.csv", {"target": "quality"}, (1599, 12), 5.63602),
        ("student-por.csv", {"target": "G3"}, (649, 33), 11.9060),
        ("abalone.data", {}, (4177, 9), 9.93368),
        ("auto-mpg.with-header.data", {"target": "mpg"}, (398, 9), 23.5146),
        ("SeoulBikeData.resaved.csv", {"target": "Rented Bike Count"}, (8760, 14), 704.602),
        ("Concrete_Data.xls", {}, (1030, 9), 35.8178),
        ("ENB2012_data.xlsx", {"target": "Y1", "drop": "Y2"}, (768, 10), 22.3072),
    ],
)
def test_regression_targets(load, file, settings, shape, mean):
    data = load(file, **settings)
    assert (len(data.problem), len(data.columns)) == shape
    assert data.classes == ()
    assert data.problem.y.mean() == pytest.approx(mean, rel=3e-6)


@pytest.mark.parametrize(
    ("file", "target", "counts"),
    [
        ("penguins.csv", "species", {"Adelie": 152, "Gentoo": 124, "Chinstrap": 68}),
        ("breast-cancer-wisconsin.with-header.data", "class", {2: 458, 4: 241}),
    ],
)
def test_class_targets(load, file, target, counts):
    data = load(file, target=target)
    assert dict(zip(data.classes, np.bincount(data.problem.y), strict=True)) == counts


@pytest.mark.parametrize(
    ("file", "name", "account"),
    [
        ("student-por.csv", "G1", ["number", 0, True]),
        ("auto-mpg.with-header.data", "horsepower", ["number", 6, True]),
        ("breast-cancer-wisconsin.with-header.data", "id", ["identifier", 0, False]),
        ("penguins.csv", "sex", ["category", 11, True]),
    ],
)
def test_awkward_columns(load, file, name, account):
    target = "mpg" if "mpg" in file else None
    columns = load(file, target=target).columns.set_index("column")
    assert columns.loc[name, ["kind", "missing", "used"]].tolist() == account


def test_the_published_boston_is_the_bundled_one(load):
    bundled, file = load_dataset(DataSettings(name="boston")), load("Boston-filtered.csv")
    assert file.digest == bundled.digest


def test_the_wines_240_duplicates_stay_together(load):
    problem = load("winequality-red.decimal-comma.csv").problem
    assert (problem.X.shape[1], problem.categorical) == (11, ())
    assert len(np.unique(problem.groups)) == 1599 - 240


def test_the_bikes_are_a_time_series_of_one_year(load):
    data = load("SeoulBikeData.resaved.csv", target="rented bike count")
    assert "Temperature(°C)" in data.features
    days = data.problem.times.astype("datetime64[s]").astype("datetime64[D]")
    np.testing.assert_array_equal(days, np.datetime64("2017-12-01") + np.arange(8760) // 24)
