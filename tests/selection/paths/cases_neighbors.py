from foldpath import NeighborsClassifier, NeighborsRegressor

KS = {"n_neighbors": [7, 1, 2, 20, 4]}

CASES = [
    (NeighborsClassifier(), KS),
    (NeighborsClassifier(ties="random", random_state=0), KS),
    (NeighborsRegressor(), KS),
]
