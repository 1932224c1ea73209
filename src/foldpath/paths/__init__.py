"""The built-in paths, and the table by which the engine finds them."""

MODULES = {
    "native.basis": ["BasisRegressor"],
    "native.ensemble": [
        "BoostingClassifier",
        "BoostingRegressor",
        "LinearBoostingRegressor",
        "RandomisedTreesClassifier",
        "RandomisedTreesRegressor",
    ],
    "native.kernel_ridge": ["GaussianKernelRidge"],
    "native.least_squares": ["LeastSquares"],
    "native.logistic": ["Logistic", "SparseLogistic"],
    "native.neighbors": ["NeighborsClassifier", "NeighborsRegressor"],
    "native.penalised": ["ElasticNet", "Lasso", "Ridge"],
    "native.subset": ["SubsetRegressor"],
    "native.svm": ["LinearSVM"],
    "native.tree": ["CutTreeClassifier", "CutTreeRegressor"],
    "native.weighted_kernel": ["WeightedKernelClassifier", "WeightedKernelRegressor"],
    "sklearn.baseline": ["DummyClassifier", "DummyRegressor"],
    "sklearn.ensemble": [
        "ExtraTreesClassifier",
        "ExtraTreesRegressor",
        "GradientBoostingClassifier",
        "GradientBoostingRegressor",
        "HistGradientBoostingClassifier",
        "HistGradientBoostingRegressor",
        "RandomForestClassifier",
        "RandomForestRegressor",
    ],
    "sklearn.kernel_ridge": ["KernelRidge"],
    "sklearn.logistic": ["LogisticRegression"],
    "sklearn.neighbors": ["KNeighborsClassifier", "KNeighborsRegressor"],
    "sklearn.penalised": ["ElasticNet", "Lasso", "Ridge"],
    "sklearn.tree": ["DecisionTreeClassifier", "DecisionTreeRegressor"],
}
"""The estimators that each module registers a path for.

A module is imported when one of them is first searched. All together would take half a second.
"""
