"""Leave-one-out ridge regression, in closed form from the fit to all the rows.

Leaving row i out gives the same fit as replacing its target by that fit's own prediction. So its
left-out residual is rᵢ/(1 − hᵢ), where r is the residual of the full fit and hᵢ the row's leverage.
One eigendecomposition gives both for every shift, in O(np·(min(n, p) + n_shifts)) operations.

This takes a row back out of sums that hold it, which cancels if the row dominates them. Wherever
over half the digits could be lost, the result is NaN and the row must be refitted.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh, lapack

from foldpath.arrays import Array, row_blocks
from foldpath.solvers.least_squares import LinearFit
from foldpath.solvers.moments import TrainingSet
from foldpath.solvers.ridge import MOST_CONDITION, by_normal_equations
from foldpath.solvers.shifted import cholesky

_EPS = np.finfo(float).eps


class _Inverses(NamedTuple):
    """(XᵀX + sI)⁻¹ = basis·diag(gains)·basisᵀ on the rows' span, for the shifts at `indices`."""

    indices: Array
    basis: Array
    gains: Array
    conditions: Array


class LeftOut:
    """The leave-one-out ridge fits of a table, for each shift.

    Attributes
    ----------
    predictions : array of shape (n_shifts, n_rows, n_targets)
        The prediction for each row by the fit to the other rows. NaN where it must be refitted.
    """

    def __init__(self, data: TrainingSet, shifts: Array) -> None:
        self.data = data
        self.weights = np.ones(len(data.X)) if data.weights is None else data.weights
        self.own_share = self.weights / data.total * data.fit_intercept
        self.predictions = np.full((len(shifts), *data.Y.shape), np.nan)
        self.coef, self.origin, self.offset = by_normal_equations(data, shifts)
        self.inverses = _inverses(data, shifts) if np.isfinite(self.coef).any() else []
        split = data.n_columns
        Y = data.Y - self.origin[split:] - self.offset[split:]
        squares = self.weights[:, None] * Y**2
        with np.errstate(all="ignore"):
            # The share of the targets' spread that is left without each row.
            shares = np.nan_to_num(squares / squares.sum(axis=0)).max(axis=1)
            kept = np.sqrt(1 - shares / (1 - self.own_share))
            for block in row_blocks(len(Y), 4 * (split + len(shifts) * Y.shape[1])):
                X = self._centred(block)
                residuals = Y[block] - (self.coef.reshape(-1, split) @ X.T).reshape(
                    len(shifts), -1, len(X)
                ).transpose(0, 2, 1)
                for indices, basis, gains, conditions in self.inverses:
                    leverage = gains @ np.square(X @ basis).T * self.weights[block]
                    free = 1 - self.own_share[block] - leverage
                    free[~(free * kept[block] * MOST_CONDITION > conditions[:, None])] = np.nan
                    left_out = residuals[indices] / free[..., None]
                    self.predictions[indices, block] = data.Y[block] - left_out

    def functions(self, row: int) -> LinearFit:
        """The fits without one row, for each shift and, within it, each target."""
        x, coef, offset = self._centred(row), self.coef.copy(), self.offset
        residuals = self.data.Y[row] - self.predictions[:, row]
        for indices, basis, gains, _ in self.inverses:
            pull = (gains * (x @ basis * self.weights[row])) @ basis.T
            coef[indices] -= residuals[indices, :, None] * pull[:, None]
        fits = self.data.functions(coef, self.origin, offset)
        return fits._replace(level=fits.level - self.own_share[row] * residuals.ravel())

    def _centred(self, rows: slice | int) -> Array:
        split = self.data.n_columns
        X = self.data.X[rows] - self.origin[:split]
        X -= self.offset[:split]
        return X


def _inverses(data: TrainingSet, shifts: Array) -> list[_Inverses]:
    split = data.n_columns
    if data.tall:
        gram = data.moments.products[:split, :split]
        spectrum, basis = eigh(gram, driver="evd")
    else:
        X = data.centred()[0][:, :split]
        spectrum, vectors = eigh(X @ X.T, driver="evd")
        # Centring leaves one null direction, and every other must be clear of rounding.
        spectrum, vectors = (
            spectrum[int(data.fit_intercept) :],
            vectors[:, int(data.fit_intercept) :],
        )
        if len(spectrum) == 0 or not spectrum[0] > len(X) * _EPS * spectrum[-1]:
            return []
        basis = X.T @ vectors / np.sqrt(spectrum)
    # Short of the limit, to leave room for rows of high leverage.
    clear = (spectrum[0] + shifts) * MOST_CONDITION / 100 > spectrum[-1] + shifts
    sums = spectrum + shifts[clear, None]
    found = [_Inverses(np.flatnonzero(clear), basis, 1 / sums, sums[:, -1] / sums[:, 0])]
    for index in np.flatnonzero(~clear) if data.tall else ():
        if (factor := cholesky(gram, shifts[index])) is not None:
            inverse = lapack.dtrtri(factor, lower=True)[0]
            condition = np.square(inverse) @ (gram.diagonal() + shifts[index])
            gains = np.ones((1, split))
            found.append(_Inverses(np.array([index]), inverse.T, gains, condition.sum()[None]))
    return found
