"""Row weights, from the table's column to the fits, losses and intervals."""

import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import KNeighborsRegressor

import foldpath
from foldpath.data.load import DataSettings, dataset_from_frame
from foldpath.errors import FoldpathError

QUICK = {"folds": 5, "explain": False, "workers": 1, "groups": False, "time": False}
FIXED = {
    "linear": "",
    "ridge": "penalty=0.3",
    "lasso": "penalty=0.05",
    "elastic_net": "penalty=0.05 l1_ratio=0.5",
    "subset": "size=2",
    "kernel_ridge": "gamma=0.01 sigma=2",
    "polynomial": "degree=2",
    "knn": "n_neighbors=5",
    "tree": "max_depth=3",
    "logistic": "penalty=0.1",
    "boosting": "n_estimators=10 max_depth=2",
}


def table(n=120, seed=0):
    rng = np.random.default_rng(seed)
    a, b = rng.normal(size=(2, n))
    kind = rng.choice(["p", "q", "r"], n)
    y = a + b**2 + (kind == "p") + rng.normal(size=n)
    b = np.where(rng.random(n) < 0.1, np.nan, b)
    return pd.DataFrame({"a": a, "b": b, "kind": kind, "y": y, "w": rng.integers(0, 4, n)})


@pytest.mark.slow
@pytest.mark.parametrize("model", FIXED)
def test_a_weight_of_two_is_a_repeated_row(model, tmp_path):
    rows = table()
    if model == "logistic":
        rows["y"] = rows["y"] > 1
    if model == "polynomial":  # which takes its columns as they are
        rows = rows[["a", "y", "w"]]
    rows.to_csv(tmp_path / "weighted.csv", index=False)
    rows.loc[rows.index.repeat(rows["w"])].to_csv(tmp_path / "repeated.csv", index=False)
    settings = f"--target y study=tune model={model} study.test=null workers=1 split.folds=2"
    settings += " data.group=false data.time=false"
    if model == "boosting":  # without its random draws
        fixed = "subsample=1 max_features=1.0 max_thresholds=255 split_noise=0 patience=null"
        settings += "".join(f" model.regressor.{each}" for each in fixed.split())
    grid = [f"model.grid.{each}" for each in FIXED[model].split()]
    weighted, repeated = (
        foldpath.run(tmp_path / file, flag, "w", *settings.split(), *grid).model
        for file, flag in (("weighted.csv", "--weight"), ("repeated.csv", "--drop"))
    )
    fresh = rows[rows["w"] > 0].assign(a=lambda each: each["a"] * 0.9)
    method = "predict_proba" if weighted.classes else "predict"
    expected = getattr(repeated, method)(fresh)
    assert getattr(weighted, method)(fresh) == pytest.approx(expected, abs=1e-5)


def test_the_loss_is_weighted_and_the_weight_is_no_feature():
    rows = table()
    result = foldpath.compare(rows, "y", weight="w", models=["ridge"], **QUICK)
    held = result.tables["predictions"]
    squares, weights = (held["actual"] - held["prediction"]) ** 2, rows["w"][held["row"] - 1]
    assert result.metrics["test_mse"] == pytest.approx(np.average(squares, weights=weights))
    assert result.metrics["rows"] == (rows["w"] > 0).sum()
    assert [column.name for column in result.model.schema.columns] == ["a", "b", "kind"]


@pytest.mark.slow
def test_rows_of_next_to_no_weight_do_not_narrow_the_interval():
    rows = table(900).drop(columns="w")
    heavy = np.arange(900) < 100
    few, weighted = (
        foldpath.compare(part, "y", weight=weight, models=["linear"], **QUICK).metrics
        for part, weight in ((rows[heavy], None), (rows, np.where(heavy, 1, 1e-6)))
    )
    widths = [np.log(each["test_high"] / each["test_low"]) for each in (few, weighted)]
    assert widths[1] == pytest.approx(widths[0], rel=0.3)


@pytest.mark.slow
def test_the_unit_of_the_weights_does_not_matter():
    rows = table().assign(w=np.arange(120) % 7 + 20)
    small, large = (
        foldpath.compare(rows, "y", weight=rows.pop("w") * unit, models=["knn"], **QUICK).metrics
        for rows, unit in ((rows.copy(), 2.0**-20), (rows.copy(), 1024))
    )
    assert small["test_loss"] == pytest.approx(large["test_loss"])


@pytest.mark.parametrize(
    ("cell", "shown"), [(-1, '"-1"'), (None, "nothing"), ("heavy", '"heavy"'), (np.inf, '"inf"')]
)
def test_a_bad_weight_is_named(cell, shown):
    rows = table().astype({"w": object})
    rows.loc[6, "w"] = cell
    with pytest.raises(FoldpathError, match=f'"w" of the table holds {shown} in row 7'):
        dataset_from_frame(rows, DataSettings(target="y", weight="w"))


@pytest.mark.slow
def test_other_refusals():
    with pytest.raises(FoldpathError, match="is 0 in every row"):
        foldpath.compare(table().assign(w=0), "y", weight="w")
    with pytest.raises(FoldpathError, match="both the target and the weight"):
        foldpath.compare(table(), "y", weight="y")
    with pytest.raises(FoldpathError, match="model mine cannot take weights"):
        foldpath.compare(table(), "y", weight="w", models={"mine": KNeighborsRegressor()})
    with pytest.raises(FoldpathError, match="model svm cannot take weights"):
        foldpath.compare(table().eval("y = y > 1"), "y", weight="w", models=["svm"])
    with pytest.raises(FoldpathError, match="does not use --weight"):
        foldpath.run("study=best_subset", "--weight", "ZN")
