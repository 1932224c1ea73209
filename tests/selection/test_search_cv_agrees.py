"""Random searches give `GridSearchCV`'s results. Set FOLDPATH_TEST_SEEDS to try more of them."""

import os
import random
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from sklearn import ensemble, linear_model, metrics, model_selection, neighbors, tree
from sklearn.base import is_classifier
from sklearn.decomposition import PCA
from sklearn.kernel_ridge import KernelRidge
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MaxAbsScaler, StandardScaler

from foldpath import FoldpathError, PathSearchCV

N_SEEDS = int(os.environ.get("FOLDPATH_TEST_SEEDS", 2))

BOTH = [True, False]
ALPHAS = {"alpha": [1e-3, 0.01, 0.1, 1, 10, 300]}
TIGHT = {"tol": [1e-12], "max_iter": [100_000]}
NEIGHBOURS = (
    {"weights": ["uniform", "distance"], "p": [2, 2, 1], "algorithm": ["auto", "brute", "kd_tree"]},
    {"n_neighbors": [1, 2, 3, 4, 7, 12, 45]},
)
FOREST = (
    {"random_state": [0], "max_depth": [2, None], "max_features": [1.0, "sqrt"], "bootstrap": BOTH},
    {"n_estimators": [1, 2, 3, 5]},
)
BOOSTING = (
    {"random_state": [0], "subsample": [1.0, 0.7], "n_iter_no_change": [None, None, 1]},
    {"n_estimators": [1, 2, 4, 7]},
)
HISTOGRAMS = (
    {"random_state": [0], "min_samples_leaf": [3, 8], "early_stopping": BOTH},
    {"max_iter": [1, 2, 4]},
)
# For each estimator, settings to draw from, and the values of the parameters that its path sweeps.
ESTIMATORS = {
    linear_model.Ridge: ({"fit_intercept": BOTH, "solver": ["auto", "svd", "lsqr"]}, ALPHAS),
    linear_model.Lasso: (
        {"fit_intercept": BOTH, "positive": [False, False, True], **TIGHT},
        ALPHAS,
    ),
    linear_model.ElasticNet: (
        {"fit_intercept": BOTH, **TIGHT},
        {**ALPHAS, "l1_ratio": [0.1, 0.5, 1]},
    ),
    linear_model.LogisticRegression: (
        {
            "solver": ["newton-cholesky"],
            "tol": [1e-12],
            "fit_intercept": BOTH,
            "class_weight": [None, "balanced"],
        },
        {"C": [0.003, 0.1, 1, 20]},
    ),
    KernelRidge: (
        {"kernel": ["rbf", "rbf", "linear", "poly", "laplacian", "sigmoid"]},
        {**ALPHAS, "gamma": [None, 0.03, 0.5]},
    ),
    neighbors.KNeighborsClassifier: NEIGHBOURS,
    neighbors.KNeighborsRegressor: NEIGHBOURS,
    tree.DecisionTreeRegressor: ({"min_samples_leaf": [1, 4]}, {"max_depth": [1, 2, 4, None]}),
    tree.DecisionTreeClassifier: ({"random_state": [0]}, {"max_depth": [1, 2, 4, None]}),
    ensemble.RandomForestRegressor: FOREST,
    ensemble.RandomForestClassifier: FOREST,
    ensemble.ExtraTreesRegressor: FOREST,
    ensemble.ExtraTreesClassifier: FOREST,
    ensemble.GradientBoostingRegressor: BOOSTING,
    ensemble.GradientBoostingClassifier: BOOSTING,
    ensemble.HistGradientBoostingRegressor: HISTOGRAMS,
    ensemble.HistGradientBoostingClassifier: HISTOGRAMS,
}
SPLITTERS = [
    3,
    model_selection.KFold(3, shuffle=True, random_state=1),
    model_selection.RepeatedKFold(n_splits=2, n_repeats=2, random_state=2),
    model_selection.ShuffleSplit(2, test_size=0.3, train_size=0.6, random_state=3),
    model_selection.TimeSeriesSplit(2),
    model_selection.GroupKFold(3),
]
REGRESSION_SCORERS = [
    *("r2", "neg_mean_squared_error", "neg_root_mean_squared_error", "neg_mean_absolute_error"),
    *("explained_variance", "neg_median_absolute_error"),
    metrics.make_scorer(metrics.mean_pinball_loss, alpha=0.3, greater_is_better=False),
]
CLASS_SCORERS = [
    *("accuracy", "balanced_accuracy", "f1", "f1_macro", "f1_weighted", "precision_macro"),
    *("recall", "neg_log_loss", "neg_brier_score", "roc_auc", "roc_auc_ovr", "matthews_corrcoef"),
]


