from sklearn.dummy import DummyClassifier, DummyRegressor

from foldpath import LeastSquares, SubsetRegressor

CASES = [
    (DummyRegressor(), {}),
    (DummyClassifier(), {}),
    (LeastSquares(), {"fit_intercept": [True, False]}),
    (SubsetRegressor(), {"size": [3, 0, 1, 2, 4]}),
    (SubsetRegressor(), {"size": [2, 0, 5, 30, 500], "search": ["forward", "backward"]}),
]
