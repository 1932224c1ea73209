import numpy as np
from numpy.polynomial.chebyshev import chebvander

from foldpath import BasisRegressor

_rng = np.random.default_rng(0)
_X = _rng.random((36, 1))
_y = np.sin(7 * _X[:, 0]) + _rng.normal(0, 0.1, len(_X))

CASES = [
    (BasisRegressor(), {"degree": [0, 1, 2, 3, 9]}),
    (BasisRegressor("sine"), {"degree": [0, 1, 2, 5]}),
    (BasisRegressor(chebvander), {"degree": [0, 1, 2]}),
    (BasisRegressor(), {"degree": [0, 1, 7, 17, 23, 40]}, _X, _y),
    (BasisRegressor(), {"degree": [0, 3, 10, 20]}, _X.round(1), _y),
    (BasisRegressor(), {"basis": ["polynomial", "sine"], "degree": [1, 6, 12]}, _X, _y),
]
