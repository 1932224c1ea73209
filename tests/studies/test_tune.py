import re

import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import foldpath


def test_any_estimator_is_tuned_as_grid_search_would(tmp_path):
    (tmp_path / "model").mkdir()
    (tmp_path / "model" / "svc.yaml").write_text(
        "name: svc\nclassifier: {_target_: sklearn.svm.SVC}\ngrid: {C: [0.01, 0.1, 10]}\n"
    )
    settings = "data=iris", "model=svc", "metric=accuracy", "split.shuffle=false", "study.test=null"
    result = foldpath.run("study=tune", *settings, config_dir=tmp_path)
    search = GridSearchCV(
        make_pipeline(StandardScaler(), SVC()), {"svc__C": [0.01, 0.1, 10]}, cv=StratifiedKFold(5)
    ).fit(*load_iris(return_X_y=True))
    expected = search.cv_results_["mean_test_score"]
    assert result.tables["curve"]["cv_accuracy"].to_numpy() == pytest.approx(expected)
    assert result.metrics["best_C"] == search.best_params_["svc__C"]


def test_two_parameters_give_a_grid_with_the_least_loss_marked():
    grid = "model.grid.gamma=2**-20..2**-5:5", "model.grid.sigma=[2,4]"
    result = foldpath.run("study=tune", "model=kernel_ridge", *grid)
    table = result.tables["grid"]
    assert table[["gamma", "sigma"]].to_numpy().tolist() == [
        [2.0**power, sigma] for power in (-20, -15, -10, -5) for sigma in (2, 4)
    ]
    assert np.flatnonzero(table["chosen"]).tolist() == [table["cv_mse"].argmin()]
    assert result.metrics["train_mse"] < result.metrics["test_mse"] < 84
    assert result.figures["grid"].render().startswith(b"\x89PNG")


def test_a_single_value_is_a_grid_too():
    result = foldpath.run("study=tune", "model=knn", "model.grid.n_neighbors=1")
    assert (result.metrics["best_n_neighbors"], result.metrics["train_mse"]) == (1, 0)


def test_the_training_error_is_on_the_rows_that_a_sampled_family_learned_from():
    result = foldpath.run("study=tune", "model=knn", "model.grid.n_neighbors=1", "+model.sample=50")
    assert result.metrics["train_mse"] == 0  # each such row is its own nearest neighbour


@pytest.mark.parametrize("data", ["boston", "iris"])
@pytest.mark.parametrize("study", ["kernel_ridge", "boston_table", "iris_knn", "ionosphere_tree"])
def test_a_study_that_sets_one_familys_parameters_refuses_another_by_name(study, data):
    with pytest.raises(foldpath.FoldpathError, match=r"written for .* study=tune model=ridge"):
        foldpath.run(f"study={study}", "model=ridge", *[f"data={data}"] * (study != "iris_knn"))


def test_with_a_score_the_losses_are_one_less_it_and_the_sentence_quotes_the_score():
    result = foldpath.run("study=tune", "model=ridge", "metric=r2")
    found = result.metrics
    assert (found["cv_loss"], found["test_loss"]) == (1 - found["cv_r2"], 1 - found["test_r2"])
    assert found["test_low"] < found["test_loss"] < found["test_high"]
    low, high = map(float, re.findall(r"interval (\S+) to ([\d.]+)", result.evidence[1])[0])
    assert (low, high) == pytest.approx((1 - found["test_high"], 1 - found["test_low"]), abs=0.01)
