import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.base import clone
from sklearn.callback._testing.callbacks import RecordingCallback
from sklearn.datasets import make_classification, make_regression
from sklearn.exceptions import FitFailedWarning
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import make_scorer, mean_squared_error
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    LeaveOneOut,
    TimeSeriesSplit,
    cross_val_predict,
    cross_validate,
)
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils.estimator_checks import check_estimator

from foldpath import FoldpathError, GaussianKernelRidge, PathSearchCV, UnsupportedData
from foldpath.engine.path import registered_paths
from foldpath.engine.refit import RefitPath

X, y = make_regression(60, 5, noise=30, random_state=0)
WEIGHTS = np.random.default_rng(0).uniform(0.5, 2, len(y))
ALPHAS = {"alpha": [0.1, 1.0, 10.0, 100.0]}
PIPED = {"ridge__alpha": ALPHAS["alpha"]}
MSE = "neg_mean_squared_error"

pytestmark = pytest.mark.filterwarnings("ignore:One or more of the", "ignore:R\\^2 score")


def split_scores(search):
    return np.array([v for k, v in search.cv_results_.items() if k.startswith("split")])


def agreeing(estimator, grid, X=X, y=y, arguments=None, rtol=1e-9, **options):
    """The fitted search, having checked its scores against scikit-learn's."""
    ours = PathSearchCV(estimator, grid, **options).fit(X, y, **arguments or {})
    theirs = GridSearchCV(estimator, grid, **options).fit(X, y, **arguments or {})
    assert_allclose(split_scores(ours), split_scores(theirs), rtol)
    return ours


def reasons(search):
    return " ".join(each["reason"] for each in search.solvers_).strip()


def use_path(monkeypatch, fit):
    path_type = type("OddPath", (RefitPath,), {"sweeps": ("alpha",), "fit": fit})
    monkeypatch.setitem(registered_paths(), Ridge, path_type)


@pytest.mark.parametrize(
    ("estimator", "grid"),
    [(Ridge(), {"alpha": [0.1, 1]}), (LogisticRegression(), {"alpha": [1, 10]})],
)
@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
def test_it_is_a_scikit_learn_estimator(estimator, grid):
    check_estimator(PathSearchCV(estimator, grid, cv=2))


def test_it_has_every_attribute_of_grid_search_and_pickles():
    frame = pd.DataFrame(X).add_prefix("x")
    ours = pickle.loads(pickle.dumps(clone(PathSearchCV(Ridge(), ALPHAS)).fit(frame, y)))
    theirs = GridSearchCV(Ridge(), ALPHAS).fit(frame, y)
    public = {name for name in vars(theirs) if not name.startswith("_")}
    assert public <= set(vars(ours))
    assert ours.best_params_ == theirs.best_params_
    assert ours.score(frame, y) == theirs.score(frame, y)


def test_it_nests_in_cross_validate_and_in_a_pipeline():
    ours, theirs = (
        cross_validate(make_pipeline(StandardScaler(), each(Ridge(), ALPHAS, cv=3)), X, y, cv=2)
        for each in (PathSearchCV, GridSearchCV)
    )
    assert_allclose(ours["test_score"], theirs["test_score"])


def test_solvers_accounts_for_every_fit():
    grid = [{"last__alpha": [1, 2, 3]}, {"last": [SVR()], "last__C": [1, 2]}]
    found = agreeing(Pipeline([("last", Ridge())]), grid, cv=3).solvers_
    assert [list(each.values()) for each in found] == [
        ["SklearnRidgePath", "exact", "", [0, 1, 2], 9],
        ["refit", "exact", "SVR has no path", [3, 4], 6],
    ]


