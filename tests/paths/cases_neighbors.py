import numpy as np
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from foldpath import NeighborsClassifier, NeighborsRegressor

KS = {"n_neighbors": [7, 1, 2, 20, 4]}
WEIGHTED = {**KS, "weights": ["uniform", "distance"]}

_rng = np.random.default_rng(0)
TIED = _rng.integers(5, size=(120, 3)) / 10, _rng.integers(3, size=120)

CASES = [
    (NeighborsClassifier(), KS),
    (NeighborsClassifier(ties="random", random_state=0), KS, *TIED),
    (NeighborsRegressor(), KS),
    (NeighborsRegressor(), KS, *TIED),
    (KNeighborsClassifier(), WEIGHTED),
    (KNeighborsClassifier(), WEIGHTED, *TIED),
    (KNeighborsRegressor(), WEIGHTED),
    (KNeighborsRegressor(algorithm="brute"), WEIGHTED),
    (KNeighborsRegressor(p=1, algorithm="ball_tree"), WEIGHTED, *TIED),
]
