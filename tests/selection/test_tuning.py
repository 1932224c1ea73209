from dataclasses import replace

import numpy as np
import pytest
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from foldpath.engine.path import Path, UnsupportedData, registered_paths
from foldpath.errors import FoldpathError
from foldpath.metrics.measures import METRICS
from foldpath.selection.budget import afford
from foldpath.selection.family import Family
from foldpath.selection.knob import Facts, Knob
from foldpath.selection.problem import Problem
from foldpath.selection.splits import Split
from foldpath.selection.tuning import tune_family
from foldpath.selection.validation import Candidates

LEAVE_ONE_OUT = Split(kind="loo")


def family(target, grid, task="regressor", **more):
    return Family.parse({"name": "it", task: {"_target_": target}, "grid": grid, **more})


def tuned(model, problem, split=LEAVE_ONE_OUT, metric="mse"):
    return tune_family(model, problem, split.divide(problem, 0), METRICS[metric], "min", 0)


def noisy_line(n_rows=40):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, 3)) * [1, 100, 0.01]
    return Problem(X, X[:, 0] + rng.normal(size=n_rows))


@pytest.mark.parametrize(("estimator", "name"), [(Ridge, "alpha"), (SVR, "C")])
def test_losses_are_pooled_predictions_with_scaling_inside_each_fold(estimator, name):
    problem, split = noisy_line(43), Split(folds=4)
    target = f"{estimator.__module__}.{estimator.__name__}"
    expected = []
    for value in (0.1, 10):
        model = make_pipeline(StandardScaler(), estimator(**{name: value}))
        predictions = cross_val_predict(model, problem.X, problem.y, cv=split.divide(problem, 0))
        expected.append(np.mean((predictions - problem.y) ** 2))
    found = tuned(family(target, {name: [0.1, 10]}), problem, split)
    assert found.losses == pytest.approx(expected, rel=1e-9)


def test_r2_is_pooled_where_one_row_cannot_define_it():
    problem = Problem(np.arange(6.0)[:, None], np.arange(6.0))
    ridge = family("sklearn.linear_model.Ridge", {"alpha": [100, 1, 0.01]})
    assert tuned(ridge, problem, metric="r2").choice == {"alpha": 0.01}


def test_a_held_out_row_never_changes_the_model_of_its_fold():
    x = np.array([0, 1, 2, 3, 4, 100.0])
    ridge = family("foldpath.Ridge", {"penalty": 0.5})
    # On 0…4 the scaled slope shrinks by 1 / (1 + 0.5), about the mean of 2.
    for held in (100.0, -7.0, 1e9):
        rows = np.append(x[:5], held)
        problem = Problem(rows[:, None], rows)
        fold = [(np.arange(5), np.array([5]))]
        loss = tune_family(ridge, problem, fold, METRICS["mae"], "min", 0).losses[0]
        assert loss == pytest.approx(abs(held - (2 + (held - 2) / 1.5)), rel=1e-12)


def test_a_category_seen_only_in_validation_leaves_every_score_finite():
    problem = noisy_line()
    problem.X[:, 2] = [2] + [0, 1] * 19 + [0]
    ridge = family("foldpath.Ridge", {"penalty": [1, 0.1, 0]})
    assert np.isfinite(tuned(ridge, replace(problem, categorical=(2,))).losses).all()


def test_probabilities_keep_their_columns_when_a_fold_lacks_a_class():
    problem = Problem(np.array([[0.0], [10], [11], [20], [21]]), np.array([0, 1, 1, 2, 2]), 3)
    nearest = family("foldpath.NeighborsClassifier", {"n_neighbors": 1}, "classifier")
    # Only the lone row of class 0 is missed, with certainty, which costs 2.
    assert tuned(nearest, problem, metric="brier").losses == pytest.approx([2 / 5])


def test_a_fold_with_one_class_predicts_that_class():
    problem = Problem(np.arange(4.0)[:, None], np.array([0, 0, 0, 1]), 2)
    logistic = family(
        "sklearn.linear_model.LogisticRegression", {"alpha": [1e9, 1e8]}, "classifier"
    )
    assert tuned(logistic, problem, metric="error").losses == pytest.approx([1 / 4, 1 / 4])


def test_a_candidate_that_fails_never_wins_and_the_cause_is_kept():
    knn = family("sklearn.neighbors.KNeighborsRegressor", {"n_neighbors": [500, 3]})
    found = tuned(knn, noisy_line(), Split(folds=2))
    assert found.choice == {"n_neighbors": 3}
    assert "n_neighbors" in found.failure


