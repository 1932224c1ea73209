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
from sklearn.feature_selection import SelectKBest
from sklearn.kernel_ridge import KernelRidge
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MaxAbsScaler, StandardScaler

from foldpath import FoldpathError, PathSearchCV

N_SEEDS = int(os.environ.get("FOLDPATH_TEST_SEEDS", 20))

BOTH = [True, False]
ALPHAS = {"alpha": [1e-3, 0.01, 0.1, 1, 10, 300]}
TIGHT = {"tol": [1e-12], "max_iter": [100_000]}
NEIGHBOURS = (
    {
        "weights": ["uniform", "distance"],
        "p": [2, 2, 1, 3],
        "algorithm": ["auto", "auto", "brute", "kd_tree", "ball_tree"],
        "metric": ["minkowski"] * 4 + ["cosine", "chebyshev"],
        "leaf_size": [30, 4],
    },
    {"n_neighbors": [1, 2, 3, 4, 7, 12, 45]},
)
FOREST = (
    {
        "random_state": [0],
        "max_depth": [2, None],
        "max_features": [1.0, "sqrt"],
        "bootstrap": BOTH,
        "max_samples": [None] * 5 + [0.6],
        "ccp_alpha": [0.0, 0.02],
        "warm_start": BOTH,
    },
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


def with_settings(drawn, **more):
    return {**drawn[0], **more}, drawn[1]


# For each estimator, settings to draw from, and the values of the parameters that its path sweeps.
ESTIMATORS = {
    linear_model.Ridge: (
        {"fit_intercept": BOTH, "solver": ["auto", "cholesky", "svd", "lsqr"]},
        {"alpha": [*ALPHAS["alpha"], -1]},
    ),
    linear_model.Lasso: (
        {"fit_intercept": BOTH, "positive": [False, False, True], "precompute": BOTH, **TIGHT},
        ALPHAS,
    ),
    linear_model.ElasticNet: (
        {"fit_intercept": BOTH, "warm_start": BOTH, **TIGHT},
        {**ALPHAS, "l1_ratio": [0.1, 0.5, 1]},
    ),
    linear_model.LogisticRegression: (
        {
            "solver": ["newton-cholesky"],
            "tol": [1e-12],
            "fit_intercept": BOTH,
            "class_weight": [None, "balanced"],
        },
        {"alpha": [300, 10, 1, 0.05]},
    ),
    KernelRidge: (
        {
            "kernel": ["rbf", "rbf", "linear", "poly", "laplacian", "cosine", "sigmoid"],
            "degree": [2, 3],
            "coef0": [0, 1],
        },
        {**ALPHAS, "gamma": [None, 0.03, 0.5]},
    ),
    neighbors.KNeighborsClassifier: NEIGHBOURS,
    neighbors.KNeighborsRegressor: NEIGHBOURS,
    tree.DecisionTreeRegressor: ({"min_samples_leaf": [1, 4]}, {"max_depth": [1, 2, 4, None]}),
    tree.DecisionTreeClassifier: ({"random_state": [0]}, {"max_depth": [1, 2, 4, None]}),
    ensemble.RandomForestRegressor: FOREST,
    ensemble.RandomForestClassifier: with_settings(
        FOREST, class_weight=[None, "balanced", "balanced_subsample"]
    ),
    ensemble.ExtraTreesRegressor: FOREST,
    ensemble.ExtraTreesClassifier: with_settings(FOREST, criterion=["gini", "entropy"]),
    ensemble.GradientBoostingRegressor: with_settings(
        BOOSTING, loss=["squared_error", "absolute_error", "huber", "quantile"], init=[None, "zero"]
    ),
    ensemble.GradientBoostingClassifier: with_settings(
        BOOSTING, loss=["log_loss", "log_loss", "exponential"]
    ),
    ensemble.HistGradientBoostingRegressor: with_settings(
        HISTOGRAMS, loss=["squared_error", "absolute_error"], max_features=[1.0, 0.5]
    ),
    ensemble.HistGradientBoostingClassifier: with_settings(
        HISTOGRAMS, class_weight=[None, "balanced"]
    ),
    linear_model.HuberRegressor: ({"fit_intercept": BOTH}, ALPHAS),  # it has no path
}
SPLITTERS = [
    3,
    model_selection.KFold(3, shuffle=True, random_state=1),
    model_selection.RepeatedKFold(n_splits=2, n_repeats=2, random_state=2),
    model_selection.ShuffleSplit(2, test_size=0.3, train_size=0.6, random_state=3),
    model_selection.TimeSeriesSplit(2),
    model_selection.GroupKFold(3),
    model_selection.PredefinedSplit(np.arange(48) % 3 - 1),
    [(np.arange(40) // 2 * 2, np.arange(30, 48))],
]
REGRESSION_SCORERS = [
    *("r2", "neg_mean_squared_error", "neg_root_mean_squared_error", "neg_mean_absolute_error"),
    *("explained_variance", "neg_median_absolute_error", "neg_max_error"),
    *("neg_mean_absolute_percentage_error", "d2_absolute_error_score"),
    metrics.make_scorer(lambda y, found: float(np.ndim(found)) + np.mean(found)),
    metrics.make_scorer(metrics.mean_pinball_loss, alpha=0.3, greater_is_better=False),
]
CLASS_SCORERS = [
    *("accuracy", "balanced_accuracy", "f1", "f1_macro", "f1_weighted", "precision_macro"),
    *("recall", "neg_log_loss", "neg_brier_score", "roc_auc", "roc_auc_ovr", "matthews_corrcoef"),
    *("average_precision", "roc_auc_ovr_weighted", "f1_micro", "jaccard", "jaccard_macro"),
    metrics.make_scorer(metrics.cohen_kappa_score),
    metrics.make_scorer(metrics.precision_score, pos_label="no"),
]


LABELS = [[0, 1], [1, -1], [1, 2], [True, False], ["no", "yes"], [2.0, 0.0, 5.0], list("cab")]


def draw_data(draw, estimator, seed):
    rng = np.random.default_rng(seed)
    n_rows = draw.choice([48, 90])
    X = rng.normal(size=(n_rows, draw.choice([3, 6, 6, 50])))
    y = X[:, 0] * 2 + np.sin(3 * X[:, 1]) + rng.normal(size=n_rows)
    if type(estimator) is tree.DecisionTreeRegressor:
        X = X[:, :1]  # with a continuous target, the only way to have no tied splits
    elif draw.random() < 0.3:
        X = X.round()
    elif draw.random() < 0.2 and estimator.__sklearn_tags__().input_tags.allow_nan:
        X[rng.random(X.shape) < 0.1] = np.nan
    elif draw.random() < 0.2:
        X = np.c_[X, X[:, 0], np.ones(n_rows)]
    if is_classifier(estimator):
        labels = np.array(draw.choice(LABELS))
        y = labels[y.argsort().argsort() * len(labels) // n_rows]
        if len(labels) > 2 and draw.random() < 0.3:  # a class that some folds never see
            y[np.flatnonzero(y == labels[0])[1:]] = labels[1]
    elif draw.random() < 0.1:
        y = y[:, None]
    elif draw.random() < 0.2 and estimator.__sklearn_tags__().target_tags.multi_output:
        y = np.c_[y, rng.normal(size=n_rows)]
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
        elif draw.random() < 0.5:
            estimator.steps.insert(1, ("middle", SelectKBest(lambda X, y: np.arange(X.shape[1]))))
            grid["middle__k"] = [1, 2]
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


@pytest.mark.slow
@pytest.mark.parametrize(
    "seed", [0, 1, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(2, N_SEEDS))]
)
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
    assert not [each for each in ours.solvers_ if "fitted estimator" in each["reason"]]
    # A path that crashes is covered by refitting, which would hide the crash from the above.
    assert not [each for each in ours.solvers_ if "Error" in each["reason"]] or any(
        np.isnan(values).any() for key, values in theirs.cv_results_.items() if "mean_t" in key
    )