def draw_data(draw, estimator, seed):
    rng = np.random.default_rng(seed)
    n_rows = draw.choice([48, 90])
    X = rng.normal(size=(n_rows, draw.choice([3, 6])))
    y = X[:, 0] * 2 + np.sin(3 * X[:, 1]) + rng.normal(size=n_rows)
    if type(estimator) is tree.DecisionTreeRegressor:
        X = X[:, :1]  # with a continuous target, the only way to have no tied splits
    elif draw.random() < 0.3:
        X = X.round()
    if is_classifier(estimator):
        labels = np.array(draw.choice([[0, 1], [1, -1], ["no", "yes"], [2, 0, 5], list("cab")]))
        y = labels[y.argsort().argsort() * len(labels) // n_rows]
    elif draw.random() < 0.2 and estimator.__sklearn_tags__().target_tags.multi_output:
        y = np.c_[y, X[:, 0] + rng.normal(size=n_rows)]
    form = draw.choice(["array", "array", "frame", "list", "sparse"])
    if form == "frame":
        index = rng.permutation(n_rows)
        target = pd.Series if y.ndim == 1 else pd.DataFrame
        return pd.DataFrame(X, index).add_prefix("x"), target(y, index)
    return {"array": (X, y), "list": (X.tolist(), y.tolist()), "sparse": (csr_array(X), y)}[form]


def draw_search(estimator_type, seed):
    draw = random.Random(f"{estimator_type.__name__} {seed}")
    settings, swept = ESTIMATORS[estimator_type]
    estimator = estimator_type(**{name: draw.choice(each) for name, each in settings.items()})
    X, y = draw_data(draw, estimator, seed)
    grid = {name: draw.sample(values, draw.randint(2, 3)) for name, values in swept.items()}
    if draw.random() < 0.25:
        looped = draw.choice(list(settings))
        grid[looped] = list(dict.fromkeys(settings[looped]))
    scorers = draw.sample(CLASS_SCORERS if is_classifier(estimator) else REGRESSION_SCORERS, 3)
    safe = "accuracy" if is_classifier(estimator) else "r2"
    several = {"main": safe, **dict(zip("abc", scorers, strict=True))}
    scoring = draw.choice([None, scorers[0], several, several])
    options = {
        "cv": draw.choice(SPLITTERS),
        "scoring": scoring,
        "refit": "main" if scoring is several else True,
        "return_train_score": draw.random() < 0.4,
    }
    arguments, prefix = {}, ""
    weighs = "KNeighbors" not in estimator_type.__name__ and draw.random() < 0.3
    if draw.random() < 0.4:
        prefix = "last__"
        grid = {prefix + name: values for name, values in grid.items()}
        estimator = Pipeline([("first", MaxAbsScaler()), ("last", estimator)])
        if draw.random() < 0.5:
            grid["first"] = ["passthrough", draw.choice([StandardScaler(), PCA(1)])]
    if weighs:
        arguments[f"{prefix}sample_weight"] = [
            draw.choice([0, 0.5, 1, 1, 2.7]) for _ in range(len(y))
        ]
    if isinstance(options["cv"], model_selection.GroupKFold):
        arguments["groups"] = np.arange(len(y)) % 7
    if draw.random() < 0.2:
        grid = [grid, {name: values[:1] for name, values in grid.items()}]
    return estimator, grid, options, X, y, arguments


def fitted(search_type, estimator, grid, options, X, y, arguments):
    with warnings.catch_warnings(action="ignore"):
        try:
            return search_type(estimator, grid, **options).fit(X, y, **arguments)
        except (ValueError, TypeError) as error:
            return error


@pytest.mark.parametrize("seed", range(N_SEEDS))
@pytest.mark.parametrize("estimator_type", ESTIMATORS, ids=lambda each: each.__name__)
def test_a_random_search_agrees(estimator_type, seed):
    search = draw_search(estimator_type, seed)
    ours, theirs = fitted(PathSearchCV, *search), fitted(model_selection.GridSearchCV, *search)
    if isinstance(theirs, Exception):
        assert isinstance(ours, Exception)
        return
    if np.isnan(theirs.best_score_):
        assert isinstance(ours, FoldpathError)
        return
    assert list(ours.cv_results_) == list(theirs.cv_results_)
    assert ours.cv_results_["params"] == theirs.cv_results_["params"]
    for key, expected in theirs.cv_results_.items():
        assert np.shape(ours.cv_results_[key]) == np.shape(expected)
        if key.startswith("split"):
            message = f"{key} of {search[:3]} by {ours.solvers_}"
            np.testing.assert_allclose(ours.cv_results_[key], expected, 1e-6, 1e-9, err_msg=message)
    means = theirs.cv_results_["mean_test_main" if theirs.multimetric_ else "mean_test_score"]
    if is_classifier(theirs) and theirs.multimetric_:
        assert ours.best_index_ == theirs.best_index_  # accuracies tie to the last bit
    assert means[ours.best_index_] == pytest.approx(theirs.best_score_, rel=1e-9)
    # A path that crashes is covered by refitting, which would hide the crash from the above.
    assert not [each for each in ours.solvers_ if "Error" in each["reason"]] or any(
        np.isnan(values).any() for key, values in theirs.cv_results_.items() if "mean_t" in key
    )
