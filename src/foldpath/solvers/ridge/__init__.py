"""Ridge regression for many penalties: minimise Σ wᵢrᵢ² + s‖β‖² for each shift s.

On centred rows β = (XᵀX + sI)⁻¹Xᵀy = Xᵀ(XXᵀ + sI)⁻¹y, so one reduction of the smaller of those
two matrices serves every penalty, in O(np·min(n, p)) operations. Forming it squares the condition
number. A penalty for which that would cost over half the digits is solved again by orthogonal
transformations of the rows, whose accuracy does not depend on the columns' units.
"""

import numpy as np
from scipy.linalg import lapack, qr

from foldpath.arrays import Array
from foldpath.solvers import least_squares as exact
from foldpath.solvers.least_squares import LinearFit
from foldpath.solvers.moments import TrainingSet
from foldpath.solvers.shifted import solve_shifted

MOST_CONDITION = 1e8
_PANEL = 16
_ALIKE = 1e3


def ridge(data: TrainingSet, shifts: Array) -> LinearFit:
    """The fits for each shift and, within it, each target. A shift of 0 is least squares."""
    coef, origin, offset = by_normal_equations(data, shifts)
    unsolved = np.flatnonzero(np.isnan(coef[:, 0, 0]) | (shifts == 0))
    if len(unsolved):
        reduced = exact.reduce_rows(*data.table())
        coef[unsolved] = _by_qr(reduced, shifts[unsolved] / data.total)
    return data.functions(coef, origin, offset)


def by_normal_equations(data: TrainingSet, shifts: Array) -> tuple[Array, Array, Array]:
    """Coefficients (n_shifts, n_targets, n_columns), NaN where inaccurate, and the two means."""
    split = data.n_columns
    if data.tall:
        _, origin, offset, products = data.moments
        gram, cross = products[:split, :split], products[:split, split:]
        return solve_shifted(gram, cross, shifts, MOST_CONDITION), origin, offset
    cells, origin, offset = data.centred()
    X, Y = cells[:, :split], cells[:, split:]
    with np.errstate(over="ignore", invalid="ignore"):
        gram = X @ X.T
        if data.fit_intercept:
            # Centring leaves one null direction. The targets have no part in it, so filling it in
            # changes no solution and spares the condition number.
            null = np.ones(len(X)) if data.weights is None else np.sqrt(data.weights[data.rows])
            gram += np.outer(null, null * (gram.trace() / len(X) / data.total))
    dual = solve_shifted(gram, Y, shifts, MOST_CONDITION)
    return (dual.reshape(-1, len(X)) @ X).reshape(len(shifts), -1, split), origin, offset


def row_span(X: Array) -> tuple[Array, Array, Array]:
    """Orthonormal Q, upper triangular R and an order of the rows with X[order] = RᵀQᵀ.

    Coefficients under a squared penalty lie in this span. Taking the largest columns first, with
    pivoting, keeps the digits of the smallest. That is slow, and needless if they are alike.
    """
    sizes = np.abs(X).max(axis=0)
    if sizes.max() <= _ALIKE * sizes.min(where=sizes > 0, initial=np.inf):
        basis, triangle = qr(X.T, mode="economic", check_finite=False)
        return basis, triangle, np.arange(len(X))
    largest = np.argsort(-sizes, kind="stable")
    basis, triangle, order = qr(X[:, largest].T, mode="economic", pivoting=True, overwrite_a=True)
    return basis[np.argsort(largest)], triangle, order


def _by_qr(reduced: exact.Reduced, penalties: Array) -> Array:
    """Least squares on the reduced rows with √penalty·I stacked below them."""
    coef = np.zeros((len(penalties), reduced.targets.shape[1], len(reduced.scales)))
    if (penalties == 0).any():
        standardised = exact.solve(reduced.columns, reduced.targets, reduced.noise)
        coef[penalties == 0] = standardised.T / reduced.scales
    used = np.flatnonzero(reduced.noise < 1)
    if len(used) == 0 or not penalties.any():
        return coef
    # The rounding errors of dependent columns would pass for data under a small penalty.
    rows, targets = exact.independent_rows(
        reduced.columns[:, used], reduced.targets, reduced.noise[used]
    )
    basis, triangle, pivots = row_span(rows * reduced.scales[used])
    rank, width = len(triangle), len(triangle) + targets.shape[1]
    top = np.zeros((width, width), order="F")
    top[:rank] = np.hstack([triangle.T[::-1, ::-1], targets[pivots][::-1]])
    for index in np.flatnonzero(penalties):
        below = np.sqrt(penalties[index]) * np.eye(width, order="F")
        stacked = lapack.dtpqrt(width, min(_PANEL, width), top, below, overwrite_b=True)[0]
        solution = lapack.dtrtrs(stacked[:rank, :rank], stacked[:rank, rank:])[0]
        coef[index][:, used] = (basis @ solution[::-1]).T
    return coef
