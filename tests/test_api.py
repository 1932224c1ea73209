import numpy as np
import pandas as pd
import pytest
from hydra import compose, initialize_config_dir, version

import foldpath
from foldpath import FoldpathError

QUICK = {"models": ["linear"], "folds": 3, "inner_folds": 2, "explain": False, "workers": 1}


@pytest.fixture
def line():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 2))
    return X, X @ [2, -1] + 0.1 * rng.normal(size=60)


def test_compare_on_arrays_writes_nothing_and_gives_a_model(line, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X, y = line
    grids = {"knn": {"n_neighbors": range(1, 4)}}
    result = foldpath.compare(
        X, y, **QUICK | {"models": ["linear", "knn"]}, grids=grids, blend=False
    )
    assert result.tables["models"]["model"].tolist() == ["baseline", "linear", "knn"]
    assert result.tables["grid_knn"]["n_neighbors"].sort_values().tolist() == [1, 2, 3]
    assert 0.005 < result.metrics["test_loss"] < 0.02
    design = np.c_[np.ones(60), X]
    fitted = design @ np.linalg.lstsq(design, y)[0]
    np.testing.assert_allclose(np.asarray(result.model.predict(X)).ravel(), fitted)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.slow
def test_every_way_to_give_the_target_means_the_same(line):
    X, y = line
    frame = pd.DataFrame(X, columns=["a", "target"], index=np.arange(100, 160)[::-1])
    whole = frame.assign(y=y)
    expected = foldpath.compare(X, y, **QUICK).metrics
    for given in [
        (frame, pd.Series(y)),
        (whole, "y"),
        (whole, whole["y"]),
        (X.tolist(), y[:, None]),
    ]:
        assert foldpath.compare(*given, **QUICK).metrics == pytest.approx(expected)


@pytest.mark.slow
def test_groups_and_times_split_the_rows_and_are_not_learned_from(line):
    X, y = line
    grouped = foldpath.compare(X, y, groups=np.arange(60) // 5, **QUICK)
    folds = grouped.tables["predictions"].set_index("row")["split"]
    assert folds.groupby((folds.index - 1) // 5).nunique().max() == 1
    timed = foldpath.compare(X, y, time=np.arange(60)[::-1], **QUICK)
    assert timed.tables["predictions"]["row"].max() < 50
    assert grouped.metrics["features"] == timed.metrics["features"] == 2
    assert "<img" in timed._repr_html_()


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"y": np.zeros(59)}, "one value for each of X's 60 rows"),
        ({"y": np.zeros((60, 2))}, "one value for each"),
        ({"X": np.zeros(60)}, "must have rows and columns"),
        ({"models": ["rigde"]}, 'did you mean "ridge"'),
        ({"folds": 1}, "folds: input should be greater"),
    ],
)
def test_bad_arguments(line, change, said):
    with pytest.raises(FoldpathError, match=said):
        foldpath.compare(**{"X": line[0], "y": line[1]} | QUICK | change)


def test_run_leaves_the_callers_hydra_alone(tmp_path):
    (tmp_path / "own.yaml").write_text("mine: 1\n")
    with initialize_config_dir(str(tmp_path), version_base="1.2"):
        result = foldpath.run("study=four_points")
        assert compose("own") == {"mine": 1}
        assert str(version.getbase()) == "1.2"
    assert result.tables["fits"]["mse"].tolist() == pytest.approx([3.25, 3.05, 0.8, 0])


def test_run_takes_a_file_and_its_flags(line, tmp_path):
    X, y = line
    pd.DataFrame({"Price (k$)": y, "a": X[:, 0], "b": X[:, 1]}).to_csv(
        table := tmp_path / "a b.csv", index=False
    )
    result = foldpath.run(table, "--target", "Price (k$)", "study=tune", "--drop", "b")
    assert "Price (k$)" in result.title
    assert (result.metrics["rows"], result.metrics["features"]) == (60, 1)
    with pytest.raises(FoldpathError, match="is for the foldpath command"):
        foldpath.run("--help")