@pytest.mark.parametrize(
    ("estimator", "grid", "options", "reason"),
    [
        (Ridge(), {"alpha": [1]}, {}, "one candidate"),
        (Ridge(), {"fit_intercept": [True, False]}, {}, "one candidate"),
        (Ridge(solver="lsqr"), ALPHAS, {}, "lsqr"),
        (Ridge(), ALPHAS, {"scoring": lambda model, X, y: model.coef_[0]}, "fitted estimator"),
        (KernelRidge(kernel="precomputed"), ALPHAS, {"X": X @ X.T}, "precomputed"),
        (
            Ridge(),
            ALPHAS,
            {"arguments": {"sample_weight": 2.0}, "scoring": lambda *_: 0},
            "weights",
        ),
        (DecisionTreeRegressor(random_state=0), {"max_depth": [1, 5]}, {}, "allow_ties"),
        (
            make_pipeline(StandardScaler(), Ridge()),
            PIPED,
            {"arguments": {"standardscaler__sample_weight": WEIGHTS}},
            "standardscaler__sample_weight",
        ),
        (
            make_pipeline(Ridge()),
            {"steps": [[("svr", SVR())], [("ridge", Ridge(5))]]},
            {},
            "no fixed last step",
        ),
        (Ridge(), ALPHAS, {"X": pd.DataFrame(X.round()).astype("category")}, "not plain numbers"),
    ],
)
@pytest.mark.filterwarnings("ignore:The scoring")
def test_what_no_path_reproduces_is_refitted(estimator, grid, options, reason):
    search = agreeing(estimator, grid, **options)
    assert {each["solver"] for each in search.solvers_} == {"refit"}
    assert reason in reasons(search)


def test_a_tree_takes_its_path_when_unseeded_or_on_request():
    for seed, allow in ((None, False), (0, True)):
        tree = DecisionTreeRegressor(random_state=seed)
        search = PathSearchCV(tree, {"max_depth": [1, 3, 9]}, allow_ties=allow, verify=True)
        assert [each["guarantee"] for each in search.fit(X, y).solvers_] == ["ties"]


def test_only_the_fold_that_a_path_refuses_is_refitted(monkeypatch):
    def fit(self, X, y, weights=None):
        if len(X) == 40:
            raise UnsupportedData("forty rows")
        return RefitPath.fit(self, X, y, weights)

    use_path(monkeypatch, fit)
    search = agreeing(Ridge(), ALPHAS, cv=TimeSeriesSplit(5), return_train_score=True)
    assert [(each["fits"], each["reason"]) for each in search.solvers_] == [
        (16, ""),
        (4, "forty rows"),
    ]


def test_verify_catches_a_path_that_is_slightly_wrong(monkeypatch):
    use_path(monkeypatch, lambda self, X, y, weights=None: RefitPath.fit(self, X, y * 1.0001))
    PathSearchCV(Ridge(), ALPHAS).fit(X, y)
    with pytest.raises(AssertionError, match=r"OddPath.*differs from refitting"):
        PathSearchCV(Ridge(), ALPHAS, verify=1).fit(X, y)


def test_float32_input_is_solved_in_double_precision():
    single = X.astype(np.float32)
    ours = agreeing(Ridge(), ALPHAS, single, rtol=1e-4)
    exact = GridSearchCV(Ridge(), ALPHAS).fit(single.astype(float), y)
    assert_allclose(split_scores(ours), split_scores(exact), 1e-10)


def test_folds_may_be_lists_or_masks():
    first = np.arange(len(y)) < 40
    folds = [(first, ~first), (list(range(20, 60)), list(range(20)))]
    assert reasons(agreeing(Ridge(), ALPHAS, cv=folds)) == ""


@pytest.mark.parametrize("piped", [False, True])
def test_scores_do_not_depend_on_the_number_of_workers(piped):
    model, grid = (make_pipeline(StandardScaler(), Ridge()), PIPED) if piped else (Ridge(), ALPHAS)
    one, three = (PathSearchCV(model, grid, n_jobs=n).fit(X, y) for n in (1, 3))
    assert_array_equal(split_scores(one), split_scores(three))


