"""Polynomials of every degree."""

import numpy as np
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, PolynomialFeatures

from benchmarks.race import Peer, Race, row
from benchmarks.searches import search_race, searching, shuffled_folds
from foldpath import BasisRegressor
from foldpath.data.functions import sine_squared


@row("Polynomial, 30 rows, 18 degrees, 10 folds")
def polynomial() -> Race:
    return _race(30, target=30)


@row("Polynomial, 100,000 rows, 18 degrees, 10 folds")
def polynomial_tall() -> Race:
    return _race(100_000, target=2)


def _race(n_rows: int, target: float) -> Race:
    rng = np.random.default_rng(0)
    X = rng.random((n_rows, 1))
    y = sine_squared(X[:, 0], 2) + rng.normal(0, 0.07, n_rows)
    folds, degrees = shuffled_folds(n_rows, 10), list(range(18))
    # Rescaled, so that the powers keep enough digits for the two to agree on the best degree.
    powers = make_pipeline(MinMaxScaler((-1, 1)), PolynomialFeatures(), LinearRegression())
    grid = {"polynomialfeatures__degree": degrees}
    search = GridSearchCV(powers, grid, cv=folds, scoring="neg_mean_squared_error")
    usual = Peer("`GridSearchCV` on `PolynomialFeatures`", searching(search, X, y), target)
    return search_race(
        BasisRegressor(), {"degree": degrees}, X, y, folds, target=target, others=[usual]
    )