def test_a_default_grid_is_extended_while_its_edge_is_best():
    problem = noisy_line(200)
    knob = {"simpler": "higher", "low": 10, "high": 1e4, "points": 4, "least": 1e-9}
    ridge = family("foldpath.Ridge", {"penalty": "auto"}, knobs={"penalty": knob})
    found = tuned(ridge, problem, Split(folds=5))
    assert found.extended == ("penalty",)
    assert found.choice["penalty"] < 1
    given = ridge.model_copy(update={"grid": {"penalty": (10, 100)}})
    assert tuned(given, problem, Split(folds=5)).axes == {"penalty": [100, 10]}
    assert found.at_edge == ()
    assert tuned(given, problem, Split(folds=5)).at_edge == ("penalty",)


def test_default_grids_follow_the_size_and_scale_of_the_data():
    facts = Facts(rows=7, columns=4, target_sd=50)
    counts = Knob(simpler="higher", low=1, high=16, points=5, integer=True, most="rows")
    assert counts.values(facts) == [1, 2, 4, 7]
    scaled = Knob(simpler="higher", low=0.1, high=10, points=3, unit="target_sd")
    assert scaled.values(facts) == [5, 50, 500]


def test_limits_cut_a_family_down_or_leave_it_out():
    limits = [
        {"rows": 100, "sample": 100, "set": {"tol": 0.5}, "why": "it is slow"},
        {"columns": 9, "leave_out": True, "why": "it is too wide"},
    ]
    svr = family("sklearn.svm.SVR", {}, limits=limits)
    assert afford(svr, Facts(100, 9, 1), 0) == (svr, [])
    cut, notes = afford(svr, Facts(101, 9, 1), 0)
    assert (cut.estimator().tol, len(cut.sampled(np.arange(101), 0))) == (0.5, 100)
    assert notes == ["it learns from a random 100 rows: it is slow."]
    assert afford(svr, Facts(5, 10, 1), 0) == (None, ["it is left out: it is too wide."])


@pytest.mark.parametrize(
    ("grid", "cause"),
    [
        ({"alpah": 1}, 'did you mean "alpha"'),
        ({"alpha": -1}, "'alpha' parameter"),
        ({"alpha": []}, "empty"),
        ({"alpha": "auto"}, "no default grid"),
        ({"alpha": "1..1000", "tol": "1..1000"}, "the limit is 100,000"),
    ],
)
def test_a_grid_that_cannot_work_is_refused_before_any_fit(grid, cause):
    with pytest.raises(FoldpathError, match=cause):
        family("sklearn.linear_model.Ridge", grid).estimator()


def test_a_limit_can_shorten_a_default_grid():
    knob = {"simpler": "higher", "low": 1e-4, "high": 1, "points": 5}
    limit = {"columns": 9, "knobs": {"penalty": {"low": 0.01, "points": 3}}, "why": "it is wide"}
    lasso = family("foldpath.Lasso", {"penalty": "auto"}, knobs={"penalty": knob}, limits=[limit])
    facts = Facts(50, 10, 1)
    assert afford(lasso, facts, 0)[0].axes(facts) == {"penalty": [1, 0.1, 0.01]}


def test_a_fold_that_a_path_refuses_to_answer_is_refitted(monkeypatch):
    class NearPath(Path):
        sweeps = ("constant",)

        def fit(self, X, y, weights=None):
            return self

        def predict(self, X):
            if X.max() > 3:
                raise UnsupportedData("a row is far away")
            return np.outer(self.values("constant"), np.ones(len(X)))

    monkeypatch.setitem(registered_paths(), DummyRegressor, NearPath)
    grid = [{"constant": 1}, {"constant": 3}]
    candidates = Candidates(DummyRegressor(strategy="constant"), grid)
    problem = Problem(np.arange(6.0)[:, None], np.zeros(6))
    folds = Split(folds=3, shuffle=False).divide(problem, 0)
    found = candidates.validate(problem, folds, METRICS["mse"], train=True)
    assert found.fold_losses.tolist() == found.train_losses.tolist() == [[1] * 3, [9] * 3]
    assert candidates.predict(problem.X, problem.y, problem.X).tolist() == [[1] * 6, [3] * 6]


def test_native_encoding_passes_on_codes_and_gaps_and_caps_the_clock():
    X = np.c_[np.arange(21.0), np.arange(21) % 3, np.r_[np.nan, np.ones(20)]]
    problem = Problem(X, X[:, 1], categorical=(1,), times=np.arange(21))
    native = {"encoding": "native", "extrapolates": False}
    pipeline = family("foldpath.BoostingRegressor", {}, **native).pipeline(problem, 0)
    np.testing.assert_array_equal(pipeline[0].fit_transform(X), np.minimum(X, 19))
    assert pipeline[-1].categorical == (1,)
    with pytest.raises(FoldpathError, match="use encoding: unscaled"):
        family("foldpath.Ridge", {}, **native).pipeline(problem, 0)