@pytest.mark.parametrize("scaler_weighs", [False, True])
def test_metadata_is_routed(scaler_weighs):
    with config_context(enable_metadata_routing=True):
        model = make_pipeline(
            StandardScaler().set_fit_request(sample_weight=scaler_weighs),
            Ridge().set_fit_request(sample_weight=True),
        )
        scorer = make_scorer(mean_squared_error, greater_is_better=False)
        scoring = {
            "weighted": clone(scorer, safe=False).set_score_request(sample_weight="importance"),
            "plain": scorer.set_score_request(sample_weight=False),
        }
        arguments = {
            "sample_weight": WEIGHTS,
            "importance": WEIGHTS[::-1],
            "groups": np.arange(60) % 6,
        }
        search = agreeing(
            model, PIPED, arguments=arguments, scoring=scoring, refit="plain", cv=GroupKFold(3)
        )
    assert bool(reasons(search)) == scaler_weighs


@pytest.mark.parametrize("asks", [False, True])
def test_a_pipelines_own_score_is_weighted_only_if_it_asks(asks):
    with config_context(enable_metadata_routing=True):
        ridge = Ridge().set_fit_request(sample_weight=True).set_score_request(sample_weight=asks)
        ours = PathSearchCV(make_pipeline(ridge), PIPED).fit(X, y, sample_weight=WEIGHTS)
        bare = GridSearchCV(ridge, ALPHAS).fit(X, y, sample_weight=WEIGHTS)
    assert_allclose(split_scores(ours), split_scores(bare), 1e-9)


def test_callbacks_hear_of_every_fit():
    counts = []
    for search_type in (PathSearchCV, GridSearchCV):
        callback = RecordingCallback()
        search_type(Ridge(), ALPHAS, cv=2).set_callbacks(callback).fit(X, y)
        counts.append(callback.count_hooks("on_fit_task_end"))
    assert counts[0] == counts[1] > 8


def test_steps_that_overwrite_their_input_change_nothing():
    grid = {**PIPED, "ridge__fit_intercept": [True, False]}
    options = {"scoring": ["r2", MSE], "refit": False, "return_train_score": True}
    careless = make_pipeline(StandardScaler(copy=False), Ridge(copy_X=False))
    given = 3 * X + 1
    ours = PathSearchCV(careless, grid, **options).fit(given, y)
    assert_array_equal(given, 3 * X + 1)
    careful = GridSearchCV(make_pipeline(StandardScaler(), Ridge()), grid, **options).fit(given, y)
    assert_allclose(split_scores(ours), split_scores(careful), 1e-9)


def test_a_held_out_row_never_changes_the_model_of_its_fold():
    def error_on_row_4(last):
        x = np.array([0, 1, 2, 3, 4, last], dtype=float)
        scoring = make_scorer(lambda y, predictions: predictions[0])
        model = make_pipeline(StandardScaler(), Ridge())
        search = PathSearchCV(model, PIPED, cv=[([0, 1, 2, 3], [4, 5])], scoring=scoring)
        assert reasons(search.fit(x[:, None], x)) == ""
        return search.cv_results_["mean_test_score"]

    # Four standardised rows have a sum of squares of 4, so the slope shrinks by 4 / (4 + α).
    expected = 1.5 + 2.5 * 4 / (4 + np.array(ALPHAS["alpha"]))
    assert_allclose([error_on_row_4(100), error_on_row_4(-7)], [expected, expected])


@pytest.mark.parametrize("solver", ["auto", "lsqr"])
def test_an_undefined_score_is_an_error_that_names_the_cause(solver):
    x = np.arange(6.0)
    search = PathSearchCV(Ridge(solver=solver), {"alpha": [100, 1, 0.01]}, cv=LeaveOneOut())
    with pytest.raises(FoldpathError, match=r"undefined on fold 0, which holds out 1 row;.*R²"):
        search.fit(x[:, None], x)
    assert search.set_params(scoring=MSE).fit(x[:, None], x).best_params_ == {"alpha": 0.01}


