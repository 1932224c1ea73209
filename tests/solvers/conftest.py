import numpy as np
import pytest

SHAPES = {
    "tall": (60, 7),
    "wide": (12, 20),
    "square": (12, 11),
    "duplicated": (40, 8),
    "one-hot": (40, 9),
    "collinear": (40, 6),
    "badly scaled": (40, 7),
    "wide and badly scaled": (10, 16),
}


@pytest.fixture(params=SHAPES)
def awkward_table(request):
    """X, y and positive weights, of each kind that has tripped a linear solver."""
    kind, rng = request.param, np.random.default_rng(0)
    X = rng.normal(size=SHAPES[kind])
    if kind == "one-hot":
        X = np.eye(3)[rng.integers(3, size=(len(X), 3))].reshape(X.shape)
    if kind == "duplicated":
        X[:, 5], X[:, 6], X[:, 7] = X[:, 0], X[:, 1] - X[:, 2], 3.0
    y = 5 + X[:, :4] @ [2, -1, 0.5, 1] + rng.normal(size=len(X))
    if kind == "collinear":
        X[:, 1] = X[:, 0] + 1e-5 * X[:, 1]
    if "badly scaled" in kind:
        X = (X + 100) * rng.permutation(np.geomspace(1e-6, 1e6, X.shape[1]))
    return X, y, rng.uniform(0.2, 4, len(X))
