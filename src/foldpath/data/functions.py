"""The functions that the bundled truths name. Each takes one array for each dimension of x."""

from collections.abc import Sequence

import numpy as np

from foldpath.arrays import Array
from foldpath.errors import FoldpathError
from foldpath.solvers.basis import fit_basis


def sine_squared(x: Array, frequency: float) -> Array:
    """sin²(frequency·πx)."""
    return np.sin(frequency * np.pi * x) ** 2


def polynomial(x: Array, coefficients: Sequence[float]) -> Array:
    """The polynomial with these coefficients, by rising power of x."""
    if len(coefficients) == 0:
        raise FoldpathError("give at least one coefficient")
    return np.polynomial.polynomial.polyval(x, coefficients)


def through_points(x: Array, points: Sequence[tuple[float, float]]) -> Array:
    """The polynomial of lowest degree through these (x, y) points."""
    pairs = np.array(points, dtype=np.float64)
    if pairs.ndim != 2 or pairs.shape[1] != 2 or len(np.unique(pairs[:, 0])) < len(pairs):
        raise FoldpathError("the points must be [x, y] pairs, each with an x of its own")
    fits = fit_basis("polynomial", [len(pairs) - 1], pairs[:, :1], pairs[:, 1])
    return fits.predict(x[:, None])[0]


def wave(x1: Array, x2: Array, amplitude: float, frequency: float) -> Array:
    """1 above the curve x₂ = ½ + amplitude·sin(frequency·πx₁), and 0 below it."""
    return (x2 > 0.5 + amplitude * np.sin(frequency * np.pi * x1)).astype(float)


def friedman(x1: Array, x2: Array, x3: Array, x4: Array, x5: Array, *irrelevant: Array) -> Array:
    """The function of scikit-learn's `make_friedman1`. Only five dimensions matter."""
    return 10 * np.sin(np.pi * x1 * x2) + 20 * (x3 - 0.5) ** 2 + 10 * x4 + 5 * x5