@pytest.mark.filterwarnings("ignore:Scoring failed")
def test_a_category_that_only_validation_has_is_named():
    colours = np.array([["red"]] + [["green"], ["blue"]] * 5)
    model = make_pipeline(OneHotEncoder(sparse_output=False), Ridge())
    with pytest.raises(FoldpathError, match=r"on fold 0, .* unknown categories .*red"):
        PathSearchCV(model, PIPED).fit(colours, y[:11])


def test_a_mistyped_rule_is_not_taken_for_true():
    with pytest.raises(FoldpathError, match='did you mean "one_se"'):
        PathSearchCV(Ridge(), ALPHAS, refit="1se").fit(X, y)


@pytest.mark.parametrize("error_score", [np.nan, 0])
@pytest.mark.parametrize("solver", ["auto", "lsqr"])
def test_a_candidate_that_fails_never_wins(solver, error_score):
    grid = {"alpha": [-1, 1, 1000]}
    search = PathSearchCV(Ridge(solver=solver), grid, scoring=MSE, error_score=error_score)
    with pytest.warns(FitFailedWarning, match="5 fits failed out of a total of 15"):
        search.fit(X, y)
    assert search.best_params_ == {"alpha": 1}
    assert_array_equal(search.cv_results_["mean_test_score"][0], error_score)
    with pytest.raises(ValueError, match="'alpha' parameter"):
        search.set_params(error_score="raise").fit(X, y)


@pytest.mark.parametrize("scoring", [MSE, lambda model, X, y: -np.var(model.predict(X) - y)])
@pytest.mark.filterwarnings("ignore:Scoring failed")
def test_a_candidate_that_cannot_predict_never_wins(scoring):
    grid = {"n_neighbors": [1000, 3]}
    search = PathSearchCV(KNeighborsRegressor(), grid, scoring=scoring, error_score=0).fit(X, y)
    assert search.best_params_ == {"n_neighbors": 3}
    assert search.cv_results_["mean_test_score"][0] == 0
    assert type(search.error_score) is int


@pytest.mark.parametrize("target", [y, np.c_[y, y[::-1]]])
@pytest.mark.parametrize(
    "also", ["neg_mean_absolute_percentage_error", "neg_median_absolute_error"]
)
def test_leaving_one_out_agrees(target, also):
    options = {"scoring": [MSE, "neg_root_mean_squared_error", also], "refit": False}
    search = agreeing(Ridge(), {"alpha": [0.1, 9]}, X[:9], target[:9], cv=LeaveOneOut(), **options)
    assert reasons(search) == ""


@pytest.mark.filterwarnings("ignore")
def test_bad_data_get_the_estimators_own_complaint():
    with pytest.raises(ValueError, match="Input X contains NaN"):
        PathSearchCV(Ridge(), ALPHAS).fit(np.where(X.max() == X, np.nan, X), y)


@pytest.mark.parametrize(
    ("estimator", "name", "simplest_first"),
    [
        (Ridge(), "alpha", np.geomspace(100, 0.01, 13).tolist()),
        (make_pipeline(Ridge(solver="lsqr")), "ridge__alpha", np.geomspace(100, 0.1, 7).tolist()),
        (GaussianKernelRidge(sigma=9), "gamma", np.geomspace(1, 1e-6, 19).tolist()),
        (DecisionTreeRegressor(min_samples_leaf=8, random_state=0), "max_depth", [1, 3, 5, None]),
    ],
)
def test_one_se_takes_the_simplest_within_a_standard_error(estimator, name, simplest_first):
    scores = split_scores(GridSearchCV(estimator, {name: simplest_first}, scoring=MSE).fit(X, y))
    means = scores.mean(axis=0)
    near = means >= means.max() - scores[:, means.argmax()].std(ddof=1) / np.sqrt(5)
    assert near.sum() > 1
    search = PathSearchCV(estimator, {name: simplest_first[::-1]}, scoring=MSE, refit="one_se")
    assert search.fit(X, y).best_estimator_.get_params()[name] == simplest_first[near.argmax()]
    assert search.best_score_ == pytest.approx(means[near.argmax()])


