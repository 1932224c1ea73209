"""Least squares that does not depend on the columns' units, offsets or rank.

An orthogonal transformation changes no residual's length, so `reduce_rows` replaces the centred
rows of [X y] by the triangle R of their QR factorisation, and every fit on any of the columns is
made on R. Householder's method errs in each column by a few roundings of that column's own length,
so units do not matter, and the digits lost are those of the standardised columns' condition number,
not of its square. The cost is 2·n·p·min(n, p) operations, and a tall table is never copied whole.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from foldpath.arrays import Array

_EPS = np.finfo(float).eps
_PANEL = 32
_CACHED_CELLS = 2**16
_CLEAR_OF_NOISE = 100.0


class LinearFit(NamedTuple):
    """One or more linear models `level + (x - centres) @ coef.T`, accurate at any offset of x.

    Attributes
    ----------
    coef : array of shape (n_columns,) or (n_fits, n_columns)
    centres : array of shape (n_columns,)
    level : array of shape () or (n_fits,)
    """

    coef: Array
    centres: Array
    level: Array

    @property
    def intercept(self) -> Array:
        return self.level - self.coef @ self.centres

    def predict(self, X: Array) -> Array:
        """Values of shape (n_rows,) or (n_rows, n_fits)."""
        return (X - self.centres) @ self.coef.T + self.level

    def first(self) -> LinearFit:
        """The first of several fits, on its own."""
        return LinearFit(self.coef[0], self.centres, self.level[0])

    def part(self, position: int, count: int) -> LinearFit:
        """One of `count` equal slices of the fits, such as one candidate with its targets."""
        coef, level = (np.split(each, count)[position].copy() for each in (self.coef, self.level))
        return LinearFit(coef, self.centres, level)


@dataclass(frozen=True)
class Reduced:
    """A least-squares problem with no intercept, compressed to n_columns + n_targets rows.

    For standardised coefficients b, the squared length of `targets - columns @ b` is the weighted
    mean squared error on the original rows.

    Attributes
    ----------
    columns : array of shape (n_reduced, n_columns)
        Each has length 1, or is 0 if the column is constant. Triangular if the table is tall.
    targets : array of shape (n_reduced, n_targets)
    noise : array of shape (n_columns,)
        The length below which a part of each column is only rounding error.
    scales : array of shape (n_columns,)
        What each centred column was divided by.
    centres, remainders : arrays of shape (n_columns,)
        Each column's mean is their sum. The second holds the digits that the first has no room for.
    means : array of shape (n_targets,)
    """

    columns: Array
    targets: Array
    noise: Array
    scales: Array
    centres: Array
    remainders: Array
    means: Array

    def stacked(self, below: Array | None = None) -> Array:
        """A copy of the columns with the targets beside them, and any other rows below."""
        rows = np.hstack([self.columns, self.targets])
        return rows if below is None else np.vstack([rows, below])

    def restore(self, standardised: Array) -> LinearFit:
        """Turn standardised coefficients (n_fits, n_columns) into fits on the original columns."""
        coef = standardised / self.scales
        return LinearFit(coef, self.centres, self.means - coef @ self.remainders)


def least_squares(
    X: Array, y: Array, weights: Array | None = None, fit_intercept: bool = True
) -> LinearFit:
    """Fit weighted least squares, by QR factorisation.

    `y` has shape (n_rows,) or (n_rows, n_targets). Where several functions fit equally well, this
    is the one with the shortest coefficients on the standardised columns.
    """
    reduced = reduce_rows(X, y, weights, fit_intercept)
    fit = reduced.restore(solve(reduced.columns, reduced.targets, reduced.noise).T)
    return fit if y.ndim > 1 else fit.first()


def reduce_rows(
    X: Array,
    y: Array,
    weights: Array | None = None,
    fit_intercept: bool = True,
    *,
    compress: bool = True,
) -> Reduced:
    """Centre, compress and standardise the finite float64 matrix `X`, with its targets.

    A caller that will use few of many columns saves time by not having the rows compressed.
    """
    n_rows, n_columns = X.shape
    Y = y.reshape(n_rows, -1)
    shares = np.full(n_rows, 1 / n_rows) if weights is None else weights / weights.sum()
    centres = np.concatenate([shares @ X, shares @ Y]) * fit_intercept
    rows = _centred_rows(X, Y, centres, np.sqrt(shares), compress)
    if fit_intercept:
        remainders, rows = _without_constant(rows)
    else:
        remainders, rows = np.zeros_like(centres), rows[:, 1:]
    spreads = _lengths(rows[:, :n_columns])
    # A value is stored to a rounding of its whole size, offset included, and the factorisation
    # adds roundings of the spread.
    noise = 2 * _EPS * np.abs(centres[:n_columns]) + 16 * _EPS * sum(X.shape) ** 0.5 * spreads
    varies = spreads > noise
    scales = np.where(varies, spreads, 1.0)
    return Reduced(
        columns=rows[:, :n_columns] / scales * varies,
        targets=rows[:, n_columns:],
        noise=np.where(varies, noise / scales, 1.0),
        scales=scales,
        centres=centres[:n_columns],
        remainders=remainders[:n_columns],
        means=centres[n_columns:] + remainders[n_columns:],
    )


def solve(columns: Array, targets: Array, noise: Array) -> Array:
    """The minimum-norm least-squares coefficients on some columns of a `Reduced` problem.

    A direction counts towards the rank only if it is longer than the `noise` of its columns.
    The result has shape (n_columns, n_targets).
    """
    coef = np.zeros((columns.shape[1], targets.shape[1]))
    used = np.flatnonzero(noise < 1)
    if len(used) == 0:
        return coef
    columns, noise = columns[:, used], noise[used]
    found = _solve_full_rank(columns, targets, _CLEAR_OF_NOISE * noise.max())
    if found is None:
        found = _solve_full_rank(*independent_rows(columns, targets, noise), 0.0)
    coef[used] = found
    return coef


def _centred_rows(X: Array, Y: Array, centres: Array, roots: Array, compress: bool) -> Array:
    """The rows of roots·[1, X - centres, Y - centres], or their triangle if that is smaller."""
    n_rows, n_columns = X.shape
    width = 1 + len(centres)

    def block(rows: slice) -> Array:
        cells = np.empty((width, len(roots[rows])))
        cells[0] = 1
        np.subtract(X[rows].T, centres[:n_columns, None], out=cells[1 : 1 + n_columns])
        np.subtract(Y[rows].T, centres[n_columns:, None], out=cells[1 + n_columns :])
        cells *= roots[rows]
        return cells.T

    if n_rows <= width or not compress:
        return block(slice(None))
    triangle = np.zeros((width, width), order="F")
    step, panel = max(512, _CACHED_CELLS // width), min(_PANEL, 1 + width // 8)
    for start in range(0, n_rows, step):
        cells = block(slice(start, start + step))
        triangle = lapack.dtpqrt(0, panel, triangle, cells, overwrite_a=True, overwrite_b=True)[0]
    return triangle


def _without_constant(rows: Array) -> tuple[Array, Array]:
    """Reflect the unit first column onto the first row. Return the means there, and the rest."""
    constant, others = rows[:, 0], rows[:, 1:]
    means = constant @ others
    sign = 1.0 if constant[0] >= 0 else -1.0
    along = (means + sign * others[0]) / (1 + abs(constant[0]))
    return means, others[1:] - np.outer(along, constant[1:]).T


def _lengths(columns: Array) -> Array:
    """Euclidean lengths, even of columns whose squares would overflow or vanish."""
    largest = np.abs(columns).max(axis=0, initial=np.finfo(float).tiny)
    scaled = columns / largest
    return largest * np.sqrt(np.einsum("ij,ij->j", scaled, scaled))


def _solve_full_rank(columns: Array, targets: Array, least: float) -> Array | None:
    """The minimum-norm solution, or None if the least singular value seems below `least`."""
    tall = columns.shape[0] >= columns.shape[1]
    matrix = columns if tall else columns.T
    rank = matrix.shape[1]
    factors, reflectors, _ = lapack.dgeqrt(min(_PANEL, rank), matrix)
    triangle = np.asfortranarray(factors[:rank])
    if lapack.dtrcon(triangle)[0] * lapack.dlantr("1", triangle) < least:
        return None
    if tall:
        rotated = lapack.dgemqrt(factors, reflectors, targets, trans="T")[0]
        return lapack.dtrtrs(triangle, rotated[:rank])[0]
    padded = np.zeros((len(matrix), targets.shape[1]), order="F")
    padded[:rank] = lapack.dtrtrs(triangle, targets, trans=1)[0]
    return lapack.dgemqrt(factors, reflectors, padded)[0]


def independent_rows(columns: Array, targets: Array, noise: Array) -> tuple[Array, Array]:
    """An equivalent problem with as many rows as its rank, by QR with column pivoting."""
    room = _PANEL * (columns.shape[1] + targets.shape[1] + 2)
    factors, order, scalars, _, _ = lapack.dgeqp3(columns / noise, room, overwrite_a=True)
    rank = max(1, np.count_nonzero(np.abs(factors.diagonal()) > 1))
    rotated = lapack.dormqr("L", "T", factors[:, : len(scalars)], scalars, targets, room)[0]
    return np.triu(factors[:rank])[:, np.argsort(order)] * noise, rotated[:rank]
