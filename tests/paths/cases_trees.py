from sklearn.ensemble import (
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    GradientBoostingClassifier,
    GradientBoostingRegressor,
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from foldpath import BoostingClassifier, BoostingRegressor, CutTreeClassifier, CutTreeRegressor
from foldpath.estimators.extra_trees import RandomisedTreesClassifier, RandomisedTreesRegressor
from foldpath.estimators.linear_boosting import LinearBoostingRegressor

DEPTHS = {"max_depth": [1, 2, 4, None]}
TREES = {"n_estimators": [1, 4]}
ROUNDS = {"max_iter": [1, 4]}
# A tolerance so large that boosting stops between the sizes.
STOPPING = {"n_iter_no_change": 1, "tol": 0.3, "validation_fraction": 0.25}
RANDOM = {"subsample": 0.7, "max_features": 0.6, "max_thresholds": 4, "split_noise": 0.3}
# Boosting stops between these sizes.
PATIENT = {"n_estimators": [1, 4, 9, 20, 300], "patience": [3], "symmetric": [True]}

CASES = [
    (CutTreeRegressor(), {"max_depth": [0, 1, 3, 50, None]}),
    (CutTreeRegressor(min_samples_leaf=3), DEPTHS),
    (CutTreeClassifier(), {**DEPTHS, "criterion": ["gini", "entropy"]}),
    (DecisionTreeRegressor(), DEPTHS),
    (DecisionTreeRegressor(criterion="absolute_error", min_samples_leaf=0.1), DEPTHS),
    (DecisionTreeClassifier(criterion="log_loss", min_samples_leaf=3), DEPTHS),
    (DecisionTreeClassifier(class_weight="balanced", min_impurity_decrease=0.02), DEPTHS),
    (BoostingRegressor(), {"n_estimators": [1, 7, 30], "max_depth": [1, 4]}),
    (BoostingClassifier(max_bins=8), {"n_estimators": [1, 7, 30]}),
    (BoostingRegressor(**RANDOM), PATIENT),
    (BoostingClassifier(**RANDOM, categorical=[1]), PATIENT),
    (LinearBoostingRegressor(**RANDOM, categorical=[1]), PATIENT),
    (RandomisedTreesRegressor(categorical=[1]), {**TREES, "min_samples_split": [2, 7, 20, 500]}),
    (RandomisedTreesClassifier(), {**TREES, "min_samples_split": [3, 10]}),
    (RandomForestRegressor(max_samples=0.7, warm_start=True), TREES),
    (RandomForestClassifier(class_weight="balanced_subsample"), TREES),
    (ExtraTreesRegressor(min_samples_leaf=2), TREES),
    (ExtraTreesClassifier(), TREES),
    (GradientBoostingRegressor(loss="huber", subsample=0.7, max_features=2), TREES),
    (GradientBoostingRegressor(**STOPPING), {"n_estimators": [1, 30, 40]}),
    (GradientBoostingClassifier(init="zero"), TREES),
    (HistGradientBoostingRegressor(min_samples_leaf=5, max_features=0.5), ROUNDS),
    (
        HistGradientBoostingRegressor(min_samples_leaf=5, early_stopping=True, **STOPPING),
        {"max_iter": [1, 30, 40]},
    ),
    (HistGradientBoostingClassifier(min_samples_leaf=5, class_weight="balanced"), ROUNDS),
]
