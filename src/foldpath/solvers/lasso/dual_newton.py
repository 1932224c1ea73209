"""Newton's method on the elastic net's dual, for when more columns are active than rows.

Each coefficient is a function of the residual r: βⱼ = soft(xⱼᵀr, l1)/l2. The residual minimises the
piecewise quadratic ½‖r‖² − yᵀr + ½·l2·‖β(r)‖², which has one unknown for each row. Newton's method
ends at its exact minimum once the signs stop changing, and a step costs O(n³ + np) however many
columns are kept. It loses the digits of the condition number of XXᵀ + l2·I on those columns.
"""

import numpy as np
from scipy.linalg import lapack

from foldpath.arrays import Array
from foldpath.solvers.shifted import cholesky

_MOST_STEPS = 60
_MOST_CONDITION = 1e7
_TOLERANCE = 1e-12


class DualNewton:
    """Solves along a path of penalties, warm-started from a guess at the `residual`."""

    def __init__(self, columns: Array, y: Array, residual: Array) -> None:
        self.columns, self.y, self.residual = columns, y, residual.copy()
        self.kept = np.zeros(len(columns), dtype=bool)
        self.products = np.zeros((len(y), len(y)))

    def minimise(self, l1: float, l2: float) -> Array | None:
        """The coefficients, or None if they cannot be found accurately this way."""
        slopes = self.columns @ self.residual
        signs = None
        for _ in range(_MOST_STEPS):
            coef = _soft_threshold(slopes, l1) / l2
            gradient = self.residual - self.y + coef @ self.columns
            # Rounding in the slopes comes back through the coefficients, magnified.
            noise = _TOLERANCE + 1e-16 * self.products.trace() / l2
            if np.linalg.norm(gradient) <= noise * np.linalg.norm(self.y):
                return coef
            if signs is None or (signs != np.sign(coef)).any():
                signs = np.sign(coef)
                self._update_gram(coef != 0)
                factor = cholesky(self.products, l2)
            if factor is None or self.products.trace() > _MOST_CONDITION * l2:
                return None
            step = -l2 * lapack.dpotrs(factor, gradient, lower=True)[0]
            change = self.columns @ step
            length = self._line_search(step, slopes, change, l1, l2)
            self.residual += length * step
            slopes += length * change
        return None

    def _update_gram(self, kept: Array) -> None:
        """Update XXᵀ for a new active set. Downdating is safe: its errors only slow convergence."""
        coming, going = self.columns[kept & ~self.kept], self.columns[self.kept & ~kept]
        self.products += coming.T @ coming
        self.products -= going.T @ going
        self.kept = kept

    def _line_search(
        self, step: Array, slopes: Array, change: Array, l1: float, l2: float
    ) -> float:
        """Exact line search along the step, by Newton's method within a bracket."""
        start, square = (self.residual - self.y) @ step, step @ step
        low, high, length = 0.0, np.inf, 1.0
        for _ in range(20):
            shrunk = _soft_threshold(slopes + length * change, l1)
            slope = start + length * square + shrunk @ change / l2
            move = -slope / (square + np.square(change) @ (shrunk != 0) / l2)
            if abs(move) < 0.01 * length:
                break
            low, high = (low, length) if slope > 0 else (length, high)
            length = length + move if low < length + move < high else (low + high) / 2
        return length


def _soft_threshold(values: Array, threshold: float) -> Array:
    return values - np.clip(values, -threshold, threshold)
