"""Compressing the long tail of a skewed column, by x → asinh((x − origin) / unit).

That is linear near the origin, which is the end of the short tail, and logarithmic far from it.
Unlike a logarithm it is defined for any later value. The unit is the one of a few that leaves the
least skew. A column is left alone unless the change raises its correlation with the target, so a
relation that was linear stays so.
"""

import numpy as np

from foldpath.arrays import Array, at_most
from foldpath.solvers.encoding.target_statistics import centred_targets

type Bends = tuple[Array, Array, Array]
"""The columns to transform, their origins and their units."""

_LEAST_SKEW = 1.0
_UNITS = np.array([1, 1 / 4, 1 / 16])
"""As shares of the distance from the origin to the mean."""
_MOST_CELLS = 2**18
_FEWEST_ROWS = 500


@np.errstate(all="ignore")  # a constant or empty column gives NaN, which passes no test below
def find_bends(
    X: Array, columns: Array, y: Array, n_classes: int, weights: Array | None
) -> Bends | None:
    """How to transform those of `columns` that gain by it, or None if none does."""
    rows = at_most(np.arange(len(X)), max(_FEWEST_ROWS, _MOST_CELLS // X.shape[1]), 0)
    shares = np.ones(len(rows)) if weights is None else weights[rows]
    shares = shares / shares.sum()
    values = X[rows].T[columns]
    means, standard, skews = _standardised(values, shares)
    if not (skewed := np.abs(skews) > _LEAST_SKEW).any():
        return None
    values, means, standard, skews = (each[skewed] for each in (values, means, standard, skews))
    low, high = np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1)
    origins = np.choose(skews > 0, [high, low])
    units = np.outer(_UNITS, np.abs(means - origins))
    _, bent, left = _standardised(
        np.arcsinh((values - origins[:, None]) / units[..., None]), shares
    )
    best = np.abs(left).argmin(axis=0), np.arange(len(values))
    targets = shares[:, None] * centred_targets(y[rows], n_classes, shares)
    before, after = (np.linalg.norm(each @ targets, axis=1) for each in (standard, bent[best]))
    gains = after > before * (1 + 1e-6)  # with two values, only rounding could tell them apart
    return (columns[skewed][gains], origins[gains], units[best][gains]) if gains.any() else None


def bend(bends: Bends | None, X: Array) -> Array:
    """The transformed rows. That is `X` itself if there is nothing to do."""
    if bends is None:
        return X
    columns, origins, units = bends
    X = X.copy()
    X[:, columns] = np.arcsinh((X[:, columns] - origins) / units)
    return X


def skewness(deviations: Array, weights: Array | None = None) -> Array:
    """Of deviations from a mean, along the last axis. It is 0 if they all are."""
    largest = np.abs(deviations).max(axis=-1, keepdims=True)
    scaled = deviations / np.where(largest, largest, 1)  # or the powers of tiny ones would vanish
    squares = scaled**2
    second, third = (np.average(each, -1, weights) for each in (squares, squares * scaled))
    return third / np.where(second, second, 1) ** 1.5


def _standardised(values: Array, shares: Array) -> tuple[Array, Array, Array]:
    """Along the last axis: the mean, the standard scores with 0 in the gaps, and the skewness."""
    present = ~np.isnan(values)
    means = np.where(present, values, 0) @ shares / (present @ shares)
    scores = np.where(present, values - means[..., None], 0)
    scores /= np.sqrt(scores**2 @ shares)[..., None]
    return means, scores, skewness(scores, shares)