@pytest.mark.parametrize("solver", ["auto", "lsqr"])
def test_out_of_fold_predictions_are_for_the_folds_that_were_scored(solver):
    once = KFold(4, shuffle=True, random_state=np.random.RandomState(0))
    search = PathSearchCV(
        Ridge(solver=solver), ALPHAS, cv=once, scoring=MSE, return_predictions=True
    )
    search.fit(X, y)
    same = KFold(4, shuffle=True, random_state=0)
    assert_allclose(
        search.oof_predictions_, cross_val_predict(search.best_estimator_, X, y, cv=same)
    )
    assert_allclose(np.mean((search.oof_predictions_ - y) ** 2), -search.best_score_)
    assert not hasattr(search.set_params(return_predictions=False).fit(X, y), "oof_rows_")


def test_out_of_fold_probabilities_keep_a_column_for_an_unseen_class():
    labels = np.array(["b", "c"] * 29 + ["a", "a"])
    search = PathSearchCV(
        LogisticRegression(), {"alpha": [1, 10]}, cv=TimeSeriesSplit(2), return_predictions=True
    ).fit(X, labels)
    assert_array_equal(search.oof_rows_, np.arange(20, 60))
    assert_array_equal(search.oof_probabilities_[:, 0], 0)
    assert_array_equal(
        search.classes_[search.oof_probabilities_.argmax(1)], search.oof_predictions_
    )


@pytest.mark.parametrize(
    "scoring",
    ["roc_auc", "average_precision", "f1_weighted", "matthews_corrcoef", "balanced_accuracy", None],
)
def test_scores_made_of_counts_tie_as_scikit_learns_do(scoring):
    X, y = make_classification(80, 5, flip_y=0.2, random_state=0)
    model = LogisticRegression(solver="newton-cholesky", tol=1e-12)
    agreeing(model, {"alpha": np.geomspace(0.01, 100, 8)}, X, y, rtol=0, scoring=scoring)


@pytest.mark.parametrize(
    ("grid", "reason"),
    [
        ({"alpha": [0.1, 3, 50]}, ""),
        ({"C": [0.02, 0.3, 10]}, ""),
        ([{"alpha": [0.1, 3]}, {"C": [0.02, 10]}], ""),
        ({"alpha": [1, 3], "C": [0.02, 10]}, "both alpha and C are set"),
        ({"alpha": [0, 1, 3]}, "without a penalty there may be no solution"),
        ({"alpha": [1, 3], "dual": [False, True]}, "dual=True needs liblinear"),
    ],
)
@pytest.mark.filterwarnings(
    "ignore:.*was deprecated", "ignore::sklearn.exceptions.FitFailedWarning"
)
def test_logistic_regression_takes_alpha_or_its_inverse(grid, reason):
    X, y = make_classification(80, 5, flip_y=0.3, random_state=0)
    model = LogisticRegression(solver="newton-cholesky", tol=1e-12)
    assert reasons(agreeing(model, grid, X, y, rtol=1e-5, scoring="neg_log_loss")) == reason


@pytest.mark.slow
def test_a_search_loads_no_tracking_or_plotting_and_writes_no_files(tmp_path):
    script = """
import sys
from foldpath import PathSearchCV
from sklearn.linear_model import Ridge
PathSearchCV(Ridge(), {"alpha": [1, 2]}, cv=2).fit([[0], [1], [2], [4]], [0, 1, 2, 3])
assert "sklearn.ensemble" not in sys.modules, "only the path that is needed should load"
assert not {"mlflow", "hydra", "seaborn", "matplotlib"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    assert not list(tmp_path.iterdir())
